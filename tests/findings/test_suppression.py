"""In each sample, `@` is a directive and `HIT` marks exactly the lines that it silences."""

from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildlint.findings.suppression import Suppressions
from buildlint.model.source import SourceFile

SAMPLES = [
    ("CMakeLists.txt", "a()\nb(HIT) # @\nc()"),
    ("CMakeLists.txt", '# @\n\n# why\nlink(HIT\n  HIT ")" # ) HIT\n  (HIT)\nHIT)\nlink(two)'),
    ("CMakeLists.txt", "link(a\n  # @\n  HIT\n  b)"),
    ("CMakeLists.txt", "#[[ @ ]]\nlink(HIT)\nlink(b)"),
    ("CMakeLists.txt", "#[=[ @\n]=]\nlink(HIT)\nlink(b)"),
    ("CMakeLists.txt", '# @\nset(HIT "\nHIT\n# HIT")\nset(b)'),
    ("CMakeLists.txt", 'message("# @")\nlink(a)'),
    ("CMakeLists.txt", 'message("\n# @\n")\nlink(a)'),
    ("CMakeLists.txt", "message([[\n# @\n]])\nlink(a)"),
    ("CMakeLists.txt", "# @\nif(HIT)\n  link(a)\nendif()"),
    ("CMakeLists.txt", "link(a)\n# @"),
    ("a.cu", "#include <HIT> // @\n#include <b>"),
    ("a.cu", "#include <HIT> /* @ */\n#include <b>"),
    ("a.cu", "/*\n * @\n */\n#include <HIT>\n#include <b>"),
    ("a.cu", "// @\n#define HIT \\\n  HIT\n#define B"),
    ("a.cu", "// @\nvoid *HIT = dlopen(\n  HIT);\nf();"),
    ("a.cu", 'puts("// @");\n#include <a>'),
    ("a.cu", "#error @\n#include <a>"),
    ("a.cu", "char HIT = '\"'; // @"),
    ("Makefile", "# @\nHIT = a \\\n\tHIT\nB = b"),
    ("Makefile", "HIT = a# @\nB = b"),
    ("Makefile", "# @\nHIT: a.c\n\tcc HIT\n\tcc HIT\nb:\n\tcc"),
    ("Makefile", "a:\n\t# @\n\tcc HIT\n\tcc"),
    ("Makefile", "# @\nHIT := a\n\tB = b"),
    ("Makefile", "a:\n\techo '# @'"),
    ("run.sh", "# @\nnvcc HIT \\\n  HIT &&\n  HIT\nnvcc b"),
    ("run.sh", "# @\nHIT=(\n  HIT\nHIT)\nb"),
    ("run.sh", "# @\ncat <<'END' HIT\nHIT\nEND # HIT\nb"),
    ("run.sh", "echo \"# @\"; echo '# @' a#@\nb"),
    ("run.sh", "echo don\\'t HIT ${#a} # @ since it isn't used"),
    ("run.sh", "# @\nHIT() {\n  a\n}"),
    ("run", "#!/bin/sh\n# @\nHIT\nb"),
    ("Dockerfile", "# @\nRUN HIT \\\n# HIT\n  && HIT\nRUN b"),
    ("Dockerfile", "RUN a \\\n  # @\n  && HIT\nRUN b"),
    ("Dockerfile", "# @\nRUN <<EOF HIT\nHIT\nEOF # HIT\nRUN b"),
    ("ci.yml", "- run: |\n    # @\n    nvcc HIT \\\n      HIT\n    nvcc b"),
    ("ci.yml", "# @\n- name: don't HIT\n  run: | # HIT\n    HIT\n- run: b"),
    ("ci.yml", "# @\nHIT:\n- HIT\n- HIT\nb:\n- c"),
    ("environment.yml", "dependencies:\n  # @\n  - HIT\n  - b"),
    ("environment.yml", "dependencies:\n  - HIT  # [linux] @\n  - b"),
    ("requirements.txt", "# @\nHIT==1 \\\n  --hash=HIT\nb"),
    ("requirements.txt", "git+https://example.com/a#@"),
    ("pyproject.toml", '# @\nHIT = [\n  "HIT]",\n] # HIT\nb = 1'),
    ("pyproject.toml", 'a = [\n  "HIT", # @\n  "b",\n]'),
    ("setup.py", "# @\nHIT = {\n  'HIT': 1,\n} # HIT\nb = 1"),
    ("setup.py", '"""\n# @\n"""\nb = 1'),
    ("setup.cfg", "; @\nHIT =\n  HIT\nb = 1"),
    ("configure.ac", "dnl @\nAC_CHECK_LIB([HIT],\n  [HIT])\nAC_OUTPUT"),
    ("meson.build", "# @\ndependency('HIT',\n  HIT)\nb()"),
    ("BUILD", "# @\ncc_library(HIT,\n  HIT)\nb()"),
]


def silenced(name, text, rule="NVTX002"):
    suppressions = Suppressions(SourceFile(name, text))
    return [line for line in range(1, text.count("\n") + 2) if suppressions.silencing(rule, line)]


@pytest.mark.parametrize(("name", "text"), SAMPLES)
def test_reach_of_a_comment(name, text):
    marked = [number for number, line in enumerate(text.split("\n"), 1) if "HIT" in line]
    assert silenced(name, text.replace("@", "buildlint: ignore[NVTX002]")) == marked


@pytest.mark.parametrize(
    ("comment", "silences"),
    [
        ("buildlint: ignore[NVTX002]", True),
        ("buildlint:ignore[ nvtx002 ] because of the old cluster", True),
        ("noqa  buildlint: ignore[MKL, NVTX]", True),
        ("buildlint: ignore[MKL003] buildlint: ignore[NVTX002]", True),
        ("buildlint: ignore[NVTX001]", False),
        ("buildlint: ignore[NVTX0021]", False),
        ("buildlint: ignore[]", False),
        ("buildlint: ignore", False),
    ],
)
def test_only_the_named_rules_are_silenced(comment, silences):
    assert silenced("a.cmake", f"link(a) # {comment}") == ([1] if silences else [])


def test_ignore_file_holds_above_and_below():
    text = dedent("""\
        link(a)
        # buildlint: ignore-file[NVTX]
        link(b)""")
    assert silenced("a.cmake", text) == [1, 2, 3]
    assert silenced("a.cmake", text, "CUDA001") == []


PIECES = ["# buildlint: ignore[NVTX]", "// buildlint: ignore[NVTX]", "\n", "\n", "\\", "<<E", *"\"'()[]#/*:- \ta"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(sorted({name for name, _ in SAMPLES})), st.lists(st.sampled_from(PIECES), max_size=40))
def test_nothing_above_the_first_comment_is_silenced(name, pieces):
    text = "".join(pieces)
    first = text.partition("buildlint")[0].count("\n") + 1
    assert all(line >= first for line in silenced(name, text))
