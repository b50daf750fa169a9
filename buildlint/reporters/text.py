"""One line for each finding, for editors and grep."""

from buildlint.model.report import Result
from buildlint.reporters import Style
from buildlint.reporters.plain import printable
from buildlint.reporters.summary import location


def render(result: Result, style: Style) -> str:
    return "".join(f"{printable(f'{location(f)}: {f.severity} {f.rule} {f.message}')}\n" for f in result.findings)
