import pytest

from buildlint.config.globs import Glob

ROOT = "/home/a [1]/project"


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("attic", "attic/a/b.c", True),
        ("attic", "src/attic/b.c", True),
        ("attic/", "src/attic/b.c", True),
        ("attic", "attic2/b.c", False),
        ("project", "b.c", False),
        ("./attic", "src/attic/b.c", False),
        ("./attic", "attic/b.c", True),
        ("attic/*", "attic/a/b.c", True),
        ("attic/*", "src/attic/b.c", False),
        ("attic/**", "attic/a/b.c", True),
        ("*.cu", "src/a.cu", True),
        ("*.cu", "src/a.cuh", False),
        ("**/old/*.c", "old/a.c", True),
        ("**/old/*.c", "x/y/old/a.c", True),
        ("src/**/a.c", "src/a.c", True),
        ("*.{c,cu}", "a.cu", True),
        ("../project/src", "src/a.c", True),
        (".", "src/a.c", True),
        ("[", "a.c", False),
    ],
)
def test_matching(pattern, path, matches):
    assert Glob(pattern, [ROOT]).matches(ROOT, path) == matches
