"""The cache of real tools, which parallel test processes share."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import toolkits


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(toolkits, "TOOLCHAINS", tmp_path)


def test_one_of_many_callers_fills_a_folder_and_all_see_it_whole():
    fills = []

    def fill(folder):
        fills.append(folder)
        time.sleep(0.05)
        (folder / "tool").write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: (toolkits.cached("tool", fill) / "tool").read_text(), range(4)))
    assert seen == ["whole"] * 4
    assert len(fills) == 1


def test_interrupted_fill_is_made_again_from_nothing():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        toolkits.cached("tool", interrupted)
    folder = toolkits.cached("tool", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]
