"""The faults that are compiled into wheels and shared libraries."""

import os
import posixpath
from collections.abc import Iterator

from buildlint.diagnosis.installations import hash_logging_fault, linked_mkl_fault
from buildlint.diagnosis.judging import RuleFault
from buildlint.knowledge.cuda import cuda_releases
from buildlint.model.conditions import ALWAYS
from buildlint.model.excerpts import whole_file
from buildlint.model.installation import LinkedMkl
from buildlint.model.report import Severity
from buildlint.model.versions import Version, dotted
from buildlint.model.wording import listed
from buildlint.readers.artifacts.library import Library
from buildlint.readers.artifacts.wheel import Wheel
from buildlint.rules.rule import Fault

_SONAME = "libnvToolsExt.so.1"
_NVTX_WHEELS = ("nvidia-nvtx-cu11", "nvidia-nvtx-cu12")
_FIRST_TORCH_WITHOUT_LEGACY_NVTX = "2.8"  # the first with builds for CUDA 12.9


def library_faults(shown: str, library: Library, path: str) -> Iterator[RuleFault]:
    """`path` is where the library lies, for those that it finds beside itself."""
    yield from _content_faults(shown, library)
    folder = os.path.dirname(os.path.realpath(path))
    near = [entry.replace("${ORIGIN}", folder).replace("$ORIGIN", folder) for entry in library.run_path if "$" in entry]
    for name in library.legacy_nvtx_needed:
        if not any(os.path.isfile(os.path.join(place, name)) for place in (folder, *near)):
            yield _missing_nvtx(shown, f"{posixpath.basename(library.name)} needs {name}", "ship the library beside it")


def wheel_faults(shown: str, wheel: Wheel) -> Iterator[RuleFault]:
    users: dict[str, list[str]] = {}
    for library in wheel.libraries:
        yield from _content_faults(shown, library)
        for name in set(library.legacy_nvtx_needed) - wheel.file_names:
            users.setdefault(name, []).append(library.name)
    for name, libraries in sorted(users.items()):
        needs = f"{listed(libraries, at_most=2)} {'needs' if len(libraries) == 1 else 'need'} {name}"
        if not wheel.is_wheel:
            yield _missing_nvtx(shown, f"{needs} from outside the archive", "ship the library in the archive")
            continue
        is_declared, doubt = _declaration(wheel.requirements) if name == _SONAME else (False, "")
        if not is_declared:
            stopgap = f"bundle the library (auditwheel repair) or require nvidia-nvtx-cu12<{dotted(_first_without())}"
            yield _missing_nvtx(shown, f"the wheel neither bundles nor declares what it loads: {needs}", stopgap, doubt)


def _content_faults(shown: str, library: Library) -> Iterator[RuleFault]:
    name = posixpath.basename(library.name)
    if library.mkl:
        mkl = LinkedMkl(whole_file(shown), *library.mkl)
        yield from linked_mkl_fault(mkl, name, in_wheel=name.startswith("libtorch"))
    if library.logs_hashes:
        yield hash_logging_fault(whole_file(shown), name)


def _missing_nvtx(shown: str, need: str, stopgap: str, doubt: str = "") -> RuleFault:
    severity: Severity | None = "warning" if doubt else None
    return "NVTX002", Fault(
        whole_file(shown),
        ALWAYS,
        f"{need}, which CUDA {dotted(_first_without())} and later do not have",
        f"Rebuild it with <nvtx3/nvToolsExt.h>, which needs no library. Until then, {stopgap}",
        symptom=f"{_SONAME}: cannot open shared object file: No such file or directory",
        severity=severity,
        notes=[doubt] if doubt else [],
    )


def _first_without() -> Version:
    return min(release.version for release in cuda_releases() if "legacy-library" not in release.nvtx)


def _declaration(requirements: list[str]) -> tuple[bool, str]:
    """Whether the requirements bring the legacy library for certain, and else why they might."""
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.specifiers import SpecifierSet
    from packaging.utils import canonicalize_name

    def ends_before(requirement: Requirement, version: str) -> bool:
        return requirement.specifier.to_range().is_disjoint(SpecifierSet(f">={version}").to_range())

    doubt = ""
    for text in requirements:
        try:
            requirement = Requirement(text.strip())
        except InvalidRequirement:
            continue
        name = canonicalize_name(requirement.name)
        if name in _NVTX_WHEELS or (name == "cuda-toolkit" and requirement.extras & {"nvtx", "all"}):
            if name == "nvidia-nvtx-cu11" or ends_before(requirement, dotted(_first_without())):
                if "extra" not in str(requirement.marker):
                    return True, ""
                doubt = f"only an extra declares it: `{requirement}`"
        elif name == "torch" and ends_before(requirement, _FIRST_TORCH_WITHOUT_LEGACY_NVTX):
            doubt = doubt or f"some builds of `{requirement}` bring it along"
    return False, doubt
