"""How a fault shows in a log."""

from typing import NamedTuple

# In a pattern, what may stand between two words that CMake wraps: line ends, and a CI runner's prefix on each line.
GAP = r"(?: +|[^\n]{0,3}\n(?:[^\n]{0,120}\n)?[^\n]{0,120}?)"
_NO_SUCH_FILE = r"(?:No such file|No existe|Datei oder|Aucun fichier|Arquivo ou|[^\x00-\x7f])"


class Signature(NamedTuple):
    word: str  # plain text that is in or next to every match; looking for it first keeps large logs quick
    cause: str  # the finding's message
    # Regular expressions for the error. One that starts with plain text is many times faster to search for.
    patterns: tuple[str, ...]
    cure: str = ""  # where the rule's own does not fit
    after: str = ""  # a regular expression that must match in the 2,000 characters before the error
    not_after: str = ""  # one that must not


def missing_header(name: str) -> tuple[str, ...]:
    """How GCC, Clang, MSVC, nvcc and CMake say that they cannot find a header, which is given as a pattern."""
    return (
        rf"{name}(?=: {_NO_SUCH_FILE}|\uff1a|' file not found)",
        rf"""annot open (?:include|source) file:? ["'][^"'\n]{{0,200}}?{name}(?=["'])""",
        rf"following{GAP}files:(?:{GAP}[\w./]+,){{0,5}}{GAP}{name}",
    )
