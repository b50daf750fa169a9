import pytest

from tests.support.cases import assert_marked, fixed

E1, W1, E2, W2 = "«error CMAKE001»", "«warning CMAKE001»", "«error CMAKE002»", "«warning CMAKE002»"
MINIMUM = "cmake_minimum_required(VERSION {})".format
NEW = f"{MINIMUM('3.27')}\nproject(a CXX)\n"
FIND = "find_package(CUDA REQUIRED)"
RESCUE = "CMAKE_POLICY_VERSION_MINIMUM"


@pytest.mark.parametrize(
    "text",
    [
        MINIMUM("3.4.3 FATAL_ERROR") + E1,
        MINIMUM("3.5"),
        MINIMUM("2.8...3.4") + E1,
        MINIMUM("2.8.12...3.5"),
        f"{MINIMUM('3.20')}\ncmake_policy(VERSION 2.8){E1}",
        f"set(V 3.1){E1}\n{MINIMUM('${V}')}",
        f"set({RESCUE} 3.5)\n{MINIMUM('3.1')}",
        f"{MINIMUM('3.1')}{E1}\nset({RESCUE} 3.5)",
        f"if(WIN32)\n{MINIMUM('3.1')}\nelse()\n{MINIMUM('3.10')}\nendif()",
        f"if(CMAKE_VERSION VERSION_LESS 4)\n{MINIMUM('3.1')}\nendif()",
        f"{NEW}{FIND}{E2}",
        f"{NEW}find_package(CUDA 11.0 QUIET){W2}\nif(CUDA_FOUND)\ncuda_add_library(k k.cu)\nendif()",
        f"{NEW}find_package(CUDA){E2}\ncuda_add_library(k k.cu)",
        f"{NEW}find_package(CUDA){E2}\nif(NOT CUDA_FOUND)\nmessage(FATAL_ERROR no)\nendif()",
        f"{NEW}if(POLICY CMP0146)\ncmake_policy(SET CMP0146 OLD)\nendif()\n{FIND}",
        f"{NEW}cmake_policy(PUSH)\ncmake_policy(SET CMP0146 OLD)\ncmake_policy(POP)\n{FIND}{E2}",
        f"{NEW}cmake_policy(VERSION 3.26)\n{FIND}",
        f"{NEW}find_package(CUDAToolkit REQUIRED)",
        f'{NEW}option(GPU "")\nif(GPU)\n{FIND}{W2}\nendif()',
        f"{MINIMUM('3.26')}\n{FIND}",
        f"{MINIMUM('3.18')}\ncmake_policy(SET CMP0146 NEW)\n{FIND}{E2}",
        f"{MINIMUM('3.18')}\ncmake_policy(VERSION ${{CMAKE_VERSION}})\n{FIND}{E2}",
    ],
)
def test_on_cmake_4(tmp_path, text):
    assert_marked(tmp_path, {"CMakeLists.txt": text}, "CMAKE", cmake="4.1")


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"CMakeLists.txt": MINIMUM("2.8")}, {"cmake": "3.31"}),
        ({"CMakeLists.txt": MINIMUM("2.8") + E1}, {}),
        ({"CMakeLists.txt": MINIMUM("2.8") + W1, "requirements.txt": "cmake==3.28.1"}, {}),
        ({"CMakeLists.txt": MINIMUM("2.8") + E1}, {"defines": {RESCUE: "3.4"}}),
        ({"CMakeLists.txt": MINIMUM("2.8"), "build.sh": f"cmake -B b -D{RESCUE}=3.5"}, {}),
        ({"CMakeLists.txt": MINIMUM("2.8"), "Dockerfile": f"FROM debian\nCOPY . .\nENV {RESCUE}=3.5\nRUN cmake ."}, {}),
        ({"CMakeLists.txt": MINIMUM("2.8") + E1, "setup.py": f"# no {RESCUE} here"}, {}),
        ({"CMakeLists.txt": f"{NEW}add_subdirectory(a)", "a/CMakeLists.txt": MINIMUM("3.1") + E1}, {}),
        ({"CMakeLists.txt": f"{NEW}set({RESCUE} 3.5)\nadd_subdirectory(a)", "a/CMakeLists.txt": MINIMUM("3.1")}, {}),
        ({"CMakeLists.txt": f"{MINIMUM('3.18...3.30')}\n{FIND}"}, {"cmake": "3.26"}),
        (
            {
                "CMakeLists.txt": f"{NEW}set(CMAKE_MODULE_PATH ${{CMAKE_SOURCE_DIR}})\n{FIND}",
                "FindCUDA.cmake": "set(CUDA_FOUND ON)",
            },
            {},
        ),
    ],
)
def test_toolchains_and_other_files(tmp_path, files, options):
    assert_marked(tmp_path, files, "CMAKE", **options)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (MINIMUM("2.8.12 FATAL_ERROR"), MINIMUM("2.8.12...3.10 FATAL_ERROR")),
        (MINIMUM('"3.1"'), MINIMUM('"3.1...3.10"')),
        (MINIMUM("3.0...3.4"), MINIMUM("3.0...3.10")),
        (f"set(V 3.1)\n{MINIMUM('${V}')}", f"set(V 3.1)\n{MINIMUM('${V}...3.10')}"),
        ("CMAKE_POLICY ( VERSION 2.6 ) # old\r\n", "CMAKE_POLICY ( VERSION 2.6...3.10 ) # old\r\n"),
    ],
)
def test_the_minimum_is_widened(tmp_path, before, after):
    assert fixed(tmp_path, {"CMakeLists.txt": before}, "--fix") == {"CMakeLists.txt": after}


def test_vendored_code_is_not_fixed(tmp_path):
    assert fixed(tmp_path, {"external/a/CMakeLists.txt": MINIMUM("2.8")}, "--fix") == {}
