"""Namespaces, and the functions, classes and objects that a program defines."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from buildlint.model.conditions import NEVER, Condition
from buildlint.readers.interpreter.syntax import Script
from buildlint.readers.interpreter.things import ABSENT, Case, Slot, Thing, either


@dataclass(eq=False)
class Namespace:
    slots: dict[str, Slot] = field(default_factory=dict)

    def get(self, name: str, reach: Condition) -> Thing:
        slot = self.slots.get(name)
        return slot.read(reach) if slot else ABSENT

    def set(self, name: str, thing: Thing, when: Condition) -> None:
        if slot := self.slots.get(name):
            slot.write(thing, when)
        else:
            self.slots[name] = Slot(thing, when)


class Scope(Namespace):
    """The variables of a module, a class body or one call of a function."""

    def __init__(self, script: Script, parent: Scope | None = None) -> None:
        super().__init__()
        self.script = script
        self.parent = parent
        self.outer_names: set[str] = set()  # declared global or nonlocal
        self.returned: list[Case] = []
        self.yielded: list[Case] = []
        self.raised = NEVER
        self.function: Function | None = None

    def holder(self, name: str) -> Scope:
        """The innermost scope that has the name, or else the module's."""
        scope = self
        while name not in scope.slots and scope.parent:
            scope = scope.parent
        return scope


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Thing]
    decorators: frozenset[str] = frozenset()
    owner: Class | None = None


@dataclass(eq=False)
class Class:
    bases: list[Thing]
    members: Namespace

    def member(self, name: str, reach: Condition) -> Thing:
        pending: list[Thing] = [self]
        seen = set()
        while pending:
            if isinstance(current := pending.pop(), Class) and current not in seen:
                if name in current.members.slots:
                    return current.members.get(name, reach)
                seen.add(current)
                pending += reversed(current.bases)
        return ABSENT


@dataclass(eq=False)
class Instance(Namespace):
    of: Class | None = None


class Method(NamedTuple):
    function: Function
    receiver: Thing


class Parent(NamedTuple):
    """What `super()` gives."""

    of: Class
    receiver: Thing


def result_of(scope: Scope, falls_through: Condition) -> Thing:
    """What a call gives. A path that ends in an uncaught exception gives nothing."""
    if (ends := falls_through & ~scope.raised) is not NEVER or not scope.returned:
        return either([*scope.returned, (None, ends)])
    return either(scope.returned)
