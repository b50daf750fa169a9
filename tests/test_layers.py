"""Imports run one way, as docs/architecture.md draws them."""

import ast
from pathlib import Path

import buildlint

PACKAGE = Path(buildlint.__file__).parent
LAYERS = [
    "model",
    "knowledge",
    "files",
    "readers",
    "host",
    "project",
    "rules",
    "findings",
    "reporters",
    "config",
    "fixer",
    "api",
    "diagnosis",
    "cmake_modules",
    "cli",
]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("buildlint."))


def test_every_part_of_the_package_has_a_place():
    parts = {path.stem for path in PACKAGE.iterdir() if not path.name.startswith("_") and path.name != "py.typed"}
    assert parts == set(LAYERS)


def test_no_layer_imports_a_later_one():
    backwards = [
        f"{path.relative_to(PACKAGE)} imports {imported}"
        for index, layer in enumerate(LAYERS)
        for path in (*PACKAGE.glob(f"{layer}/**/*.py"), *PACKAGE.glob(f"{layer}.py"))
        for imported in imported_layers(path)
        if imported in LAYERS[index + 1 :]
    ]
    assert backwards == []


def test_rules_know_no_reader():
    assert [path.name for path in PACKAGE.glob("rules/**/*.py") if "readers" in imported_layers(path)] == []
