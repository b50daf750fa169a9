"""Hands recipes to the shell reader."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from buildlint.model.conditions import ALWAYS, NEVER, Condition
from buildlint.model.facts import Site, Target
from buildlint.model.values import UNKNOWN, Piece, Value, Word, join, plain, seen_from
from buildlint.readers.compiler_flags import compiler_driver, read_flags
from buildlint.readers.make.evaluator import Evaluator
from buildlint.readers.make.goals import Job

if TYPE_CHECKING:
    from buildlint.readers.shell import Shell

# A line without any of these neither builds nor installs.
_MATTERS = re.compile(r"nvcc|nvTools|nvtx|make\b|python|pip|conda|\s-[DUIlo]|-std|\.(?:c|cc|cpp|cxx|cu|sh)\b")
_SILENT_INPUTS = (".o", ".obj", ".d", ".mod", ".h", ".H", ".hpp", ".cuh")
_ONLY_TALKS_OR_TIDIES = re.compile(r"[-@+\s]*(?:echo|printf|rm|mkdir|touch|ar|ranlib)\s[^;&|\n]*")
_PREFIX = re.compile(r"(?:^|(?<=\n))(?<!\\\n)[ \t]*[-@+]+")
# Programs read these from their environment, so they count even where no recipe names them.
_READ_BY_TOOLS = ("TORCH_CUDA_ARCH_LIST", "CXXFLAGS", "CFLAGS", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "CUDAARCHS")


class Recursion(NamedTuple):
    """A recipe starts another make."""

    arguments: Sequence[Word]
    folder: str | None
    environment: Mapping[str, Value]
    when: Condition


class Recipes:
    def __init__(self, make: Evaluator, recurse: Callable[[Recursion], None]) -> None:
        self.make = make
        self.recurse = recurse
        self.has_built = False  # some recipe has run a compiler or another build
        self._done: dict[object, set[str]] = {}  # the sources that each recipe has run for

    def repeats(self, job: Job) -> bool:
        """The recipe has run with these variables and sources, though perhaps under another condition."""
        done = self._done.get((job.rule, job.overrides))
        return done is not None and not job.rule.varies_with_target and done >= _sources(job)

    def run(self, job: Job) -> None:
        self._done.setdefault((job.rule, job.overrides), set()).update(_sources(job))
        make = self.make
        outer, make.when, make.place = make.variables, job.when, job.rule.place or make.place
        if job.overrides:
            make.variables = dict(outer)
            entered, make.entered = make.entered, job.when
            for assignment, when in job.overrides:
                with make.narrowed(when):
                    make.assign(assignment)
            make.entered = entered
        with make.binding(_automatic_variables(job)):
            shell = None
            for line, when in job.rule.recipe:
                with make.narrowed(when):
                    if make.when is not NEVER:
                        make.place = line.word.span() or make.place
                        shell = self._run_line(make.expand(line), shell if ".ONESHELL" in make.special else None)
        make.variables, make.when = outer, make.entered

    def _run_line(self, script: Value, shell: Shell | None) -> Shell | None:
        """Runs a line in the given shell or a new one, and gives the shell."""
        make = self.make
        text = "".join([piece.text for piece in script])
        named = set(re.findall(r"\$\{?(\w+)", text))
        matters = _MATTERS.search(text) or ".ONESHELL" in make.special or not named.isdisjoint(make.exported)
        # A prefix such as $(EXEC) may be `echo` in some builds only.
        has_one_program = next((piece.when for piece in script if piece.text.strip("-@+ \t")), ALWAYS) is ALWAYS
        if not matters or (has_one_program and _ONLY_TALKS_OR_TIDIES.fullmatch(text)):
            return shell
        make.spend(len(text) // 50)
        is_tolerated = re.match(r"\s*[@+]*-", text) is not None
        shell = shell or self._new_shell({*_READ_BY_TOOLS, *named})
        shell.run(_without_prefixes(script) + plain(" || true" if is_tolerated else ""), make.when, make.place)
        return shell

    def _new_shell(self, names: set[str]) -> Shell:
        from buildlint.readers.shell import Shell

        def on_command(words: Sequence[Word], when: Condition) -> Condition | None:
            return self._command(shell, words, when)

        make = self.make
        exported = {name: make.value_of(name, make.place) for name in sorted(names) if make.is_exported(name)}
        shell = Shell(make.reading, make.folder, variables=exported, system="make", on_command=on_command)
        return shell

    def _command(self, shell: Shell, words: Sequence[Word], when: Condition) -> Condition | None:
        program = words[0].text.rpartition("/")[2] if words else ""
        is_unknown_compiler = UNKNOWN in program and any(word.text in ("-o", "-c") for word in words)
        self.has_built |= bool(program in ("make", "cmake") or is_unknown_compiler or compiler_driver(program))
        if program == "make":
            names = sorted(shell.variables.exported - {"PWD"})
            environment = {name: shell.variables.get(name, when) or () for name in names}
            self.recurse(Recursion(words[1:], shell.folder, environment, when))
            return ALWAYS
        if is_unknown_compiler:
            site = Site(self.make.place, Target("make", self.make.folder))
            is_nvcc = any(word.text.startswith(("-gencode", "-arch=sm_")) for word in words)
            read_flags(self.make.reading, words[1:], site, "nvcc" if is_nvcc else "host", when)
            return ALWAYS
        return None


def _sources(job: Job) -> set[str]:
    return {word.text for word in job.inputs if not word.text.endswith(_SILENT_INPUTS)}


def _automatic_variables(job: Job) -> dict[str, Value]:
    # A large program's thousands of objects would make each of its command lines slow to read.
    telling = job.inputs[:1] + [word for word in job.inputs[1:] if not word.text.endswith(_SILENT_INPUTS)]
    first, inputs = (seen_from(join(words, " "), job.when) for words in (job.first_inputs, telling))
    variables = {"@": job.target.pieces, "*": job.stem.pieces, "<": first, "^": inputs, "+": inputs, "?": inputs}
    for name, word in zip("@*<", (job.target, job.stem, *job.first_inputs), strict=False):
        folder, base = posixpath.split(word.text)
        variables |= {f"{name}D": plain(folder or "."), f"{name}F": word.with_text(base).pieces}
    return variables


def _without_prefixes(script: Value) -> Value:
    """Blanks out the @, - and + that start a line of a recipe."""
    pieces: list[Piece] = []
    at_start = True
    for piece in script:
        if not at_start and "\n" not in piece.text:
            pieces.append(piece)
            continue
        text = piece.text if at_start else f"x{piece.text}"
        blanked = _PREFIX.sub(lambda match: " " * len(match[0]), text)[not at_start :]
        pieces.append(piece._replace(text=blanked))
        if blanked.strip(" \t"):
            at_start = blanked.rstrip(" \t").endswith("\n") and not blanked.rstrip(" \t").endswith("\\\n")
    return tuple(pieces)
