import pytest

from tests.differential.building import Judge


@pytest.fixture(scope="session")
def judge(tmp_path_factory):
    return Judge(tmp_path_factory.mktemp("builds"))
