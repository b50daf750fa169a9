"""Chooses the functions to run although nothing was seen to call them: other files may."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from buildlint.readers.interpreter.scopes import Function
from buildlint.readers.interpreter.syntax import Script

_TOPIC = re.compile(
    r"nvToolsExt|nvtx3|PGNCCL|MKL_DEBUG|-gencode|[\"'=,](?:sm|compute)_|-std=|CUDA_ARCH|-ccbin|\.cu[\"']|[\"' ]mkl"
    r"|torch ?[=<~]=|(?:CUDA|Cpp)Extension\("
)
_NAME = re.compile(r"[A-Za-z_]\w*")
_CHANGED = re.compile(r"\b(\w+)(?:\[[^\]\n]{0,80}\])?(?::[^=\n]{0,80})? *(?:\+?=(?!=)|\.append|\.extend)")
_CHANGED_ATTRIBUTE = re.compile(r"\b(?:self|cls)\.(\w+) *(?:\+?=(?!=)|\.append|\.extend)")


class _Unit(NamedTuple):
    """A statement of a module or a class."""

    node: ast.stmt
    text: str
    words: frozenset[str]


def entry_points(scripts: Iterable[Script], waiting: Sequence[Function]) -> list[Function]:
    """Those that touch something of interest, and that no other code here names."""
    units = [unit for script in scripts for unit in _units(script, script.body)] if waiting else []
    nodes = {function.node for function in waiting}
    candidates = {unit.node: unit for unit in _of_interest(units) if unit.node in nodes}
    names = {node.name for node in candidates if isinstance(node, ast.FunctionDef)}
    named = {name for unit in units if not names.isdisjoint(unit.words) for name in _references(unit.node)}
    return [
        function
        for function in waiting
        if isinstance(function.node, ast.FunctionDef)
        and function.node in candidates
        and function.node.name not in named
    ]


def _units(script: Script, body: list[ast.stmt]) -> Iterator[_Unit]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _units(script, node.body)
        elif isinstance(node, ast.If) and any(isinstance(inner, ast.FunctionDef | ast.ClassDef) for inner in node.body):
            yield from _units(script, node.body + node.orelse)
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            text = script.span(node).text
            yield _Unit(node, text, frozenset(_NAME.findall(text)))


def _of_interest(units: list[_Unit]) -> list[_Unit]:
    """The units that mention a topic, and those that use what they define."""
    users: dict[str, list[_Unit]] = {}
    for unit in units:
        for word in unit.words:
            users.setdefault(word, []).append(unit)
    found = [unit for unit in units if _TOPIC.search(unit.text)]
    seen = {unit.node for unit in found}
    for unit in found:  # grows as it goes
        if isinstance(unit.node, ast.FunctionDef):
            defined = [unit.node.name, *_CHANGED_ATTRIBUTE.findall(unit.text)]
        else:
            defined = _CHANGED.findall(unit.text)
        for user in (user for name in defined if name != "__init__" for user in users.pop(name, ())):
            if user.node not in seen:
                seen.add(user.node)
                found.append(user)
    return found


def _references(statement: ast.stmt) -> Iterator[str]:
    """`super().run()` and `process.run()` do not name the `run` of this file."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in ("self", "cls"):
            yield node.attr
