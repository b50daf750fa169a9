"""Reads Make: each Makefile with what it includes, then each fragment that none of them has reached on its own."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress

from buildlint.files.tree import resolve
from buildlint.model.conditions import ALWAYS, Condition, undecided
from buildlint.model.values import Word, plain, word_of
from buildlint.readers.make.evaluator import Evaluator, SeenOftenEnough, Sources
from buildlint.readers.make.goals import Planner
from buildlint.readers.make.leftovers import use_flag_variables
from buildlint.readers.make.recipes import Recipes
from buildlint.readers.make.variables import Part, Variable, fixed
from buildlint.readers.reading import Reading

MAX_SUB_MAKE_DEPTH = 6
MAX_PLAIN_INCLUSIONS = 6  # of one fragment, by Makefiles that name nothing of interest themselves

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_OF_INTEREST = re.compile(rb"nvTools|nvtx|NVTX|PGNCCL|sm_|compute_|ARCH|-std")
_MAY_MATTER = (b"-D", b"include", b"MAKE", b"nvcc", b"NVCC", b"-I")


def read(reading: Reading) -> None:
    sources, tree = Sources(reading), reading.tree
    for path in sorted(tree.of_kind("make"), key=lambda path: (not _is_main(path), path.count("/"), path)):
        is_generated = path.endswith("Makefile.in") and f"{path[:-3]}.am" in tree.paths
        if path in sources.claimed or is_generated:
            continue
        data = tree.data(path)
        is_of_interest = _OF_INTEREST.search(data) is not None
        is_worth_reading = is_of_interest or any(word in data for word in _MAY_MATTER)
        if is_worth_reading and b"CMAKE generated file" not in data[:100] and (file := tree.source(path)):
            make = Evaluator(sources, file, file.folder)
            make.most_inclusions = None if is_of_interest else MAX_PLAIN_INCLUSIONS
            is_fragment = not _is_main(path) and not (file.name.lower().startswith("makefile") and "\n\t" in file.text)
            make.misses_code = is_fragment or path.endswith(".am")
            _run(make, path, [], depth=0)


def _is_main(path: str) -> bool:
    return posixpath.basename(path).removesuffix(".in") in _NAMES


def _run(make: Evaluator, path: str, goals: list[Word], depth: int) -> None:
    is_fragment = make.misses_code
    with make.reading.guarded(path), suppress(SeenOftenEnough):
        make.run_file(make.place.file)
        make.expanded.clear()
        _build(make, goals, depth)
        if make.misses_code:
            perhaps = make.entered & undecided(f"a rule that uses the flags of {posixpath.basename(path)}")
            use_flag_variables(make, make.entered if is_fragment else perhaps, perhaps)


def _build(make: Evaluator, goals: list[Word], depth: int) -> None:
    planner = Planner(make)
    recipes = Recipes(make, lambda words, folder, when: _sub_make(make, words, folder, when, depth))
    for job in planner.plan([goal.only_if(make.entered) for goal in goals or planner.default_goals()]):
        recipes.run(job)
    # Where the default goal builds nothing, users have to name another.
    is_menu = not recipes.has_built
    recipes.sub_make = lambda words, folder, when: None
    for name in planner.unplanned_goals():
        if not planner.is_planned(name):
            asked_for = ALWAYS if is_menu else make.reading.switch(f"`make {name}`")
            for job in planner.plan([word_of(plain(name), make.entered & asked_for)]):
                recipes.run(job)
    for job in planner.unplanned_patterns(make.entered):
        job.when &= make.reading.undecided(job.rule.place) if recipes.has_built else ALWAYS
        recipes.run(job)


def _sub_make(parent: Evaluator, words: Sequence[Word], folder: str | None, when: Condition, depth: int) -> None:
    names: Sequence[str] = _NAMES
    settings: dict[str, Variable] = {}
    goals = []
    for before, word in zip(("", *(word.text for word in words)), words, strict=False):
        if before == "-C" or (word.text.startswith("-C") and word.text != "-C"):
            folder = resolve(folder or "", word.text.removeprefix("-C"))
        elif before == "-f":
            names = [word.text]
        elif "=" in word.text and not word.text.startswith("-"):
            settings[word.text.partition("=")[0]] = fixed(word.part(word.text.index("=") + 1).value)
        elif not word.text.startswith("-") and before != "-j":
            goals.append(word)
    sources, tree = parent.sources, parent.reading.tree
    paths = (resolve(folder, name) for name in names) if folder is not None else ()
    file = next((tree.source(path) for path in paths if path and path in tree.paths), None)
    if file is None or folder is None or depth >= MAX_SUB_MAKE_DEPTH or sources.inclusions[file.path] > 3:
        return
    sources.inclusions[file.path] += 1
    make = Evaluator(sources, file, folder)
    make.when = make.entered = when
    make.most_inclusions = None if _OF_INTEREST.search(file.text.encode(errors="replace")) else MAX_PLAIN_INCLUSIONS
    for name in list(parent.variables) if "*" in parent.exported else parent.exported:
        if name.isidentifier() and name not in make.variables and name != "MAKEFILE_LIST":
            make.variables[name] = Variable((Part(parent.value_of(name, parent.place)),), ALWAYS, is_simple=True)
    make.variables |= {name: variable for name, variable in parent.variables.items() if variable.is_fixed} | settings
    _run(make, file.path, goals, depth + 1)
