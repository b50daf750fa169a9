"""The sentences that end a report."""

from collections.abc import Iterable

from buildlint.model.report import CheckedVersion, Finding, Place, Result
from buildlint.model.toolchain import TOOL_NAMES
from buildlint.model.wording import counted, listed
from buildlint.reporters.plain import printable


def location(place: Place) -> str:
    # A line that starts with :: is a command to GitHub's runner.
    path = f"./{place.path}" if place.path.lstrip().startswith("::") else place.path
    return f"{path}:{place.line}:{place.column}"


def details(finding: Finding) -> list[tuple[str, str]]:
    """What follows the message, each with its label."""
    labelled = [*(("note", note) for note in finding.notes), ("you would see", finding.symptom), ("help", finding.help)]
    return [(label, text) for label, text in labelled if text]


def full_message(finding: Finding) -> str:
    """For formats that have one field for all of it."""
    lines = [finding.message, *(f"{label}: {text}" for label, text in details(finding))]
    return "\n".join(map(printable, lines))


def errors_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.severity != "error")


def count_of(result: Result, severity: str) -> int:
    return sum(finding.severity == severity for finding in result.findings)


def summary(result: Result) -> str:
    """What was checked, for which toolchain, and with what outcome."""
    tools = listed([*map(_version, result.toolchains)])
    files = counted(result.files_checked, "file") if result.files_checked or not tools else ""
    subject = " for ".join(filter(None, [files, tools]))
    skipped = f"; {counted(len(result.skipped), 'file')} skipped" if result.skipped else ""
    return f"Checked {subject}: {_outcome(result)}{skipped}."


def remarks(result: Result) -> list[str]:
    """What a reader must know beside the findings."""
    return [*(f"Skipped {skipped.path}: {skipped.reason}" for skipped in result.skipped), *result.notes]


def _version(checked: CheckedVersion) -> str:
    name = f"{TOOL_NAMES.get(checked.tool, checked.tool)} {checked.version}"
    return f"{name} ({checked.source})" if checked.source else name


def _outcome(result: Result) -> str:
    counts = [counted(n, severity) for severity in ("error", "warning") if (n := count_of(result, severity))]
    parts = [listed(counts) or "no findings"]
    for safe, flags in ((True, "--fix"), (False, "--fix --unsafe-fixes")):
        if fixable := sum(finding.fix.safe == safe for finding in result.findings if finding.fix):
            how_many = "" if fixable == len(result.findings) else f"{fixable} "
            parts.append(f"{how_many}fixable with {flags}")
    return ", ".join(parts)
