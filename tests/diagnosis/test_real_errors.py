"""Each log here is what a real compiler, linker, loader or CMake prints."""

import os
import subprocess

import pytest

from tests.cmake_modules.builds import toolkit_target_folder
from tests.cmake_modules.torch_packages import torch_prefix
from tests.diagnosis.inspecting import inspected, rules_in
from tests.support.projects import write
from tests.support.toolkits import cmake_program, cuda_toolkit, nvtx_prefix

CALL = 'int main(void) { return nvtxRangePushA("a"); }\n'
LEGACY, NVTX3 = "#include <nvToolsExt.h>\n", "#include <nvtx3/nvToolsExt.h>\n"
PROJECT = "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\n"
APP = "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nadd_executable(app main.c)\n"


def failure(folder, command, **variables):
    run = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {name: str(value) for name, value in variables.items()},
    )
    assert run.returncode != 0, run.stdout
    return run.stdout


def assert_diagnosed(folder, log, rule):
    """As it is, and as Docker's builder or a CI runner prefixes it."""
    prefixed = b"".join(b"2026-01-02T03:04:05.6789012Z #12 3.456 " + line + b"\r\n" for line in log.splitlines())
    for text in (log, prefixed):
        (folder / "logs").mkdir(exist_ok=True)
        assert rules_in(folder / "logs", text) == [rule], log.decode()


@pytest.fixture(autouse=True)
def no_project_around(tmp_path):
    tmp_path.chmod(0o1700)  # a shared folder is no project, so nothing is linted on the way


@pytest.mark.parametrize(
    ("cuda", "source", "command", "rule"),
    [
        ("12.9", LEGACY, "gcc -c main.c", "NVTX001"),
        ("13.0", "#include <nvToolsExtCudaRt.h>\n", "g++ -fdiagnostics-color=always -c main.c", "NVTX001"),
        ("12.9", NVTX3 + CALL, "gcc main.c -lnvToolsExt", "NVTX002"),
        ("12.9", NVTX3 + CALL, "gcc main.c $NVTX/lib/libnvToolsExt.so", "NVTX002"),
        ("12.9", "", 'echo "a: $NVTX/lib/libnvToolsExt.so" | make -f -', "NVTX002"),
        ("12.8", LEGACY + CALL, "gcc main.c -L$NVTX/lib -l:libnvToolsExt.so.1 && ./a.out", "NVTX002"),
        ("12.8", NVTX3, "gcc -c main.c -nostdinc --sysroot=/nonexistent -I.", "NVTX003"),
        ("12.8", "#include <nvtx3/nvtx3.hpp>\n", "g++ -c main.c", "NVTX003"),
        ("12.8", NVTX3 + CALL, "gcc main.c -lnvtx3interop", "NVTX003"),
        ("12.8", NVTX3, "gcc -std=c99 -c main.c", "NVTX003"),
        ("12.8", LEGACY + NVTX3, "gcc -c main.c", "NVTX004"),
        ("12.8", NVTX3 + LEGACY, "LC_ALL=C gcc -c main.c", "NVTX004"),
        ("12.8", NVTX3 + LEGACY, "g++ -c main.c", "NVTX004"),
        ("12.8", LEGACY + CALL, "gcc main.c", "NVTX004"),
    ],
)
def test_host_compiler(tmp_path, cuda, source, command, rule):
    nvtx = nvtx_prefix(cuda)
    headers = "" if "-nostdinc" in command else nvtx / "include"
    assert_diagnosed(tmp_path, failure(write(tmp_path, {"main.c": source}), command, CPATH=headers, NVTX=nvtx), rule)


@pytest.mark.parametrize(
    ("soname", "symbol", "after", "rule"),
    [
        ("libmkl_core.so.2", "iJIT_NotifyEvent", "echo 'int other;' | gcc -shared -xc - -o $LIBRARY", "MKL002"),
        ("libmkl_intel_lp64.so.1", "dgemm", "rm $LIBRARY", "MKL003"),
    ],
)
def test_loader(tmp_path, soname, symbol, after, rule):
    write(tmp_path, {"lib.c": f"void {symbol}(void) {{}}", "main.c": f"void {symbol}(); int main() {{ {symbol}(); }}"})
    command = f"gcc -shared -fPIC lib.c -o $LIBRARY && gcc main.c $LIBRARY && {after} && ./a.out"
    assert_diagnosed(tmp_path, failure(tmp_path, command, LIBRARY=soname, LD_LIBRARY_PATH=tmp_path), rule)


@pytest.mark.parametrize(
    ("cmake", "script", "rule"),
    [
        ("4", "cmake_minimum_required(VERSION 2.8)\nproject(p NONE)", "CMAKE001"),
        ("4", "cmake_minimum_required(VERSION 3.27)\nproject(p NONE)\nfind_package(CUDA REQUIRED)", "CMAKE002"),
        ("4", PROJECT + "find_path(A_RATHER_LONG_NAME_FOR_THE_HEADERS nvToolsExt.h REQUIRED)", "NVTX001"),
        ("3.18", APP + "find_path(NVTX_DIR nvToolsExt.h)\ninclude_directories(${NVTX_DIR})", "NVTX001"),
        ("4", PROJECT + "find_library(NVTX NAMES nvtx nvToolsExt REQUIRED)", "NVTX002"),
        ("4", APP + "target_link_libraries(app CUDA::nvToolsExt)", "NVTX002"),
        (
            "3.18",
            APP + "add_executable(a_long_name main.c)\ntarget_link_libraries(a_long_name CUDA::nvToolsExt)",
            "NVTX002",
        ),
        ("4", APP + "find_library(NVTX_LIB nvToolsExt)\ntarget_link_libraries(app ${NVTX_LIB})", "NVTX002"),
        ("3.24", APP + "target_link_libraries(app CUDA::nvtx3)", "NVTX003"),
    ],
)
def test_cmake(tmp_path, cmake, script, rule):
    write(tmp_path, {"CMakeLists.txt": script, "main.c": ""})
    assert_diagnosed(tmp_path, failure(tmp_path, "$CMAKE -S . -B b", CMAKE=cmake_program(cmake)), rule)


def test_other_missing_things_are_not_blamed_on_nvtx(tmp_path):
    script = APP + "find_library(Z nope)\ntarget_link_libraries(app ${Z} CUDA::nope)\nmessage(STATUS nvToolsExt)"
    write(tmp_path, {"CMakeLists.txt": script, "main.c": LEGACY + "#include <nope.h>\n"})
    log = failure(
        tmp_path, "$CMAKE -S . -B b; gcc -c main.c", CMAKE=cmake_program("4"), CPATH=nvtx_prefix("12.8") / "include"
    )
    assert rules_in(tmp_path, log) == []


def test_log_points_to_the_line_of_the_project(tmp_path):
    project = write(
        tmp_path / "project",
        {"Makefile": "app: src/b.c\n\tgcc -c src/b.c\n", "src/a.c": LEGACY, "src/b.c": "int b;\n" + LEGACY},
    )
    (finding,) = inspected(project / "src", {"build.log": failure(project, "make")})["findings"]
    assert (finding["rule"], finding["path"], finding["line"]) == ("NVTX001", "build.log", 2)
    assert [(cause["path"], cause["line"]) for cause in finding["related"]] == [("b.c", 2), ("a.c", 1)]


@pytest.mark.full
@pytest.mark.parametrize(
    ("cuda", "source", "flags", "rule"),
    [
        ("13.0", "", "-gencode arch=compute_70,code=sm_70", "CUDA001"),
        ("12.8", "", "-arch=sm_110", "CUDA001"),
        ("13.0", "#include <thrust/version.h>\n#include <thrust/pair.h>\n", "-std=c++14", "CUDA002"),
        ("12.8", "", "-Xcompiler -U__GNUC__,-D__GNUC__=15", "CUDA003"),
        ("12.9", LEGACY, "", "NVTX001"),
        ("12.8", NVTX3 + LEGACY, "", "NVTX004"),
    ],
)
def test_nvcc(tmp_path, cuda, source, flags, rule):
    log = failure(write(tmp_path, {"k.cu": source}), f"$NVCC {flags} -c k.cu", NVCC=cuda_toolkit(cuda) / "bin/nvcc")
    assert_diagnosed(tmp_path, log, rule)


@pytest.mark.full
@pytest.mark.parametrize("torch", ["1.13.1", "2.4.1", "2.7.1"])
def test_find_package_torch(tmp_path, torch):
    script = (
        APP.replace("p C", "p C CXX") + "find_package(Torch REQUIRED)\ntarget_link_libraries(app ${TORCH_LIBRARIES})"
    )
    toolkit = toolkit_target_folder("12.9")
    log = failure(
        write(tmp_path, {"CMakeLists.txt": script, "main.c": ""}),
        f"$CMAKE -S . -B b '-DCMAKE_PREFIX_PATH={torch_prefix(torch)};{toolkit}' '-DCUDA_TOOLKIT_ROOT_DIR={toolkit}'",
        CMAKE=cmake_program("3.31"),
        CUDACXX=cuda_toolkit("12.9") / "bin/nvcc",
        TORCH_CUDA_ARCH_LIST="8.0",
    )
    assert_diagnosed(tmp_path, log, "NVTX005")
