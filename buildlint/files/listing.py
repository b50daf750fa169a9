"""Lists a project's files: by git where there is a checkout, else by walking the folders."""

import os
import subprocess
from functools import cache
from typing import NamedTuple

_GIT_SECONDS = 60
_GITLINK_MODE = "160000"
_TOOL_FOLDERS = {".git", ".hg", ".svn", ".tox", ".nox", ".pixi", "node_modules", "__pycache__", "site-packages"}
_GENERATED_FOLDER_MARKS = {"CMakeCache.txt", "pyvenv.cfg", "conda-meta", "meson-private", "CACHEDIR.TAG"}


class Listing(NamedTuple):
    paths: list[str]
    submodules: list[str]
    unreadable: dict[str, str]  # folder: reason


def list_files(root: str) -> Listing:
    listing = Listing([], [], {})
    _add_folder(root, "", listing)
    listing.paths.sort()
    return listing


def _add_folder(root: str, prefix: str, listing: Listing) -> None:
    entries = _git_entries(os.path.join(root, prefix))
    if not entries:  # also where an outer checkout ignores the whole folder
        _walk(root, prefix, listing)
        return
    for path, is_checkout in entries.items():
        if not is_checkout:
            listing.paths.append(prefix + path)
        elif path != "." and not os.path.islink(os.path.join(root, prefix, path)):
            listing.submodules.append(prefix + path)
            if os.path.isdir(os.path.join(root, prefix, path)):
                _add_folder(root, f"{prefix}{path}/", listing)


def _git_entries(folder: str) -> dict[str, bool]:
    """Each path that git tracks or does not ignore, and whether it is a checkout of its own."""
    if not any(os.path.exists(os.path.join(parent, ".git")) for parent in upwards(folder)):
        return {}
    # The checkout may belong to someone else, and its fsmonitor setting would run a program of the project's choice.
    git = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false", "-C", folder]
    # A git hook's variables would point git at the outer checkout.
    environment = {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    command = [*git, "ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"]
    try:
        run = subprocess.run(command, capture_output=True, env=environment, timeout=_GIT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return {}
    entries: dict[str, bool] = {}
    untracked = []
    names_in = cache(lambda inner: _names_in(os.path.join(folder, inner)))
    for entry in os.fsdecode(run.stdout).split("\0")[:-1]:
        if entry[0] == "?":
            untracked.append(entry[2:])
            continue
        path = entry.partition("\t")[2].rstrip("/")
        inner, _, name = path.rpartition("/")
        # Listing each folder is quicker than git's own search for deleted files. S is for a sparse checkout.
        if name in names_in(inner) or entry[0] == "S" or not _is_deleted(os.path.join(folder, path)):
            entries[path] = entry.startswith(_GITLINK_MODE, 2)
    generated = tuple(_generated_folders(untracked))
    return entries | {path.rstrip("/"): path.endswith("/") for path in untracked if not path.startswith(generated)}


def _names_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:
        return set()


def _is_deleted(path: str) -> bool:
    """A file in a folder that we may not read is still there, and is reported as unreadable."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _generated_folders(untracked: list[str]) -> set[str]:
    """Build trees and environments that nobody told git to ignore."""
    marks = ("CMakeCache.txt", "pyvenv.cfg", "conda-meta/history", "meson-private/coredata.dat")
    return {path.removesuffix(mark) for path in untracked for mark in marks if path.endswith(f"/{mark}")}


def _walk(root: str, start: str, listing: Listing) -> None:
    pending = [start]
    while pending:
        prefix = pending.pop()
        try:
            entries = list(os.scandir(os.path.join(root, prefix)))
        except OSError as error:
            listing.unreadable[prefix.rstrip("/") or "."] = error.strerror or str(error)
            continue
        names = {entry.name for entry in entries}
        is_generated = names & _GENERATED_FOLDER_MARKS and "CMakeLists.txt" not in names
        if prefix != start and is_generated:
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                listing.paths.append(prefix + entry.name)
            elif entry.name not in _TOOL_FOLDERS and entry.name != "CMakeFiles":
                pending.append(f"{prefix}{entry.name}/")


def upwards(folder: str) -> list[str]:
    """The folder and each one above it."""
    folders = [os.path.abspath(folder)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders
