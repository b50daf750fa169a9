"""Lints one project."""

from collections.abc import Callable
from dataclasses import dataclass

from buildlint.api.scope import Scope
from buildlint.config.options import Options
from buildlint.config.selection import selected_rules
from buildlint.files.tree import Tree
from buildlint.findings.severity import run_rules
from buildlint.model.report import CheckedVersion, Result, Skipped
from buildlint.model.settings import Settings
from buildlint.model.toolchain import TOOLS, ToolVersion
from buildlint.model.versions import dotted
from buildlint.project.loading import load_project
from buildlint.project.toolchains import notes_on

Progress = Callable[[str], None]


@dataclass
class Linted:
    scope: Scope
    tree: Tree
    result: Result


def lint(scope: Scope, progress: Progress) -> Linted:
    options = scope.options
    rules = selected_rules(options.selections)
    tree = Tree(scope.root, scope.listing)
    ids = frozenset(rule.id for rule in rules)
    settings = Settings(_named(options), options.platform, options.defines, ids, options.vendored, scope.is_excluded)
    project = load_project(tree, settings, progress)
    findings = [f for f in run_rules(project, rules, scope.shown) if scope.covers(scope.in_project(f.path))]
    result = Result(
        findings=tuple(findings),
        toolchains=tuple(_checked(version, scope) for version in project.versions),
        skipped=tuple(Skipped(path=scope.shown(p), reason=r) for p, r in sorted(tree.skipped.items())),
        files_checked=sum(map(scope.covers, tree.opened - tree.skipped.keys())),
        notes=tuple(notes_on(project.versions)),
    )
    return Linted(scope, tree, result)


def _named(options: Options) -> list[ToolVersion]:
    """For each tool the flag, else this machine under --host, else the config file."""
    on_host = []
    if options.host:
        from buildlint.host import named_versions

        on_host = named_versions()
    named = []
    for tool in TOOLS:
        given = options.versions.get(tool, [])
        is_flag = any(version.source == f"--{tool}" for version in given)
        named += given if is_flag else [version for version in on_host if version.tool == tool] or given
    return named


def _checked(version: ToolVersion, scope: Scope) -> CheckedVersion:
    source = scope.shown(version.source) if version.role in ("declared", "oldest") else version.source
    return CheckedVersion(tool=version.tool, version=dotted(version.version), source=source)
