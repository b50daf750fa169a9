"""What is known about a profiler trace."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from buildlint.model.facts import Fact
from buildlint.model.source import Span

Damage = Literal["encoding", "byte", "control", "backslash", "quote", "syntax", "truncation"]

# Mending these would take a guess at what the profiler meant to write.
BEYOND_REPAIR: tuple[Damage, ...] = ("syntax", "truncation")


class RankText(NamedTuple):
    """Text such as `"rank": 3`, wherever it stands."""

    span: Span
    number: int


@dataclass(eq=False, repr=False)
class TraceRank(Fact):
    """The span is the rank in `distributedInfo`, or else the place where it belongs."""

    rank: int | None
    # HolisticTraceAnalysis does not parse a trace to find its rank, so the first of each of these texts matters.
    first_word: Span | None  # the letters "rank"
    first_spaced: RankText | None  # with any blanks after the colon
    first_plain: RankText | None  # with exactly one space
    folder: str
    named: bool  # on the command line, not found in a folder


@dataclass(eq=False, repr=False)
class DamagedTrace(Fact):
    """The span is the first place with this kind of damage."""

    damage: Damage
    count: int
    expected: str = ""  # for a syntax error, what should stand there
