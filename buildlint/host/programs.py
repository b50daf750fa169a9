"""Runs the machine's programs to ask who they are, without waiting long for any."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from buildlint.model.versions import Version, parse_version

TIMEOUT_SECONDS = 5
_MAX_OUTPUT_BYTES = 2**18
_VENDOR = re.compile(r"\([^()]*\)")
_NUMBER = re.compile(r"(?<![\w.-])[0-9]+(?:\.[0-9]+)+")


class Answer(NamedTuple):
    output: str
    trouble: str = ""  # why the program did not end well


class Program(NamedTuple):
    path: str
    version: Version  # () if it did not say
    trouble: str = ""
    is_clang: bool = False


def ask(*command: str) -> Answer:
    # A file, not a pipe: a child that the program leaves behind would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, "LC_ALL": "C"},
                start_new_session=True,
            )
        except OSError as error:
            return Answer("", f"cannot be run: {(error.strerror or str(error)).lower()}")
        try:
            status = process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return Answer("", f"timed out after {TIMEOUT_SECONDS} seconds")
        finally:
            if process.poll() is None:
                _stop(process)
        output.seek(0)
        return Answer(os.fsdecode(output.read(_MAX_OUTPUT_BYTES)), f"ended with status {status}" if status else "")


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)  # with what a wrapper script has started
        else:
            process.kill()
        process.wait(1)


def locate(names: Sequence[str], folders: Sequence[str]) -> str | None:
    """The first of the programs that is in one of the folders."""
    found = (shutil.which(name, path=os.pathsep.join(folders)) for name in names)
    return next((os.path.abspath(path) for path in found if path), None)


def identify(path: str) -> Program:
    """CMake or a host compiler, with the version that it prints."""
    answer = ask(path, "--version")
    number = None if answer.trouble else _NUMBER.search(_VENDOR.sub("", answer.output))
    if not number:
        return Program(path, (), answer.trouble or "printed no version")
    return Program(path, parse_version(number[0]), is_clang="clang version" in answer.output)
