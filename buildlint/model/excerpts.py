"""Places in files that are too large to keep, or are not text."""

import re

from buildlint.model.source import SourceFile, Span

_MAX_SHOWN = 400  # characters of a line on each side of a place
_UNDECODED = re.compile("[\ud800-\udfff]")


class Excerpt(SourceFile):
    """A part of one line, which knows where it stands in its file."""

    def __init__(self, path: str, text: str, line: int = 1, column: int = 1) -> None:
        super().__init__(path, text)
        self._line = line
        self._column = column

    def position(self, offset: int) -> tuple[int, int]:
        return self._line, self._column + offset

    def line(self, number: int) -> str:
        """Empty when the start of the line is missing: a marker under it would be in the wrong column."""
        return self.text if self._column == 1 else ""


def whole_file(path: str) -> Span:
    return Span(Excerpt(path, ""), 0, 0)


def with_valid_characters(text: str) -> str:
    return text if text.isascii() else _UNDECODED.sub("\ufffd", text)


class Window:
    """The part of a streamed text that is in memory."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.text = ""
        self.offset = 0  # of the first character in the whole text
        self._line = 1
        self._column = 1

    def slide(self, dropped: int, more: str) -> None:
        self._line, self._column = self._position(dropped)
        self.offset += dropped
        self.text = self.text[dropped:] + more

    def span(self, start: int, end: int) -> Span:
        """A place that outlives the window. It ends with its first line."""
        line, column = self._position(start)
        first = start - column + 1 if column <= min(_MAX_SHOWN, start + 1) else start
        text = self.text[first : start + _MAX_SHOWN].partition("\n")[0].removesuffix("\r")
        excerpt = Excerpt(self.path, with_valid_characters(text), line, column - (start - first))
        return Span(excerpt, min(start - first, len(text)), min(end - first, len(text)))

    def _position(self, index: int) -> tuple[int, int]:
        line_feed = self.text.rfind("\n", 0, index)
        if line_feed < 0:
            return self._line, self._column + index
        return self._line + self.text.count("\n", 0, index), index - line_feed
