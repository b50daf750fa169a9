import pytest
import rattler
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from buildlint.model.versions import parse_version
from buildlint.readers.dependencies.conda_specs import read_constraint
from buildlint.readers.dependencies.specifiers import conda_range, pep440_range, poetry_range, spack_range

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=300)
RELEASES = [
    f"{year}.{update}.{patch}" for year in (2020, 2021, 2022, 2023) for update in range(3) for patch in range(3)
]


def numbers(shortest=1):
    parts = st.tuples(st.integers(2021, 2022), st.integers(0, 2), st.integers(0, 2), st.integers(shortest, 3))
    return parts.map(lambda drawn: ".".join(map(str, drawn[: drawn[3]])))


def clauses(operators, endings=("",), shortest=1):
    return st.tuples(st.sampled_from(operators), numbers(shortest), st.sampled_from(endings)).map("".join)


def joined(parts, separator):
    return st.lists(parts, min_size=1, max_size=3).map(separator.join)


CONDA_CLAUSES = clauses(["", "=", "==", "!=", "<", "<=", ">", ">="], ["", ".*"]) | clauses(["~="], shortest=2)
CONDA_CLAUSES |= clauses(["<", "<=", ">", ">="], ["a0"])
CONDA_ALTERNATIVES = joined(joined(CONDA_CLAUSES, ","), "|")
CONDA = (
    CONDA_ALTERNATIVES
    | st.tuples(CONDA_ALTERNATIVES, CONDA_CLAUSES).map(lambda parts: "({}),{}".format(*parts))
    | st.tuples(clauses(["", "=", "==", ">="], ["", ".*"]), st.sampled_from(["=*", " h1_0", "=h1_0"])).map("".join)
)
PEP_440 = clauses(["==", "!="], ["", ".*"]) | clauses(["<", "<=", ">", ">="]) | clauses(["~="], shortest=2)


def admitted(versions, releases=RELEASES):
    return [release for release in releases if parse_version(release) in versions]


@SEEDED
@given(CONDA)
def test_conda_ranges_agree_with_rattler(constraint):
    oracle = rattler.VersionSpec(rattler.MatchSpec(f"mkl {constraint}").version)
    expected = [release for release in RELEASES if oracle.matches(rattler.Version(release))]
    assert admitted(read_constraint(constraint)[0]) == expected


@SEEDED
@given(joined(PEP_440, ", "))
def test_pip_ranges_agree_with_packaging(constraint):
    assert admitted(pep440_range(constraint)) == list(SpecifierSet(constraint).filter(RELEASES))


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("^1.12", "1.12.0 1.12.1 1.13.1"),
        ("^0.4", "0.4.1"),
        ("~1.12", "1.12.0 1.12.1"),
        ("1.12", "1.12.0"),
        ("=1.12", "1.12.0"),
        ("1.12.*", "1.12.0 1.12.1"),
        (">= 1.13 < 2", "1.13.1"),
        ("1.12.1 || >=2", "1.12.1 2.0.0"),
        ("1.13.1+cu117", "1.13.1"),
    ],
)
def test_poetry_ranges(constraint, expected):
    assert (
        admitted(poetry_range(constraint), ["0.4.1", "0.5.0", "1.12.0", "1.12.1", "1.13.1", "2.0.0"])
        == expected.split()
    )


def test_spack_ranges_include_all_of_both_ends():
    releases = ["2020.4", "2021.1", "2021.4", "2022.1"]
    assert admitted(spack_range("2021"), releases) == ["2021.1", "2021.4"]
    assert admitted(spack_range(":2021"), releases) == ["2020.4", "2021.1", "2021.4"]
    assert admitted(spack_range("2021.4:"), releases) == ["2021.4", "2022.1"]


@pytest.mark.parametrize("text", ["=>2021", "is needed", "(>=2021", "@0", ">=2021,,", "1" * 2000])
def test_conda_rejects(text):
    assert conda_range(text) is None


@pytest.mark.parametrize("text", ["=2021", "2021", "is needed", "^2021"])
def test_pip_rejects(text):
    assert pep440_range(text) is None
