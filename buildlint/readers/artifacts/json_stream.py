"""Checks JSON of any size, and can copy it with its strings mended."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from buildlint.model.errors import Unreadable
from buildlint.model.excerpts import Window, with_valid_characters
from buildlint.model.source import Span
from buildlint.model.traces import Damage

MAX_DEPTH = 200
_LOOKAHEAD = 2**14  # a key, a number or a label with a bare quote must fit
_LOOKBEHIND = 500

_BLANKS = re.compile(r"[ \t\r\n]*")
_COMMA = re.compile(r"[ \t\r\n]*,[ \t\r\n]*")
# With the three words that Python's parser takes beyond the standard.
_SCALAR = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|NaN|-?Infinity")
_CUT_TOKEN = re.compile(r"[\w.+-]{0,8}\Z")
_VALID_TEXT = re.compile(r'(?:[^"\\\x00-\x1f]+|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4}){0,1000}')
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_REST_OF_LABEL = re.compile(r"[^\r\n]*")
_LABEL_END = re.compile(r'"\s*(?:,\s*"[^"\n]*"\s*:|\}\s*[,\]}]|,?\s*\Z)')
_EVENT_LABEL_END = re.compile(r'",\s*"pid":')
_LOST_COMMA = re.compile(r'"\s*"\w+"\s*:|"ph"\s*:')
_DECODER = json.JSONDecoder()


@dataclass
class Flaw:
    first: Span
    count: int = 0
    expected: str = ""


class _Broken(Exception):
    pass


class JsonStream:
    """A subclass sees keys through `member` and raw text through `arrived`."""

    def __init__(self, path: str, texts: Iterator[str], write: Callable[[str], object] | None = None) -> None:
        self.window = Window(path)
        self.at = 0  # in the window
        self.flaws: dict[Damage, Flaw] = {}
        self._texts = texts
        self._write = write
        self._copied = 0
        self._ended = False

    def check(self) -> bool:
        """Reads up to the end or the first syntax error, and says whether it was the end."""
        try:
            self.value(())
            if self.next_character():
                self._fail("the end of the file")
        except _Broken:
            return False
        self._copy_up_to(len(self.window.text))
        return True

    def member(self, keys: tuple[str, ...], start: int) -> None:
        """Reads the value of an object's member. `start` is the offset of its key in the whole text."""
        self.value(keys)

    def arrived(self, start: int) -> None:
        """The window's text from this index on is new."""
        if not self.window.text.isascii() and (first := _BAD_BYTE.search(self.window.text, start)):
            self._note("byte", first.start(), len(_BAD_BYTE.findall(self.window.text, start)))

    def value(self, keys: tuple[str, ...]) -> None:
        """`keys` lead from the top to the value; an array's is empty."""
        if len(keys) > MAX_DEPTH:
            raise Unreadable(f"its JSON is nested more than {MAX_DEPTH} deep")
        character = self.next_character()
        if character == "{":
            self._object(keys)
        elif character == "[":
            self._array((*keys, ""))
        elif character == '"':
            self._string(is_label=keys[-1:] == ("name",))
        elif scalar := _SCALAR.match(self.window.text, self.at):
            self.at = scalar.end()
        else:
            self._fail("a value")

    def next_character(self) -> str:
        """Skips blanks. Empty at the end of the file."""
        while True:
            self._fill()
            self.at = _end_of(_BLANKS, self.window.text, self.at)
            if self._ended or len(self.window.text) - self.at >= _LOOKAHEAD:
                return self.window.text[self.at : self.at + 1]

    def _object(self, keys: tuple[str, ...]) -> None:
        self.at += 1
        if self._take("}"):
            return
        while True:
            if self.next_character() != '"':
                self._fail("a key in double quotes")
            start = self.window.offset + self.at
            key = self.window.text[self.at + 1 : self.at + 32].partition('"')[0]
            self._string(is_label=False)
            if not self._take(":"):
                self._fail("a colon")
            self.member((*keys, key), start)
            if not self._continues("}"):
                return

    def _array(self, keys: tuple[str, ...]) -> None:
        self.at += 1
        if self._take("]"):
            return
        while True:
            self.next_character()
            self._skip_sound_elements()
            self.value(keys)
            if not self._continues("]"):
                return

    def _skip_sound_elements(self) -> None:
        """Nearly all of a trace goes through here, at the speed of the C parser."""
        text, decode, comma = self.window.text, _DECODER.raw_decode, _COMMA.match
        try:
            while after := comma(text, decode(text, self.at)[1]):
                self.at = after.end()
        except (ValueError, RecursionError):
            pass  # damaged, or cut by the window's edge

    def _string(self, is_label: bool) -> None:
        self.at += 1
        label_end = -1  # in the whole text, once a bare quote has been met
        while True:
            self._fill()
            text = self.window.text
            if (end := _end_of(_VALID_TEXT, text, self.at)) > self.at:
                self.at = end
            elif self.at == len(text):
                self._fail("a closing quote")
            elif text[self.at] == "\\":
                self._mend("backslash", "\\\\")
            elif text[self.at] != '"':
                self._mend("control", f"\\u{ord(text[self.at]):04x}")
            else:
                if is_label and label_end < 0:
                    label_end = self.window.offset + _label_end(text, self.at)
                if self.window.offset + self.at >= label_end:
                    self.at += 1
                    return
                self._mend("quote", '\\"')

    def _take(self, character: str) -> bool:
        taken = self.next_character() == character
        self.at += taken
        return taken

    def _continues(self, closer: str) -> bool:
        if self._take(","):
            return True
        if not self._take(closer):
            self._fail(f"a comma or {closer}")
        return False

    def _fail(self, expected: str) -> None:
        at_end = self._ended and _CUT_TOKEN.match(self.window.text, self.at) and expected != "the end of the file"
        if at_end:
            self._note("truncation", max(len(self.window.text.rstrip()) - 1, 0))
        else:
            self._note("syntax", self.at).expected = expected
        raise _Broken

    def _note(self, damage: Damage, index: int, count: int = 1) -> Flaw:
        if damage not in self.flaws:
            self.flaws[damage] = Flaw(self.window.span(index, index + 1))
        self.flaws[damage].count += count
        return self.flaws[damage]

    def _mend(self, damage: Damage, replacement: str) -> None:
        self._note(damage, self.at)
        self._copy_up_to(self.at)
        if self._write:
            self._write(replacement)
        self.at = self._copied = self.at + 1

    def _copy_up_to(self, index: int) -> None:
        if self._write:
            self._write(with_valid_characters(self.window.text[self._copied : index]))
        self._copied = index

    def _fill(self) -> None:
        while len(self.window.text) - self.at < _LOOKAHEAD and not self._ended:
            more = next(self._texts, None)
            if more is None:
                self._ended = True
                return
            self._copy_up_to(self.at)
            dropped = max(self.at - _LOOKBEHIND, 0)
            self.window.slide(dropped, more)
            self.at = self._copied = self.at - dropped
            self.arrived(len(self.window.text) - len(more))


def _label_end(text: str, quote: int) -> int:
    """Which quote closes a label: the profiler copies labels as they are. In any doubt, the first one."""
    if _LABEL_END.match(text, quote):
        return quote
    line_end = _end_of(_REST_OF_LABEL, text[: quote + _LOOKAHEAD // 2], quote)
    for pattern in (_EVENT_LABEL_END, _LABEL_END):
        end = pattern.search(text, quote + 1, quote + _LOOKAHEAD)
        if end and end.start() < line_end and not _LOST_COMMA.search(text, quote, end.start()):
            return end.start()
    return quote


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
