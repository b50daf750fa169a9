"""A first look at each C, C++ or CUDA source, which ignores comments and #if. Several readers share it."""

import re
from typing import NamedTuple

from buildlint.files.tree import Tree

_NVTX = re.compile(rb"v(?<=nv)(?:Tools|tx)")  # the rarest letter comes first, as a search stops at each one
_TELLING_WORDS = (b"nvToolsExt", b"nvtx3", b"PGNCCL_ENABLE_HASH")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*[<"]([^<>"\n]{1,200})[>"]')
_DEFINE = re.compile(rb"#[ \t]*(?:cmake)?(?:define|undef)(?:01)?[ \t]+(\w+)")
_UNIT_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".C")


class Scan(NamedTuple):
    includes: list[bytes]
    macros: list[bytes]  # that it defines or undefines, if it is a header
    is_plain: bool  # it has nothing to do with NVTX or hash logging by itself
    is_telling: bool  # it names a header, library or macro that a rule looks for


def is_unit(path: str) -> bool:
    """Whether a file is compiled, rather than included."""
    return path.removesuffix(".in").endswith(_UNIT_SUFFIXES)


class SourceScans:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._scans: dict[str, Scan] = {}

    def of(self, path: str) -> Scan:
        if path not in self._scans:
            data = self._tree.data(path)
            is_plain = not _NVTX.search(data) and b"PGNCCL_ENABLE_HASH" not in data
            is_telling = not is_plain and any(word in data for word in _TELLING_WORDS)
            macros = [] if is_unit(path) else _DEFINE.findall(data)
            self._scans[path] = Scan(_INCLUDE.findall(data), macros, is_plain, is_telling)
        return self._scans[path]
