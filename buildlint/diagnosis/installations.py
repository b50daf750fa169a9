"""The hazards among what is installed on a machine.

The rules decide, from the same facts that a project would give. Their messages speak of lines to edit, so this module
puts them in terms of what is installed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from buildlint.diagnosis.judging import RuleFault, findings_of, project_of
from buildlint.knowledge.cmake import newest_cmake
from buildlint.knowledge.cuda import cuda_release
from buildlint.knowledge.mkl import mkl_milestone
from buildlint.model.conditions import ALWAYS
from buildlint.model.facts import DefinesMacro, Fact, FindsTorch, RunsNvcc, SetsVariable, Site
from buildlint.model.installation import Installation, Installed, LinkedMkl
from buildlint.model.packages import Package, Solve, installed
from buildlint.model.report import Finding
from buildlint.model.toolchain import ToolVersion
from buildlint.model.versions import dotted
from buildlint.rules import all_rules
from buildlint.rules.rule import Fault, Rule

_CRASH = "which crashes on AMD machines that expose only part of their CPUs"
# These break a compilation. Whoever wrote a report may never compile anything.
_BUILD_RULES = ("NVTX005", "CUDA003", "CUDA004")


def installation_findings(found: Installation, rules: Sequence[Rule], source: str, builds: bool) -> list[Finding]:
    """`source` says where the versions came from; `builds` that the machine is meant to compile."""
    project = project_of(_facts(found), _versions(found, source), found.platform)
    faults = [
        (rule.id, reworded)
        for rule in all_rules().values()
        for check in rule.checks
        for fault in check(project)
        if (reworded := _reworded(rule, fault, found))
    ]
    faults += _extension_fault(found)
    if found.torch_mkl and found.platform == "linux":
        # The library's own version string is the better witness.
        by_version = [entry for entry in faults if entry[0] == "MKL005"]
        faults = [entry for entry in faults if entry[0] != "MKL005"]
        is_wheel = bool(by_version or (found.torch and found.torch.ecosystem == "pypi"))
        if is_wheel or all(rule_id != "MKL001" for rule_id, _ in faults):
            faults += linked_mkl_fault(found.torch_mkl, "PyTorch", is_wheel)
    judged = [(rule_id, _in_context(rule_id, fault, found, builds)) for rule_id, fault in faults]
    return findings_of(judged, rules, project)


def linked_mkl_fault(mkl: LinkedMkl, owner: str, in_wheel: bool) -> Iterator[RuleFault]:
    """`in_wheel`: it is linked into PyTorch, where no MKL package changes it."""
    if mkl.version < mkl_milestone("crashes-below"):
        rule = all_rules()["MKL005" if in_wheel else "MKL001"]
        message = f"{owner} {'embeds' if in_wheel else 'is built with'} MKL {mkl.name}, {_CRASH}"
        yield rule.id, Fault(mkl.span, ALWAYS, message, rule.cure)


def _versions(found: Installation, source: str) -> list[ToolVersion]:
    versions = [ToolVersion("cmake", newest_cmake(), "named", source)]
    if found.nvcc:
        versions.append(ToolVersion("cuda", found.nvcc.version[:2], "named", source))
    if found.torch:
        versions.append(ToolVersion("torch", found.torch.version, "named", source))
    return versions


def _facts(found: Installation) -> Iterator[Fact]:
    conda = Solve("installed")
    solves = {"conda": conda, "pypi": Solve("installed", follows=conda)}
    torch: list[tuple[Package, Installed]] = [("torch", found.torch)] if found.torch else []
    for name, (span, version, ecosystem, channel) in torch + found.mkl:
        if found.is_x86:
            yield installed(span, name, version, ecosystem, solves.get(ecosystem, Solve("installed")), channel)
    for variable, value, span in found.variables:
        yield SetsVariable(span, ALWAYS, Site(span), variable, value)
    if macro := found.hash_macro:
        yield DefinesMacro(macro, ALWAYS, Site(macro), macro.text, "1")
    if found.nvcc and found.torch and found.torch_cuda and found.platform == "linux":
        yield FindsTorch(found.torch.span, ALWAYS, Site(found.torch.span), {})
    if found.nvcc and found.compiler and found.platform == "linux":
        span, version, *_ = found.compiler
        yield RunsNvcc(span, ALWAYS, Site(span), found.compiler_family, version, found.allows_unsupported_compiler)


def _reworded(rule: Rule, fault: Fault, found: Installation) -> Fault | None:
    torch = f"PyTorch {dotted(found.torch.version)}" if found.torch else ""
    cuda = found.nvcc.version[:2] if found.nvcc else ()
    mkl = next((f"{name} {dotted(part.version)}" for name, part in found.mkl if part.span == fault.span), "")
    if rule.id == "MKL001":
        message = f"{mkl} is installed, {_CRASH}"
    elif rule.id == "MKL002":
        if not mkl:
            return None  # the report leaves MKL out
        message = f"{torch} from the pytorch channel cannot be imported with {mkl}"
        message = fault.message if fault.severity else message
    elif rule.id == "MKL005":
        message = f"the wheel of {torch} embeds MKL 2020.0, {_CRASH}"
    elif rule.id == "NVTX005":
        message = f"find_package(Torch) fails with {torch} on CUDA {dotted(cuda)}, which has no legacy NVTX"
    elif rule.id == "NCCL001":
        message = "PyTorch was built with PGNCCL_ENABLE_HASH, and logs hashes under TORCH_DISTRIBUTED_DEBUG=DETAIL"
    elif rule.id == "CUDA003" and found.compiler:
        release = cuda_release(cuda)
        name, newest = (
            ("GCC", release.newest_gcc) if found.compiler_family == "gcc" else ("Clang", release.newest_clang)
        )
        compiler = f"{name} {dotted(found.compiler.version)}"
        message = f"{compiler} is too new for the nvcc of CUDA {dotted(cuda)}, which accepts up to {name} {newest}"
    else:
        message = fault.message
    return replace(fault, message=message, help=rule.cure or fault.help, notes=(), repair=None)


def _extension_fault(found: Installation) -> Iterator[RuleFault]:
    if found.nvcc and found.torch and found.torch_cuda and found.nvcc.version[0] != found.torch_cuda[0]:
        message = (
            f"PyTorch {dotted(found.torch.version)} is built for CUDA {dotted(found.torch_cuda)}, and refuses"
            f" to compile extensions with CUDA {dotted(found.nvcc.version[:2])}"
        )
        related = [(found.nvcc.span, "the toolkit")]
        yield "CUDA004", Fault(found.torch.span, ALWAYS, message, all_rules()["CUDA004"].cure, related=related)


def _in_context(rule_id: str, fault: Fault, found: Installation, builds: bool) -> Fault:
    if rule_id in _BUILD_RULES and not builds:
        return replace(fault, severity="warning", notes=["it matters only when something is compiled there"])
    if rule_id in ("MKL001", "MKL005") and found.is_amd and found.offline_cpus:
        message = f"{fault.message}, and this is such a machine: an AMD processor with off-line CPUs"
        return replace(fault, message=message, related=[(found.offline_cpus, "the off-line CPUs")])
    return fault
