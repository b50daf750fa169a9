"""Reads the script files of a project that no image, job or other script has read already."""

import re

from buildlint.model.conditions import undecided
from buildlint.model.facts import Environment
from buildlint.model.source import SourceFile, Span
from buildlint.model.values import plain, written
from buildlint.readers.reading import Reading
from buildlint.readers.shell.interest import is_interesting
from buildlint.readers.shell.interpreter import Shell
from buildlint.readers.shell.machine import machine_named, platforms_named
from buildlint.readers.shell.subscripts import has_shebang, usage_of, whole

_SOURCE_LINE = re.compile(r"^[ \t]*(?:source|\.)[ \t][^\n#]*", re.MULTILINE)
_DIRECTIVE = re.compile(r"^#SBATCH([ \t][^\n]*)", re.MULTILINE)
_OTHER_LANGUAGE = re.compile(r"#![^\n]*\b(?:t?csh|fish|python[0-9.]*|perl|ruby)\b")


def read(reading: Reading) -> None:
    tree = reading.tree
    paths = [*tree.of_kind("shell"), *(path for path in tree.of_kind("no-suffix") if has_shebang(tree, path))]
    files = [file for path in paths if is_interesting(tree.data(path)) and (file := tree.source(path))]
    # A file that another one sources is judged there, with the variables that it is given.
    sourcing = "\n".join(line for file in files for line in _SOURCE_LINE.findall(file.text))
    sourced_names = set(re.findall(r"[^\s/\"']+", sourcing))
    shells = []
    for file in sorted(files, key=lambda file: (file.name in sourced_names, file.path)):
        if file.path not in usage_of(tree).sourced and _runs_here(reading, file):
            with reading.guarded(file.path):
                shells.append(_run(reading, file))
    for shell in shells:
        with reading.guarded(shell.path):
            _call_remaining_functions(shell, paths)


def _runs_here(reading: Reading, file: SourceFile) -> bool:
    platforms = usage_of(reading.tree).platforms.get(file.path)
    if platforms is None:
        folders = {folder for folder in file.folder.split("/") if len(folder) < 20}
        platforms = {*(platforms_named(file.name) or platforms_named(" ".join(folders)))}
    return (not platforms or reading.platform in platforms) and not _OTHER_LANGUAGE.match(file.text)


def _run(reading: Reading, file: SourceFile) -> Shell:
    shell = Shell(reading, file.folder, Environment(reading.platform, machine_named(file.path)))
    shell.path, shell.running = file.path, (file.path,)
    shell.workspace.guessed_folder = file.folder
    for directive in _DIRECTIVE.finditer(file.text):
        options = Span(file, *directive.span(1))
        shell.run((*plain("sbatch"), *written(options)), origin=options)
    shell.run(whole(file))
    return shell


def _call_remaining_functions(shell: Shell, scripts: list[str]) -> None:
    """A function that nothing was seen to call may yet be called: by its name as an argument, or from another file."""
    tree = shell.reading.tree
    for name, (script, body) in list(shell.functions.items()):
        place = script.span(body.start, body.end)
        if (place.file.path, name) in usage_of(tree).called or not is_interesting(place.text):
            continue
        usage_of(tree).called.add((place.file.path, name))
        callers = [*scripts, *tree.of_kind("dockerfile", "yaml")]
        if _runs_its_arguments(place.file) or any(_calls(tree.data(path), place.file, name) for path in callers):
            is_called = undecided(f"a call of {name}")
            shell.subshell().call(name, None, is_called)


def _runs_its_arguments(file: SourceFile) -> bool:
    return re.search(r'^[ \t]?"?\$\{?[@1*]', file.text, re.MULTILINE) is not None


def _calls(text: bytes, library: SourceFile, name: str) -> bool:
    return name.encode() in text and library.name.encode(errors="replace") in text
