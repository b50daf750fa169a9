"""Hands recipes to the shell reader."""

import re
from collections.abc import Callable, Sequence

from buildlint.model.conditions import ALWAYS, NEVER, Condition
from buildlint.model.facts import Site, Target
from buildlint.model.values import UNKNOWN, Piece, Value, Word, join, plain, seen_from
from buildlint.readers.compiler_flags import compiler_driver, read_flags
from buildlint.readers.make.evaluator import Evaluator
from buildlint.readers.make.goals import Job
from buildlint.readers.shell import Shell

_MATTERS = re.compile(r"nvcc|nvTools|nvtx|-[DUIlco]|-std|make|python|pip")
_PREFIX = re.compile(r"(?:^|(?<=\n))(?<!\\\n)[ \t]*[-@+]+")
_EXPORTED_ANYWAY = (
    "TORCH_CUDA_ARCH_LIST",
    "CXXFLAGS",
    "CFLAGS",
    "NVCC_APPEND_FLAGS",
    "NVCC_PREPEND_FLAGS",
    "CUDAARCHS",
)

# Runs a recursive make from its words, its working folder and its condition.
SubMake = Callable[[Sequence[Word], str | None, Condition], None]


class Recipes:
    def __init__(self, make: Evaluator, sub_make: SubMake) -> None:
        self.make = make
        self.sub_make = sub_make
        self.has_built = False  # some recipe has run a compiler or another build

    def run(self, job: Job) -> None:
        make = self.make
        outer, make.when, make.place = make.variables, job.when, job.rule.place
        if job.overrides:
            make.variables = dict(outer)
            for assignment, when in job.overrides:
                with make.narrowed(when):
                    entered, make.entered = make.entered, job.when
                    make.assign(assignment)
                    make.entered = entered
        first, inputs = (seen_from(join(words, " "), job.when) for words in (job.first_inputs, job.inputs))
        automatic = {"@": plain(job.target), "*": plain(job.stem), "<": first, "^": inputs, "+": inputs, "?": inputs}
        with make.binding(automatic):
            for line, when in job.rule.recipe:
                with make.narrowed(when):
                    if make.when is not NEVER:
                        make.place = line.word.span() or job.rule.place
                        self._run_line(make.expand(line))
        make.variables, make.when = outer, make.entered

    def _run_line(self, script: Value) -> None:
        make = self.make
        text = "".join([piece.text for piece in script])
        if not _MATTERS.search(text):
            return
        make.spend(len(text) // 50)
        is_tolerated = re.match(r"\s*[@+]*-", text) is not None
        script = _without_prefixes(script) + plain(" || true" if is_tolerated else "")
        exported = {name: make.value_of(name, make.place) for name in _EXPORTED_ANYWAY if name in make.exported}

        def on_command(words: Sequence[Word], when: Condition) -> Condition | None:
            return self._command(words, when, shell.folder)

        shell = Shell(make.reading, make.folder, variables=exported, system="make", on_command=on_command)
        shell.run(script, make.when, make.place)

    def _command(self, words: Sequence[Word], when: Condition, folder: str | None) -> Condition | None:
        program = words[0].text.rpartition("/")[2]
        is_unknown_compiler = UNKNOWN in program and any(word.text in ("-o", "-c") for word in words)
        self.has_built |= bool(program in ("make", "cmake") or is_unknown_compiler or compiler_driver(program))
        if program == "make":
            self.sub_make(words[1:], folder, when)
            return ALWAYS
        if is_unknown_compiler:
            site = Site(self.make.place, Target("make", self.make.folder))
            is_nvcc = any(word.text.startswith(("-gencode", "-arch=sm_")) for word in words)
            read_flags(self.make.reading, words[1:], site, "nvcc" if is_nvcc else "host", when)
            return ALWAYS
        return None


def _without_prefixes(script: Value) -> Value:
    """Blanks out the @, - and + that start a line of a recipe."""
    pieces: list[Piece] = []
    at_start = True
    for piece in script:
        text = piece.text if at_start else f"x{piece.text}"
        blanked = _PREFIX.sub(lambda match: " " * len(match[0]), text)[not at_start :]
        pieces.append(piece._replace(text=blanked))
        if blanked.strip(" \t"):
            at_start = blanked.rstrip(" \t").endswith("\n") and not blanked.rstrip(" \t").endswith("\\\n")
    return tuple(pieces)
