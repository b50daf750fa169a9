"""The report for people: one entry for each cause, errors first."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from buildlint.model.report import Finding, Result
from buildlint.model.wording import counted, listed
from buildlint.reporters import Style
from buildlint.reporters.excerpt import excerpt
from buildlint.reporters.plain import printable, width_of
from buildlint.reporters.summary import details, errors_first, location, summary
from buildlint.rules import all_rules

MAX_OTHER_PLACES = 20
MAX_SKIPPED = 20
_ENTRIES_WITHOUT_TALLY = 5
_NARROWEST = 30
_WIDEST_PROSE = 120  # longer lines are hard to read
_WIDTH_OFF_TERMINAL = 160  # of a quoted line
_COLOURS = {"error": "1;31", "warning": "1;33", "frame": "1;34", "strong": "1", "faint": "2"}


def render(result: Result, style: Style) -> str:
    page = _Page(style)
    causes = _by_cause(result.findings)
    blocks = [list(_entry(page, findings)) for findings in causes]
    if len(causes) > _ENTRIES_WITHOUT_TALLY:
        blocks.append(list(_tally(page, result.findings)))
    blocks.append(list(_ending(page, result)))
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


class _Page:
    def __init__(self, style: Style) -> None:
        self._style = style
        self.width = max(style.width or _WIDTH_OFF_TERMINAL, _NARROWEST)

    def paint(self, text: str, role: str) -> str:
        return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m" if self._style.colour and role and text else text

    def prose(self, text: str, *lead: tuple[str, str], indent: int = 0, role: str = "") -> Iterator[str]:
        """The text after its lead, whose parts are (text, role). On a terminal it wraps between words."""
        lead_width = sum(len(part) for part, _ in lead)
        lines = [printable(text)]
        if self._style.width:
            lines = textwrap.wrap(
                lines[0],
                min(self.width, _WIDEST_PROSE),
                initial_indent=" " * lead_width,
                subsequent_indent=" " * indent,
                break_long_words=False,
                break_on_hyphens=False,
            ) or [""]
            lines[0] = lines[0][lead_width:]
        yield "".join(self.paint(*part) for part in lead) + self.paint(lines[0], role)
        yield from (self.paint(line, role) for line in lines[1:])


def _by_cause(findings: Sequence[Finding]) -> list[list[Finding]]:
    causes: dict[tuple[object, ...], list[Finding]] = {}
    for finding in errors_first(findings):
        fix = finding.fix and finding.fix.safe
        causes.setdefault((finding.rule, finding.severity, finding.message, finding.help, fix), []).append(finding)
    return list(causes.values())


def _entry(page: _Page, findings: list[Finding]) -> Iterator[str]:
    first = findings[0]
    gutter = " " * max(2, len(str(first.line)))
    title = f"{first.severity}[{first.rule}]"
    yield from page.prose(first.message, (title, first.severity), (": ", "strong"), indent=2, role="strong")
    yield f"{gutter}{page.paint('-->', 'frame')} {printable(location(first))}"
    if first.source_line:
        text, offset, length = excerpt(first, page.width - len(gutter) - 3)
        bar = page.paint(f"{gutter} |", "frame")
        yield bar
        yield f"{page.paint(f'{first.line:>{len(gutter)}} |', 'frame')} {text}"
        yield f"{bar} {' ' * offset}{page.paint('^' * length, first.severity)}"
    for label, text in [*_related(first), *details(first), *_fix(first)]:
        lead = (f"{gutter} = ", "frame"), (f"{printable(label)}: ", "strong")
        yield from page.prose(text, *lead, indent=len(gutter) + 5)
    if len(findings) > 1:
        heading = f"the same in {counted(len(findings) - 1, 'more place')}:"
        yield f"{page.paint(f'{gutter} =', 'frame')} {page.paint(heading, 'strong')}"
        yield from _other_places(page, findings, f"{gutter}     ")


def _related(finding: Finding) -> Iterator[tuple[str, str]]:
    places: dict[str, list[str]] = {}
    for related in finding.related:
        places.setdefault(related.message, []).append(location(related))
    for message, of_message in places.items():
        # No number for the rest: a finding keeps only its first related places.
        yield message, listed(of_message if len(of_message) <= 3 else [*of_message[:3], "others"])


def _fix(finding: Finding) -> Iterator[tuple[str, str]]:
    if finding.fix and "--fix" not in finding.help and "--unsafe-fixes" not in finding.help:
        yield "fix", "--fix makes this change" if finding.fix.safe else "--fix --unsafe-fixes makes this change"


def _other_places(page: _Page, findings: list[Finding], margin: str) -> Iterator[str]:
    """One line for each, with the line's text where there is room, and any note that the first does not have."""
    first, *others = findings
    shown = others if len(others) <= MAX_OTHER_PLACES + 1 else others[:MAX_OTHER_PLACES]
    places = [printable(location(finding)) for finding in shown]
    column = max(map(width_of, places)) + 2
    room = page.width - len(margin) - column
    for finding, place in zip(shown, places, strict=True):
        text = excerpt(finding, room).text.strip() if room >= _NARROWEST else ""
        padding = " " * (column - width_of(place)) if text else ""
        yield f"{margin}{place}{padding}{page.paint(text, 'faint')}"
        for note in finding.notes:
            if note not in first.notes:
                yield from page.prose(note, (f"{margin}  note: ", ""), indent=len(margin) + 4)
    if rest := len(others) - len(shown):
        yield from page.prose(
            f"and {rest:,} more; --format concise lists every place", (margin, ""), indent=len(margin)
        )


def _tally(page: _Page, findings: Sequence[Finding]) -> Iterator[str]:
    counts = Counter((finding.severity, finding.rule) for finding in findings)
    digits = len(str(max(counts.values())))
    for (severity, rule), count in sorted(counts.items()):
        lead = (f"{count:>{digits}} ", ""), (f"{severity}[{rule}]".ljust(18), severity)
        yield from page.prose(all_rules()[rule].summary, *lead, indent=digits + 3)


def _ending(page: _Page, result: Result) -> Iterator[str]:
    for skipped in result.skipped[:MAX_SKIPPED]:
        yield from page.prose(f"{skipped.path}: {skipped.reason}", ("Skipped ", "warning"), indent=2)
    if len(result.skipped) > MAX_SKIPPED:
        rest = f"{len(result.skipped) - MAX_SKIPPED:,} more; --format json lists them all"
        yield from page.prose(rest, ("Skipped ", "warning"), indent=2)
    for note in result.notes:
        yield from page.prose(note, indent=2)
    yield from page.prose(summary(result), indent=2, role="strong")
