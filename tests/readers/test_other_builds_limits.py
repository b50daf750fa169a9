"""Python, Bazel, Meson and autoconf on damaged, unusual and oversized input."""

import codecs
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildlint.model.facts import UsesLibrary
from tests.support.builds import reached, skipped
from tests.support.projects import load, write

SAMPLES = {
    "setup.py": """\
        import os, re, subprocess, torch
        from setuptools import Extension, setup
        def flags(archs, *more, **named):
            table = {a: [f"-arch=sm_{a}"] for a in sorted(archs) if int(a) > 5}
            return table.get(max(archs), []) + ["%s" % len(more)][0:1]
        try:
            banner = subprocess.check_output(["nvcc", "-V"]).decode()
            major, minor = re.search(r"(\\d+)\\.(\\d+),", banner).groups()
        except OSError:
            raise
        own = flags(os.getenv("SM", "70;80").split(";")) if major < "13" else []
        setup(ext_modules=[Extension("é", ["k.cu"], libraries=["é", "nvToolsExt"], extra_compile_args=own)])
    """,
    "BUILD": """\
        load("//:defs.bzl", "rule")
        flags = select({":a": ["-DA"], "//conditions:default": []}) + ["-D%s" % n for n in ("B", "C")]
        cc_binary(name = "é", srcs = glob(["*.cu"]), copts = flags, linkopts = ["-lé", "-lnvToolsExt"])
    """,
    "meson.build": """\
        project('é', 'c', default_options: ['c_std=c11'])
        cc = meson.get_compiler('c')
        foreach k, n : {'a': 1}
          if cc.has_header('nvToolsExt.h') and not get_option('debug')
            flags = ['-D@0@'.format(k.to_upper())] + f'-O@n@'
          endif
        endforeach
        executable('é', 'k.cu', cuda_args: flags, link_args: ['-lé', '-lnvToolsExt'])
    """,
    "configure.ac": """\
        AC_INIT([é], [1])
        AC_DEFUN([NEED], [AC_CHECK_HEADERS([$1], [], [AC_MSG_ERROR([none])])])
        AC_ARG_ENABLE([x], [AS_HELP_STRING([--enable-x], [é])], [NEED([cuda.h])])
        AS_CASE([$host], [*linux*], [AC_SEARCH_LIBS([f], [dl m])], [AC_DEFINE([OTHER])])
        AS_IF([true], [LIBS="-lé -lnvToolsExt $LIBS"])
    """,
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
}


def places(root, name, data):
    found = reached(root, {f"a b/{name}": data, "a b/k.cu": ""}, UsesLibrary)
    return {(f.span.text, f.span.file.position(f.span.start)) for f, _ in found if f.library == "nvToolsExt"}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, name, saved):
    text = dedent(SAMPLES[name])
    last = text.splitlines()[-1]
    [(token, (line, column))] = places(tmp_path, name, SAVED[saved](text))
    assert token.endswith("nvToolsExt")
    assert (line, column) == (len(text.splitlines()), last.index(token) + 1)


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_cause_no_crash_and_spans_stay_inside(tmp_path_factory, name):
    root, text = tmp_path_factory.mktemp("damaged"), dedent(SAMPLES[name])
    offsets = st.integers(0, len(text))

    @settings(max_examples=100, deadline=None, derandomize=True, database=None)
    @given(st.lists(st.tuples(offsets, st.integers(0, 12), offsets, st.integers(0, 12)), min_size=1, max_size=3))
    def check(edits):
        damaged = text
        for start, removed, origin, added in edits:
            damaged = damaged[:start] + text[origin : origin + added] + damaged[start + removed :]
        project = load(write(root, {name: damaged.encode(), "k.cu": ""}), cuda="13.0")
        assert not any("a bug" in reason for reason in project.tree.skipped.values())
        for span in (span for fact in project.facts for span in (fact.span, fact.site.use)):
            assert 0 <= span.start <= span.end <= len(span.file.text)

    check()


EXTENSION = 'Extension("x", ["x.c"], libraries=["nvToolsExt"])\n'


@pytest.mark.parametrize(
    "text",
    [
        'x = "ab"\n' + "x += x\n" * 100,
        'x = ["ab"]\n' + "x += x\n" * 100,
        'x = ["ab"]\n' + "x = [x, x]\n" * 100,
        'x = "a" * 10 ** 100\ny = [0] * 99999999999\nz = range(99999999999)\nn = 9\n' + "n *= n\n" * 100,
        "def f(n):\n    return f(n) + f(n)\nf(1)\n",
        "while True:\n    x = 1\n",
        'import re\nre.match("(a+)+$", "a' + "a" * 100 + '!")\nre.match(".*.*.*.*.*.*.*!", "' + "a" * 300 + '")\n',
        "x = " + " + ".join(['"a"'] * 500) + "\n",
        "if a == 0:\n    x = 0\n" + "".join(f"elif a == {n}:\n    x = {n}\n" for n in range(80)),
    ],
    ids=["text", "list", "tree", "numbers", "recursion", "endless", "patterns", "long-sum", "elif"],
)
def test_past_a_bound_a_value_is_unknown_and_the_rest_is_read(tmp_path, text):
    assert [way.certain for _, way in reached(tmp_path, {"setup.py": text + EXTENSION}, UsesLibrary)] == [True]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("setup.py", EXTENSION + "(" * 5000, "too many nested parentheses"),
        ("setup.py", EXTENSION + "x" + ".y" * 200_000, "nested too deeply"),
        ("setup.py", EXTENSION + "#" * 1_000_000, "longer than 1,000,000 characters"),
        ("setup.py", EXTENSION + "[0 for a in range(999) for b in range(999)]", "too many steps"),
        ("meson.build", "cuda = " + "[" * 5000, "nested too deeply"),
        ("configure.ac", "m4_define([cuda], [cuda])cuda", "nested too deeply"),
        ("configure.ac", "m4_define([twice], [$1 $1])" + "twice(" * 40 + "cuda" + ")" * 40, "too much text"),
    ],
    ids=["parentheses", "attributes", "length", "loops", "meson", "m4-recursion", "m4-doubling"],
)
def test_past_a_bound_a_file_is_skipped_with_the_reason(tmp_path, name, text, reason):
    assert reason in skipped(tmp_path, {name: text})[name]


def test_files_that_include_each_other(tmp_path):
    files = {
        "setup.py": f"from a import cuda\nprint(cuda)\n{EXTENSION}",
        "a.py": "from b import cuda",
        "b.py": "from a import cuda",
        "BUILD": 'load(":a.bzl", "x")\ncc_binary(name = "x", linkopts = ["-lnvToolsExt"])',
        "a.bzl": 'load(":a.bzl", "x")',
        "meson.build": "subdir('.')\nexecutable('x', link_args: '-lnvToolsExt')",
        "configure.ac": "m4_include([a.m4])\nLIBS=-lnvToolsExt",
        "a.m4": "m4_include([a.m4])",
    }
    found = {fact.span.file.path for fact, _ in reached(tmp_path, files, UsesLibrary)}
    assert found == {"setup.py", "BUILD", "meson.build", "configure.ac"}
