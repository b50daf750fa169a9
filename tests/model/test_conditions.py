"""Conditions and conditional values, against plain truth tables."""

import random
import re
from itertools import product

import pytest

from buildlint.findings.reach import reach
from buildlint.model.conditions import ALWAYS, NEVER, Atom, all_of, any_of, where
from buildlint.model.toolchain import Toolchain
from buildlint.model.values import Piece, alternatives, choose, split

OLD, NEW = Toolchain((12, 8), (4, 0)), Toolchain((13, 0), (4, 0))


def truth(condition, setting):
    return condition.assuming(setting.get) is ALWAYS


def settings(atoms):
    return [dict(zip(atoms, values, strict=True)) for values in product((False, True), repeat=len(atoms))]


def formula(chance, atoms, depth):
    """A condition, and the same as a Python function."""
    if depth == 0:
        atom = chance.choice(atoms)
        return atom.holds, lambda setting: setting[atom]
    (left, first), (right, second) = formula(chance, atoms, depth - 1), formula(chance, atoms, depth - 1)
    return chance.choice(
        [
            (left & right, lambda setting: first(setting) and second(setting)),
            (left | right, lambda setting: first(setting) or second(setting)),
            (left & ~right, lambda setting: first(setting) and not second(setting)),
        ]
    )


def random_value(chance, atoms):
    texts = ["a", "b", " ", " c", "d ", "e f", ""]
    conditions = [ALWAYS, *(atom.holds for atom in atoms), *(~atom.holds for atom in atoms)]
    return tuple(Piece(chance.choice(texts), None, chance.choice(conditions)) for _ in range(chance.randrange(8)))


def text_of(value, setting):
    return "".join(piece.text for piece in value if truth(piece.when, setting))


@pytest.mark.parametrize("seed", range(5))
def test_conditions_follow_their_truth_table(seed):
    chance, atoms = random.Random(seed), [Atom("switch", name) for name in "abcd"]
    for _ in range(20):
        condition, expected = formula(chance, atoms, 3)
        assert [truth(condition, each) for each in settings(atoms)] == [expected(each) for each in settings(atoms)]
        assert condition & ~condition is NEVER


@pytest.mark.parametrize("seed", range(5))
def test_words_are_those_of_the_text_in_every_build(seed):
    chance, atoms = random.Random(seed), [Atom("switch", name) for name in "abc"]
    for _ in range(100):
        value = random_value(chance, atoms)
        words, texts = split(value, re.compile(" +")), alternatives(value)
        for setting in settings(atoms):
            assert [word.text for word in words if truth(word.when, setting)] == text_of(value, setting).split()
            assert [word.text for word in texts if truth(word.when, setting)] == [text_of(value, setting)]


@pytest.mark.parametrize("seed", range(5))
def test_a_conditional_assignment_keeps_the_old_value_elsewhere(seed):
    chance, atoms = random.Random(seed), [Atom("switch", name) for name in "abc"]
    for _ in range(100):
        old, new, (condition, holds) = (
            random_value(chance, atoms),
            random_value(chance, atoms),
            formula(chance, atoms, 1),
        )
        for setting in settings(atoms):
            assert text_of(choose(condition, new, old), setting) == text_of(new if holds(setting) else old, setting)


def test_what_holds_for_certain_depends_on_the_toolchain_alone():
    is_new, switch = where("new", lambda toolchain: toolchain == NEW), Atom("switch", "a").holds
    assert (is_new | switch).for_certain() is is_new
    assert (is_new & ~switch).for_certain() is NEVER


def test_hundreds_of_options_keep_their_verdict():
    is_new = where("new", lambda toolchain: toolchain == NEW)
    first, second = ([Atom("switch", f"{name}{index}").holds for index in range(200)] for name in "ab")
    some_pair = any_of(a & b for a, b in zip(first, second, strict=True))
    assert reach(is_new & ~some_pair, NEW).certain
    assert reach(is_new & ~some_pair, OLD) is None
    assert reach(is_new & some_pair, NEW).switches
    assert reach(all_of([is_new, *first]), OLD) is None
