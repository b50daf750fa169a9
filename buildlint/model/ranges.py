"""Sets of releases. pip, Poetry, conda and Spack spell them differently, and all become one of these."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from buildlint.model.versions import Version

_LENGTH = 8
_FIRST: Version = (0,) * _LENGTH
_END: Version = (10**19,)


def _point(version: Version) -> Version:
    return (version + _FIRST)[:_LENGTH]


def _just_after(version: Version) -> Version:
    return (*_point(version), 0)


@dataclass(frozen=True)
class VersionRange:
    """Sorted stretches that do not touch, each from its first release up to one that it excludes."""

    stretches: tuple[tuple[Version, Version], ...]

    def __contains__(self, version: Version) -> bool:
        return any(start <= _point(version) < end for start, end in self.stretches)

    def __invert__(self) -> VersionRange:
        edges = [_FIRST, *(edge for stretch in self.stretches for edge in stretch), _END]
        return VersionRange(
            tuple((start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end)
        )

    def __or__(self, other: VersionRange) -> VersionRange:
        merged: list[tuple[Version, Version]] = []
        for start, end in sorted(self.stretches + other.stretches):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return VersionRange(tuple(merged))

    def __and__(self, other: VersionRange) -> VersionRange:
        overlaps = ((max(a[0], b[0]), min(a[1], b[1])) for a in self.stretches for b in other.stretches)
        return VersionRange(tuple((start, end) for start, end in overlaps if start < end))

    def __bool__(self) -> bool:
        return bool(self.stretches)

    def within(self, other: VersionRange) -> bool:
        """It admits a release, and none outside the other range."""
        return bool(self) and not self & ~other

    @property
    def capped(self) -> bool:
        return not self or self.stretches[-1][1] != _END

    @property
    def series(self) -> Version:
        """The one major.minor that it admits, else the one major, else (). `==2.1.*` gives (2, 1), `>=2.1` nothing."""
        lowest = self.stretches[0][0] if self else ()
        return next(
            (lowest[:length] for length in (2, 1) if lowest and self.within(starting_with(lowest[:length]))), ()
        )


ANY = VersionRange(((_FIRST, _END),))


def at_least(version: Version) -> VersionRange:
    return VersionRange(((_point(version), _END),))


def above(version: Version) -> VersionRange:
    return VersionRange(((_just_after(version), _END),))


def below(version: Version) -> VersionRange:
    return ~at_least(version)


def exactly(version: Version) -> VersionRange:
    return VersionRange(((_point(version), _just_after(version)),))


@lru_cache(maxsize=256)
def starting_with(prefix: Version) -> VersionRange:
    return at_least(prefix) & below((*prefix[:-1], prefix[-1] + 1)) if prefix else ANY
