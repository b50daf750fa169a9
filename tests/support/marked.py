"""Projects in which each line that is to be reported says so in a comment: `# error`, `// warning`."""

import re
from textwrap import dedent

from tests.support.projects import findings


def assert_marked(root, files, select="NVTX", **options):
    """The findings are exactly the marked lines, on CUDA 13.0 unless another is given."""
    marked = [
        (name, number, mark[1])
        for name, text in sorted(files.items())
        for number, line in enumerate(dedent(text).removeprefix("\n").split("\n"), 1)
        if (mark := re.search(r"(?:#|//) (error|warning)$", line))
    ]
    found = [(f.path, f.line, f.severity) for f in findings(root, files, select, **{"cuda": "13.0"} | options)]
    assert found == marked, f"found {found}, marked {marked}"
