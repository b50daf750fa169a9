import pytest

from tests.support.projects import findings, lint


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", "type=5\nexport MKL_DEBUG_CPU_TYPE=$type"),
        ("a.sh", "\nMKL_DEBUG_CPU_TYPE=5 python a.py"),
        ("a.sh", "\nmpirun -np 2 -x MKL_DEBUG_CPU_TYPE=5 ./a"),
        ("a.sh", "\necho 'export MKL_DEBUG_CPU_TYPE=5' >> ~/.bashrc"),
        ("Dockerfile", "FROM a\nENV MKL_DEBUG_CPU_TYPE 5"),
        (".github/workflows/a.yml", "jobs: {a: {}}\nenv: {MKL_DEBUG_CPU_TYPE: 5}"),
    ],
)
def test_points_to_the_name(tmp_path, name, text):
    (finding,) = findings(tmp_path, {name: text.encode()}, "MKL006")
    assert (finding.line, finding.source_line[finding.column - 1 : finding.end_column - 1]) == (2, "MKL_DEBUG_CPU_TYPE")


@pytest.mark.parametrize("text", ["unset MKL_DEBUG_CPU_TYPE", "export MKL_DEBUG_CPU_TYPE=", "MKL_DEBUG_CPU_TYPE=5"])
def test_not_set_for_any_program(tmp_path, text):
    assert lint(tmp_path, {"a.sh": text}, "MKL006") == []


@pytest.mark.parametrize(("pin", "count"), [("mkl=2020.0", 0), ("mkl<2020.1", 0), ("mkl=2020", 1), ("mkl>=2019", 1)])
def test_an_mkl_that_still_reads_it(tmp_path, pin, count):
    files = {"a.sh": "export MKL_DEBUG_CPU_TYPE=5", "environment.yml": f"dependencies:\n  - {pin}"}
    assert len(lint(tmp_path, files, "MKL006")) == count
