"""A line of a file, cut to the room that there is, with carets under a part of it."""

from typing import NamedTuple

from buildlint.model.report import Finding
from buildlint.reporters.plain import printable, width_of

_ELLIPSIS = "..."
_TAB = "    "


class Excerpt(NamedTuple):
    text: str
    offset: int  # in terminal cells, as is the length
    length: int


def excerpt(finding: Finding, room: int) -> Excerpt:
    line, start = finding.source_line, finding.column - 1
    end = finding.end_column - 1 if finding.end_line == finding.line else len(line)
    # No more than this can be shown, however long the line is.
    near = 2 * room
    before, marked, after = line[max(0, start - near) : start], line[start:end][:near], line[end : end + near].rstrip()
    before, marked, after = (printable(part.replace("\t", _TAB)) for part in (before, marked, after))
    if width_of(before + marked + after) > room:
        before = before.lstrip() if start <= near else before
        marked = _head(marked, room - min(width_of(before), len(_ELLIPSIS)) - min(width_of(after), len(_ELLIPSIS)))
        spare = room - width_of(marked)
        before = _tail(before, max(spare - width_of(after), spare // 2))
        after = _head(after, spare - width_of(before))
    return Excerpt(before + marked + after, width_of(before), max(1, width_of(marked)))


def _head(text: str, room: int) -> str:
    if width_of(text) <= room:
        return text
    while text and width_of(text) > room - len(_ELLIPSIS):
        text = text[:-1]
    return text + _ELLIPSIS


def _tail(text: str, room: int) -> str:
    return _head(text[::-1], room)[::-1]
