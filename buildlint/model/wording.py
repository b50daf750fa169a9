"""Numbers and lists in sentences."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], at_most: int | None = None) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    if at_most is not None and len(items) > at_most + 1:
        items = [*items[:at_most], f"{len(items) - at_most} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
