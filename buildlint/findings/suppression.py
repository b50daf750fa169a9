"""Comments that silence rules on a line, on a statement or in a file."""

import re
from collections import defaultdict
from typing import NamedTuple

from buildlint.files.kinds import kind_of
from buildlint.findings.statements import Statements
from buildlint.model.source import SourceFile

_DIRECTIVE = re.compile(r"\bbuildlint:[ \t]*ignore(?P<file>-file)?(?![\w-])(?:[ \t]*\[(?P<rules>[^][\n]*)\])?")
_MAX_FOR_ONE_FILE = 5000


class Directive(NamedTuple):
    line: int
    prefixes: tuple[str, ...]  # of rule ids; a comment that names none silences nothing


class Suppressions:
    """The directives of one file."""

    def __init__(self, file: SourceFile) -> None:
        self.directives: list[Directive] = []
        self._for_file: list[Directive] = []
        self._by_line: dict[int, list[Directive]] = defaultdict(list)
        statements = Statements(file.text, kind_of(file.path))
        for start, end in statements.comments:
            for match in _DIRECTIVE.finditer(file.text, start, end):
                if len(self.directives) == _MAX_FOR_ONE_FILE:
                    return
                line = file.position(match.start())[0]
                directive = Directive(line, tuple((match["rules"] or "").upper().replace(",", " ").split()))
                self.directives.append(directive)
                if match["file"]:
                    self._for_file.append(directive)
                elif statements.has_code(line - 1):
                    self._by_line[line].append(directive)
                else:
                    for index in statements.next_statement(line - 1):
                        self._by_line[index + 1].append(directive)

    def silencing(self, rule: str, line: int) -> list[Directive]:
        nearby = [*self._for_file, *self._by_line.get(line, ())]
        return [directive for directive in nearby if rule.startswith(directive.prefixes)]
