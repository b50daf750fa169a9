"""`buildlint cmake-dir`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from buildlint.cli.output import emit
from buildlint.cmake_modules import copy_modules, module_folder
from buildlint.model.errors import BuildlintError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--copy-to", type=Path, metavar="DIR", help="copy the modules there and list the copies")


def run(arguments: Namespace) -> int:
    try:
        paths = copy_modules(arguments.copy_to) if arguments.copy_to else [module_folder()]
    except OSError as error:
        raise BuildlintError(f"cannot copy the modules to {arguments.copy_to}: {error.strerror or error}") from None
    emit(b"".join(os.fsencode(path.as_posix()) + b"\n" for path in paths))
    return 0
