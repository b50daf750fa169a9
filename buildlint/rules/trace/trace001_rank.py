"""TRACE001: HolisticTraceAnalysis cannot tell a trace's rank."""

from collections.abc import Iterator

from buildlint.model.conditions import ALWAYS
from buildlint.model.signatures import Signature
from buildlint.model.source import Span
from buildlint.model.traces import TraceRank
from buildlint.project.project import Project
from buildlint.rules.rule import Example, Fault, Rule

_REPAIR = "`buildlint inspect --fix --output-dir DIR` writes repaired copies"
_AT_THE_SOURCE = """before exporting, call prof.add_metadata_json("distributedInfo", '{"rank": 0}')"""
_MOVE = f"Move distributedInfo to the top of the file, with the rank first. {_REPAIR}"
_SILENT = "no message: the events are loaded under the wrong rank"

RULE = Rule(
    id="TRACE001",
    summary="A profiler trace has no rank of its own that HolisticTraceAnalysis can read",
    severity="error",
    why=f"""\
HolisticTraceAnalysis (HTA) tells the traces in a folder apart by rank, and PyTorch writes none for a single process.
HTA finds the rank by searching the text, not by parsing it. Release 0.2.0 needs exactly `"rank": 3` on the first line
that holds the word, and fails otherwise. Release 0.5.0 takes the first such text, or else 0. Both drop one of two
traces with the same rank.

Put `"distributedInfo": {{"rank": 0}},` right after the opening brace, with one space after the colon and a different
number in each file. {_REPAIR} and lists the ranks that it assigned.

It is only a warning when just HTA 0.2.0 trips over an earlier word, or when traces that share a rank were named from
different folders.""",
    symptom="If the trace file does not have the rank specified in it, then add the following snippet",
    example=Example(
        faulty={"trace.json": '{\n  "traceEvents": []\n}\n'},
        fixed={"trace.json": '{\n  "distributedInfo": {"rank": 0},\n  "traceEvents": []\n}\n'},
        arguments="inspect trace.json",
    ),
    sources=["https://github.com/facebookresearch/HolisticTraceAnalysis/blob/main/hta/common/trace_file.py"],
    signatures=[
        Signature(
            "rank specified",
            "HolisticTraceAnalysis found no rank in a trace",
            ("If the trace file does not have the rank specified in it",),
        ),
        Signature(
            "the same rank",
            "HolisticTraceAnalysis dropped a trace that has the same rank as another",
            (r"has the same rank\. Will use",),
        ),
    ],
    cure=f"Give each trace a rank of its own: {_REPAIR}. For new traces, {_AT_THE_SOURCE}",
)


@RULE.check
def unreadable_rank(project: Project) -> Iterator[Fault]:
    for trace in project.facts.of(TraceRank):
        if fault := misreading(trace):
            yield fault


def misreading(trace: TraceRank) -> Fault | None:
    """Why some release of HTA would not get this trace's rank right."""
    taken, word = trace.first_spaced, trace.first_word
    if trace.rank is None:
        related = [(taken.span, "HolisticTraceAnalysis takes this for the rank")] if taken else []
        return Fault(trace.span, ALWAYS, "the trace has no rank", RULE.cure, related=related)
    plain = f'"rank": {trace.rank}'
    if taken and taken.number != trace.rank and _position(taken.span) < _position(trace.span):
        message = f"HolisticTraceAnalysis takes this unrelated {taken.number} for the rank, which is {trace.rank}"
        return Fault(taken.span, ALWAYS, message, _MOVE, symptom=_SILENT, related=[(trace.span, "the rank")])
    first = trace.first_plain
    if first and word and first.number == trace.rank and first.span.line == word.line:
        return None
    if word and trace.span.text.startswith(plain):
        message = "HolisticTraceAnalysis 0.2.0 looks for the rank on this line only, where the word first stands"
        return Fault(word, ALWAYS, message, _MOVE, severity="warning", related=[(trace.span, "the rank")])
    message = f"HolisticTraceAnalysis reads rank {trace.rank} only when it is spelled `{plain}`"
    return Fault(trace.span, ALWAYS, message, f"Write a bare number, with one space after the colon. {_REPAIR}")


@RULE.check
def shared_rank(project: Project) -> Iterator[Fault]:
    in_folder: dict[tuple[str, int], TraceRank] = {}
    named: dict[int, TraceRank] = {}
    for trace in project.facts.of(TraceRank):
        if trace.rank is None:
            continue
        neighbour = in_folder.setdefault((trace.folder, trace.rank), trace)
        first_named = named.setdefault(trace.rank, trace) if trace.named else trace
        other = first_named if neighbour is trace else neighbour
        if other is not trace:
            yield Fault(
                trace.span,
                ALWAYS,
                f"rank {trace.rank} is also that of {other.span.file.path}, so HolisticTraceAnalysis drops one of them",
                f"Keep each run or profiling step in a folder of its own, or renumber the traces: {_REPAIR}",
                symptom="File ... and file ... has the same rank. Will use ... as the path to rank",
                severity=None if other is neighbour else "warning",
                related=[(other.span, "the same rank")],
                notes=[] if other is neighbour else ["only if the two are put in one folder"],
            )


def _position(span: Span) -> tuple[int, int]:
    return span.file.position(span.start)
