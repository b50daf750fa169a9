import json

import pytest

from tests.cli.projects import INCLUDE, NVTX, UNPINNED
from tests.support.command import buildlint, contents, reported
from tests.support.projects import write

INSTALL = "pip install mkl\n"


@pytest.fixture
def adopted(tmp_path):
    write(tmp_path, {**NVTX, "ci/setup.sh": INSTALL})
    assert buildlint(tmp_path, "check", "--write-baseline=known.json").status == 0
    return write(tmp_path, {"buildlint.toml": 'baseline = "known.json"'})


def entries(folder):
    return [(row["path"], row["count"]) for row in json.loads((folder / "known.json").read_text())["entries"]]


def test_known_findings_are_hidden_and_counted(adopted):
    outcome = buildlint(adopted, "check", "--fail-on=warning")
    assert outcome.status == 0
    assert "The baseline known.json hides 3 known findings." in outcome.output
    assert reported(adopted / "src") == []
    assert reported(adopted, "src", "--baseline=") == [INCLUDE]


def test_moved_and_indented_line_is_still_known(adopted):
    assert reported(write(adopted, {"ci/setup.sh": b"set -e\r\n\tpip  install mkl\r\n"})) == []


def test_second_copy_changed_line_and_other_file_are_new(adopted):
    write(adopted, {"ci/setup.sh": INSTALL * 2 + "pip install -q mkl\n", "other.sh": INSTALL})
    assert reported(adopted) == [
        f"warning MKL003 {place}" for place in ("ci/setup.sh:2", "ci/setup.sh:3", "other.sh:1")
    ]


def test_stale_entries_are_counted_only_where_the_run_looked(adopted):
    (adopted / "ci/setup.sh").unlink()
    assert "1 baseline entry no longer matches" in buildlint(adopted, "check").output
    assert "no longer" not in buildlint(adopted, "check", "src").output
    assert "no longer" not in buildlint(adopted, "check", "--select=NVTX").output


def test_writing_for_a_part_keeps_the_rest(adopted):
    write(adopted, {"ci/setup.sh": INSTALL * 2, "src/main.c": ""})
    buildlint(adopted, "check", "ci", "--write-baseline=known.json")
    assert entries(adopted) == [("CMakeLists.txt", 1), ("ci/setup.sh", 2), ("src/main.c", 1)]
    buildlint(adopted, "check", "--write-baseline=known.json")
    assert entries(adopted) == [("CMakeLists.txt", 1), ("ci/setup.sh", 2)]


def test_fix_leaves_known_findings_alone(adopted):
    before = contents(adopted)
    assert reported(adopted, "--fix") == []
    assert contents(adopted) == before


@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"version": 2}', "has version 2, which needs a newer buildlint"),
        ('{"version": 1, "entries": [\n<<<<<<< HEAD\n', "is damaged (Expecting value: line 2"),
        ('{"version": 1, "entries": [{"path": "a"}]}', "is damaged, or is no baseline"),
        ('{"version": 1, "entries": [{"path": "", "rule": "", "content": "", "count": "1"}]}', "is damaged"),
        ('{"version": 1, "findings": []}', "is no baseline"),
        ("[]", "is no baseline"),
    ],
)
def test_damaged_or_newer_baseline_is_refused_and_kept(tmp_path, flag, text, complaint):
    outcome = buildlint(write(tmp_path, {**UNPINNED, "known.json": text}), "check", flag, "known.json")
    assert (outcome.status, outcome.output) == (2, "")
    assert complaint in outcome.errors
    assert (tmp_path / "known.json").read_text() == text
