"""What a loop or a function may do, with all that it calls, told from its text without running it."""

from collections.abc import Mapping
from typing import NamedTuple

from buildlint.readers.cmake.parsing import Command

_ADD_FOLDERS = ("add_subdirectory", "subdirs")
_MAKE_TARGETS = ("add_executable", "add_library", "add_module")


class Effects(NamedTuple):
    makes_targets: bool
    shapes_targets: bool  # it makes them or changes their settings
    # It enters folders or sets a source's language. Skipping that gives a wrong verdict, not just an undecided one.
    is_indispensable: bool
    counts: bool  # a counter may pair its items with those of another list


def effects_of(block: Command, definitions: Mapping[str, Command]) -> Effects:
    commands = list(block.walk())
    called: set[str] = set()
    for command in commands:  # grows as it goes
        if command.name in definitions and command.name not in called:
            called.add(command.name)
            commands += definitions[command.name].walk()
    return Effects(
        any(command.name.endswith(_MAKE_TARGETS) for command in commands),
        any(map(_shapes_target, commands)),
        any(map(_is_indispensable, commands)),
        any(command.name == "math" for command in commands),
    )


def _shapes_target(command: Command) -> bool:
    if command.name == "set_property":
        return command.inside.text.lstrip().startswith("TARGET")
    return command.name.endswith(_MAKE_TARGETS) or command.name.startswith(("target_", "set_target_properties"))


def _is_indispensable(command: Command) -> bool:
    if command.name == "include":
        return "${" in command.inside.text  # not the same module each time
    sets_property = command.name in ("set_source_files_properties", "set_property")
    return command.name in _ADD_FOLDERS or (sets_property and "LANGUAGE" in command.inside.text)
