"""Bytes to text, for files as people really save them."""

import codecs
from typing import NamedTuple

from buildlint.model.errors import Unreadable

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SNIFFED_BYTES = 512


class Decoded(NamedTuple):
    """`mark + text.encode(encoding)` gives the same bytes again."""

    text: str
    encoding: str
    mark: bytes


def decode(data: bytes) -> Decoded:
    mark, encoding = sniff_encoding(data)
    try:
        return Decoded(data[len(mark) :].decode(encoding), encoding, mark)
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            raise Unreadable(f"not valid {encoding[:6].upper()} at byte {error.start + len(mark)}") from None
    return Decoded(data[len(mark) :].decode("latin-1"), "latin-1", mark)


def sniff_encoding(data: bytes) -> tuple[bytes, str]:
    """The byte order mark and the encoding that the first bytes suggest."""
    marked = next(((mark, name) for mark, name in _MARKS if data.startswith(mark)), None)
    return marked or (b"", _unmarked_encoding(data[:_SNIFFED_BYTES]))


def line_end_of(text: str) -> str:
    """What ends the lines of a text: a line feed, unless it has nothing but the bare carriage returns of old Macs."""
    return "\r" if "\r" in text and "\n" not in text else "\n"


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace(line_end_of(text), "\n")


def is_wide(data: bytes) -> bool:
    """Whether a search for ASCII words in these bytes would miss them."""
    return data.find(0, 0, _SNIFFED_BYTES) >= 0


def _unmarked_encoding(head: bytes) -> str:
    if b"\0" not in head:
        return "utf-8"
    for encoding, low, high in (("utf-16-le", head[0::2], head[1::2]), ("utf-16-be", head[1::2], head[0::2])):
        if high.count(0) > len(high) * 0.9 and b"\0" not in low:
            return encoding
    raise Unreadable("binary data, not text")


def digest(data: bytes) -> str:
    """Enough to tell that a file has changed, without the start-up cost of hashlib."""
    from zlib import crc32

    return f"{len(data)}:{crc32(data)}"
