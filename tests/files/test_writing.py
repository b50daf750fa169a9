import errno
import os

import pytest

from buildlint.files.writing import write_together
from tests.support.command import contents
from tests.support.projects import write

OLD = {"a": b"old a", "b": b"old b", "c": b"old c"}
NEW = dict.fromkeys(OLD, b"new")


def rewrite(folder):
    write_together({str(folder / name): data for name, data in NEW.items()})


def failing_at(function, number, error, after_the_call=False):
    calls = []

    def wrapper(*arguments):
        calls.append(arguments)
        if len(calls) != number or after_the_call:
            function(*arguments)
        if len(calls) == number:
            raise error

    return wrapper


def test_mode_and_links_stay(tmp_path):
    write(tmp_path, {"a": b"", "b": b"", "target": b""})
    (tmp_path / "a").chmod(0o751)
    (tmp_path / "c").symlink_to("target")
    rewrite(tmp_path)
    assert contents(tmp_path) == {**NEW, "target": b"new"}
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o751
    assert (tmp_path / "c").is_symlink()


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("function", ["fsync", "replace"])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_failure_at_any_step_leaves_every_file_as_it_was(tmp_path, monkeypatch, function, number, error):
    write(tmp_path, OLD)
    monkeypatch.setattr(os, function, failing_at(getattr(os, function), number, error))
    with pytest.raises(type(error)):
        rewrite(tmp_path)
    assert contents(tmp_path) == OLD


@pytest.mark.parametrize(("number", "expected"), [(1, OLD), (2, OLD), (3, NEW)])
def test_interruption_just_after_a_rename_leaves_all_or_none(tmp_path, monkeypatch, number, expected):
    write(tmp_path, OLD)
    monkeypatch.setattr(os, "replace", failing_at(os.replace, number, KeyboardInterrupt(), after_the_call=True))
    with pytest.raises(KeyboardInterrupt):
        rewrite(tmp_path)
    assert contents(tmp_path) == expected


def test_pipe_or_device_is_never_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        write_together({str(tmp_path / "pipe"): b""})
    assert (tmp_path / "pipe").is_fifo()
