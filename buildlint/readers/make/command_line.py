"""The arguments of a recursive make."""

from collections.abc import Sequence
from typing import NamedTuple

from buildlint.files.tree import resolve
from buildlint.model.values import Value, Word

_SHORT_OPTIONS = {"--directory": "-C", "--file": "-f", "--makefile": "-f", "--include-dir": "-I"}
_TAKE_A_WORD = ("-C", "-f", "-I")


class CommandLine(NamedTuple):
    folder: str | None  # None if it is not in the project
    makefiles: list[str]
    settings: dict[str, Value]
    goals: list[Word]


def parse_command_line(arguments: Sequence[Word], folder: str | None) -> CommandLine:
    makefiles, settings, goals = [], {}, []
    words = iter(arguments)
    for word in words:
        name, equals, value = word.text.partition("=")
        option, value = (_SHORT_OPTIONS[name], value) if name in _SHORT_OPTIONS else (word.text[:2], word.text[2:])
        if option in _TAKE_A_WORD:
            value = value or next(words, word).text
        if option == "-C":
            folder = resolve(folder or "", value)
        elif option == "-f":
            makefiles.append(value)
        elif word.text.startswith("-") or word.text.isdecimal():
            continue
        elif equals:
            settings[name.rstrip(":+")] = word.part(len(name) + 1).value
        else:
            goals.append(word)
    return CommandLine(folder, makefiles, settings, goals)
