import pytest

import buildlint
from tests.cli.projects import NVTX
from tests.support.projects import write


def test_check_returns_typed_findings_and_prints_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, NVTX))
    result = buildlint.check(cuda=["12.8", "13.0"], select="NVTX001")
    (finding,) = result.findings
    assert (finding.rule, finding.severity, finding.path, finding.line) == ("NVTX001", "error", "src/main.c", 1)
    assert isinstance(result, buildlint.Result)
    assert isinstance(finding.fix.edits[0], buildlint.Edit)
    assert result.toolchains[0] == buildlint.CheckedVersion(tool="cuda", version="12.8", source="--cuda")
    assert capsys.readouterr() == ("", "")


def test_each_call_reads_the_project_and_its_config_afresh(tmp_path):
    assert len(buildlint.check(write(tmp_path, NVTX)).findings) == 2
    assert buildlint.check([write(tmp_path, {"buildlint.toml": 'cuda = "12.8"'})]).findings == ()
    assert len(buildlint.check(tmp_path / "src", cuda="13").findings) == 1


def test_trouble_is_an_exception(tmp_path):
    with pytest.raises(buildlint.BuildlintError, match="'new' is not a version"):
        buildlint.check(tmp_path, cuda="new")
