"""Wheels and other zip archives: their libraries, and the packages that they require."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import IO

from buildlint.files.streams import check_unpacked_size, chunks_of, refusing_damage, spooled
from buildlint.model.errors import Unreadable
from buildlint.readers.artifacts.library import ELF_MAGIC, Library, read_links, scan_library

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
MAX_MEMBERS = 150_000
_MAX_METADATA_BYTES = 2**20
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_END_RECORD_BYTES = 2**16 + 22


@dataclass
class Wheel:
    is_wheel: bool = False  # and not just an archive, such as libtorch's
    file_names: set[str] = field(default_factory=set)  # without their folders
    requirements: list[str] = field(default_factory=list)
    libraries: list[Library] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)  # why each library that could not be read is left out


def read_wheel(file: IO[bytes], progress: Callable[[int], None]) -> Wheel:
    wheel = Wheel()
    size = file.seek(0, 2)
    _check_directory_size(file, size)
    try:
        with refusing_damage(), zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            check_unpacked_size(sum(member.file_size for member in members), size)
            wheel.file_names = {member.filename.rpartition("/")[2] for member in members}
            unpacked = 0
            for member in members:
                _read_member(archive, member, wheel, partial(_report_total, progress, unpacked))
                unpacked += member.file_size
    except (RuntimeError, ValueError) as error:  # a password, an unknown method, a name that is not text
        raise Unreadable(f"the archive cannot be unpacked: {error}") from None
    return wheel


def _report_total(progress: Callable[[int], None], before: int, read: int) -> None:
    progress(before + read)


def _check_directory_size(file: IO[bytes], size: int) -> None:
    """zipfile holds the whole list of members in memory."""
    file.seek(max(size - _END_RECORD_BYTES, 0))
    tail = file.read()
    start = tail.rfind(b"PK\x06\x06")  # the record for more than 65,535 members
    if start >= 0 and int.from_bytes(tail[start + 32 : start + 40], "little") > MAX_MEMBERS:
        raise Unreadable(f"the archive is past the limit of {MAX_MEMBERS:,} files")
    if b"PK\x05\x06" not in tail:
        raise Unreadable("damaged archive: it is truncated, or its list of files is lost")


def _read_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, wheel: Wheel, progress: Callable[[int], None]
) -> None:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile unpacks the other methods without a bound on memory.
        raise Unreadable(f"{member.filename} is compressed with a method other than deflate")
    with archive.open(member) as content:
        if _METADATA.fullmatch(member.filename):
            headers = content.read(_MAX_METADATA_BYTES).decode(errors="replace").replace("\r\n", "\n").partition("\n\n")
            wheel.is_wheel = True
            wheel.requirements += re.findall(r"(?im)^Requires-Dist:\s*(.+)", headers[0])
            return
        if content.read(len(ELF_MAGIC)) != ELF_MAGIC:
            return
        library = scan_library(member.filename, chunks_of(content, progress))
    wheel.libraries.append(library)
    if library.legacy_nvtx_named - wheel.file_names:
        # Each step backwards in a packed file would unpack it again from its start.
        with archive.open(member) as content, spooled(chunks_of(content)) as copy:
            try:
                read_links(library, copy)
            except Unreadable as error:
                wheel.damaged.append(f"{member.filename}: {error}")
