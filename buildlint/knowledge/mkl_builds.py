"""Tells the release of MKL from the build date in its version string."""

from typing import NamedTuple

from buildlint.knowledge.tables import table
from buildlint.model.versions import Version, parse_version


class MklBuild(NamedTuple):
    version: Version  # for a date that is not in the table, the last release before it
    name: str


def mkl_build(date: str) -> MklBuild:
    releases: dict[str, str] = table("mkl_builds")
    if date in releases:
        return MklBuild(parse_version(releases[date]), releases[date])
    earlier = max((known for known in releases if known < date), default=None)
    return MklBuild(parse_version(releases[earlier] if earlier else date[:4]), f"build {date}")
