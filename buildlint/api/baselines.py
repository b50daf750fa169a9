"""Compares a run with a baseline, or makes one of it."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from buildlint.api.linting import Linted
from buildlint.files.paths import shown_path
from buildlint.findings.baseline import Entry, entry_for, read_baseline, write_baseline
from buildlint.model.report import Finding
from buildlint.model.wording import counted


def without_known(runs: Sequence[Linted], path: str) -> list[Linted]:
    """The runs with their new findings only. The last one gains the notes about the baseline."""
    known = read_baseline(path)
    left = known.copy()
    new_runs = []
    for run in runs:
        new = []
        for finding in run.result.findings:
            entry = _entry(run, finding)
            if left[entry]:
                left[entry] -= 1
            elif known[entry]:
                note = f"the baseline knows {counted(known[entry], 'such line')} in this file, and now there are more"
                new.append(replace(finding, notes=(*finding.notes, note)))
            else:
                new.append(finding)
        new_runs.append(replace(run, result=replace(run.result, findings=tuple(new))))
    notes = [f"The baseline {shown_path(path)} hides {counted(known.total() - left.total(), 'known finding')}."]
    if stale := sum(count for entry, count in left.items() if _was_checked(runs, entry)):
        subject = counted(stale, "baseline entry no longer matches", "baseline entries no longer match")
        notes.append(f"{subject}; --write-baseline {shown_path(path)} brings the file up to date.")
    last = new_runs.pop()
    return [*new_runs, replace(last, result=replace(last.result, notes=(*last.result.notes, *notes)))]


def record(runs: Sequence[Linted], path: str) -> str:
    """Entries for files and rules that these runs did not check are kept. Returns what to tell the user."""
    # Reading it first keeps a damaged or newer baseline, or a file that is none, from being overwritten.
    old = read_baseline(path) if os.path.exists(path) and os.path.getsize(path) else Counter()
    known = Counter({entry: count for entry, count in old.items() if not _was_checked(runs, entry)})
    known.update(_entry(run, finding) for run in runs for finding in run.result.findings)
    write_baseline(path, known)
    return f"Wrote {counted(known.total(), 'finding')} to the baseline {shown_path(path)}."


def _entry(run: Linted, finding: Finding) -> Entry:
    return entry_for(run.scope.in_project(finding.path), finding.rule, finding.source_line)


def _was_checked(runs: Sequence[Linted], entry: Entry) -> bool:
    return any(
        entry.rule in run.rules and run.scope.is_asked_for(entry.path) and entry.path not in run.tree.skipped
        for run in runs
    )
