"""CI configuration and Compose files: GitHub Actions, GitLab CI, CircleCI."""

import re
from importlib import import_module

from buildlint.readers.reading import Reading

# Each module has `read(reading, paths)`, and is imported only when the project has a file for it.
_FORMATS = {
    "github": re.compile(r"(?:^|/)(?:\.github/workflows/[^/]+|action\.ya?ml)$"),
    "gitlab": re.compile(r"gitlab[-_]ci[^/]*$|(?:^|/)\.gitlab(?:-ci)?/"),
    "circleci": re.compile(r"(?:^|/)\.circleci/[^/]+$"),
    "compose": re.compile(r"compose[^/]*$|(?:^|/)(?:docker-)?compose/"),
}


def read(reading: Reading) -> None:
    for name, pattern in _FORMATS.items():
        if paths := [path for path in reading.tree.of_kind("yaml") if pattern.search(path)]:
            import_module(f"{__name__}.{name}").read(reading, paths)
