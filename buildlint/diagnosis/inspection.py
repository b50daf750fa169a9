"""Tells the kind of each input from its content, reads it, and gathers the findings."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from buildlint.api.linting import Progress, in_order
from buildlint.diagnosis.binaries import library_faults, wheel_faults
from buildlint.diagnosis.causes import with_causes
from buildlint.diagnosis.inputs import Input, list_inputs
from buildlint.diagnosis.installations import installation_findings
from buildlint.diagnosis.judging import RuleFault, findings_of, project_of
from buildlint.diagnosis.trace_repair import plan_copies, write_copy
from buildlint.files.streams import Stream, chunks_of, refusing_damage
from buildlint.findings.severity import run_rules
from buildlint.model.conditions import ALWAYS
from buildlint.model.errors import BuildlintError, Unreadable
from buildlint.model.facts import Fact
from buildlint.model.report import Finding, Result, Skipped
from buildlint.model.signatures import Signature
from buildlint.model.wording import listed
from buildlint.readers.artifacts.environment_report import MAX_REPORTS, EnvironmentReports
from buildlint.readers.artifacts.library import ELF_MAGIC, Library, read_links, scan_library
from buildlint.readers.artifacts.log import KnownErrors, Sighting, pages
from buildlint.readers.artifacts.trace import Trace, is_trace, read_trace
from buildlint.readers.artifacts.wheel import ZIP_MAGIC, read_wheel
from buildlint.rules import all_rules
from buildlint.rules.rule import Fault, Rule


@dataclass
class Inspection:
    rules: Sequence[Rule]
    progress: Progress
    refused: list[Skipped] = field(default_factory=list)  # what was asked for by name and could not be done
    _findings: list[Finding] = field(default_factory=list)
    _logged: list[Finding] = field(default_factory=list)
    _traces: list[tuple[Input, Trace]] = field(default_factory=list)
    _skipped: list[Skipped] = field(default_factory=list)
    _unrecognised: list[str] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)
    _files_read: int = 0

    def run(self, paths: Sequence[str], output_folder: str | None) -> Result:
        """With an output folder it repairs traces, and reports what is left."""
        inputs, self._skipped = list_inputs(paths, output_folder)
        with ExitStack() as kept_pipes:
            for source in inputs:
                with self._guarded(source):
                    if output_folder:
                        source.keep(kept_pipes)
                    with source.open(self.progress) as stream:
                        self._read(source, stream)
                    self._files_read += 1
            repaired = self._repair(output_folder, inputs) if output_folder else set()
        findings = [f for f in self._trace_findings() if f.path not in repaired]
        findings += self._findings + with_causes(self._logged, self.progress)
        if self._unrecognised:
            self._notes.append(
                f"Recognised nothing in {listed(self._unrecognised, at_most=5)}: no known error, environment report,"
                " wheel, shared library or profiler trace."
            )
        if not inputs:
            self._notes.append(f"Recognised nothing: there are no files in {listed(paths)}.")
        if not self._files_read:
            self.refused = self._skipped
        return Result(
            findings=in_order(findings),
            skipped=tuple(self._skipped),
            files_checked=self._files_read,
            notes=tuple(self._notes),
        )

    @contextmanager
    def _guarded(self, source: Input) -> Iterator[None]:
        try:
            with refusing_damage():
                yield
        except Unreadable as error:
            self._skip(source, str(error))
        except BuildlintError:
            raise
        except Exception as error:  # one file never takes the run down
            self._skip(source, f"a bug in buildlint ({type(error).__name__}: {error})")

    def _skip(self, source: Input, reason: str) -> None:
        self._skipped.append(Skipped(path=source.shown, reason=reason))
        if source.named:
            self.refused.append(self._skipped[-1])

    def _read(self, source: Input, stream: Stream) -> None:
        if stream.head.startswith(ELF_MAGIC):
            self._read_library(source, stream)
        elif stream.head.startswith(ZIP_MAGIC):
            self._read_wheel(source, stream)
        elif is_trace(stream.head_text):
            self._traces.append((source, read_trace(stream)))
        elif source.path.endswith(".whl"):
            raise Unreadable("damaged archive: it does not begin like a zip file")
        elif not stream.encoding or not self._read_text(stream):
            self._unrecognised.append(source.shown)

    def _read_library(self, source: Input, stream: Stream) -> None:
        with stream.seekable() as file:
            file.seek(0)
            library = scan_library(stream.path, chunks_of(file, source.reporter(self.progress)))
            try:
                read_links(library, file)
            finally:  # its strings say what they say even when its headers are damaged
                self._findings += findings_of(library_faults(stream.path, library, source.path), self.rules)
                self._note_mkl(library, stream.path)

    def _read_wheel(self, source: Input, stream: Stream) -> None:
        with stream.seekable() as file:
            wheel = read_wheel(file, source.reporter(self.progress))
        self._findings += findings_of(wheel_faults(stream.path, wheel), self.rules)
        for library in wheel.libraries:
            self._note_mkl(library, f"{library.name} in {stream.path}")
        for reason in wheel.damaged:
            self._skip(source, reason)
        if not wheel.is_wheel and not wheel.libraries:
            self._unrecognised.append(source.shown)
        elif not wheel.libraries:
            self._notes.append(f"{stream.path} holds no Linux libraries, so there is nothing in it to check.")

    def _note_mkl(self, library: Library, where: str) -> None:
        if library.mkl:
            self._notes.append(f"{where} embeds MKL {library.mkl.name}.")

    def _read_text(self, stream: Stream) -> bool:
        """Says whether there was anything to recognise."""
        rule_of = {signature: rule for rule in all_rules().values() for signature in rule.signatures}
        errors, reports = KnownErrors(rule_of), EnvironmentReports()
        try:
            for page in pages(stream):
                errors.read(page)
                reports.read(page)
        finally:
            self._logged += findings_of(_log_faults(errors, rule_of), self.rules)
            installations = list(reports.installations())
            found = [f for i in installations for f in installation_findings(i, self.rules, "the report", builds=False)]
            self._findings += {(f.rule, f.message): f for f in reversed(found)}.values()
        if reports.left_out:
            self._notes.append(f"Read only the first {MAX_REPORTS} environment reports in {stream.path}.")
        return bool(errors.sightings or installations)

    def _trace_findings(self) -> list[Finding]:
        facts: list[Fact] = []
        for source, trace in self._traces:
            facts += trace.damage_facts()
            facts += filter(None, [trace.rank_fact(source.folder, source.named)])
            if not trace.is_object:
                self._notes.append(f"{trace.path} is a bare list of events, which has no place for a rank.")
        return run_rules(project_of(facts), [rule for rule in self.rules if rule.id.startswith("TRACE")])

    def _repair(self, folder: str, inputs: Sequence[Input]) -> set[str]:
        """The traces that now have a sound copy."""
        repaired = set()
        for copy in plan_copies(self._traces, folder, inputs):
            with self._guarded(copy.source):
                write_copy(copy, self.progress)
                repaired.add(copy.trace.path)
                self._notes.append(copy.description())
        if lost := [trace.path for _, trace in self._traces if not trace.is_repairable]:
            self._notes.append(f"Wrote no copy of {listed(lost)}: a repair would have to guess.")
        if not self._traces:
            self._notes.append("Wrote nothing: --fix repairs profiler traces, and there are none.")
        return repaired


def _log_faults(errors: KnownErrors, rule_of: dict[Signature, Rule]) -> Iterator[RuleFault]:
    """One for each cause, however often and in however many wordings the log shows it."""
    by_cause: dict[tuple[str, str, str], list[Sighting]] = {}
    for signature, sighting in errors.sightings.items():
        rule = rule_of[signature]
        by_cause.setdefault((rule.id, signature.cause, signature.cure or rule.cure), []).append(sighting)
    for (rule_id, cause, cure), sightings in by_cause.items():
        first = min((sighting.first for sighting in sightings), key=lambda span: span.file.position(span.start))
        count = sum(sighting.count for sighting in sightings)
        notes = [f"the first of {count:,} lines like it"] if count > 1 else []
        yield rule_id, Fault(first, ALWAYS, cause, cure, notes=notes)
