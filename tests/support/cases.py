"""A short form for rule tests: a marker in a file's text says where a finding is expected."""

import re

from tests.support.command import buildlint, contents
from tests.support.projects import lint, write

_MARKER = re.compile(r"«(\w+) (\w+)»")


def assert_marked(root, files, select, **options):
    """The findings are exactly those marked, as in `-lnvToolsExt«error NVTX002»`, on their lines."""
    expected = [
        f"{severity} {rule} {name}:{number}"
        for name, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for severity, rule in _MARKER.findall(line)
    ]
    bare = {name: _MARKER.sub("", text).encode() for name, text in files.items()}
    found = sorted(lint(root, bare, select, **options))
    assert found == sorted(expected), (found, files)


def fixed(root, files, *arguments):
    """The files that `check` changes with these arguments. A second run must change nothing."""
    before = contents(write(root, {name: text.encode() for name, text in files.items()}))
    outcome = buildlint(root, "check", *arguments)
    assert outcome.status in (0, 1), outcome.errors
    after = contents(root)
    buildlint(root, "check", *arguments)
    assert contents(root) == after
    return {name: data.decode() for name, data in after.items() if data != before[name]}
