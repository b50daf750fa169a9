"""Finds the toolchain of this machine. It asks programs for their versions and reads files; it imports nothing."""

from buildlint.host.machine import survey
from buildlint.model.toolchain import ToolVersion


def named_versions() -> list[ToolVersion]:
    """The tools that a build here would use. A tool that is missing or has no known version is left out."""
    return survey().versions("--host")
