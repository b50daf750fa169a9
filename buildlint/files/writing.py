"""Writes files so that an interruption or a full disk leaves each of them whole."""

import errno
import os
import stat
from collections.abc import Mapping
from contextlib import suppress


def write_together(contents: Mapping[str, bytes]) -> None:
    """Replaces all of the files or none, keeping their modes and owners and any links to them. Raises OSError."""
    targets = {os.path.realpath(path): data for path, data in contents.items()}
    temporary: list[str] = []
    replaced: list[str] = []
    try:
        new = {path: _stage(path, data, temporary) for path, data in targets.items()}
        # Staged as well, so that going back needs no room on the disk.
        old = {path: _stage(path, _read(path), temporary) for path in list(targets)[:-1]}
        try:
            for path in targets:
                replaced.append(path)
                os.replace(new[path], path)
        except BaseException:
            if any(map(os.path.exists, new.values())):
                for path in replaced:
                    if not os.path.exists(new[path]):
                        os.replace(old[path], path)
            raise
    finally:
        for path in temporary:
            with suppress(OSError):
                os.unlink(path)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _stage(path: str, data: bytes, temporary: list[str]) -> str:
    """Writes the data to a new file beside `path`."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, "not a regular file", path)
    staged = os.path.join(os.path.dirname(path), f".buildlint-{os.urandom(8).hex()}.tmp")
    temporary.append(staged)
    try:
        with open(staged, "xb") as file:
            with suppress(FileNotFoundError):
                _copy_permissions(os.stat(path), staged)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    return staged


def _copy_permissions(original: os.stat_result, path: str) -> None:
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(path, original.st_uid, original.st_gid)
    os.chmod(path, stat.S_IMODE(original.st_mode))
