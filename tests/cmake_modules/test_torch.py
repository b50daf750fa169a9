"""`buildlint_prepare_torch()` against PyTorch's real package files and real toolkits."""

import shutil

import pytest

from tests.cmake_modules.builds import SAMPLES, Build, toolkit_target_folder, unwrapped
from tests.cmake_modules.nvtx_layouts import recorded
from tests.cmake_modules.torch_packages import torch_prefix
from tests.support.toolkits import cuda_toolkit, libtorch_prefix

pytestmark = pytest.mark.full

SAMPLE = SAMPLES / "libtorch_consumer"
FAILURES = {
    "1.13.1": "set to NOTFOUND. Please set them or make sure they are set and tested correctly in the CMake files: "
    "LIBNVTOOLSEXT",
    "2.4.1": "Failed to find nvToolsExt",
    "2.7.1": "contains: CUDA::nvToolsExt but the target was not found",
}


class Consumer:
    """The sample, configured with or without its call of the module."""

    def __init__(self, folder, torch, cuda, cmake="3.31"):
        toolkit = toolkit_target_folder(cuda)
        env = {"CUDACXX": cuda_toolkit(cuda) / "bin/nvcc", "TORCH_CUDA_ARCH_LIST": "8.0"}
        source = shutil.copytree(SAMPLE, folder / "source")
        self.build = Build(source, folder / "build", cmake, env)
        self.variables = {"CMAKE_PREFIX_PATH": f"{torch_prefix(torch)};{toolkit}", "CUDA_TOOLKIT_ROOT_DIR": toolkit}

    def configure(self, prepared, fails=False):
        text = (SAMPLE / "CMakeLists.txt").read_text()
        (self.build.source / "CMakeLists.txt").write_text(
            text if prepared else text.replace("buildlint_prepare_torch()", "")
        )
        return unwrapped(self.build.configure(fails, **self.variables))

    def commands(self):
        return self.build.build("--", "-t", "commands", "tensor_sum")


@pytest.mark.parametrize("torch", FAILURES)
def test_old_pytorch_fails_on_cuda_12_9_until_prepared(torch, tmp_path):
    consumer = Consumer(tmp_path, torch, "12.9")
    assert FAILURES[torch] in consumer.configure(prepared=False, fails=True)
    assert "Cannot find NVTX3" not in consumer.configure(prepared=True)
    assert "nvToolsExt" not in consumer.commands()


@pytest.mark.parametrize(("torch", "cmake"), [("1.13.1", "3.18"), ("2.4.1", "3.24"), ("2.7.1", "4")])
def test_old_pytorch_configures_on_cuda_13(torch, cmake, tmp_path):
    consumer = Consumer(tmp_path, torch, "13.0", cmake)
    assert "CUDA detected: 13.0" in consumer.configure(prepared=True)
    assert "c10_cuda" in consumer.commands()


@pytest.mark.parametrize(("torch", "cuda"), [("2.4.1", "12.8"), ("2.8.0", "12.9")])
def test_a_pair_that_works_builds_as_before(torch, cuda, tmp_path):
    consumer = Consumer(tmp_path, torch, cuda)
    consumer.configure(prepared=True)
    prepared = consumer.commands()
    assert ("libnvToolsExt.so" in prepared) == (cuda == "12.8")

    shutil.rmtree(consumer.build.folder)
    consumer.configure(prepared=False)
    assert consumer.commands() == prepared


def test_legacy_target_gives_headers_when_the_nvtx_module_comes_second(project, recorder):
    body = """
    include(BuildlintTorch)
    include(BuildlintNVTX)
    buildlint_prepare_torch()
    buildlint_find_nvtx()
    add_executable(app main.c)
    target_link_libraries(app PRIVATE CUDA::nvToolsExt)
    """
    build = project(body, files={"main.c": (SAMPLES / "nvtx_old_project/main.c").read_text()})
    build.configure(CUDA_TOOLKIT_ROOT_DIR=cuda_toolkit("12.9"))
    build.build()
    assert build.run("app", recorder) == ["111 steps", *recorded("nvtx3", "collatz")]


def test_sample_builds_and_runs_with_a_real_libtorch(tmp_path):
    build = Build(SAMPLE, tmp_path)
    # conda's libtorch needs conda's newer libstdc++.
    libraries = libtorch_prefix() / "lib"
    build.configure(CMAKE_PREFIX_PATH=libtorch_prefix(), CMAKE_EXE_LINKER_FLAGS=f"-L{libraries} -Wl,-rpath,{libraries}")
    build.build()
    assert build.run("tensor_sum") == ["45"]
