import gzip
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildlint.files import streams
from buildlint.readers.artifacts.json_stream import JsonStream
from tests.diagnosis.inspecting import inspected, places
from tests.support.command import buildlint, contents
from tests.support.projects import write

EVENT = b'  {\n    "ph": "X",\n    "name": "%s",\n    "pid": 1\n  }'


def trace(info=b'{"rank": 0}', name=b"step", events=1, before=b""):
    """Laid out as the profiler does it. The first name is on line 6, or 5 without `distributedInfo`."""
    head = b'{\n  "schemaVersion": 1,' + before + (b'\n  "distributedInfo": %s,' % info if info else b"")
    return head + b' "traceEvents": [\n' + b",\n".join([EVENT % name] * events) + b"\n]}\n"


def repaired(folder, files, *paths):
    """The report and the copies. The originals must be untouched, and the copies clean."""
    report = inspected(folder, files, "--fix", "--output-dir=out", *(paths or files))
    assert {name: (folder / name).read_bytes() for name in files} == files
    copies = contents(folder / "out")
    if copies:
        assert inspected(folder, {}, "out")["findings"] == []
    return report, copies


def rank_for_hta(data):
    """As HolisticTraceAnalysis 0.2.0 finds it, which is the stricter way."""
    text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()
    rank = int(re.search(r'"rank": (\d+)', next(line for line in text.splitlines() if "rank" in line))[1])
    assert json.loads(text)["distributedInfo"]["rank"] == rank
    return rank


@pytest.mark.parametrize(
    "content",
    [
        trace(),
        gzip.compress(trace()),
        trace().replace(b"\n", b"\r\n"),
        trace(b'{"backend": "gloo", "ranks": [0], "rank": 3}'),
        trace(name='é漢😀 \\" \\\\ \\u00e9 \\"rank\\": 5'.encode()),
        trace(events=9000),
        b'{"distributedInfo": {"rank": 0}, "traceEvents": [{"a": NaN, "b": -Infinity, "c": [1e5, null]}]}',
    ],
    ids=["plain", "gzip", "crlf", "more-info", "escapes", "several-chunks", "one-line"],
)
def test_sound_trace_is_clean_and_copied_as_it_is(tmp_path, content):
    name = "t.json.gz" if content.startswith(b"\x1f\x8b") else "t.json"
    assert inspected(tmp_path, {name: content})["findings"] == []
    unpacked = gzip.decompress if name.endswith(".gz") else bytes
    assert unpacked(repaired(tmp_path, {name: content})[1][name]) == unpacked(content)


@pytest.mark.parametrize(
    ("content", "place", "rank"),
    [
        (trace(None), "error TRACE001 t.json:1:1", 0),
        (trace(b'{"backend": "nccl"}'), "error TRACE001 t.json:1:1", 0),
        (trace(b'{"rank": null}'), "error TRACE001 t.json:1:1", 0),
        (trace(b'{"rank": -1}'), "error TRACE001 t.json:1:1", 0),
        (trace(b"null"), "error TRACE001 t.json:1:1", 0),
        (trace(None, before=b' "user": {"rank": 7},'), "error TRACE001 t.json:1:1", 0),
        (trace(b'{"rank":3}'), "error TRACE001 t.json:3:23", 3),
        (trace(b'{"rank" : 3}'), "error TRACE001 t.json:3:23", 3),
        (trace(b'{"rank": "3"}'), "error TRACE001 t.json:3:23", 3),
        (trace(b'{"rank":  3}'), "error TRACE001 t.json:3:23", 3),
        (trace(b'{"rank":\n3}'), "error TRACE001 t.json:3:23", 3),
        (trace(b'{"rank": 3}', before=b' "lora": {"rank": 7},'), "error TRACE001 t.json:2:32", 3),
        (trace(b'{"rank": 3}', before=b' "host_name": "frank",'), "warning TRACE001 t.json:2:38", 3),
        (b'{"distributedInfo":{"rank":2,"world_size":4},"traceEvents":[]}', "error TRACE001 t.json:1:21", 2),
        (b'{"traceEvents":[],"distributedInfo":{"rank":2}}', "error TRACE001 t.json:1:38", 2),
        (b'{"distributedInfo":{"rank":2}}', "error TRACE001 t.json:1:21", 2),
    ],
)
def test_rank_that_would_be_misread_is_reported_and_repaired(tmp_path, content, place, rank):
    assert places(inspected(tmp_path, {"t.json": content})) == [place]
    copy = repaired(tmp_path, {"t.json": content})[1]["t.json"]
    assert rank_for_hta(copy) == rank
    before = json.loads(content)
    assert json.loads(copy) == before | {"distributedInfo": (before.get("distributedInfo") or {}) | {"rank": rank}}


@pytest.mark.parametrize(
    ("name", "column", "mended"),
    [
        (b"ab\xb9c", 16, "ab\ufffdc"),
        (b"a\x01b\tc", 15, "a\x01b\tc"),
        (b"two\nlines", 17, "two\nlines"),
        (b"C:\\data", 16, "C:\\data"),
        (b'a"b', 15, 'a"b'),
        (b'say "hi"', 18, 'say "hi"'),
        (b'{"a": "b", "c": 1}', 15, '{"a": "b", "c": 1}'),
    ],
)
def test_damaged_name_is_reported_once_and_mended(tmp_path, name, column, mended):
    files = {"t.json": trace(name=name, events=2500)}
    assert places(inspected(tmp_path, files)) == [f"error TRACE002 t.json:6:{column}"]
    events = json.loads(repaired(tmp_path, files)[1]["t.json"].decode())["traceEvents"]
    assert events == [{"ph": "X", "name": mended, "pid": 1}] * 2500


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_encoding_is_saved_as_utf8(tmp_path, encoding):
    files = {"t.json": trace().decode().encode(encoding)}
    assert places(inspected(tmp_path, files)) == ["error TRACE002 t.json:1:1"]
    assert repaired(tmp_path, files)[1] == {"t.json": trace()}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (trace()[:-4], "truncated"),
        (trace()[:-25], "truncated"),
        (trace(None)[:-25], "truncated"),
        (gzip.compress(trace(events=3000))[:-200], "truncated"),
        (gzip.compress(trace())[:-4], "truncated"),
        (trace().replace(b'"step",', b'"step" "cat": "op",'), "expected a comma or }"),
        (trace().replace(b'"pid": 1', b'"pid": inf'), "expected a value"),
        (trace().replace(b"\n]", b",\n]"), "expected a value"),
        (trace() + b"{}", "expected the end of the file"),
    ],
)
def test_trace_that_would_take_a_guess_is_reported_and_not_copied(tmp_path, content, words):
    report, copies = repaired(tmp_path, {"t.json": content})
    assert [(f["rule"], words in f["message"]) for f in report["findings"]] == [("TRACE002", True)]
    assert copies == {}


def test_place_deep_in_a_file_with_one_line(tmp_path):
    content = trace(events=9000).replace(b"\n", b" ")[:-4] + b', {"name": "\xff"}]}'
    assert places(inspected(tmp_path, {"t.json": content})) == [f"error TRACE002 t.json:1:{len(content) - 4}"]


def test_ranks_are_made_unique_and_assigned_ones_are_listed(tmp_path):
    files = {
        "run/a.json": trace(None),
        "run/b.json": trace(),
        "run/c.json.gz": gzip.compress(trace()),
        "run/d.json": trace(b'{"rank": 2}'),
        "run/rank7.json": trace(None),
    }
    assert "error TRACE001 run/c.json.gz:3:23" in places(inspected(tmp_path, files, "run"))
    report, copies = repaired(tmp_path, files, "run")
    ranks = {name: rank_for_hta(data) for name, data in copies.items()}
    assert ranks == {"a.json": 1, "b.json": 0, "c.json.gz": 3, "d.json": 2, "rank7.json": 7}
    assert "Wrote out/a.json from run/a.json: assigned rank 1 (it had none)." in report["notes"]
    assert "Wrote out/c.json.gz from run/c.json.gz: assigned rank 3 (it shared rank 0)." in report["notes"]


def test_folders_are_separate_runs(tmp_path):
    files = {"runs/one/t.json": trace(), "runs/two/t.json": trace()}
    assert inspected(tmp_path, files, "runs")["findings"] == []
    assert repaired(tmp_path, files, "runs/one", "runs/two")[1] == {"one/t.json": trace(), "two/t.json": trace()}


def test_files_of_one_name_are_both_kept(tmp_path):
    files = {"one/t.json": trace(), "two/t.json": trace()}
    assert places(inspected(tmp_path, files)) == ["warning TRACE001 two/t.json:3:23"]
    assert {name: rank_for_hta(data) for name, data in repaired(tmp_path, files)[1].items()} == {
        "one-t.json": 0,
        "two-t.json": 1,
    }


def test_file_named_twice_is_one_trace(tmp_path):
    assert inspected(tmp_path, {"run/t.json": trace()}, "run", "run/t.json")["findings"] == []


@pytest.mark.parametrize("folder", ["run", "link", "run/../run"])
def test_originals_are_never_overwritten(tmp_path, folder):
    write(tmp_path, {"run/t.json": trace(None)})
    (tmp_path / "link").symlink_to("run")
    outcome = buildlint(tmp_path, "inspect", "run/t.json", "--fix", "--output-dir", folder)
    assert (outcome.status, "is one of the inputs" in outcome.errors) == (2, True)
    assert (tmp_path / "run/t.json").read_bytes() == trace(None)


def test_link_in_the_output_folder_is_replaced_not_followed(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/t.json").symlink_to("../t.json")
    assert rank_for_hta(repaired(tmp_path, {"t.json": trace(None)})[1]["t.json"]) == 0


def test_second_run_leaves_its_own_output_out(tmp_path):
    first = repaired(tmp_path, {"t.json": trace(None)}, ".")[1]
    assert repaired(tmp_path, {"t.json": trace(None)}, ".")[1] == first


def test_bare_list_of_events_is_only_checked_for_damage(tmp_path):
    report = inspected(tmp_path, {"t.json": b'[{"name": "\xff", "ph": "X"}]'})
    assert places(report) == ["error TRACE002 t.json:1:12"]


def test_deep_nesting_is_refused(tmp_path):
    outcome = buildlint(write(tmp_path, {"t.json": b'{"traceEvents": ' + b"[" * 100_000}), "inspect", "t.json")
    assert (outcome.status, "nested more than 200 deep" in outcome.errors) == (2, True)


def test_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNPACKED_BYTES", 2**20)
    write(tmp_path, {"t.json.gz": gzip.compress(b'{"traceEvents": [' + b" " * 2**22 + b"]}")})
    outcome = buildlint(tmp_path, "inspect", "t.json.gz")
    assert (outcome.status, "unpacks past the limit" in outcome.errors) == (2, True)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["name", "pid", ""]), inner),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(VALUES, st.integers(0, 200), st.integers(0, 2), st.text('"\\{}[],: \n\x011e-', max_size=2), st.integers(1, 9))
def test_verdict_equals_that_of_pythons_parser(value, at, removed, inserted, step):
    text = json.dumps([value])
    at %= len(text)
    text = text[:at] + inserted + text[at + removed :]
    copy = []
    stream = JsonStream("t", (text[i : i + step] for i in range(0, len(text), step)), copy.append)
    if stream.check():
        json.loads("".join(copy))
    try:
        json.loads(text)
    except ValueError:
        assert stream.flaws
    else:
        assert (stream.flaws, "".join(copy)) == ({}, text)
    for flaw in stream.flaws.values():
        line, column = flaw.first.file.position(flaw.first.start)
        assert column <= len(text.split("\n")[line - 1]) + 1
