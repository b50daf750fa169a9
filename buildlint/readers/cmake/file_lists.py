"""Thins out long lists of files, most of which go the same way through a build and tell nothing new."""

import re
from collections.abc import Collection, Hashable
from functools import cached_property

from buildlint.files.kinds import kind_of
from buildlint.files.tree import PROJECT_ROOT
from buildlint.model.conditions import ALWAYS
from buildlint.model.values import UNKNOWN, Word
from buildlint.readers.cmake.sources import Sources

LONG_LIST = 16
FILES_OF_A_KIND = 4

_COMMENT_OR_REFERENCE = re.compile(r"#.*|\$\{\w*\}")
_NAME_PART = re.compile(r"[A-Za-z0-9]+")
_FILE_NAME = re.compile(rb"[\w.+-]{1,200}")
_FAR = 1000  # steps of #include


class FileLists:
    """The files that are left out are then checked as ones that no target compiles."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._graph = sources.reading.includes
        self._ranks: dict[tuple[str, str], int | None] = {}
        self._words: dict[str, frozenset[str]] = {}

    def thinned(self, folder: str, items: list[Word], code: str, keeps_named: bool = False) -> list[Word]:
        """A few plain files of each kind, and all other items. `code` is what goes through the list.

        Files are of a kind if they have one suffix, and the same of the code's words in their paths.
        """
        if len(items) <= LONG_LIST:
            return items
        if code not in self._words:
            self._words[code] = frozenset(_NAME_PART.findall(_COMMENT_OR_REFERENCE.sub(" ", code)))
        words, named = self._words[code], self._named_files if keeps_named else ()
        alike: dict[Hashable, list[tuple[int, bool, int]]] = {}
        for index, (name, _, when) in enumerate(items):
            rank = self._rank(folder, name)
            if rank is not None and not (named and name.rpartition("/")[2].encode(errors="replace") in named):
                kind = name.rpartition(".")[2], words.intersection(_NAME_PART.findall(name.removeprefix(PROJECT_ROOT)))
                alike.setdefault(kind, []).append((rank, when is not ALWAYS, index))
        unknowns = [index for index in range(LONG_LIST, len(items)) if not items[index].text.strip(UNKNOWN)]
        spare = {index for files in alike.values() for *_, index in sorted(files)[FILES_OF_A_KIND:]}.union(unknowns)
        kept = [item for index, item in enumerate(items) if index not in spare]
        # One unknown item stands for all the later ones.
        return kept + [items[index]._replace(when=ALWAYS) for index in unknowns[:1]]

    def _rank(self, folder: str, name: str) -> int | None:
        """How far a plain file is from the headers that need a C++ standard. None for any other item."""
        if (folder, name) not in self._ranks:
            kind, path = kind_of(name), self._sources.find(folder, name)
            is_file = kind in ("source", "python") or (kind is None and path is not None and "nv" not in name)
            is_plain = is_file and path not in self._leading_to_nvtx
            self._ranks[folder, name] = self._library_distances.get(path or "", _FAR) if is_plain else None
        return self._ranks[folder, name]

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
        return set(_FILE_NAME.findall(b"\n".join(map(tree.data, tree.of_kind("cmake")))))
