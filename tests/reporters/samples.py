"""Findings to feed to reporters."""

from buildlint.model.report import CheckedVersion, Edit, Finding, Fix, Related, Result
from buildlint.reporters import Style, render

LINE = "target_link_libraries(app PRIVATE CUDA::nvToolsExt)"
PLACE = {"path": "src/CMakeLists.txt", "line": 14, "column": 35, "end_line": 14, "end_column": 51}
FIX = Fix(safe=True, edits=(Edit(**PLACE, text="CUDA::nvtx3"),))
USE = Related(**{**PLACE, "line": 20, "end_line": 20}, message="used here")


def finding(**changes):
    fields = {
        **PLACE,
        "rule": "NVTX002",
        "severity": "error",
        "message": "CUDA::nvToolsExt does not exist on CUDA 12.9 and later",
        "symptom": 'Target "app" links to: CUDA::nvToolsExt but the target was not found',
        "help": "NVTX3 is header-only. Link CUDA::nvtx3 and include <nvtx3/nvToolsExt.h> (--fix does both)",
        "source_line": LINE,
    }
    return Finding(**{**fields, "end_line": changes.get("line", 14), **changes})


def report(format_name, *findings, style=None, **fields):
    toolchains = (
        CheckedVersion(tool="cuda", version="13.0", source="docker/Dockerfile:1"),
        CheckedVersion(tool="cmake", version="4.1", source="--cmake"),
    )
    result = Result(findings=findings, toolchains=toolchains, files_checked=212, **fields)
    return render(result, format_name, style or Style())
