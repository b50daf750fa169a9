"""Dotted release numbers of tools."""

import re

Version = tuple[int, ...]

_LEADING_NUMBERS = re.compile(r"\s*v?([0-9]{1,18}(?:\.[0-9]{1,18})*)")


def parse_version(text: str) -> Version:
    """The numbers that the text starts with: `2.3.0a0` gives (2, 3, 0), and no number gives ()."""
    match = _LEADING_NUMBERS.match(text)
    return tuple(int(part) for part in match[1].split(".")) if match else ()


def padded(version: Version, length: int = 4) -> Version:
    """The version with zeros added, so that 13 and 13.0 compare equal."""
    return version + (0,) * (length - len(version))


def dotted(version: Version) -> str:
    return ".".join(map(str, version))
