"""The linter's verdict on each sample is the one that the index of samples states."""

import re

import pytest

import buildlint
from tests.cmake_modules.builds import SAMPLES

ROWS = dict(re.findall(r"^\| \[`(\w+)`\](.*)", (SAMPLES / "README.md").read_text(), re.M))
FAULTY = [name for name in ROWS if name.startswith("faulty_")]


def test_index_lists_every_sample():
    assert sorted(ROWS) == sorted(path.name for path in SAMPLES.iterdir() if path.is_dir())


@pytest.mark.parametrize("sample", [name for name in ROWS if name not in FAULTY])
def test_module_sample_is_clean_on_old_and_new_toolchains(sample):
    for toolchain in ({}, {"cuda": "11.8,12.8,12.9,13.0", "cmake": "3.18,4.1", "torch": "2.4"}):
        result = buildlint.check(SAMPLES / sample, **toolchain)
        assert (list(result.findings), list(result.skipped)) == ([], [])


@pytest.mark.parametrize("sample", FAULTY)
def test_faulty_sample_gives_its_rules(sample):
    findings = buildlint.check(SAMPLES / sample).findings
    assert {finding.rule for finding in findings} == set(re.findall(r"[A-Z]+\d{3}", ROWS[sample]))
    assert "error" in {finding.severity for finding in findings}
