import pytest

from tests.cmake_modules.builds import PROGRAMS, Build, run, write_project
from tests.support.toolkits import nvtx_prefix


@pytest.fixture(scope="session")
def recorder(tmp_path_factory):
    library = tmp_path_factory.mktemp("recorder") / "librange_recorder.so"
    run("cc", "-shared", "-fPIC", f"-I{nvtx_prefix('12.9')}/include", PROGRAMS / "range_recorder.c", "-o", library)
    return library


@pytest.fixture
def project(tmp_path):
    """Makes the build of a project from the body of its CMakeLists.txt."""

    def make(body, languages="C", files=None, cmake="3.31", env=None):
        source = write_project(tmp_path / "source tree", body, languages, files)
        return Build(source, tmp_path / "build tree", cmake, env)

    return make
