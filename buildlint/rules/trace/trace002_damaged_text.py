"""TRACE002: a trace that no JSON parser loads."""

from collections.abc import Iterator

from buildlint.model.conditions import ALWAYS
from buildlint.model.signatures import Signature
from buildlint.model.traces import BEYOND_REPAIR, Damage, DamagedTrace
from buildlint.model.wording import counted
from buildlint.project.project import Project
from buildlint.rules.rule import Example, Fault, Rule

_DECODE_ERROR = "UnicodeDecodeError: 'utf-8' codec can't decode byte"
# Any program can fail to decode something, so the traceback has to pass through the profiler or a reader of traces.
_PROFILER_FRAME = (
    r"(?:parse_kineto_results|torch[/\\](?:autograd[/\\])?profiler|hta[/\\]common|torch_tb_profiler)"
    r"(?:(?!Traceback \(most|\n\w+Error: )[\s\S])*\Z"
)
_MESSAGES: dict[Damage, str] = {
    "encoding": "the trace starts with a byte order mark or is not in UTF-8",
    "byte": "the trace holds invalid UTF-8",
    "control": "a string in the trace holds a raw control character",
    "backslash": "a string in the trace holds a backslash that starts no JSON escape",
    "quote": "a label in the trace holds a bare double quote, which breaks the JSON",
    "syntax": "the trace is broken JSON: expected {expected}",
    "truncation": "the trace is truncated: it ends before its JSON does",
}

RULE = Rule(
    id="TRACE002",
    summary="A profiler trace or one of its names is not valid text or JSON",
    severity="error",
    why="""\
PyTorch's profiler copies names into the trace as they are. A name with a byte that is not UTF-8, a control character
or a double quote gives a file that HolisticTraceAnalysis and other JSON readers reject. An undecodable name also makes
`key_averages()` raise `UnicodeDecodeError`. Such names come from labels given to `record_function`, and from profiler
bugs: an overrun name table in PyTorch 1.8.0, and `with_stack=True` keeping freed names (in 2.13.0, not 2.14.1).

`buildlint inspect --fix --output-dir DIR` writes copies with U+FFFD for each bad byte and an escape for each control
character, stray backslash and bare quote in a label. A truncated or otherwise broken trace is reported and not copied:
profile again.""",
    symptom="json.decoder.JSONDecodeError",
    example=Example(
        faulty={"trace.json": '{"distributedInfo": {"rank": 0},\n "traceEvents": [{"name": "a"b", "pid": 1}]}\n'},
        fixed={"trace.json": '{"distributedInfo": {"rank": 0},\n "traceEvents": [{"name": "a\\"b", "pid": 1}]}\n'},
        arguments="inspect trace.json",
    ),
    sources=["https://github.com/pytorch/pytorch/issues/64345"],
    signatures=[
        Signature(
            "UnicodeDecodeError",
            "a name that the profiler recorded is not valid UTF-8",
            (r"UnicodeDecodeError: 'utf-8' codec can't decode byte \w+",),
            after=_PROFILER_FRAME,
        ),
        Signature(
            "JSONDecodeError",
            "a profiler trace is not valid JSON",
            (r"JSONDecodeError: [^\n]{1,100}",),
            cure="`buildlint inspect TRACE` finds the place, and --fix --output-dir DIR writes a repaired copy",
            after=_PROFILER_FRAME,
        ),
    ],
    cure="The log does not show where the name came from. Keep record_function labels to valid text, and try without"
    " with_stack=True or on PyTorch 2.14.1 or later. For a trace that is already written,"
    " `buildlint inspect --fix --output-dir DIR TRACE` writes a valid copy",
)


@RULE.check
def damaged_trace(project: Project) -> Iterator[Fault]:
    facts = project.facts.of(DamagedTrace)
    lost = {fact.span.file.path for fact in facts if fact.damage in BEYOND_REPAIR}
    for fact in facts:
        if fact.damage == "truncation":
            advice = "Copy the file again, or profile again and let the export finish. --fix does not invent the rest"
        elif fact.span.file.path in lost:
            advice = "Profile again, or edit the file by hand. --fix cannot tell what it was meant to hold"
        else:
            advice = "`buildlint inspect --fix --output-dir DIR` writes a copy with valid text"
        yield Fault(
            fact.span,
            ALWAYS,
            _MESSAGES[fact.damage].format(expected=fact.expected),
            advice,
            symptom=_DECODE_ERROR if fact.damage == "byte" else "",
            notes=[f"the first of {counted(fact.count, 'place')}"] if fact.count > 1 else [],
        )
