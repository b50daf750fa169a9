"""Loads the data files that lie beside this module."""

import os
import sys
from functools import cache
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib as toml
else:
    import tomli as toml

__all__ = ["table", "toml"]


@cache
def table(name: str) -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.toml"), "rb") as file:
        return toml.load(file)
