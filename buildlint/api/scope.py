"""Sorts the given paths into projects, each with its options."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from buildlint.config.file import Config, find_config, read_config
from buildlint.config.options import Options, Origin
from buildlint.files.listing import Listing, list_files
from buildlint.files.paths import is_within, shown_path
from buildlint.files.roots import project_root
from buildlint.model.errors import BuildlintError


@dataclass
class Scope:
    """The whole project is read. Only the paths that were asked for, less the excluded ones, are reported."""

    root: str
    options: Options
    listing: Listing
    paths: set[str] = field(default_factory=set)  # files and folders, relative to the root, whose own is ""

    def shown(self, path: str) -> str:
        return shown_path(os.path.join(self.root, path))

    def in_project(self, shown: str) -> str:
        return shown_path(shown, self.root)

    def is_excluded(self, path: str) -> bool:
        return bool(self.options.exclude) and any(glob.matches(self.root, path) for glob in self.options.exclude)

    def is_asked_for(self, path: str) -> bool:
        if "" in self.paths:
            return True
        while path and path not in self.paths:
            path = path.rpartition("/")[0]
        return path in self.paths

    def covers(self, path: str) -> bool:
        return self.is_asked_for(path) and not self.is_excluded(path)


def scopes_for(paths: Sequence[str], flags: Mapping[str, object], config_path: str | None = None) -> list[Scope]:
    """`flags` are values by their config keys."""
    named_config = read_config(config_path) if config_path else None
    scopes: dict[str, Scope] = {}
    nearest_config = cache(find_config)
    # Outermost first, so that a path inside another one adds nothing.
    for path in sorted(map(_existing, paths or ["."]), key=lambda path: path.count(os.sep)):
        is_folder = os.path.isdir(path)
        if any(scope.is_asked_for(scope.in_project(path)) for scope in scopes.values() if _lists(scope, path)):
            continue
        found = None if named_config else nearest_config(path if is_folder else os.path.dirname(path))
        config = named_config or found
        root = project_root(path, os.path.dirname(found.path) if found else None)
        scope = scopes.get(root) or _scope(root, config, flags)
        if is_folder and not _lists(scope, path):
            # The project ignores this folder, as it does a build tree's downloads: it is a project of its own.
            scope = _scope(path, config, flags)
        elif not _lists(scope, path):
            scope.listing.paths.append(scope.in_project(path))
        scope.paths.add("" if path == scope.root else scope.in_project(path))
        scopes[scope.root] = scope
    return list(scopes.values())


def _existing(path: str) -> str:
    """The absolute path. A link to a file stays in the project where the link is."""
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        raise BuildlintError(f"cannot check {path}: {getattr(error, 'strerror', error)}") from None
    if os.path.isdir(path):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _lists(scope: Scope, path: str) -> bool:
    if path == scope.root or not is_within(path, scope.root):
        return path == scope.root
    inside = scope.in_project(path)
    if os.path.isdir(path):
        return any(listed.startswith(f"{inside}/") for listed in scope.listing.paths)
    return inside in scope.listing.paths


def _scope(root: str, config: Config | None, flags: Mapping[str, object]) -> Scope:
    options = Options()
    if config:
        folder = os.path.realpath(os.path.dirname(config.path))
        # A file that lies elsewhere, such as ci/lint.toml, most likely means the project's paths.
        folders = [folder] if is_within(root, folder) else [folder, root]
        options.update(config.values, Origin(folders, shown_path(config.path)))
    options.update(flags, Origin([os.getcwd(), root]))
    return Scope(root, options, list_files(root))
