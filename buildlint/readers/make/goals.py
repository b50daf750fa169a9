"""Finds the recipes that run for a goal, and under which conditions: Make's second phase."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field

from buildlint.files.tree import absolute, resolve
from buildlint.model.conditions import ALWAYS, NEVER, Condition
from buildlint.model.values import Word, plain, split, word_of
from buildlint.readers.lookups import matching
from buildlint.readers.make.evaluator import Evaluator, Rule
from buildlint.readers.make.functions import stem_of
from buildlint.readers.make.parsing import Assignment
from buildlint.readers.make.templates import Template

MAX_DEPTH = 40

_SUFFIX_RULE = re.compile(r"(\.\w+)(\.\w+)?")
_COMPILE = "$({0}) $({1}) $(CPPFLAGS) -c -o $@ $<"
_LINK = "$({0}) $({1}) $(CPPFLAGS) $(LDFLAGS) $^ $(LOADLIBES) $(LDLIBS) -o $@"
_BUILTIN_RULES = [
    ("%.o", "%.c", _COMPILE.format("CC", "CFLAGS")),
    ("%.o", "%.cc", _COMPILE.format("CXX", "CXXFLAGS")),
    ("%.o", "%.cpp", _COMPILE.format("CXX", "CXXFLAGS")),
    ("%", "%.c", _LINK.format("CC", "CFLAGS")),
    ("%", "%.cc", _LINK.format("CXX", "CXXFLAGS")),
    ("%", "%.cpp", _LINK.format("CXX", "CXXFLAGS")),
    ("%", "%.o", "$(CC) $(LDFLAGS) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
]

Overrides = tuple[tuple[Assignment, Condition], ...]  # the target-specific variables in force


@dataclass(eq=False)
class Job:
    """All runs of one recipe with one set of variables. They are read as one, with all their inputs."""

    rule: Rule
    overrides: Overrides
    target: str
    stem: str
    when: Condition = NEVER
    first_inputs: list[Word] = field(default_factory=list)
    inputs: list[Word] = field(default_factory=list)


class Planner:
    def __init__(self, make: Evaluator) -> None:
        self.make = make
        self.explicit: dict[str, list[tuple[Rule, Condition]]] = {}
        self.patterns: list[tuple[Word, Rule]] = []
        self.used: set[Rule] = set()
        self._made: dict[tuple[str, Overrides], Condition] = {}
        self._jobs: dict[tuple[Rule, Overrides], Job] = {}
        search_path = split(make.value_of("VPATH", make.place), re.compile(r"[\s:]+"))
        folders = {*make.search_folders, *(word.text for word in search_path)}
        self._folders = {resolve(make.folder, folder) for folder in folders}
        self._variables: dict[str, list[tuple[Word, Assignment]]] = {}
        for target, assignment in make.target_variables:
            self._variables.setdefault("%" if "%" in target.text else target.text, []).append((target, assignment))
        for rule in make.rules:
            for target in rule.targets:
                self._add(rule, target)
        for pattern, source, recipe in _BUILTIN_RULES:
            rule = Rule([], [word_of(plain(source))], make.place, recipe=[(Template(word_of(plain(recipe))), ALWAYS)])
            self.patterns.append((word_of(plain(pattern)), rule))

    def _add(self, rule: Rule, target: Word) -> None:
        suffixes = _SUFFIX_RULE.fullmatch(target.text) if rule.recipe and not target.text.isupper() else None
        if suffixes:
            rule.prerequisites = [word_of(plain(f"%{suffixes[1]}"))]
            self.patterns.append((target.with_text(f"%{suffixes[2] or ''}"), rule))
        elif "%" in target.text:
            self.patterns += [(target, rule)] if rule.recipe else []
        elif not (target.text.startswith(".") and target.text.isupper()):
            self.explicit.setdefault(_name(target.text), []).append((rule, target.when))

    def default_goals(self) -> list[Word]:
        if ".DEFAULT_GOAL" in self.make.variables:
            return split(self.make.value_of(".DEFAULT_GOAL", self.make.place))
        goals, none_yet = [], ALWAYS
        for rule in self.make.rules:
            for target in rule.targets:
                if _name(target.text) in self.explicit and (first := none_yet & target.when) is not NEVER:
                    goals.append(target._replace(when=first))
                    none_yet &= ~target.when
        return goals

    def plan(self, goals: list[Word]) -> list[Job]:
        """The jobs for goals, apart from those that an earlier plan has had under the same conditions."""
        self._jobs = {}
        for goal in goals:
            self._make(_name(goal.text), goal.when, (), 0)
        return list(self._jobs.values())

    def unplanned_goals(self) -> list[str]:
        """The targets with a recipe that no plan has reached, those that nothing depends on first."""
        needed = {_name(word.text) for rule in self.make.rules for word in rule.prerequisites}
        return sorted((name for name in self.explicit if not self.is_planned(name)), key=needed.__contains__)

    def is_planned(self, name: str) -> bool:
        return any(rule in self.used for rule, _ in self.explicit[name])

    def unplanned_patterns(self, when: Condition) -> list[Job]:
        """Pattern rules that no plan has reached, for the sources that they match."""
        jobs = []
        for target, rule in self.patterns:
            if rule.targets and rule not in self.used and rule.prerequisites:
                self.used.add(rule)
                source = rule.prerequisites[0]
                inputs = [source.with_text(source.text.replace("%", "*"))]
                pattern = resolve(self.make.folder, inputs[0].text) if source.known else None
                if pattern is None or matching(self.make.reading, pattern, recursive=True):
                    jobs.append(Job(rule, (), target.text, "*", when & target.when, inputs, inputs))
        return jobs

    def _make(self, name: str, when: Condition, overrides: Overrides, depth: int) -> None:
        self.make.spend(1)
        candidates = (*self._variables.get("%", ()), *self._variables.get(name, ()))
        own = ((assignment, target.when) for target, assignment in candidates if stem_of(target.text, name))
        overrides = tuple(dict.fromkeys((*overrides, *own)))
        before = self._made.get((name, overrides), NEVER)
        if when.implies(before) or depth > MAX_DEPTH:
            return
        self._made[name, overrides] = before | when
        rules = self.explicit.get(name, [])
        inputs = [
            word.only_if(there) for rule, there in rules for word in self._prerequisites(rule, rule.pattern, name)
        ]
        lacks_recipe = when
        for rule, there in rules:
            self.used.add(rule)
            if rule.recipe:
                self._schedule(rule, rule.pattern, name, inputs, when & there, overrides)
                lacks_recipe &= ~there
        for target, rule in self._pattern_rules(name, 2) if lacks_recipe is not NEVER else ():
            self.used.add(rule)
            if (applies := lacks_recipe & target.when) is not NEVER:
                self._schedule(rule, target.text, name, inputs, applies, overrides)
                inputs += [word.only_if(applies) for word in self._prerequisites(rule, target.text, name)]
            if (lacks_recipe := lacks_recipe & ~target.when) is NEVER:
                break
        for word in inputs:
            if (needed := when & word.when) is not NEVER:
                self._make(_name(word.text), needed, overrides, depth + 1)

    def _pattern_rules(self, name: str, chain_length: int) -> list[tuple[Word, Rule]]:
        """The pattern rules that could make a file, best first."""
        found = []
        for target, rule in self.patterns:
            if _stem(target.text, name) is None or (
                target.text == "%" and (chain_length < 2 or "." in posixpath.basename(name))
            ):
                continue
            source = next((_name(word.text) for word in self._prerequisites(rule, target.text, name)), None)
            is_there = source is None or source in self.explicit or self._located(source) is not None
            if is_there or (chain_length > 1 and source and self._pattern_rules(source, chain_length - 1)):
                found.append((not is_there, target, rule))
        return [(target, rule) for _, target, rule in sorted(found, key=lambda entry: entry[0])]

    def _located(self, name: str) -> str | None:
        """The path of a source file, which may lie in a folder of the search path."""
        tree = self.make.reading.tree
        if posixpath.basename(name) not in tree.by_name:
            return None
        if resolve(self.make.folder, name) in tree.paths:
            return name
        ending = f"/{name}"
        found = (path for path in tree.by_name[posixpath.basename(name)] if f"/{path}".endswith(ending))
        return next((absolute(path) for path in found if path[: -len(ending)] in self._folders), None)

    @staticmethod
    def _prerequisites(rule: Rule, pattern: str, name: str) -> list[Word]:
        found = _stem(pattern, name) if pattern else None
        if found is None:
            return rule.prerequisites
        folder, stem = found
        return [
            word.with_text(folder + word.text.replace("%", stem, 1)) if "%" in word.text else word
            for word in rule.prerequisites
        ]

    def _schedule(
        self, rule: Rule, pattern: str, name: str, others: list[Word], when: Condition, overrides: Overrides
    ) -> None:
        stem = "".join(_stem(pattern, name) or ()) if pattern else posixpath.splitext(name)[0]
        job = self._jobs.setdefault((rule, overrides), Job(rule, overrides, name, stem))
        job.when |= when
        own = self._prerequisites(rule, pattern, name)
        for inputs, words in ((job.first_inputs, own[:1]), (job.inputs, dict.fromkeys((*own, *others)))):
            inputs += [word.with_text(self._located(word.text) or word.text).only_if(when) for word in words]


def _name(target: str) -> str:
    return target.removeprefix("./")


def _stem(pattern: str, name: str) -> tuple[str, str] | None:
    """The folder that a pattern without one ignores, and what its % stands for."""
    pattern = _name(pattern)
    folder = "" if "/" in pattern or pattern.startswith("%") else name[: name.rfind("/") + 1]
    found = stem_of(pattern, name[len(folder) :])
    return (folder, name[len(folder) :][slice(*found)]) if found else None
