"""Keeps text from linted files harmless, and measures it."""

import unicodedata


def printable(text: str) -> str:
    """One line in which control characters, direction overrides and undecodable bytes are spelt out."""
    text = text.replace("##[", "##\\[")  # CI runners obey this anywhere in a line of a log
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _spelt(char) for char in text)


def _spelt(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # a byte of a file name that is not UTF-8
        return f"\\x{ord(char) - 0xDC00:02x}"
    return char if unicodedata.category(char) == "Zs" else char.encode("unicode_escape").decode()


def json_text(document: object) -> str:
    import json

    return json.dumps(document, indent=2).replace("##[", "#\\u0023[") + "\n"


def width_of(text: str) -> int:
    """The terminal cells that printable text takes."""
    if text.isascii():
        return len(text)
    marks = ("Mn", "Me")
    return sum(0 if unicodedata.category(c) in marks else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
