"""Files that are put together from pieces of each format never crash a reader, and spans stay inside them."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from buildlint.findings.severity import run_rules
from buildlint.rules import all_rules
from tests.support.projects import load, write

SPECS = ["mkl", "mkl-devel", "torch", "pytorch", "==", "=", "<", "2021.4", "2024", ".*", "+cu117", ",", "|", "::", "é"]
PUNCTUATION = [*" \n\"'[](){};#@/\\-", "${X}", "; os_name == 'nt'", "-r ", "-c ", "-1-a.conda", "-1-a-b-c.whl"]
JINJA = [
    "{{ v }}",
    "{{",
    "}}",
    "{% if v %}",
    "{% else %}",
    "{% endif %}",
    "{% set v = '2020' %}",
    " # [linux]",
    "\n  - ",
]
FRAMES = {
    "requirements.txt": "{}",
    "conda-requirements.txt": "{}",
    "setup.cfg": "[options]\ninstall_requires = {}",
    "pyproject.toml": '[project]\ndependencies = ["mkl{0}"]\n[tool.poetry.dependencies]\ntorch = "{0}"',
    "pixi.toml": '[dependencies]\nmkl = "{0}"\npytorch = {{channel = "pytorch", version = "{0}"}}',
    "uv.lock": '[[package]]\nname = "mkl"\nversion = "{0}"\nmarker = "{0}"',
    "environment.yml": "channels: [pytorch]\ndependencies:\n  - {}",
    "meta.yaml": "requirements:\n  host:\n  - mkl {}",
    "install.sh": "pip install {0}\nconda install -c pytorch {0}\nmodule load mkl/{0}\nspack add mkl@{0}",
}


@pytest.mark.parametrize("name", FRAMES)
@settings(derandomize=True, deadline=None, database=None, max_examples=80, suppress_health_check=list(HealthCheck))
@given(pieces=st.lists(st.sampled_from(SPECS * 3 + PUNCTUATION + JINJA), max_size=8))
def test_no_crash_and_spans_inside_the_file(tmp_path, name, pieces):
    project = load(write(tmp_path, {name: FRAMES[name].format("".join(pieces)).encode()}))
    found = run_rules(project, [rule for rule in all_rules().values() if rule.id.startswith("MKL")])
    assert not any("bug" in reason for reason in project.tree.skipped.values())
    assert all(0 <= fact.span.start <= fact.span.end <= len(fact.span.file.text) for fact in project.facts)
    assert all(finding.path == name for finding in found)
