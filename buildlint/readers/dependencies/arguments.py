"""Splits a command's words into options with their values, and operands."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from buildlint.model.conditions import NEVER
from buildlint.model.values import Word


class Argument(NamedTuple):
    option: str  # "" for an operand
    word: Word  # the operand, the option's value, or the option itself if it takes none


def arguments_of(words: Sequence[Word], with_value: Collection[str]) -> list[Argument]:
    arguments = []
    option, awaited = "", NEVER
    for word in words:
        # A value that depends on a condition comes as several words, one for each case.
        if word.when & awaited is not NEVER:
            arguments.append(Argument(option, word.only_if(awaited)))
            awaited &= ~word.when
            continue
        name, equals, _ = word.text.partition("=")
        if not word.text.startswith("-") or word.text == "-":
            arguments.append(Argument("", word))
        elif equals and (name.startswith("--") or name in with_value):
            arguments.append(Argument(name, word.part(len(name) + 1)))
        elif word.text in with_value:
            option, awaited = word.text, word.when
        elif word.text.startswith("--"):
            arguments.append(Argument(word.text, word))
        else:
            # In `-qr file` and `-rfile`, the first letter that takes a value ends the run of flags.
            at = next((at for at, letter in enumerate(word.text[:8]) if f"-{letter}" in with_value), 0)
            if at == len(word.text) - 1:
                option, awaited = f"-{word.text[at]}", word.when
            else:
                arguments.append(Argument(f"-{word.text[at]}", word.part(at + 1)) if at else Argument(word.text, word))
    return arguments


def operands(arguments: Sequence[Argument]) -> list[Word]:
    return [word for option, word in arguments if not option]


def values_of(arguments: Sequence[Argument], *options: str) -> list[Word]:
    return [word for option, word in arguments if option in options]
