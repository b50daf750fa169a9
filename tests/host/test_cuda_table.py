import subprocess

import pytest

from buildlint.host.cuda import nvtx_parts
from buildlint.knowledge.cuda import cuda_release
from buildlint.knowledge.tables import table
from buildlint.model.versions import parse_version
from tests.support.toolkits import NVTX_WHEELS, cuda_toolkit, nvtx_prefix
from tools.derive_cuda_table import TABLE, measure, table_text


def test_table_is_as_the_script_writes_it_and_each_row_has_a_source():
    assert TABLE.read_text() == table_text(table("cuda"))
    assert all(row["source"] for row in table("cuda").values())


@pytest.mark.parametrize("version", NVTX_WHEELS)
def test_nvtx_contents_are_those_of_the_wheels(version):
    assert cuda_release(parse_version(version)).nvtx == nvtx_parts(str(nvtx_prefix(version)))


@pytest.mark.full
@pytest.mark.parametrize("version", ["12.8", "12.9", "13.0"])
def test_row_is_that_of_the_installed_toolkit(version):
    row = table("cuda")[version]
    assert measure(cuda_toolkit(version)) | {"source": row["source"]} == row
    listed = subprocess.check_output([cuda_toolkit(version) / "bin/nvcc", "--list-gpu-code"], text=True)
    assert set(listed.split()) == {f"sm_{name}" for name in row["architectures"].split() if name.isdigit()}
