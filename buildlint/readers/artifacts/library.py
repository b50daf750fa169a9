"""Shared libraries and programs, read as bytes and never loaded."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import IO

from buildlint.knowledge.mkl_builds import MklBuild, mkl_build
from buildlint.model.errors import Unreadable

ELF_MAGIC = b"\x7fELF"
_OVERLAP = 1024
_MAX_DYNAMIC_ENTRIES = 10_000
_MAX_NAME_BYTES = 4096
_MKL_BANNER = b"Math Kernel Library Version \0"
_MKL_DATE = re.compile(rb"Product\0{1,64}(20[0-9]{6})")
_MKL_DATE_DISTANCE = 480  # the linker puts it on either side of the banner
_LEGACY_NVTX = re.compile(rb"libnvToolsExt[\w.-]{0,64}(?=\0)")
# The two halves of the message. The names of the macro and its functions are in every build.
_HASH_MESSAGE = (b"Hash of \0", b" to NCCL \0")


@dataclass
class Library:
    name: str  # its path, or its place in a wheel
    mkl: MklBuild | None = None
    logs_hashes: bool = False
    legacy_nvtx_named: set[str] = field(default_factory=set)  # anywhere in its bytes, needed or not
    needed: list[str] = field(default_factory=list)
    run_path: list[str] = field(default_factory=list)

    @property
    def legacy_nvtx_needed(self) -> list[str]:
        return [name for name in self.needed if name.startswith("libnvToolsExt")]


def scan_library(name: str, chunks: Iterable[bytes]) -> Library:
    """All that the library's strings tell. `read_links` adds the rest."""
    library = Library(name)
    halves: set[bytes] = set()
    tail = b""
    for chunk in chunks:
        data = tail + chunk
        library.mkl = library.mkl or _mkl_in(data)
        halves.update(half for half in _HASH_MESSAGE if half in data)
        if b"libnvToolsExt" in data and len(library.legacy_nvtx_named) < _MAX_DYNAMIC_ENTRIES:
            library.legacy_nvtx_named.update(map(bytes.decode, _LEGACY_NVTX.findall(data)))
        tail = data[-_OVERLAP:]
    library.logs_hashes = len(halves) == len(_HASH_MESSAGE)
    return library


def _mkl_in(data: bytes) -> MklBuild | None:
    end = 0
    while (start := data.find(_MKL_BANNER, end)) >= 0:
        end = start + len(_MKL_BANNER)
        if date := _MKL_DATE.search(data, max(start - _MKL_DATE_DISTANCE, 0), end + _MKL_DATE_DISTANCE):
            return mkl_build(date[1].decode())
    return None


def read_links(library: Library, file: IO[bytes]) -> None:
    """Reads the libraries that the loader would need, and where it would look for them."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    try:
        file.seek(0)
        elf = ELFFile(file)
        if max(elf["e_shoff"], elf["e_phoff"]) > elf.stream_len:
            raise Unreadable("damaged library: it is truncated")
        if dynamic := next((part for part in elf.iter_segments() if isinstance(part, DynamicSegment)), None):
            for tag in islice(dynamic.iter_tags(), _MAX_DYNAMIC_ENTRIES):
                library.needed += [tag.needed[:_MAX_NAME_BYTES]] if hasattr(tag, "needed") else []
                folders = getattr(tag, "runpath", "") or getattr(tag, "rpath", "")
                library.run_path += filter(None, folders[:_MAX_NAME_BYTES].split(":"))
    except (ELFError, ValueError, OverflowError, AssertionError, AttributeError, TypeError) as error:
        raise Unreadable(f"damaged library: {error or 'its headers contradict each other'}") from None
