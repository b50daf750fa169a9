"""Bazel's BUILD files and the .bzl files that they load."""

import re

from buildlint.readers.reading import Reading

_TOPICS = re.compile(rb"nvtx|NVTX|nvToolsExt|PGNCCL|sm_[0-9{%]|compute_[0-9{%]|std=|defines\s*=|[\"']-D")
_LOAD = re.compile(rb"""load\s*\(\s*["'][^"'\n]*?([^"':/\n]+\.bzl)["']""")


def read(reading: Reading) -> None:
    tree = reading.tree
    contents = {path: tree.data(path) for path in tree.of_kind("bazel")}
    relevant = {path for path, data in contents.items() if _TOPICS.search(data)}
    if not relevant:
        return
    from buildlint.readers.bazel.package import Package, Workspace

    loaders: dict[str, list[str]] = {}
    for path, data in contents.items():
        for name in _LOAD.findall(data):
            loaders.setdefault(name.decode(errors="replace"), []).append(path)
    pending = list(relevant)
    while pending:
        found = [path for path in loaders.pop(pending.pop().rpartition("/")[2], ()) if path not in relevant]
        relevant.update(found)
        pending += found

    workspace = Workspace()
    for path in sorted(relevant, key=lambda path: (path.endswith(".bzl"), path)):
        with reading.guarded(path):
            if path not in workspace.modules:
                Package(reading, workspace, path).read()
