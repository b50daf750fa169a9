"""The move from legacy NVTX to NVTX3, as one repair: includes and link lines go together, or not at all."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from buildlint.files.kinds import kind_of
from buildlint.knowledge.cmake import first_cmake_with
from buildlint.knowledge.cuda import cuda_release, header_part, ships
from buildlint.model.conditions import NEVER, Condition
from buildlint.model.facts import BuildsTorchExtension, FindsTorch, IncludesHeader, SearchesLibrary, Site, UsesLibrary
from buildlint.model.source import SourceFile, Span
from buildlint.model.versions import dotted, padded
from buildlint.project.project import Project
from buildlint.project.targets import Standards
from buildlint.project.toolchains import last_cmake_without_nvtx3, last_cuda_with_legacy_nvtx, toolchains_for
from buildlint.rules.nvtx.usage import FailedLookup, usage_in
from buildlint.rules.rule import Repair, Replacement

_FOREIGN_CALL = re.compile(rb"nvtx(?:Range|Mark|Domain)|use\s+nvtx\b", re.IGNORECASE)
_OWN_DECLARATION = re.compile(
    rb"^[ \t]*(?:extern\b[^;(\n]*)?\b(?:int|void)\s+nvtx(?:Range|Mark)\w*\s*\([^;{]*;", re.MULTILINE
)


class Migration(NamedTuple):
    repair: Repair | None
    obstacle: str = ""
    lines: frozenset[tuple[SourceFile, int]] = frozenset()

    def repair_of(self, span: Span) -> Repair | None:
        """The repair, if it changes this token."""
        return self.repair if (span.file, span.line) in self.lines else None

    @property
    def notes(self) -> list[str]:
        return [f"no automatic fix: {self.obstacle}"] if self.obstacle else []


class _Withheld(Exception):
    pass


_migrations: "WeakKeyDictionary[Project, Migration]" = WeakKeyDictionary()


def migration_of(project: Project) -> Migration:
    if project not in _migrations:
        try:
            replacements = dict([*_moved_includes(project), *_changed_links(project)])
        except _Withheld as reason:
            _migrations[project] = Migration(None, str(reason))
        else:
            ordered = sorted(replacements.items(), key=lambda item: (item[0].file.path, item[0].start))
            repair = Repair(tuple(Replacement(*item) for item in ordered), safe=True)
            _migrations[project] = Migration(repair, lines=frozenset((span.file, span.line) for span in replacements))
    return _migrations[project]


def _happens(project: Project, when: Condition, site: Site, or_with_legacy_nvtx: bool = False) -> bool:
    toolchains = [toolchain for toolchain, _ in toolchains_for(project, site.environment)]
    if or_with_legacy_nvtx:
        toolchains += [replace(each, cuda=last_cuda_with_legacy_nvtx(), nvtx_on_disk=None) for each in toolchains]
        toolchains += [replace(each, cmake=last_cmake_without_nvtx3()) for each in toolchains]
    return any(when.on(toolchain) is not NEVER for toolchain in toolchains)


def _moved_includes(project: Project) -> Iterator[Replacement]:
    """Even the includes that do no harm move: they would miss the library, or meet NVTX3 in one unit."""
    usage, standards = usage_in(project), Standards(project)
    modern = {
        fact.span.file for fact in usage.includes("nvtx3-header", "nvtx3-cpp-header") if fact.header == fact.span.text
    }
    legacy = usage.includes("legacy-header")
    for version in project.versions_of("cuda") if legacy else ():
        if "nvtx3-header" not in (version.nvtx_on_disk or cuda_release(version.version).nvtx):
            raise _Withheld(f"CUDA {dotted(version.version)} ({version.source}) has no NVTX3 headers")
    for fact in legacy:
        if fact.span.file in modern and not _happens(project, fact.when, fact.site, or_with_legacy_nvtx=True):
            continue  # a fallback for toolkits that are older still
        if project.is_vendored(fact.span.file.path):
            if _shares_the_build(project, fact):
                raise _Withheld(f"vendored code includes the legacy header too ({fact.span})")
        elif kind_of(fact.span.file.path) == "source":
            _check_movable(project, standards, fact)
            yield _with_nvtx3_folder(fact.span)
            tests = (atom.span for atom in fact.when.atoms() if atom.part == "legacy-header" and atom.span)
            yield from (_with_nvtx3_folder(test) for test in tests if _is_plain_header_test(test))
    for failure in usage.failed_lookups("legacy-header"):
        if _happens(project, failure.when, failure.site) and not project.is_vendored(failure.span.file.path):
            if not _is_plain_header_test(failure.span):
                raise _Withheld(f"the search for the header at {failure.span} has to be changed by hand")
            yield _with_nvtx3_folder(failure.span)


def _is_plain_header_test(span: Span) -> bool:
    # Autoconf derives a macro's name from the header's.
    return (
        kind_of(span.file.path) in ("source", "cmake", "meson")
        and "/" not in span.text
        and bool(header_part(span.text))
    )


def _shares_the_build(project: Project, fact: IncludesHeader) -> bool:
    unit = fact.site.target
    is_built = unit is not None and (bool(unit.inherits) or not project.is_vendored(unit.main_file))
    return fact.when is not NEVER and is_built


def _check_movable(project: Project, standards: Standards, fact: IncludesHeader) -> None:
    unit = fact.site.target
    if unit is None:
        return
    has_hipify = bool(project.facts.of(BuildsTorchExtension)) or "hipify_python.py" in project.tree.by_name
    if any(target.hipified for target in unit.lineage()) or (has_hipify and not unit.inherits):
        raise _Withheld(
            f"PyTorch hipifies {fact.span.file.path}, and turns <nvtx3/nvToolsExt.h> into a path that ROCm lacks"
        )
    if unit.main_file.endswith(".c") and any(standard.strict for standard, _ in standards.in_force(unit)):
        raise _Withheld(f"{unit.main_file} is compiled as strict ISO C, which NVTX3 before CUDA 12.9 does not support")


def _with_nvtx3_folder(header: Span) -> Replacement:
    folder, slash, name = header.text.rpartition("/")
    return Replacement(header, f"{folder}{slash}nvtx3/{name}")


def _changed_links(project: Project) -> Iterator[Replacement]:
    usage = usage_in(project)
    links = [
        fact
        for fact in usage.libraries("legacy-library")
        if fact.how not in ("copy", "load") and _happens(project, fact.when & ~ships("legacy-library"), fact.site)
    ]
    links = [fact for fact in links if not project.is_vendored(fact.span.file.path)]
    if links:
        _check_no_caller_needs_a_library(project)
    yield from (_header_only_link(project, fact) for fact in links)
    for failure in usage.failed_lookups("legacy-library"):
        if _happens(project, failure.when, failure.site) and not project.is_vendored(failure.span.file.path):
            yield _wider_search(project, failure)


def _check_no_caller_needs_a_library(project: Project) -> None:
    tree = project.tree
    callers = [path for path in tree.of_kind("foreign-source") if _FOREIGN_CALL.search(tree.data(path))]
    callers += [path for path in tree.of_kind("source") if _declares_nvtx(tree.data(path), path)]
    if callers:
        raise _Withheld(f"{callers[0]} calls NVTX without its header, so it needs nvtx3interop from CUDA 12.9")


def _declares_nvtx(data: bytes, path: str) -> bool:
    return (
        b"nvtx" in data and not header_part(path) and "nvtxDetail" not in path and bool(_OWN_DECLARATION.search(data))
    )


def _header_only_link(project: Project, fact: UsesLibrary) -> Replacement:
    span, text = fact.span, fact.span.text
    if fact.how == "name" and text in ("nvToolsExt", "-lnvToolsExt") and fact.library == "nvToolsExt":
        return Replacement(span, text.replace("nvToolsExt", "dl"))  # NVTX3 loads the profiler with dlopen
    if text != "CUDA::nvToolsExt":
        raise _Withheld(f"the library at {span} has to be removed by hand")
    if fact.site.target and fact.site.target.lacks_cuda_targets:
        raise _Withheld(f"the target at {span} is the project's own, as it never finds the package CUDAToolkit")
    minimum = fact.site.target.cmake_minimum if fact.site.target else ()
    # The copies of FindCUDAToolkit that PyTorch and others bundle never define CUDA::nvtx3.
    has_old_module = bool(project.facts.of(FindsTorch)) or "FindCUDAToolkit.cmake" in project.tree.by_name
    oldest = min([minimum, *(version.version for version in project.versions_of("cmake"))], key=padded)
    if padded(oldest) >= first_cmake_with("CUDA::nvtx3") and not has_old_module:
        return Replacement(span, "CUDA::nvtx3")
    around = span.file.text[span.start - 1 : span.start] + span.file.text[span.end : span.end + 1]
    return Replacement(span, "CUDA::toolkit" if around.strip("() \t\n") else "CUDA::toolkit ${CMAKE_DL_LIBS}")


def _wider_search(project: Project, failure: FailedLookup) -> Replacement:
    span = failure.span
    for search in project.facts.of(SearchesLibrary):
        if search.span == span and "nvToolsExt" in search.token.text:
            other = search.token.text.replace("nvToolsExt", "nvtx3interop")
            return Replacement(search.token, f"{search.before}{search.token.text} {other}{search.after}")
    if span.text == "CUDA_nvToolsExt_LIBRARY" and span.file.text[span.start - 2 : span.start] == "${":
        _check_no_caller_needs_a_library(project)
        return Replacement(span, "CMAKE_DL_LIBS")
    raise _Withheld(f"the search for the library at {span} has to be changed by hand")
