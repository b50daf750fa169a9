"""CMake's generate step: turns the targets of a finished configure run into facts."""

import re
from collections.abc import Iterator
from dataclasses import replace

from buildlint.model.conditions import ALWAYS, NEVER, Condition, any_of
from buildlint.model.facts import (
    Compiles,
    Language,
    SearchesFolder,
    SetsStandard,
    Site,
    Stops,
    SuppliesNvtx,
    Target,
    UsesLibrary,
)
from buildlint.model.source import Span
from buildlint.model.values import Value, Word, alternatives, is_filled, under
from buildlint.readers.architectures import read_cmake_architectures
from buildlint.readers.cmake.arguments import elements
from buildlint.readers.cmake.generator_expressions import generate
from buildlint.readers.cmake.nvcc import flag_words
from buildlint.readers.cmake.predicates import is_true
from buildlint.readers.cmake.state import State
from buildlint.readers.cmake.targets import CMakeTarget, Directory, Entry, Holder
from buildlint.readers.compiler_flags import read_definition, read_flags, read_library, standard_year
from buildlint.readers.lookups import name_span

MAX_LINK_STEPS = 2000
FIND_CUDA = "FindCUDA"  # stands for a language: .cu files that FindCUDA's commands compile

_LANGUAGES = {"c": "C", "cu": "CUDA"} | dict.fromkeys(("cc", "cpp", "cxx", "c++", "C"), "CXX")
_FACT_LANGUAGES: dict[str, Language] = {"C": "c", "CXX": "c++", "CUDA": "cuda"}
_FEATURE = re.compile(r"(c|cxx|cuda)_std_([0-9]{2})")
_BRINGS_NVTX = re.compile(r"nvtx3(?:::.*|-c|-cpp)|(?:rmm|raft|cudf|cuml|cugraph|cuvs|kvikio|matx)(?:::.*)?")


class Generation:
    def __init__(self, state: State) -> None:
        self.state = state
        self.reading = state.reading
        self.generated_headers = self._new_target(state.top_directory.folder)
        self._with_targets = {target.directory for target in state.targets.values()}
        self._links: dict[Holder, list[tuple[Holder, Condition]]] = {}
        self._common: dict[Holder, Target] = {}
        self._by_language: dict[tuple[object, str], Target] = {}
        self._used: dict[tuple[Holder, str], Condition] = {}  # when a source of that language gets the settings
        self._directory_uses: dict[tuple[Directory, str], tuple[Condition, Span]] = {}

    def run(self) -> None:
        state = self.state
        for macro in state.generated_macros:
            self.reading.add(replace(macro, site=Site(macro.site.use, self.generated_headers)))
        holders = [holder for target in state.targets.values() for holder in (target.own, target.interface)]
        holders += [settings.own for settings in state.single_sources.values()]
        for directory in state.directories:
            holders += self._chain(directory.settings)
        for holder in dict.fromkeys(holders):
            self._read_common(holder)
        for target in state.targets.values():
            if target.compiles and not target.alias_of:
                self._read_target(target)
        for holder in self._common:
            self._read_by_language(holder)
        for directory in state.directories:
            self._read_directory_flags(directory)
            if file := self.reading.tree.source(f"{directory.folder}/CMakeLists.txt".lstrip("/")):
                start = Span(file, 0, 0)
                self.reading.add(Compiles(start, directory.entered, Site(start), f"{directory.folder}/"))

    def _new_target(self, folder: str) -> Target:
        return Target("cmake", folder, cmake_minimum=self.state.cmake_minimum)

    def _for_language(self, owner: Holder | Directory, language: str) -> Target:
        if (owner, language) not in self._by_language:
            self._by_language[owner, language] = self._new_target(owner.folder)
        return self._by_language[owner, language]

    @staticmethod
    def _chain(holder: Holder | None) -> list[Holder]:
        """A directory's settings, outermost first."""
        chain = []
        while holder:
            if holder.entries:
                chain.append(holder)
            holder = holder.parent
        return chain[::-1]

    def _value(self, entry: Entry, language: str = "") -> Value:
        self.state.when = entry.when
        return generate(self.state, entry.value, entry.use, language)

    def _words(self, entry: Entry, language: str = "") -> list[Word]:
        return [word.only_if(entry.when) for word in elements(self._value(entry, language))]

    def _read_common(self, holder: Holder) -> None:
        common = self._common[holder] = self._new_target(holder.folder)
        self._links[holder] = []
        for entry in holder.entries:
            site = Site(entry.use, common)
            if entry.kind == "libraries":
                for word in self._words(entry):
                    self._link(holder, word, site)
            elif entry.kind == "link-options":
                read_flags(self.reading, flag_words(self._value(entry)), site, "host", entry.when)
            elif entry.kind == "folders":
                for word in self._words(entry):
                    if word.text.endswith("-NOTFOUND"):
                        self.reading.add(Stops(entry.use, word.when, site))
                    self.reading.add(SearchesFolder(word.span() or entry.use, word.when, site, word.text))

    def _link(self, holder: Holder, word: Word, site: Site) -> None:
        target = self.state.targets.get(word.text)
        if target and target.exists is not NEVER:
            actual = self.state.targets.get(target.alias_of, target)
            self._links[holder].append((actual.interface, word.when))
            word = word.only_if(~target.exists)
        if word.when is NEVER:
            return
        if word.text.endswith("-NOTFOUND"):
            self.reading.add(Stops(site.use, word.when, site))
        elif _BRINGS_NVTX.fullmatch(word.text):
            self.reading.add(SuppliesNvtx(site.use, word.when, site))
        elif "::" in word.text:
            self.reading.add(UsesLibrary(name_span(word) or site.use, word.when, site, word.text, "target"))
        elif word.text.lstrip().startswith("-") or " " in word.text:
            read_flags(self.reading, flag_words(word.value), site, "host")
        else:
            read_library(self.reading, word, site)

    def _settings_of(self, target: CMakeTarget) -> dict[Holder, Condition]:
        """Every holder whose settings reach the target's sources, in command-line order."""
        found = dict.fromkeys([*self._chain(target.directory.settings), target.own], ALWAYS)
        pending = list(found)
        for holder in pending:  # grows as it goes
            for linked, when in self._links.get(holder, ()):
                before = found.get(linked, NEVER)
                if linked not in found or (
                    len(pending) < MAX_LINK_STEPS and not (found[holder] & when).implies(before)
                ):
                    found[linked] = before | (found[holder] & when)
                    pending.append(linked)
        return {holder: when for holder, when in found.items() if holder.entries}

    def _read_target(self, target: CMakeTarget) -> None:
        settings = self._settings_of(target)
        units: dict[str, Target] = {}
        uses: dict[str, Condition] = {}
        for word, entry, language in self._sources(target, settings):
            uses[language] = uses.get(language, NEVER) | word.when
            if language not in units:
                units[language] = self._unit(target, settings, language)
            if path := self.state.sources.find(entry.folder, word.text):
                unit = self._with_source_settings(units[language], path, language, word.when)
                self.reading.add(Compiles(word.span() or entry.use, word.when, Site(entry.use, unit), path))
        if not uses and target.exists is not NEVER:
            uses["CUDA"] = target.exists & self.state.cuda_enabled & self.reading.undecided(target.use)
        for language, when in uses.items():
            for holder, reaches in settings.items():
                self._used[holder, language] = self._used.get((holder, language), NEVER) | (when & reaches)
            before, use = self._directory_uses.get((target.directory, language), (NEVER, target.use))
            self._directory_uses[target.directory, language] = before | when, use
            site = Site(target.use, units.get(language))
            if language == "CUDA":
                architectures = target.properties.get("CUDA_ARCHITECTURES").value
                read_cmake_architectures(self.reading, under(architectures, when), site)
            elif language == FIND_CUDA:
                read_flags(self.reading, flag_words(target.nvcc_flags or ()), site, "nvcc", when)

    def _sources(self, target: CMakeTarget, settings: dict[Holder, Condition]) -> Iterator[tuple[Word, Entry, str]]:
        for holder, reaches in settings.items():
            for entry in holder.entries:
                for word in self._words(entry) if entry.kind == "sources" else ():
                    language = _LANGUAGES.get(word.text.rpartition(".")[2], "")
                    if language == "CUDA" and target.nvcc_flags is not None:
                        language = FIND_CUDA
                    if language:
                        yield from self._in_language(word.only_if(reaches), entry, language)

    def _in_language(self, word: Word, entry: Entry, language: str) -> Iterator[tuple[Word, Entry, str]]:
        single = self.state.single_sources
        if single and (settings := single.get(self.state.sources.find(entry.folder, word.text) or "")):
            as_cuda = any_of(piece.when for piece in settings.properties.get("LANGUAGE").value if piece.text == "CUDA")
            if as_cuda is not NEVER:
                yield word.only_if(as_cuda), entry, "CUDA"
                word = word.only_if(~as_cuda)
        yield word, entry, language

    def _unit(self, target: CMakeTarget, settings: dict[Holder, Condition], language: str) -> Target:
        unit, standard = self._new_target(target.own.folder), self._new_target(target.own.folder)
        flags_language = "CXX" if language == FIND_CUDA else language
        unit.inherits.append((self.generated_headers, ALWAYS))
        # CMake puts all definitions before all other flags.
        unit.inherits += [(self._for_language(holder, f"-D {language}"), when) for holder, when in settings.items()]
        unit.inherits += [(self._for_language(target.directory, flags_language), ALWAYS), (standard, ALWAYS)]
        for holder, when in settings.items():
            unit.inherits += [(self._common[holder], when), (self._for_language(holder, language), when)]
        if language != FIND_CUDA:
            self._read_standard(target, settings, language, Site(target.use, standard))
        return unit

    def _with_source_settings(self, unit: Target, path: str, language: str, when: Condition) -> Target:
        settings = self.state.single_sources.get(path)
        if not settings or not settings.own.entries:
            return unit
        self._used[settings.own, language] = self._used.get((settings.own, language), NEVER) | when
        own = [self._for_language(settings.own, key) for key in (f"-D {language}", language)]
        return replace(unit, inherits=[(target, ALWAYS) for target in (unit, *own)])

    def _read_standard(self, target: CMakeTarget, settings: dict[Holder, Condition], language: str, site: Site) -> None:
        standard = target.properties.get(f"{language}_STANDARD").value
        if language == "CUDA":
            standard += under(target.properties.get("CXX_STANDARD").value, ~is_filled(standard))
        extensions = target.properties.get(f"{language}_EXTENSIONS").value
        is_strict = any(piece.text and not is_true(piece.text) for piece in extensions)
        for word in alternatives(standard):
            if not (word.text.isdigit() and len(word.text) == 2):
                continue
            year, span = standard_year(int(word.text)), word.span() or site.use
            self.reading.add(SetsStandard(span, word.when, site, _FACT_LANGUAGES[language], year, is_strict))
            for floor, feature in sorted(self._features(settings, language), key=lambda pair: pair[0]):
                if floor > year:
                    span, when = feature.span() or site.use, word.when & feature.when
                    self.reading.add(SetsStandard(span, when, site, _FACT_LANGUAGES[language], floor, is_strict))

    def _features(self, settings: dict[Holder, Condition], language: str) -> Iterator[tuple[int, Word]]:
        for holder, when in settings.items():
            for entry in holder.entries:
                for word in self._words(entry) if entry.kind == "features" else ():
                    if (match := _FEATURE.fullmatch(word.text)) and (match[1] == "c") == (language == "C"):
                        yield standard_year(int(match[2])), word.only_if(when)

    def _read_by_language(self, holder: Holder) -> None:
        entries = [entry for entry in holder.entries if entry.kind in ("definitions", "old-definitions", "options")]
        languages = [name for name in (*_FACT_LANGUAGES, FIND_CUDA) if (holder, name) in self._used] if entries else []
        # Settings that reach no source that we know of are still given to some compiler.
        for language in languages or [""]:
            for entry in entries:
                value = under(self._value(entry, "CXX" if language == FIND_CUDA else language), entry.when)
                words = elements(value) if entry.kind == "definitions" else flag_words(value)
                if entry.kind != "options":
                    macros = [word for word in words if entry.kind == "definitions" or word.text.startswith("-D")]
                    site = Site(entry.use, self._for_language(holder, f"-D {language}"))
                    for word in macros:
                        read_definition(self.reading, word.part(2) if word.text.startswith("-D") else word, site)
                    words = [word for word in words if entry.kind != "definitions" and not word.text.startswith("-D")]
                site = Site(entry.use, self._for_language(holder, language))
                if language == "CUDA" and words:
                    read_flags(self.reading, words, site, "nvcc", self._used[holder, language])
                else:
                    read_flags(self.reading, words, site, "host")

    def _read_directory_flags(self, directory: Directory) -> None:
        if directory not in self._with_targets and self.state.targets and not self.state.misses_code:
            return
        for key, value in directory.flags.items():
            written = next((piece.span for piece in value if piece.span), None)
            if not written:
                continue
            when, use = self._directory_uses.get((directory, key), (NEVER, written))
            site = Site(use, self._for_language(directory, key))
            if key == "CUDA" and when is not NEVER:
                read_flags(self.reading, flag_words(value), site, "nvcc", when)
            else:
                read_flags(self.reading, flag_words(value), site, "host", directory.entered)
