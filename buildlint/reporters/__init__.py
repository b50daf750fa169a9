"""One module for each output format, with `render(result, style) -> str`."""

import posixpath
from importlib import import_module
from typing import NamedTuple

from buildlint.model.report import Result

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab", "markdown")


class Style(NamedTuple):
    """What the place that a report goes to can show."""

    colour: bool = False
    width: int | None = None  # of a terminal; elsewhere prose is not wrapped
    folder: str = ""  # the working directory, seen from the top of the repository that CI has checked out

    def in_repository(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, path))


def render(result: Result, format_name: str, style: Style) -> str:
    report: str = import_module(f"{__name__}.{format_name}").render(result, style)
    return report
