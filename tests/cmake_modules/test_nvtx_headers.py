"""What `buildlint::nvtx` gives to the sources that link it."""

import re
import shutil

import pytest

from tests.cmake_modules.builds import PROGRAMS, Build, write_project
from tests.cmake_modules.nvtx_layouts import PROVIDERS, nvtx_root, recorded

FIND = "include(BuildlintNVTX)\nbuildlint_find_nvtx()\n"
APP = "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE buildlint::nvtx)\n"
BOTH_SPELLINGS = """
#include <nvToolsExt.h>
#include <nvtx3/nvToolsExt.h>
int main(void) { nvtxRangePushA("work"); nvtxRangePop(); return 0; }
"""


@pytest.mark.parametrize("layout", PROVIDERS)
def test_whole_api_in_strict_c_and_cpp_in_either_order(layout, project, recorder):
    body = """
    set(CMAKE_C_FLAGS -std=c99)
    set(CMAKE_CXX_FLAGS -std=c++11)
    add_compile_options(-Wall -Wextra -pedantic -Werror)
    link_libraries(buildlint::nvtx)
    foreach(language c cpp)
      add_executable(${language}_old api.${language})
      target_compile_definitions(${language}_old PRIVATE FIRST_HEADER=<nvToolsExt.h> SECOND_HEADER=<nvtx3/nvToolsExt.h>)
      add_executable(${language}_new api.${language})
      target_compile_definitions(${language}_new PRIVATE FIRST_HEADER=<nvtx3/nvToolsExt.h> SECOND_HEADER="nvToolsExt.h")
    endforeach()
    """
    source = (PROGRAMS / "whole_api.c").read_text()
    build = project(FIND + body, "C CXX", {"api.c": source, "api.cpp": source})
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root(layout))
    build.build()
    for program in ("c_old", "c_new", "cpp_old", "cpp_new"):
        assert build.run(program, recorder) == recorded(PROVIDERS[layout], "(registered)", "event", "plain")


def test_naming_functions_need_no_cuda_headers_when_ranges_are_off(project):
    source = """
    #include <nvToolsExtCuda.h>
    #include <nvToolsExtOpenCL.h>
    #include <nvtx3/nvToolsExtCudaRt.h>
    #include <stdio.h>
    int main(void) {
      nvtxNameCuDeviceA(0, "device");
      nvtxNameClDeviceW(NULL, L"device");
      nvtxNameCudaStream(NULL, "stream");
      printf("%d\\n", nvtxRangePop() == NVTX_NO_PUSH_POP_TRACKING);
    }
    """
    build = project(FIND + APP, files={"main.c": source})
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root("none"))
    build.build()
    assert build.run("app") == ["1"]


@pytest.mark.parametrize("cmake", ["3.18", "4"])
def test_the_projects_own_include_folder_does_not_bring_the_legacy_header_back(cmake, project, recorder):
    body = FIND + 'include_directories("${BUILDLINT_NVTX_ROOT}/include")\n' + APP
    build = project(body, files={"main.c": BOTH_SPELLINGS}, cmake=cmake)
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root("12.8"))
    build.build()
    assert build.run("app", recorder) == recorded("nvtx3", "work")


def test_a_folder_of_the_compilers_own_is_never_named_again(project, recorder):
    body = FIND + 'include_directories("${BUILDLINT_NVTX_ROOT}/include")\n' + APP
    build = project(body, files={"main.c": BOTH_SPELLINGS}, env={"C_INCLUDE_PATH": nvtx_root("12.8") / "include"})
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root("12.8"))
    assert "-isystem" not in build.build("--verbose")
    assert build.run("app", recorder) == recorded("nvtx3", "work")


@pytest.mark.parametrize(("generator", "program"), [("Unix Makefiles", "app"), ("Ninja Multi-Config", "Debug/app")])
def test_other_generators_in_folders_with_spaces(generator, program, recorder, tmp_path):
    root = shutil.copytree(nvtx_root("12.8"), tmp_path / "nvtx root")
    body = FIND + 'include_directories("${BUILDLINT_NVTX_ROOT}/include")\n' + APP
    source = write_project(tmp_path / "the source", body, files={"main.c": BOTH_SPELLINGS})
    build = Build(source, tmp_path / "the build", generator=generator)
    build.configure(BUILDLINT_NVTX_ROOT=root)
    build.build()
    assert build.run(program, recorder) == recorded("nvtx3", "work")


def test_other_headers_of_the_root_stay_off_the_include_path(project, tmp_path):
    root = shutil.copytree(nvtx_root("12.8"), tmp_path / "a root [1]")
    (root / "include/stdio.h").write_text("#error the root is on the include path\n")
    build = project(FIND + APP, files={"main.c": BOTH_SPELLINGS + "#include <stdio.h>\n"})
    assert f"nvtx3 ({root}/include)" in build.configure(BUILDLINT_NVTX_ROOT=root)
    build.build()


@pytest.mark.parametrize(("cmake", "layout"), [("3.18", "legacy"), ("3.24", "12.9"), ("3.31", "none"), ("4", "12.8")])
def test_configure_checks_see_the_target(cmake, layout, project):
    body = """
    include(CheckSymbolExists)
    set(CMAKE_REQUIRED_LIBRARIES buildlint::nvtx)
    check_symbol_exists(nvtxRangePushA "nvToolsExt.h;nvtx3/nvToolsExt.h" HAVE_NVTX)
    """
    output = project(FIND + body, cmake=cmake).configure(BUILDLINT_NVTX_ROOT=nvtx_root(layout))
    assert "Looking for nvtxRangePushA - found" in output


def test_cpp_wrapper_emits_where_it_is_shipped(project, recorder):
    source = '#include <nvToolsExt.h>\n#include <nvtx3/nvtx3.hpp>\nint main() { nvtx3::scoped_range range{"work"}; }\n'
    build = project(FIND + APP.replace("main.c", "main.cpp"), "CXX", {"main.cpp": source})
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root("12.9"))
    build.build()
    assert build.run("app", recorder) == recorded("nvtx3", "work")

    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root("12.8"))
    assert re.search("fatal error: .?nvtx3/nvtx3.hpp", build.build(fails=True))


def test_root_is_read_at_each_configure_and_only_a_change_rebuilds(project, recorder):
    build = project(FIND + APP, files={"main.c": BOTH_SPELLINGS})
    for layout in ("13.0", "legacy", "none", "11.8"):
        build.configure(BUILDLINT_NVTX_ROOT=nvtx_root(layout))
        build.build()
        assert build.run("app", recorder) == recorded(PROVIDERS[layout], "work")

    build.configure()
    assert "no work to do" in build.build()
