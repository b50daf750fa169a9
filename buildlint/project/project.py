"""What rules look at: all facts, and the versions that they are judged on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from buildlint.files.listing import Listing
from buildlint.files.tree import Tree
from buildlint.model.facts import Facts
from buildlint.model.settings import DEFAULT_VENDORED, Settings
from buildlint.model.toolchain import Tool, ToolVersion


@dataclass(eq=False)
class Project:
    facts: Facts
    versions: Sequence[ToolVersion]
    settings: Settings = field(default_factory=Settings)
    tree: Tree = field(default_factory=lambda: Tree(".", Listing([], [], {})))

    def versions_of(self, tool: Tool) -> list[ToolVersion]:
        return [version for version in self.versions if version.tool == tool]

    def is_vendored(self, path: str) -> bool:
        patterns = self.settings.vendored
        if patterns is None:
            if any(path.startswith(f"{submodule}/") for submodule in self.tree.submodules):
                return True
            return any(folder.lower().replace("-", "_") in _SPELLINGS for folder in path.split("/")[:-1])
        anchored = (p.strip("/") if "/" in p.rstrip("/") else f"*/{p.rstrip('/')}" for p in patterns)
        return any(
            fnmatchcase(path, f"{p}/*") or fnmatchcase(path, p) or fnmatchcase(f"/{path}", f"{p}/*") for p in anchored
        )


_SPELLINGS = {*DEFAULT_VENDORED, "thirdparty", "3rd_party"}
