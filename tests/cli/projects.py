"""Faulty projects for tests of the command."""

# Two errors on CUDA 12.9 and later, which one safe fix cures together.
NVTX = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.25)
project(demo C)
find_package(CUDAToolkit REQUIRED)
add_executable(demo src/main.c)
target_link_libraries(demo PRIVATE CUDA::nvToolsExt)
""",
    "src/main.c": """\
#include <nvToolsExt.h>
int main(void) { nvtxMarkA("start"); }
""",
}
LINK = "error NVTX002 CMakeLists.txt:5"
INCLUDE = "error NVTX001 src/main.c:1"

OLD_IMAGE = "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\n"
UNPINNED = {"requirements.txt": "mkl\n"}  # a warning
OLD_PIN = {"requirements.txt": "mkl==2019.0\n"}  # an error with an unsafe fix


def commented(files, name, line, comment):
    """The files with a comment at the end of one line."""
    lines = files[name].split("\n")
    lines[line - 1] += f" {comment}"
    return {**files, name: "\n".join(lines)}
