"""Keeps reports linear in size when many findings carry one large fix."""

from collections.abc import Sequence

from buildlint.model.report import Finding

MAX_REPEATED_EDITS = 20


def first_carriers(findings: Sequence[Finding]) -> dict[int, int]:
    """For each finding whose fix is too large to repeat, the index of the earlier finding that spells it out."""
    first: dict[int, int] = {}
    carriers = {}
    for index, finding in enumerate(findings):
        if finding.fix and len(finding.fix.edits) > MAX_REPEATED_EDITS:
            carriers[index] = first.setdefault(id(finding.fix), index)
    return {index: carrier for index, carrier in carriers.items() if carrier != index}
