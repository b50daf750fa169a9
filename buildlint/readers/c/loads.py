"""Libraries that a source loads by name at run time."""

import re
from collections.abc import Iterator

from buildlint.model.source import Span
from buildlint.readers.c.directives import Directives

_LOAD = re.compile(r'(?:(\w+)\s*=\s*(?:\([^()]*\)\s*)?(?:::)?)?\bdlopen\s*\(\s*"([^"\n]*)"')
_ENDS_PROGRAM = re.compile(
    r"\b(?:abort|exit|throw|assert|terminate|\w*(?:FATAL|CHECK|ASSERT)\w*)\b|return\s+(?:1|EXIT_FAILURE)\b"
)
_NEARBY = 400


def loads(directives: Directives) -> Iterator[tuple[Span, bool]]:
    """The name in each call of dlopen, and whether the program goes on when it fails."""
    code = directives.code
    for call in re.finditer(r"\bdlopen\b", code):
        start = max(code.rfind(";", max(call.start() - 200, 0), call.start()), call.start() - 200, 0)
        match = _LOAD.search(code, start, call.end() + _NEARBY)
        if match is None or not match.start() <= call.start() < match.end():
            continue
        after = code[match.end() : match.end() + _NEARBY]
        is_inside_test = re.search(r"\bif\s*\([^;{]*$", code[start : call.start()])
        test = re.search(rf"\bif\s*\([^;{{]*\b{match[1]}\b[^;{{]*(?:\{{[^}}]*|;)", after) if match[1] else None
        reaction = test[0] if test else after.partition("}")[0] if is_inside_test else None
        tolerated = not _ENDS_PROGRAM.search(reaction) if reaction else not match[1]
        yield Span(directives.file, *match.span(2)), tolerated
