"""Text of any size: logs, and bug reports as people paste them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from buildlint.files.streams import Stream
from buildlint.model.excerpts import Window
from buildlint.model.signatures import Signature
from buildlint.model.source import Span

_CONTEXT = 2000  # characters on each side of a page, so that no match is cut
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")
_LONGEST_COLOUR = 33


class Page(NamedTuple):
    """A match belongs to the page on which it starts. The window holds some text before and after."""

    window: Window
    start: int
    end: int

    def mentions(self, word: str) -> bool:
        # The search for one character is tens of times faster, and a page of a long log often lacks some.
        text = self.window.text
        return all(map(text.__contains__, word)) and word in text

    def matches(self, pattern: str) -> Iterator[re.Match[str]]:
        for match in re.compile(pattern).finditer(self.window.text, self.start):
            if match.start() >= self.end:
                return
            yield match


@dataclass
class Sighting:
    first: Span
    count: int = 0


def pages(stream: Stream) -> Iterator[Page]:
    window = Window(stream.path)
    start = 0
    try:
        for text in _without_colour(stream.texts()):
            dropped = max(start - _CONTEXT, 0)
            window.slide(dropped, text.replace("\xa0", " "))  # as a copy from a web page has
            start -= dropped
            end = _page_end(window.text, start)
            yield Page(window, start, end)
            start = end
    except Exception:
        yield Page(window, start, len(window.text))  # what came before a damaged stretch still counts
        raise
    yield Page(window, start, len(window.text))


def _page_end(text: str, start: int) -> int:
    """At the start of a line where there is one nearby, so that no line's error is counted twice."""
    latest = max(len(text) - _CONTEXT, start)
    return text.rfind("\n", max(latest - _CONTEXT, start), latest) + 1 or latest


def _without_colour(texts: Iterable[str]) -> Iterator[str]:
    held = ""
    for text in texts:
        text, held = held + text, ""
        if "\x1b" in text:
            text = _COLOUR.sub("", text)
            if (cut := text.find("\x1b", max(len(text) - _LONGEST_COLOUR, 0))) >= 0:
                text, held = text[:cut], text[cut:]
        yield text
    yield held


class KnownErrors:
    """Where each signature first matches, and how often."""

    def __init__(self, signatures: Iterable[Signature]) -> None:
        self.sightings: dict[Signature, Sighting] = {}
        self._by_word: dict[str, list[Signature]] = {}
        for signature in signatures:
            self._by_word.setdefault(signature.word, []).append(signature)

    def read(self, page: Page) -> None:
        for word, signatures in self._by_word.items():
            if page.mentions(word):
                for signature in signatures:
                    self._look_for(signature, page)

    def _look_for(self, signature: Signature, page: Page) -> None:
        text = page.window.text
        spans = sorted(match.span() for pattern in signature.patterns for match in page.matches(pattern))
        if signature.after:
            spans = [span for span in spans if _follows(signature.after, text, span[0])]
        if signature.not_after:
            spans = [span for span in spans if not _follows(signature.not_after, text, span[0])]
        if spans:
            if signature not in self.sightings:
                self.sightings[signature] = Sighting(page.window.span(*spans[0]))
            self.sightings[signature].count += len(spans)


def _follows(pattern: str, text: str, start: int) -> bool:
    return bool(re.compile(pattern).search(text, max(start - _CONTEXT, 0), start))
