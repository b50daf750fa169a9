"""Thins out long lists of files, most of which go the same way through a build and tell nothing new."""

import re
from collections import Counter
from collections.abc import Collection, Hashable
from functools import cached_property
from typing import NamedTuple

from buildlint.files.kinds import kind_of
from buildlint.files.tree import PROJECT_ROOT
from buildlint.model.conditions import ALWAYS
from buildlint.model.values import UNKNOWN, Value, Word
from buildlint.readers.cmake.sources import Sources
from buildlint.readers.include_graph import is_unit

LONG_LIST = 16
FILES_OF_A_KIND = 2  # no more units of one target are ever preprocessed

_COMMENT_OR_REFERENCE = re.compile(r"#.*|\$\{\w*\}")
_FAR = 1000  # steps of #include


def _blanking(kept: bytes) -> bytes:
    """A table that turns ASCII punctuation into blanks. Splitting at those is far quicker than a pattern."""
    return bytes(code if code > 127 or chr(code).isalnum() or code in kept else ord(" ") for code in range(256))


_TO_WORDS, _TO_FILE_NAMES = _blanking(b""), _blanking(b"_.+-")


class _PlainFile(NamedTuple):
    name: str
    words: list[bytes]  # of its path, if it is compiled
    distance: int  # from the headers that need a C++ standard


class _Vocabulary(NamedTuple):
    """Of some CMake code."""

    words: frozenset[bytes]
    counts: Counter[bytes]
    file_names: set[bytes]


class FileLists:
    """The files that are left out are then checked as ones that no target compiles."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._graph = sources.reading.includes
        self._plain_files: dict[tuple[str, str], _PlainFile | None] = {}
        self._vocabularies: dict[str, _Vocabulary] = {}
        self._left_out: dict[Value, set[str]] = {}  # by the item that stands for them

    def thinned(self, folder: str, items: list[Word], code: str, list_file: str, is_glob: bool = False) -> list[Word]:
        """A few plain files of each kind, and all other items. `code` is what goes through the list.

        Kinds differ by suffix, by whether the files are always in the list, and by which of the code's words stand
        in the path of a compiled file.
        """
        if len(items) <= LONG_LIST:
            return items
        words, source = self._vocabulary(code).words, self._graph.tree.source(list_file)
        alike: dict[Hashable, list[tuple[int, int]]] = {}
        spare: list[int] = []
        for index, item in enumerate(items):
            key = folder, item.text
            file = self._plain_files[key] if key in self._plain_files else self._plain_file(*key)
            if file and not (file.words and self._is_singled_out(file.name, source.text if source else "", is_glob)):
                kind = file.name.rpartition(".")[2], item.when is ALWAYS, words.intersection(file.words)
                alike.setdefault(kind, []).append((file.distance, index))
            elif index >= LONG_LIST and not item.text.strip(UNKNOWN):
                spare.append(index)
        # One unknown item stands for all the later ones.
        last = [items[index]._replace(when=ALWAYS) for index in spare[:1]]
        for files in alike.values():
            first, *others = [index for _, index in sorted(files)]
            if dropped := others[FILES_OF_A_KIND - 1 :]:
                texts = [text for index in dropped for text in self.texts_of(items[index])]
                self._left_out.setdefault(items[first].pieces, set()).update(texts)
                spare += dropped
        gone = set(spare)
        return [item for index, item in enumerate(items) if index not in gone] + last

    def texts_of(self, item: Word) -> list[str]:
        """Its own and those of the files that it stands for, in a list of what to remove or to look for."""
        return [item.text, *self._left_out.get(item.pieces, ())]

    def _is_singled_out(self, name: str, code: str, is_glob: bool) -> bool:
        """A file that is named outside its list may be given flags of its own."""
        encoded, stem, known = name.encode(errors="replace"), name.partition(".")[0], self._vocabulary(code)
        if is_glob and encoded in self._named_files:
            return True
        listings = int(encoded in known.file_names)
        # Its words are looked up first, as counting the stem takes a pass over the code.
        return all(known.counts[word] > listings for word in _words_of(stem)) and code.count(stem) > listings

    def _vocabulary(self, code: str) -> _Vocabulary:
        if code not in self._vocabularies:
            text = _COMMENT_OR_REFERENCE.sub(" ", code)
            counts = Counter(_words_of(text))
            self._vocabularies[code] = _Vocabulary(frozenset(counts), counts, _names_in(text.encode(errors="replace")))
        return self._vocabularies[code]

    def _plain_file(self, folder: str, text: str) -> _PlainFile | None:
        """None for an item that may be something else, or from which #include lines lead to NVTX or the hash macro."""
        name, path, file = text.rpartition("/")[2], self._sources.find(folder, text), None
        kind = kind_of(name)
        is_file = kind in ("source", "python") or (kind is None and path is not None and "nv" not in name)
        if is_file and not name.endswith((".in", ".cmake")) and path not in self._leading_to_nvtx:
            words = _words_of(text.removeprefix(PROJECT_ROOT)) if is_unit(name) else []
            file = _PlainFile(name, words, self._library_distances.get(path or "", _FAR) if words else _FAR)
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
        tree = self._graph.tree
        return _names_in(b" ".join(map(tree.data, tree.of_kind("cmake"))))


def _names_in(code: bytes) -> set[bytes]:
    return set(code.translate(_TO_FILE_NAMES).split())


def _words_of(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_TO_WORDS).split()
