"""Combinations of guard, spelling and build system, against the real NVTX of CUDA 12.8 and 12.9."""

from itertools import cycle, product

import pytest

from tests.differential.building import Toolchain
from tests.support.nvtx import LEGACY, MAIN, MODERN, cmake_project, make_project
from tests.support.projects import write

TOOLCHAINS = [Toolchain("12.8"), Toolchain("12.9")]

# @ is the guarded line. With each guard stands whether CUDA 12.9 gets past it.
GUARDS = {
    "cmake": {
        "none": ("@", True),
        "before-12.9": ("if(CUDAToolkit_VERSION VERSION_LESS 12.9)\n@\nendif()", False),
        "before-13": ("if(CUDAToolkit_VERSION_MAJOR LESS 13)\n@\nendif()", True),
        "from-10": ('if(NOT "${CUDAToolkit_VERSION}" VERSION_LESS "10.0")\n@\nendif()', True),
        "exists": ("if(TARGET CUDA::nvToolsExt)\n@\nendif()", False),
        "off": ('option(PROFILE "" OFF)\nif(PROFILE)\n@\nendif()', False),
        "on": ('option(PROFILE "" ON)\nif(PROFILE)\n@\nendif()', True),
        "windows": ("if(WIN32)\n@\nendif()", False),
        "called": ("macro(ranges)\n@\nendmacro()\nranges()", True),
        "uncalled": ("function(ranges)\n@\nendfunction()", False),
    },
    "make": {
        "none": ("@", True),
        "exists": ("ifneq ($(wildcard $(CUDA_HOME)/lib64/libnvToolsExt.so*),)\n@\nendif", False),
        "off": ("ifdef PROFILE\n@\nendif", False),
        "on": ("PROFILE ?= 1\nifeq ($(PROFILE),1)\n@\nendif", True),
        "linux": ("ifeq ($(shell uname),Linux)\n@\nendif", True),
        "windows": ("ifeq ($(OS),Windows_NT)\n@\nendif", False),
        "uncalled": ("define ranges\n@\nendef", False),
    },
    "shell": {
        "none": ("@", True),
        "exists": ('if [ -f "$CUDA_HOME/include/nvToolsExt.h" ]; then\n@\nfi', False),
        "off": ('if [ "${PROFILE:-0}" = 1 ]; then\n@\nfi', False),
        "on": ('if [[ "${PROFILE:-1}" != 0 ]]; then\n@\nfi', True),
        "linux": ("case $(uname -s) in\nLinux)\n@\n;;\nesac", True),
        "uncalled": ("ranges() {\n@\n}", False),
    },
}
SPELLINGS = {
    "cmake": {
        "target": "target_link_libraries(app PRIVATE CUDA::nvToolsExt)",
        "name": "set(RANGES nvToolsExt)\ntarget_link_libraries(app PRIVATE ${RANGES})",
        "search": "find_library(RANGES nvToolsExt)\ntarget_link_libraries(app PRIVATE ${RANGES})",
        "variable": "target_link_libraries(app PRIVATE ${CUDA_nvToolsExt_LIBRARY})",
    },
    "make": {
        "flag": "LDLIBS += -lnvToolsExt",
        "name": "NAMES := m nvToolsExt\nLDLIBS += $(addprefix -l,$(NAMES))",
        "file": "LDLIBS += $(CUDA_HOME)/lib64/libnvToolsExt.so",
    },
    "shell": {
        "flag": 'LIBS="$LIBS -lnvToolsExt"',
        "file": 'LIBS="$CUDA_HOME/lib64/libnvToolsExt.so.1"',
    },
}
HEADERS = {
    "legacy": (LEGACY, True),
    "before-12090": (f"#include <cuda.h>\n#if CUDA_VERSION < 12090\n{LEGACY}#else\n{MODERN}#endif\n", False),
    "before-13000": (f"#include <cuda.h>\n#if CUDA_VERSION >= 13000\n{MODERN}#else\n{LEGACY}#endif\n", True),
    "legacy-first": (f"#if __has_include(<nvToolsExt.h>)\n{LEGACY}#else\n{MODERN}#endif\n", False),
    "nvtx3-first": (f"#if __has_include(<nvtx3/nvToolsExt.h>)\n{MODERN}#else\n{LEGACY}#endif\n", False),
    "undefined-macro": (f"#ifdef USE_NVTX3\n{MODERN}#else\n{LEGACY}#endif\n", True),
    "defined-macro": (f"#define NVTX_API 3\n#if NVTX_API == 3\n{MODERN}#else\n{LEGACY}#endif\n", False),
}


def project(system, guard, spelling, header):
    body = GUARDS[system][guard][0].replace("@", SPELLINGS[system][spelling])
    if system == "shell":
        return {"build.sh": f"#!/bin/bash\n{body}\ncc main.c -o app $LIBS\n", "main.c": header + MAIN}
    return (cmake_project if system == "cmake" else make_project)(body, header)


def link_cases():
    """The spellings take turns. The full run has all the rest for Make and shell, and a second for slow CMake."""
    for system, guards in GUARDS.items():
        for (row, guard), (column, spelling) in product(enumerate(guards), enumerate(SPELLINGS[system])):
            turn = (row - column) % len(SPELLINGS[system])
            if turn < 2 or system != "cmake":
                yield pytest.param(system, guard, spelling, marks=[pytest.mark.full] if turn else [])


@pytest.mark.parametrize(("system", "guard", "spelling"), list(link_cases()))
def test_guarded_link(tmp_path, judge, system, guard, spelling):
    outcome = judge.compare(write(tmp_path, project(system, guard, spelling, MODERN)), TOOLCHAINS)
    assert outcome == ("fixed" if GUARDS[system][guard][1] else "builds")


@pytest.mark.parametrize(("header", "system"), list(zip(HEADERS, cycle(GUARDS))))
def test_guarded_include(tmp_path, judge, header, system):
    (text, breaks), spelling = HEADERS[header], next(iter(SPELLINGS[system]))
    outcome = judge.compare(write(tmp_path, project(system, "exists", spelling, text)), TOOLCHAINS)
    assert outcome == ("fixed" if breaks else "builds")
