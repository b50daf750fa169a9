"""Changes as a patch for `git apply` or `patch -p1`, made of the files' own bytes."""

import difflib
import io
import os
import re

from buildlint.files.paths import shown_path
from buildlint.fixer.changes import Changes

_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f\x7f"\\]')


def patch(changes: Changes, folder: str) -> bytes:
    """The patch is to be applied in `folder`."""
    lines: list[bytes] = []
    for path, after in sorted(changes.after.items()):
        name = os.fsencode(shown_path(path, folder))
        old, new = io.BytesIO(changes.before[path]).readlines(), io.BytesIO(after).readlines()
        lines += difflib.diff_bytes(difflib.unified_diff, old, new, _quoted(b"a/" + name), _quoted(b"b/" + name))
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _quoted(name: bytes) -> bytes:
    """As git writes a name."""
    if _NEEDS_QUOTING.search(name):
        return b'"' + _NEEDS_QUOTING.sub(lambda match: b"\\%03o" % match[0][0], name) + b'"'
    return name + b"\t" if b" " in name else name
