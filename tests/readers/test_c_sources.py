"""How the preprocessor lines of sources are followed."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.builds import skipped
from tests.support.marked import assert_marked
from tests.support.projects import lint, load, write

LEGACY = "#include <nvToolsExt.h>"
MACROS = (
    "#define ONE 1\n#define ZERO 0\n#define EMPTY\n#define ALIAS ONE\n"
    "#define AT_LEAST(a, b) (ONE * 10 >= (a) * 10 + (b))\n"
)


@pytest.mark.parametrize(
    "test",
    [
        "ONE",
        "ZERO",
        "ALIAS",
        "!ZERO && ONE",
        "defined EMPTY",
        "defined(ZERO) && !ZERO",
        "ONE + 2 * 3 == 7",
        "ONE ? ZERO : ONE",
        "0x10 >> 4",
        "010 == 8",
        "-ONE < 0",
        "AT_LEAST(1, 0)",
        "AT_LEAST(1, 1)",
        "defined(_WIN32)",
        "__linux__",
        "defined(__cplusplus)",
        "ZERO /* || 1 */",
        "ZERO \\\n || ONE",
        "1UL",
        "7 / 2 == 3",
        "(3 & 1) | 0",
        "defined(__has_include)",
        "~0",
    ],
)
def test_an_expression_equals_the_compilers(tmp_path, test):
    found = lint(tmp_path, {"main.c": f"{MACROS}#if {test}\n{LEGACY}\n#endif\n"}, cuda="13.0")
    compiled = subprocess.run(["cc", "-E", "-nostdinc", "main.c"], cwd=tmp_path, capture_output=True, text=True)
    assert [finding.split()[0] for finding in found] == ["error"] * ("nvToolsExt.h" in compiled.stderr)


@pytest.mark.parametrize(
    "text",
    [
        "#ifndef NO_NVTX\nLEGACY // error\n#endif",
        "#ifndef NVTX\n#define NVTX 0\n#endif\n#if NVTX\nLEGACY // warning\n#endif",
        "#define NVTX 0\n#if NVTX\nLEGACY\n#endif",
        "#define NVTX\n#undef NVTX\n#ifdef NVTX\nLEGACY\n#endif",
        "#ifdef NVTX3\n#else\nLEGACY // error\n#endif\n#define NVTX3",
        "// #define NVTX\n#ifdef NVTX\nLEGACY // warning\n#endif",
        "#ifdef _WIN32\n#define NVTX\n#endif\n#ifdef NVTX\nLEGACY\n#endif",
        "#ifdef PROFILE\n#define NVTX\n#endif\n#ifdef NVTX\nLEGACY // warning\n#endif",
        "#if defined(__HIPCC__)\n#elif CUDART_VERSION >= 12090\n#else\nLEGACY\n#endif",
        "#if __CUDACC_VER_MAJOR__ >= 10\nLEGACY // error\n#endif",
        "#if __GNUC__ > 12\nLEGACY // warning\n#endif",
        "#if __GNUC__ > 12\n#include <nvtx3/nvToolsExt.h>\n#else\nLEGACY\n#endif",
        'const char *text = R"(\nLEGACY\n)";',
        "// continued \\\nLEGACY",
        "#if __has_include(<nvToolsExt.h>) // error\nLEGACY\n#else\n#error no NVTX\n#endif",
        "#define HEADER <nvToolsExt.h> // error\n#include HEADER",
        'void *h = dlopen("libnvToolsExt.so.1", 1); // error\nif (!h) abort();',
        'void *h = dlopen("libnvToolsExt.so.1", 1); // warning\nif (!h) return;',
    ],
)
def test_one_file(tmp_path, text):
    assert_marked(tmp_path, {"main.c": text.replace("LEGACY", LEGACY) + "\n"})


GUARDED = f"#ifndef RANGE_H\n#define RANGE_H\n#ifdef NVTX\n{LEGACY}{{}}\n#endif\n#endif\n"


@pytest.mark.parametrize(
    ("main", "mark"),
    [
        ('#define NVTX\n#include "lib/range.h"', " // error"),
        ('#include "lib/range.h"\n#define NVTX', " // warning"),
        ('#include <outer.h>\n#include "lib/range.h"', " // error"),
        ('#define NVTX\n#if 0\n#include "lib/range.h"\n#endif', ""),
        ('#define NVTX\n#ifdef PROFILE\n#include "lib/range.h"\n#endif', " // warning"),
        ("int main() {}", " // warning"),
    ],
)
def test_a_header_is_judged_in_the_units_that_include_it(tmp_path, main, mark):
    headers = {"include/outer.h": '#include "inner.h"\n', "include/inner.h": "#define NVTX\n"}
    assert_marked(tmp_path, {"main.c": main + "\n", "lib/range.h": GUARDED.format(mark)} | headers)


def test_headers_that_include_each_other_end(tmp_path):
    files = {"a.h": '#include "b.h"\n', "b.h": f'#include "a.h"\n{LEGACY} // error\n', "main.c": '#include "a.h"\n'}
    assert_marked(tmp_path, files)


def test_a_long_chain_of_headers_is_no_all_clear(tmp_path):
    chain = {f"h{n}.h": f'#include "h{n + 1}.h"\n' for n in range(60)}
    assert_marked(tmp_path, chain | {"h60.h": f"{LEGACY} // error\n", "main.c": '#include "h0.h"\n'})


def test_vendored_nvtx3_does_not_bring_back_the_legacy_name(tmp_path):
    assert_marked(tmp_path, {"nvtx/include/nvtx3/nvToolsExt.h": "", "main.c": f"{LEGACY} // error\n"})


@pytest.mark.parametrize(("value", "mark"), [("1", " // error"), ("OFF", "")])
def test_a_define_that_no_build_file_takes_is_a_macro(tmp_path, value, mark):
    assert_marked(tmp_path, {"main.c": f"#ifdef NVTX\n{LEGACY}{mark}\n#endif\n"}, defines={"NVTX": value})


def test_a_macro_in_an_unused_value_is_no_switch(tmp_path):
    top = "project(a C)\nset(unused -DNVTX)\nadd_executable(a main.c)\n"
    assert_marked(tmp_path, {"CMakeLists.txt": top, "main.c": f"#ifdef NVTX\n{LEGACY}\n#endif\n"})


def test_deep_nesting_is_skipped(tmp_path):
    assert skipped(tmp_path, {"a.c": "#if 1\n" * 201 + LEGACY}) == {"a.c": "#if is nested more than 200 deep"}


PARTS = [
    "#if ",
    "#elif ",
    "#else",
    "#endif",
    "#ifdef ",
    "#define ",
    "#include ",
    "<nvToolsExt.h>",
    "A",
    "(",
    ")",
    "\n",
    "\n",
    "/*",
    "*/",
    '"',
    "\\",
    "__has_include",
    "defined",
    ",",
    "?",
    "1",
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PARTS), max_size=30))
def test_any_text_gives_no_crash_and_spans_inside_the_file(tmp_path_factory, parts):
    text = "".join(parts) + f"\n{LEGACY}\n"
    project = load(write(tmp_path_factory.mktemp("c"), {"a.c": text.encode()}), cuda="13.0")
    assert project.tree.skipped == {}
    assert all(0 <= fact.span.start <= fact.span.end <= len(text) for fact in project.facts)
