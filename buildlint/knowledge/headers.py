"""What the headers of Thrust, CUB, libcu++ and PyTorch need and bring along."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from buildlint.knowledge.tables import table
from buildlint.model.conditions import NEVER, Condition, where
from buildlint.model.toolchain import Tool
from buildlint.model.versions import Version, padded, parse_version


class Need(NamedTuple):
    """From a release of a tool on, some of its headers need a C++ standard."""

    headers: str
    library: str
    tool: Tool
    since: Version
    year: int
    symptom: str


@cache
def needs() -> list[Need]:
    return [Need(**row | {"since": parse_version(row["since"])}) for row in table("headers")["standard"]]


@cache
def library_headers() -> str:
    """A regular expression for every header that the table speaks of."""
    return "|".join(dict.fromkeys(need.headers for need in needs()))


def highest_standard_needed(versions: Mapping[Tool, Sequence[Version]]) -> int:
    met = (need for need in needs() if any(padded(version) >= need.since for version in versions.get(need.tool, ())))
    return max((need.year for need in met), default=0)


@cache
def is_at_least(tool: Tool, version: Version) -> Condition:
    return where(f"{tool} is at least {version}", lambda toolchain: padded(toolchain.version_of(tool)) >= version)


def first_cuda_with(header: str) -> Version:
    """The release that brought a late addition to NVTX3; () for any other header."""
    row = table("headers")["nvtx3-extensions"]
    return parse_version(row["since"]) if re.fullmatch(row["headers"], header) else ()


def includes_nvtx3(header: str) -> Condition:
    row = table("headers")["includes-nvtx3"]
    return is_at_least("cuda", parse_version(row["since"])) if re.fullmatch(row["headers"], header) else NEVER
