"""One command, after expansion."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from buildlint.model.conditions import Condition
from buildlint.model.source import Span
from buildlint.model.values import Word

if TYPE_CHECKING:
    from buildlint.readers.shell.interpreter import Shell


class Call(NamedTuple):
    shell: Shell
    program: str  # without its folder
    words: list[Word]  # the program first. Their conditions hold on top of `when`
    when: Condition
    span: Span

    @property
    def arguments(self) -> list[Word]:
        return self.words[1:]

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words[1:]]

    @property
    def operands(self) -> list[Word]:
        return [word for word in self.words[1:] if not word.text.startswith("-")]

    def values_of(self, *spellings: str) -> list[Word]:
        """The arguments of an option: the next word, after `=`, or attached to a single letter."""
        found = []
        for before, word in zip(self.words, self.words[1:], strict=False):
            name, equals, _ = word.text.partition("=")
            if before.text in spellings:
                found.append(word)
            elif equals and name in spellings and len(name) > 2:
                found.append(word.part(len(name) + 1))
            elif word.text[:2] in spellings and len(word.text) > 2:
                found.append(word.part(2))
        return found

    def undecided(self) -> Condition:
        return self.shell.reading.undecided(self.span, (self.span, *self.texts))


# Gives the condition under which the command succeeds, or None for an ordinary one.
Handler = Callable[[Call], Condition | None]


def after_options(words: list[Word], with_argument: Collection[str]) -> list[Word]:
    """The words from the first that is neither an option nor an option's argument."""
    index = 0
    while index < len(words) and words[index].text.startswith("-"):
        index += 2 if words[index].text in with_argument else 1
    return words[index:]
