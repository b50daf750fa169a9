"""One run over all given projects: lint, fix, compare with the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from buildlint.api.linting import Linted, Progress, in_order, lint
from buildlint.api.scope import Scope
from buildlint.model.report import Result

if TYPE_CHECKING:
    from buildlint.fixer.changes import Changes

# One fix can uncover another, and fixes that overlap take turns.
MAX_FIX_ROUNDS = 10

NO_FILES = "No files were read: the given paths hold no build files, or all of them are excluded or ignored by git."


class Fixed(NamedTuple):
    changes: "Changes"  # not yet written
    findings_fixed: int
    before: Result
    after: Result


def check_scopes(scopes: Sequence[Scope], progress: Progress = lambda step: None) -> Result:
    return _merged(_new_findings(scopes, progress, {}))


def fix_scopes(scopes: Sequence[Scope], progress: Progress) -> Fixed:
    """Fixes the findings that would be reported, in memory, linting again until no fix is left."""
    from buildlint.fixer.changes import Changes

    changes = Changes()
    runs = _new_findings(scopes, progress, {})
    before, total = _merged(runs), 0
    for _ in range(MAX_FIX_ROUNDS):
        fixed = 0
        for run in runs:
            fixes = [f.fix for f in run.result.findings if f.fix and (f.fix.safe or run.scope.options.unsafe_fixes)]
            fixed += changes.apply(fixes, run.digest_of)
        if not fixed:
            break
        total += fixed
        runs = _new_findings(scopes, progress, changes.after)
    return Fixed(changes, total, before, _merged(runs))


def record_baseline(scopes: Sequence[Scope], progress: Progress, path: str) -> Result:
    """Every finding is known afterwards, so the result has none."""
    from buildlint.api.baselines import record

    runs = [lint(scope, progress, {}) for scope in scopes]
    result = _merged(runs)
    return replace(result, findings=(), notes=(*result.notes, record(runs, path)))


def _new_findings(scopes: Sequence[Scope], progress: Progress, edited: Mapping[str, bytes]) -> list[Linted]:
    by_baseline: dict[str | None, list[Linted]] = {}
    for scope in scopes:
        by_baseline.setdefault(scope.options.baseline, []).append(lint(scope, progress, edited))
    new = by_baseline.pop(None, [])
    for path, runs in by_baseline.items():
        from buildlint.api.baselines import without_known

        new += without_known(runs, str(path))
    return new


def _merged(runs: Sequence[Linted]) -> Result:
    results = [run.result for run in runs]
    files_checked = sum(result.files_checked for result in results)
    notes = dict.fromkeys(note for result in results for note in result.notes)
    return Result(
        findings=in_order([finding for result in results for finding in result.findings]),
        toolchains=tuple(dict.fromkeys(version for result in results for version in result.toolchains)),
        skipped=tuple(dict.fromkeys(skipped for result in results for skipped in result.skipped)),
        files_checked=files_checked,
        notes=(*notes, *([] if files_checked else [NO_FILES])),
    )
