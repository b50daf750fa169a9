"""The system and processor that an entry is for, from conda's subdirs, wheel tags and file names."""

import re
from typing import NamedTuple

from buildlint.model.toolchain import Platform

_SYSTEMS: dict[Platform, str] = {
    "linux": r"\w*linux\w*|ubuntu\w*|unix|wsl",
    "windows": r"win|windows|win32|win64",
    "macos": r"mac|macos|macosx|osx|darwin|m1",
}
_ARM = {"aarch64", "arm64", "arm", "jetson", "m1"}
_OTHER_PROCESSORS = {"ppc64le", "s390x"}


class Host(NamedTuple):
    platform: Platform
    machine: str = "x86_64"

    @property
    def is_arm(self) -> bool:
        return self.machine in _ARM

    def fits(self, label: str) -> bool:
        """False when a label such as `win-64`, `macosx_11_0_arm64` or `env-mac.yml` is for other hosts only."""
        words = re.split(r"[^a-z0-9]+", label.lower())
        named = [system for system, pattern in _SYSTEMS.items() if any(re.fullmatch(pattern, word) for word in words)]
        if named and self.platform not in named and not ("unix" in words and self.platform == "macos"):
            return False
        if self.platform == "macos":
            return True  # --platform does not say which processor
        if _ARM.intersection(words):
            return self.is_arm or "x86" in words
        if _OTHER_PROCESSORS.intersection(words):
            return self.machine in words
        return self.machine == "x86_64" or not {"64", "x86", "x64", "amd64"}.intersection(words)
