"""Long lists of files are thinned out, and the verdict is that of the whole list."""

import pytest

from buildlint.model.facts import Compiles
from tests.support.projects import lint, load, write

HEAD = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX CUDA)\n"
NAMES = [f"k{number:02}x" for number in range(60)]
KERNELS = {f"src/{name}.cu": "" for name in NAMES}
LISTED = " ".join(KERNELS)
THRUST = "#include <thrust/sort.h>\n"
EACH_A_PROGRAM = "get_filename_component(name ${source} NAME_WE)\nadd_executable(${name} ${source})\n"


def found(tmp_path, text, files=KERNELS):
    return lint(tmp_path, {"CMakeLists.txt": HEAD + text, **files}, cuda="13.0")


def test_plain_files_are_left_out(tmp_path):
    text = HEAD + "file(GLOB all src/*.cu)\nadd_library(a ${all})\n"
    facts = load(write(tmp_path, {"CMakeLists.txt": text, **KERNELS}), cuda="13.0").facts
    assert [fact.path for fact in facts.of(Compiles) if fact.site.target] == ["src/k00x.cu", "src/k01x.cu"]


@pytest.mark.parametrize("lister", ["file(GLOB all src/*.cu)", f"set(all {LISTED})"])
def test_a_file_that_leads_to_nvtx_keeps_the_macros_of_its_target(tmp_path, lister):
    files = {
        **KERNELS,
        "src/k50x.cu": '#include "ranges.h"\n',
        "src/ranges.h": "#ifdef PROFILE\n#include <nvToolsExt.h>\n#endif\n",
    }
    text = (
        f"{lister}\nforeach(source ${{all}})\n{EACH_A_PROGRAM}target_compile_definitions(${{name}} PRIVATE PROFILE)\n"
    )
    assert found(tmp_path, text + "endforeach()\n", files) == ["error NVTX001 src/ranges.h:2"]


def test_the_one_file_that_needs_a_standard_stays(tmp_path):
    files = {**KERNELS, "src/k50x.cu": '#include "sorting.h"\n', "src/sorting.h": THRUST}
    text = "set(CMAKE_CUDA_STANDARD 14)\nfile(GLOB all src/*.cu)\nadd_library(a ${all})\n"
    assert found(tmp_path, text, files) == ["error CUDA002 CMakeLists.txt:3"]


def test_the_one_cuda_file_among_others_stays(tmp_path):
    files = {**{f"src/{name}.cpp": "" for name in NAMES}, "src/last.cu": ""}
    text = "file(GLOB all src/*)\nadd_library(a ${all})\nset_target_properties(a PROPERTIES CUDA_ARCHITECTURES 35)\n"
    assert found(tmp_path, text, files) == ["error CUDA001 CMakeLists.txt:5"]


def test_files_under_an_option_do_not_stand_for_those_that_are_always_built(tmp_path):
    files = {**KERNELS, "src/q1x.cu": THRUST, "src/q2x.cu": THRUST}
    text = f"if(MORE)\nset(extra src/q1x.cu src/q2x.cu)\nendif()\nforeach(source ${{extra}} {LISTED})\n{EACH_A_PROGRAM}"
    text += "set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES 35)\nendforeach()\n"
    assert found(tmp_path, text, files) == ["error CUDA001 CMakeLists.txt:9"]


@pytest.mark.parametrize("lister", ["file(GLOB all src/*.cu)", f"set(all {LISTED})"])
@pytest.mark.parametrize(
    ("before", "test"),
    [("", 'name STREQUAL "k50x"'), ("set(old k50x)", "name IN_LIST old"), ("set(k50x_OLD ON)", "${name}_OLD")],
)
def test_a_file_that_is_singled_out_stays(tmp_path, lister, before, test):
    text = f"{lister}\n{before}\nforeach(source ${{all}})\n{EACH_A_PROGRAM}if({test})\n"
    text += "set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES 35)\nendif()\nendforeach()\n"
    assert found(tmp_path, text) == ["error CUDA001 CMakeLists.txt:9"]


def test_a_file_that_another_list_file_names_stays(tmp_path):
    files = {
        **KERNELS,
        "flags.cmake": "set_source_files_properties(src/k50x.cu PROPERTIES COMPILE_FLAGS -arch=sm_35)\n",
    }
    text = "file(GLOB all src/*.cu)\ninclude(flags.cmake)\nadd_library(a ${all})\n"
    assert found(tmp_path, text, files) == ["error CUDA001 flags.cmake:1"]


def test_a_loop_with_a_counter_is_not_thinned(tmp_path):
    text = f"set(gpus {'80 ' * 59} 35)\nset(i 0)\nforeach(source {LISTED})\n{EACH_A_PROGRAM}list(GET gpus ${{i}} gpu)\n"
    text += (
        'set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES ${gpu})\nmath(EXPR i "${i} + 1")\nendforeach()\n'
    )
    assert found(tmp_path, text) == ["error CUDA001 CMakeLists.txt:3"]


@pytest.mark.parametrize(
    "removal",
    [
        "list(REMOVE_ITEM some ${gpu})",
        "foreach(f ${gpu})\nlist(REMOVE_ITEM some ${f})\nendforeach()",
        "foreach(f ${some})\nif(f IN_LIST gpu)\nlist(REMOVE_ITEM some ${f})\nendif()\nendforeach()",
        "list(GET some 1 f)\nlist(FIND gpu ${f} at)\nif(at GREATER -1)\nlist(REMOVE_ITEM some ${f})\nendif()",
    ],
)
def test_files_that_were_left_out_are_still_removed_from_another_list(tmp_path, removal):
    files = {**KERNELS, "src/k59x.cpp": ""}
    text = f"file(GLOB gpu src/*.cu)\nfile(GLOB some src/k59*)\n{removal}\nadd_library(a ${{some}})\n"
    text += "set_target_properties(a PROPERTIES CUDA_ARCHITECTURES 35)\n"
    assert found(tmp_path, text, files) == []
    assert len(found(tmp_path, text.replace(removal, ""), files)) == 1
