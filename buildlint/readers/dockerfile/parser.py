"""Splits a Dockerfile into instructions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from buildlint.model.source import SourceFile, Span
from buildlint.model.values import Piece, Value, Word, word_of, written

_ESCAPE_DIRECTIVE = re.compile(r"(?:#[ \t]*\w+[ \t]*=.*\n)*?#[ \t]*escape[ \t]*=[ \t]*`", re.IGNORECASE)
_IGNORED_LINES = re.compile(r"(?:[^\S\n]*(?:#[^\n]*)?(?:\n|\Z))*")
_KEYWORD = re.compile(r"[^\S\n]*([^\s\\`]*)[^\S\n]*")
_HERE_DOCUMENT = re.compile(r"""(?<![^\s0-9])<<(-?)(["']?)([A-Za-z_][\w.-]*)\2(?!\S)""")
_WORD = re.compile(r"""(?:\$\{[^}]{0,200}\}|[^\s"'\\]|\\.|"(?:\\.|[^"\\])*"?|'[^']*'?)+""")
_FLAG = re.compile(r"\s*--([a-z-]+)(?:=(\S*))?\s*")
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')


class HereDocument(NamedTuple):
    name: str
    body: Span
    with_last_line: Span


class Instruction(NamedTuple):
    keyword: str  # in upper case
    flags: list[tuple[str, Word]]
    argument: Word  # with continued lines joined
    here_documents: list[HereDocument]
    span: Span

    def words(self) -> list[Word]:
        """Split at blanks, with their quotes still on."""
        return [self.argument.part(*match.span()) for match in _WORD.finditer(self.argument.text)]

    def json_words(self) -> list[Word] | None:
        """The words of the form `["a", "b"]`, or None if it is in shell form."""
        text = self.argument.text
        if not re.fullmatch(r"\[[\s,]*\]", _JSON_STRING.sub("", text)):
            return None
        return [_unescaped(self.argument.part(*match.span(1))) for match in _JSON_STRING.finditer(text)]


def instructions(file: SourceFile) -> Iterator[Instruction]:
    text = file.text
    escape = "`" if _ESCAPE_DIRECTIVE.match(text) else "\\"
    at = _after_ignored_lines(text, 0)
    while at < len(text):
        keyword = _KEYWORD.match(text, at)
        assert keyword  # every part of the pattern is optional
        pieces, at = _joined_lines(file, keyword.end(), escape)
        argument, flags, start = word_of(pieces).strip(), [], 0
        while flag := _FLAG.match(argument.text, start):
            flags.append((flag[1], argument.part(*flag.span(2 if flag[2] is not None else 1))))
            start = flag.end()
        argument = argument.part(start)
        documents = []
        if keyword[1].upper() in ("RUN", "COPY", "ADD") and "<<" in argument.text:
            for word in _WORD.findall(argument.text):
                if opener := _HERE_DOCUMENT.match(word.lstrip("0123456789")):
                    documents.append(_here_document(file, at + 1, opener[3], bool(opener[1])))
                    at = documents[-1].with_last_line.end
        yield Instruction(keyword[1].upper(), flags, argument, documents, Span(file, keyword.start(1), at))
        at = _after_ignored_lines(text, at)


def _after_ignored_lines(text: str, at: int) -> int:
    match = _IGNORED_LINES.match(text, at)
    return match.end() if match else at


def _joined_lines(file: SourceFile, at: int, escape: str) -> tuple[Value, int]:
    text = file.text
    pieces: list[Piece] = []
    while True:
        end = text.find("\n", at)
        end = len(text) if end < 0 else end
        line = text[at:end].rstrip()
        if not line.endswith(escape):
            return (*pieces, *written(Span(file, at, end))), end
        pieces += written(Span(file, at, at + len(line) - 1))
        at = _after_ignored_lines(text, end)


def _here_document(file: SourceFile, start: int, name: str, is_indented: bool) -> HereDocument:
    start, indent = min(start, len(file.text)), r"\t*" if is_indented else ""
    last = re.compile(rf"^{indent}{re.escape(name)}$", re.MULTILINE).search(file.text, start)
    body_end, end = last.span() if last else (len(file.text), len(file.text))
    return HereDocument(name, Span(file, start, body_end), Span(file, start, end))


def _unescaped(word: Word) -> Word:
    pieces: list[Piece] = []
    done = 0
    for escape in re.finditer(r"\\(.)", word.text):
        pieces += (*word.part(done, escape.start()).pieces, Piece({"n": "\n", "t": "\t"}.get(escape[1], escape[1])))
        done = escape.end()
    return word_of((*pieces, *word.part(done).pieces))
