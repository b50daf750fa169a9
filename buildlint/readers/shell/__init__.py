"""The one shell reader: script files, and the commands inside Dockerfiles, CI jobs, Make recipes and autoconf."""

from buildlint.readers.shell.interpreter import Shell
from buildlint.readers.shell.session import Session

__all__ = ["Session", "Shell"]
