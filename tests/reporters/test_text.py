import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildlint.model.report import Skipped
from buildlint.reporters import Style
from buildlint.reporters.excerpt import excerpt
from buildlint.reporters.plain import width_of
from tests.reporters.samples import FIX, USE, finding, report


def quoted(line, column, end_column, width=None):
    """The quoted line and its carets, without the gutter."""
    text = report("text", finding(source_line=line, column=column, end_column=end_column), style=Style(width=width))
    return [line[5:] for line in text.splitlines() if line[3:5] == "| "]


def test_one_finding():
    assert report("text", finding(fix=FIX)).splitlines() == [
        "error[NVTX002]: CUDA::nvToolsExt does not exist on CUDA 12.9 and later",
        "  --> src/CMakeLists.txt:14:35",
        "   |",
        "14 | target_link_libraries(app PRIVATE CUDA::nvToolsExt)",
        "   |                                   ^^^^^^^^^^^^^^^^",
        '   = you would see: Target "app" links to: CUDA::nvToolsExt but the target was not found',
        "   = help: NVTX3 is header-only. Link CUDA::nvtx3 and include <nvtx3/nvToolsExt.h> (--fix does both)",
        "",
        "Checked 212 files for CUDA 13.0 (docker/Dockerfile:1) and CMake 4.1 (--cmake): 1 error, fixable with --fix.",
    ]


def test_clean_run_is_one_line():
    assert re.fullmatch(r"Checked 212 files for .*: no findings\.\n", report("text"))


def test_skipped_files_are_named_and_counted():
    lines = report("text", skipped=(Skipped(path="a.yml", reason="nested too deeply"),)).splitlines()
    assert lines[0] == "Skipped a.yml: nested too deeply"
    assert lines[1].endswith(": no findings; 1 file skipped.")


def test_two_hundred_places_with_one_cause_are_one_entry():
    text = report("text", *(finding(path=f"{number:03}.cmake") for number in range(200)))
    assert text.count("error[NVTX002]") == 1
    assert "= the same in 199 more places:\n       001.cmake:14:35  target_link_libraries(" in text
    assert "and 179 more; --format concise lists every place" in text
    assert text.endswith(": 200 errors.\n")


def test_folded_place_keeps_its_own_note():
    text = report("text", finding(notes=("only with A=ON",)), finding(line=15, notes=("only with B=ON",)))
    assert re.search(r"note: only with A=ON.*:15:35.*note: only with B=ON", text, re.DOTALL)


def test_errors_come_first_and_many_entries_end_in_a_tally():
    warnings = [finding(severity="warning", message=f"cause {number}") for number in range(10)]
    text = report("text", *warnings, finding())
    assert text.startswith("error[NVTX002]")
    assert re.search(r"\n 1 error\[NVTX002\] +\S.*\n10 warning\[NVTX002\] +\S", text)


def test_related_places_and_notes():
    assert "20:35, src/CMakeLists.txt:20:35 and others\n" in report("text", finding(related=(USE,) * 20))
    text = report("text", finding(related=(USE,), notes=("on CUDA 13.0",)))
    assert "   = used here: src/CMakeLists.txt:20:35\n   = note: on CUDA 13.0\n" in text


@pytest.mark.parametrize("width", [40, 60, 80])
def test_narrow_terminal(width):
    findings = finding(related=(USE,)), finding(line=15)
    lines = report("text", *findings, style=Style(width=width)).splitlines()
    assert max(map(len, lines)) <= width
    assert lines[lines.index("   |") + 2].endswith(" " + "^" * len("CUDA::nvToolsExt"))


def test_colour_changes_nothing_else():
    findings = finding(related=(USE,)), finding(line=15)
    coloured = report("text", *findings, style=Style(colour=True, width=60))
    assert coloured.startswith("\x1b[1;31merror[NVTX002]")
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == report("text", *findings, style=Style(width=60))


def test_carets_after_tabs():
    assert quoted("\ta\tbad", 4, 7) == ["    a    bad", "         ^^^"]


def test_carets_after_wide_and_combining_characters():
    assert quoted("漢e\u0301 字", 5, 6) == ["漢e\u0301 字", "    ^^"]


def test_carets_after_control_characters():
    assert quoted("\x1b[2J bad", 6, 9) == ["\\x1b[2J bad", "        ^^^"]


def test_long_line_is_cut_around_the_carets():
    line = "a" * 100_000 + " bad " + "z" * 100_000
    assert quoted(line, 100_002, 100_005, width=40) == [f"...{'a' * 12} bad {'z' * 12}...", " " * 16 + "^^^"]


def test_place_with_no_text_has_no_excerpt():
    assert "|" not in report("text", finding(source_line=""))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("a \t漢\x1b", max_size=150), st.integers(1, 150), st.integers(0, 150), st.integers(20, 80))
def test_excerpt_fits_its_room(line, column, length, room):
    text, offset, carets = excerpt(finding(source_line=line, column=column, end_column=column + length), room)
    assert width_of(text) <= room
    assert offset + carets <= width_of(text) + 1
