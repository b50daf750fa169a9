"""CMake text to a tree of commands. A command's arguments are tokenised only when it runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from buildlint.model.errors import Unreadable
from buildlint.model.source import SourceFile, Span, make

MAX_NESTING = 100

_GAP = re.compile(r"\s*(?:#(?!\[=*\[)[^\n]*\s*)*")
_COMMAND_START = re.compile(r"([A-Za-z_@][\w@]*)[ \t]*\(")
_PLAIN = r"""[^()"#\\\[]*"""
_QUOTED = r'"[^"\\]*(?:\\.[^"\\]*)*"'
# Most commands have no inner parentheses or brackets, and end at the first ")" outside quotes and comments.
_SIMPLE_ARGUMENTS = re.compile(rf"{_PLAIN}(?:(?:{_QUOTED}|#(?!\[)[^\n]*\n|\\.){_PLAIN})*\)", re.DOTALL)
_BARE_WORDS = re.compile(_PLAIN)
_WORD = re.compile(r"\S+")
_TOKEN = re.compile(
    rf"""\s*(?:(?P<opening>\#?\[=*\[)|(?P<comment>\#[^\n]*)|(?P<parenthesis>[()])|(?P<quoted>{_QUOTED})"""
    rf"""|(?P<unquoted>(?:\$\(\w*\)|[^\s()\#"\\]|\\.)(?:\$\(\w*\)|[^\s()\#"\\$]+|\$|\\.|"[^"\\\n()\#]*")*))""",
    re.DOTALL,
)
_TEMPLATE_LINE = re.compile(r"@\w+@|\$\{\w+\}")  # such as @PACKAGE_INIT@
_ENDS = {
    "endif": "if",
    "endforeach": "foreach",
    "endwhile": "while",
    "endfunction": "function",
    "endmacro": "macro",
    "endblock": "block",
}
_OPENERS = set(_ENDS.values())


TokenKind = Literal["unquoted", "quoted", "bracket"]


class Token(NamedTuple):
    kind: TokenKind
    span: Span  # without quotes or brackets
    text: str


@dataclass(eq=False)
class Command:
    name: str  # in lower case
    span: Span
    inside: Span  # between the parentheses
    body: list[Command] = field(default_factory=list)
    branches: list[Command] = field(default_factory=list)  # the elseif() and else() of an if()

    @cached_property
    def tokens(self) -> list[Token]:
        file, start, end = self.inside
        if _BARE_WORDS.fullmatch(file.text, start, end):
            words = _WORD.finditer(file.text, start, end)
            return [make(Token, ("unquoted", make(Span, (file, *word.span())), word[0])) for word in words]
        return [make(Token, (kind, span, span.text)) for kind, span in _tokens(file, start)]

    @cached_property
    def names_inside(self) -> frozenset[str]:
        """The commands in this block, at any depth. A message that stops the build counts as `message!`."""
        names = {f"{self.name}!" if self.name == "message" and "_ERROR" in self.inside.text[:40] else self.name}
        for command in (*self.body, *self.branches):
            names |= command.names_inside
        return frozenset(names)

    @cached_property
    def outputs(self) -> set[str]:
        """The variables, as written, that this function or macro sets for its caller."""
        assignments = (inner for inner in self.walk() if inner.name == "set" and inner.tokens)
        leaving = (inner for inner in assignments if self.name == "macro" or "PARENT_SCOPE" in inner.inside.text)
        return {inner.tokens[0].text for inner in leaving}

    @cached_property
    def code(self) -> str:
        """The arguments of all commands in this block."""
        return "\n".join([inner.inside.text for inner in self.walk()][1:])

    def walk(self) -> Iterator[Command]:
        yield self
        for command in (*self.body, *self.branches):
            yield from command.walk()


def parse(file: SourceFile) -> list[Command]:
    top: list[Command] = []
    open_blocks: list[Command] = []
    body = top
    for command in _commands(file):
        innermost = open_blocks[-1] if open_blocks else None
        if command.name in _ENDS or command.name in ("else", "elseif"):
            if innermost is None or innermost.name != _ENDS.get(command.name, "if"):
                raise Unreadable(f"line {command.span.line}: {command.name}() does not match an open block")
            if command.name in _ENDS:
                open_blocks.pop()
            else:
                innermost.branches.append(command)
        else:
            body.append(command)
            if command.name not in _OPENERS:
                continue
            open_blocks.append(command)
            if len(open_blocks) > MAX_NESTING:
                raise Unreadable(f"blocks are nested more than {MAX_NESTING} deep")
        body = (open_blocks[-1].branches or open_blocks)[-1].body if open_blocks else top
    if open_blocks:
        raise Unreadable(f"line {open_blocks[-1].span.line}: {open_blocks[-1].name}() is never ended")
    return top


def _commands(file: SourceFile) -> Iterator[Command]:
    text, position = file.text, 0
    while (gap := _GAP.match(text, position)) and (position := gap.end()) < len(text):
        if start := _COMMAND_START.match(text, position):
            simple = _SIMPLE_ARGUMENTS.match(text, start.end())
            end = simple.end() if simple else _end_of_arguments(file, start.end())
            yield Command(start[1].lower(), make(Span, (file, position, end)), make(Span, (file, start.end(), end - 1)))
            position = end
        elif text.startswith("#[", position):
            position = _bracket(file, position)[1]
        elif placeholder := _TEMPLATE_LINE.match(text, position):
            position = placeholder.end()
        else:
            raise Unreadable(f"line {file.position(position)[0]}: expected a CMake command")


def _end_of_arguments(file: SourceFile, start: int) -> int:
    end = [0]
    for _ in _tokens(file, start, end):
        pass
    return end[0]


def _tokens(file: SourceFile, start: int, end: list[int] | None = None) -> Iterator[tuple[TokenKind, Span]]:
    """The arguments from `start` to the closing parenthesis, the offset after which goes into `end`."""
    position, depth = start, 0
    while match := _TOKEN.match(file.text, position):
        kind, position = match.lastgroup, match.end()
        if kind == "unquoted":
            yield "unquoted", make(Span, (file, match.start(kind), position))
        elif kind == "quoted":
            yield "quoted", make(Span, (file, match.start(kind) + 1, position - 1))
        elif kind == "opening":
            content, position = _bracket(file, match.start(kind))
            if not match[kind].startswith("#"):
                yield "bracket", content
        elif kind == "parenthesis":
            depth += 1 if match[kind] == "(" else -1
            if depth < 0:
                if end:
                    end[0] = position
                return
            yield "unquoted", Span(file, position - 1, position)
    raise Unreadable(f"line {file.position(start)[0]}: a command or a string is never closed")


def _bracket(file: SourceFile, start: int) -> tuple[Span, int]:
    """The content of a bracket argument or comment, and the offset after it."""
    first = file.text.index("[", start)
    second = file.text.index("[", first + 1)
    closing = f"]{file.text[first + 1 : second]}]"
    end = file.text.find(closing, second)
    if end < 0:
        raise Unreadable(f"line {file.position(start)[0]}: a bracket is never closed")
    return Span(file, second + 1, end), end + len(closing)
