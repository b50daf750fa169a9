"""The versions of CUDA and PyTorch that the names of well-known images stand for."""

import re
from typing import NamedTuple

from buildlint.knowledge.cuda import cuda_releases
from buildlint.knowledge.tables import table
from buildlint.model.toolchain import Tool
from buildlint.model.versions import Version, parse_version

_NUMBERS = re.compile(r"[0-9]{1,2}\.[0-9]{1,2}(?:\.[0-9]+)?(?![0-9\ufffc])")
_CUDA_IN_NAME = re.compile(r"cuda[-_:]?(9|1[0-9])(?:[-._]([0-9])|([0-9]))(?![0-9\ufffc])")
_CUDA_MAJOR_IN_NAME = re.compile(r"cuda(1[1-9])(?![0-9.\ufffc])")
_MONTH = re.compile(r"[0-9]{2}\.[0-9]{2}(?![0-9])")


class ImageVersion(NamedTuple):
    tool: Tool
    version: Version
    offset: int  # of where the tag says so


def is_ngc_pytorch(repository: str) -> bool:
    """Mirrors keep the path and change the host."""
    return f"/{repository}".endswith("/nvidia/pytorch")


def image_versions(repository: str, tag: str) -> list[ImageVersion]:
    owner, _, name = f"/{repository}".rpartition("/")
    owner = owner.rpartition("/")[2]
    leading = _NUMBERS.match(tag)
    if owner == "nvidia" and name in ("cuda", "cudagl"):
        return [ImageVersion("cuda", parse_version(leading[0]), 0)] if leading else []
    if is_ngc_pytorch(repository):
        month = _MONTH.match(tag)
        release = table("images")["ngc-pytorch"].get(month[0], {}) if month else {}
        return [ImageVersion(tool, parse_version(version), 0) for tool, version in release.items()]
    found = []
    if leading and (owner, name) == ("pytorch", "pytorch"):
        found.append(ImageVersion("torch", parse_version(leading[0]), 0))
    if cuda := _cuda_in(f"{name}:{tag}"):
        found.append(ImageVersion("cuda", cuda[0], max(cuda[1] - len(name) - 1, 0)))
    return found


def _cuda_in(text: str) -> tuple[Version, int] | None:
    if major := _CUDA_MAJOR_IN_NAME.search(text):
        # Such a tag follows the latest release of that major version.
        releases = [release.version for release in cuda_releases() if release.version[0] == int(major[1])]
        return (releases[-1] if releases else (int(major[1]), 0)), major.start(1)
    match = _CUDA_IN_NAME.search(text)
    return ((int(match[1]), int(match[2] or match[3])), match.start(1)) if match else None
