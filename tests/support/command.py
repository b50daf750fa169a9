"""Runs the `buildlint` command: in this process, which is quick, or in one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from buildlint.cli import main

COMMAND = [sys.executable, "-m", "buildlint"]
# The tests may themselves run in CI or in a git hook.
_OUTER = ("GITHUB_", "CI_PROJECT_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "NO_COLOR")


class Outcome(NamedTuple):
    status: int
    data: bytes
    errors: str

    @property
    def output(self) -> str:
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)


def environment(**variables) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_OUTER)}
    return kept | {name: str(value) for name, value in variables.items()}


def buildlint(folder: Path, *arguments, **variables) -> Outcome:
    output, errors = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    start = os.getcwd()
    os.chdir(folder)
    try:
        with (
            redirect_stdout(output),
            redirect_stderr(errors),
            patch.dict(os.environ, environment(**variables), clear=True),
        ):
            status = main([str(argument) for argument in arguments])
    finally:
        os.chdir(start)
    return Outcome(status, output.buffer.getvalue(), errors.getvalue())


def reported(folder: Path, *arguments) -> list[str]:
    """The findings of `buildlint check`, each as "severity RULE path:line"."""
    outcome = buildlint(folder, "check", "--format=json", *arguments)
    assert outcome.status in (0, 1), outcome.errors
    return [f"{f['severity']} {f['rule']} {f['path']}:{f['line']}" for f in outcome.json["findings"]]


def git(folder: Path, *arguments, data: bytes | None = None) -> str:
    settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always", "core.autocrlf=false"]
    line = ["git", *(word for setting in settings for word in ("-c", setting)), *map(str, arguments)]
    run = subprocess.run(line, cwd=folder, input=data, capture_output=True, env=environment())
    assert run.returncode == 0, run.stderr
    return os.fsdecode(run.stdout)


def checkout(folder: Path) -> Path:
    """Makes the folder a git checkout with all its files committed."""
    git(folder, "init", "--quiet", "--template=")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--allow-empty", "--message=Start")
    return folder


def contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.relative_to(folder).parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
