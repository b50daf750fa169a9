"""The syntax tree of a shell script. Offsets are those of the script's text."""

from __future__ import annotations

from typing import NamedTuple


class Literal(NamedTuple):
    start: int
    end: int
    quoted: bool


class Parameter(NamedTuple):
    """`$name` or `${name[index]<operator>argument}`."""

    start: int
    end: int
    quoted: bool
    name: str
    prefix: str = ""  # "#" for the length, "!" for indirection
    subscript: Token | None = None
    operator: str = ""
    argument: Token | None = None


class Substitution(NamedTuple):
    start: int
    end: int
    quoted: bool
    body: Block


class Calculation(NamedTuple):
    """`$((...))`, or `((...))` as a command."""

    start: int
    end: int
    quoted: bool
    expression: Token


Part = Literal | Parameter | Substitution | Calculation


class Token(NamedTuple):
    """One word as written, before expansion."""

    start: int
    end: int
    parts: list[Part]


class Assignment(NamedTuple):
    name: str
    start: int
    end: int
    appends: bool
    value: Token | list[Token]  # a list for an array
    subscript: str | None


class Redirection:
    __slots__ = ("operator", "target")

    def __init__(self, operator: str, target: Token) -> None:
        self.operator = operator  # with its descriptor: "2>"
        self.target = target  # a here-document's body, once the parser has reached it


class Simple(NamedTuple):
    start: int
    end: int
    assignments: list[Assignment]  # before the program, or as the arguments of `export` and its kin
    tokens: list[Token]
    redirections: list[Redirection]


class Test(NamedTuple):
    """`[[ ... ]]`."""

    start: int
    end: int
    tokens: list[Token]


class Pipeline(NamedTuple):
    start: int
    end: int
    commands: list[Command]
    negated: bool


class Chain(NamedTuple):
    """Commands joined by && and ||. Each comes with the operator before it."""

    start: int
    end: int
    links: list[tuple[str, Command]]


class Group(NamedTuple):
    start: int
    end: int
    body: Block
    is_subshell: bool
    redirections: list[Redirection]


class If(NamedTuple):
    start: int
    end: int
    branches: list[tuple[Block, Block]]  # the test of `else` is empty


class Case(NamedTuple):
    start: int
    end: int
    subject: Token
    branches: list[tuple[list[Token], Block]]


class For(NamedTuple):
    start: int
    end: int
    name: str
    items: list[Token] | None  # None for the arguments
    body: Block


class While(NamedTuple):
    start: int
    end: int
    test: Block
    body: Block
    until: bool


class Function(NamedTuple):
    start: int
    end: int
    name: str
    body: Command


Command = Simple | Test | Calculation | Pipeline | Chain | Group | If | Case | For | While | Function
Block = list[Command]


class ShellSyntaxError(Exception):
    def __init__(self, problem: str, offset: int) -> None:
        super().__init__(problem)
        self.offset = offset
