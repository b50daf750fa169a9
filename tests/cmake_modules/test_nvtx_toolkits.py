"""BuildlintNVTX beside whole CUDA toolkits, with real nvcc."""

import pytest

from tests.cmake_modules.builds import SAMPLES, Build, toolkit_target_folder
from tests.cmake_modules.nvtx_layouts import PROVIDERS, nvtx_root, recorded
from tests.support.toolkits import cuda_toolkit

pytestmark = pytest.mark.full

FIND = "include(BuildlintNVTX)\nbuildlint_find_nvtx()\n"
OLD_SOURCE = """
#include <cuda_runtime_api.h>
#include <nvToolsExt.h>
#include <nvToolsExtCudaRt.h>
int main(void) { nvtxNameCudaDeviceA(0, "gpu"); nvtxRangePushA("work"); nvtxRangePop(); return 0; }
"""
THRUST_FIRST = """
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <cub/device/device_for.cuh>
#include <nvtx3/nvToolsExt.h>
#include <nvToolsExt.h>
int main() { nvtxRangePushA("work"); nvtxRangePop(); }
"""


def nvcc(cuda):
    return {"CMAKE_CUDA_COMPILER": cuda_toolkit(cuda) / "bin/nvcc", "CMAKE_CUDA_ARCHITECTURES": "80"}


@pytest.mark.parametrize(("cuda", "cmake"), [("12.8", "3.18"), ("12.8", "4"), ("12.9", "3.24"), ("13.0", "3.31")])
def test_thrust_sample_uses_the_toolkits_own_nvtx(cuda, cmake, recorder, tmp_path):
    build = Build(SAMPLES / "nvtx_cuda", tmp_path, cmake, env={"CUDA_HOME": nvtx_root("11.8")})
    assert f"provider: nvtx3 ({toolkit_target_folder(cuda)}/include)" in build.configure(**nvcc(cuda))
    commands = build.build("--verbose")
    assert "CCCL_DISABLE_NVTX" not in commands
    assert "warning" not in commands
    assert {"5050", "range 3 reduce"} <= set(build.run("sum", recorder))


@pytest.mark.parametrize(("cuda", "layout"), [("12.8", "13.0"), ("12.8", "none"), ("12.9", "legacy"), ("13.0", "12.8")])
def test_another_provider_works_beside_thrust_and_the_toolkits_folder(cuda, layout, project, recorder):
    body = """
    set(CMAKE_CUDA_STANDARD 17)
    include_directories(${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
    add_executable(app main.cu)
    target_link_libraries(app PRIVATE buildlint::nvtx)
    """
    build = project(FIND + body, "CXX CUDA", {"main.cu": THRUST_FIRST})
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root(layout), **nvcc(cuda))
    build.build()
    assert build.run("app", recorder) == recorded(PROVIDERS[layout], "work")


def test_nvccs_own_legacy_header_loses_even_when_cuda_is_enabled_after_the_call(project, recorder):
    body = "enable_language(CUDA)\nadd_executable(app main.cu)\ntarget_link_libraries(app PRIVATE buildlint::nvtx)\n"
    build = project(FIND + body, "NONE", {"main.cu": OLD_SOURCE})
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root("12.9"), **nvcc("12.8"))
    build.build()
    assert build.run("app", recorder) == recorded("nvtx3", "work")


def test_cuda_configure_check_sees_the_target(project):
    body = """
    include(CheckSourceCompiles)
    set(CMAKE_REQUIRED_LIBRARIES buildlint::nvtx)
    check_source_compiles(CUDA "#include <nvToolsExt.h>\\nint main() { return nvtxRangePop(); }" HAVE_NVTX)
    """
    assert "HAVE_NVTX - Success" in project(FIND + body, "CUDA").configure(**nvcc("12.9"))


@pytest.mark.parametrize("cmake", ["3.18", "4"])
@pytest.mark.parametrize("cuda", ["12.8", "12.9", "13.0"])
@pytest.mark.parametrize("call_comes", ["before", "after"])
def test_old_project_needs_only_the_call(call_comes, cuda, cmake, project, recorder):
    find_toolkit = "find_package(CUDAToolkit REQUIRED)\n"
    body = FIND + find_toolkit if call_comes == "before" else find_toolkit + FIND
    body += "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE CUDA::nvToolsExt)\n"
    build = project(body, files={"main.c": OLD_SOURCE}, cmake=cmake)
    build.configure(CUDAToolkit_ROOT=toolkit_target_folder(cuda))

    assert ("libnvToolsExt.so" in build.build("--verbose")) == (cuda == "12.8")
    keeps_the_real_target = (call_comes, cuda) == ("after", "12.8")
    assert build.run("app", recorder) == recorded("legacy" if keeps_the_real_target else "nvtx3", "work")


def test_conda_environment_is_enough(recorder, tmp_path):
    build = Build(SAMPLES / "nvtx_c", tmp_path, env={"CONDA_PREFIX": cuda_toolkit("12.8")})
    assert f"provider: nvtx3 ({toolkit_target_folder('12.8')}/include)" in build.configure()
    build.build()
    assert build.run("count_primes", recorder) == ["168 primes", "range 3 sieve"]
