"""Thins out long lists of files, most of which go the same way through a build and tell nothing new."""

import re
from collections.abc import Collection, Hashable
from functools import cached_property
from typing import NamedTuple

from buildlint.files.kinds import kind_of
from buildlint.files.tree import PROJECT_ROOT
from buildlint.model.conditions import ALWAYS
from buildlint.model.values import UNKNOWN, Word
from buildlint.readers.cmake.sources import Sources

LONG_LIST = 16
FILES_OF_A_KIND = 2  # no more units of one target are ever preprocessed

_COMMENT_OR_REFERENCE = re.compile(r"#.*|\$\{\w*\}")
_FAR = 1000  # steps of #include


def _blanking(kept: bytes) -> bytes:
    """A table that turns ASCII punctuation into blanks. Splitting at those is far quicker than a pattern."""
    return bytes(code if code > 127 or chr(code).isalnum() or code in kept else ord(" ") for code in range(256))


_TO_WORDS, _TO_FILE_NAMES = _blanking(b""), _blanking(b"_.+-")


class _PlainFile(NamedTuple):
    name: bytes
    suffix: bytes
    words: list[bytes]  # of its path
    distance: int  # from the headers that need a C++ standard


class FileLists:
    """The files that are left out are then checked as ones that no target compiles."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._graph = sources.reading.includes
        self._plain_files: dict[tuple[str, str], _PlainFile | None] = {}
        self._words: dict[str, frozenset[bytes]] = {}

    def thinned(self, folder: str, items: list[Word], code: str, keeps_named: bool = False) -> list[Word]:
        """A few plain files of each kind, and all other items. `code` is what goes through the list.

        Files are of a kind if they have one suffix, and the same of the code's words in their paths.
        """
        if len(items) <= LONG_LIST:
            return items
        if code not in self._words:
            self._words[code] = frozenset(_words_of(_COMMENT_OR_REFERENCE.sub(" ", code)))
        words, named = self._words[code], self._named_files if keeps_named else ()
        alike: dict[Hashable, list[tuple[int, bool, int]]] = {}
        unknowns = []
        for index, item in enumerate(items):
            key = folder, item.text
            file = self._plain_files[key] if key in self._plain_files else self._plain_file(*key)
            if file and file.name not in named:
                kind = file.suffix, words.intersection(file.words)
                alike.setdefault(kind, []).append((file.distance, item.when is not ALWAYS, index))
            elif index >= LONG_LIST and not item.text.strip(UNKNOWN):
                unknowns.append(index)
        spare = {file[-1] for files in alike.values() for file in sorted(files)[FILES_OF_A_KIND:]}.union(unknowns)
        kept = [item for index, item in enumerate(items) if index not in spare]
        # One unknown item stands for all the later ones.
        return kept + [items[index]._replace(when=ALWAYS) for index in unknowns[:1]]

    def _plain_file(self, folder: str, text: str) -> _PlainFile | None:
        """None for an item that may be something else, or from which #include lines lead to NVTX or the hash macro."""
        name, path, file = text.rpartition("/")[2], self._sources.find(folder, text), None
        kind = kind_of(name)
        is_file = kind in ("source", "python") or (kind is None and path is not None and "nv" not in name)
        if is_file and path not in self._leading_to_nvtx:
            distance = self._library_distances.get(path or "", _FAR) if kind == "source" else _FAR
            encoded, words = name.encode(errors="replace"), _words_of(text.removeprefix(PROJECT_ROOT))
            file = _PlainFile(encoded, encoded.rpartition(b".")[2], words, distance)
        self._plain_files[folder, text] = file
        return file

    @cached_property
    def _leading_to_nvtx(self) -> Collection[str]:
        return self._graph.distances(*self._graph.mentioning)

    @cached_property
    def _library_distances(self) -> dict[str, int]:
        return self._graph.distances(*self._graph.library_includers)

    @cached_property
    def _named_files(self) -> set[bytes]:
        """A file that the project names may be given flags of its own."""
        tree = self._graph.tree
        return set(b" ".join(map(tree.data, tree.of_kind("cmake"))).translate(_TO_FILE_NAMES).split())


def _words_of(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_TO_WORDS).split()
