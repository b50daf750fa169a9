import pytest

from tests.support.cases import assert_marked, fixed
from tests.support.projects import lint

MACRO = "PGNCCL_ENABLE_HASH"
E, W = "«error NCCL001»", "«warning NCCL001»"
FRAMES = {
    "Makefile": "{}\ng.o: g.cpp\n\t$(CXX) $(CXXFLAGS) -c g.cpp\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(g CXX)\nadd_library(g g.cpp)\n{}\n",
    "setup.py": "from setuptools import *\nsetup(ext_modules=[Extension('g', ['g.cpp'], {})])\n",
    "BUILD": 'cc_library(name = "g", srcs = ["g.cpp"], {})\n',
    "meson.build": "project('g', 'cpp')\n{}\nlibrary('g', 'g.cpp')\n",
    "build.sh": "#!/bin/sh\n{}\n",
    "Dockerfile": "FROM debian\n{}\nRUN pip install .\n",
    "g.cpp": "{}\nint g;\n",
}


def project(name, text):
    return {"g.cpp": "", name: FRAMES[name].format(text.replace("@", MACRO))}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Makefile", f"CXXFLAGS = -D @{E}"),
        ("Makefile", "CXXFLAGS = -D@ -U@"),
        ("Makefile", f"CXXFLAGS = -U@ -D@{E}"),
        ("Makefile", f"CXXFLAGS = -D@{E}\nifdef QUIET\nCXXFLAGS += -U@\nendif"),
        ("Makefile", f"ifdef DEBUG\nCXXFLAGS = -D@{W}\nendif"),
        ("Makefile", "CXXFLAGS = -D@_V2 -DNO_@"),
        ("Makefile", f"CXXFLAGS = -Wp,-D@{E}"),
        ("Makefile", f"@ ?= 0\nCXXFLAGS = -D@=$(@){E}"),
        ("CMakeLists.txt", "add_definitions(-D@)\nremove_definitions(-D@)"),
        ("CMakeLists.txt", "add_compile_definitions(@)\ntarget_compile_options(g PRIVATE -U@)"),
        ("CMakeLists.txt", "target_compile_options(g PRIVATE -U@)\ntarget_compile_definitions(g PRIVATE @)"),
        ("CMakeLists.txt", f"target_compile_definitions(g PRIVATE $<$<CONFIG:Debug>:@>){W}"),
        ("CMakeLists.txt", f'option(@ "" OFF)\ntarget_compile_definitions(g PRIVATE @=$<BOOL:${{@}}>){E}'),
        ("CMakeLists.txt", f"set_source_files_properties(g.cpp PROPERTIES COMPILE_DEFINITIONS @){E}"),
        ("CMakeLists.txt", f'option(@ "" ON){W}'),
        ("CMakeLists.txt", f"set(@ ON){W}"),
        ("CMakeLists.txt", 'option(@ "" OFF)'),
        ("build.sh", f"export @=1{W}\npython setup.py develop"),
        ("build.sh", "export @=0\npython setup.py develop"),
        ("build.sh", f"cmake -B b -DCMAKE_CXX_FLAGS=-D@{E}"),
        ("build.sh", "grep -r -e -D@ ."),
        ("Dockerfile", f"ENV @=1{W}"),
        ("g.cpp", f"#define @ 0{E}"),
        ("g.cpp", f"#ifndef NDEBUG\n#define @{E}\n#endif"),
        ("g.cpp", "// #define @\n#if defined(@)\n#undef @\n#endif"),
    ],
)
def test_findings(tmp_path, name, text):
    assert_marked(tmp_path, project(name, text), "NCCL")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("Makefile", "CXXFLAGS = -O2 -D@=1 -g # hash", "CXXFLAGS = -O2 -g # hash"),
        ("Makefile", "CXXFLAGS += -D@\nA = 1", "A = 1"),
        ("Makefile", "CXXFLAGS = -O2 \\\n  -D@ \\\n  -g", "CXXFLAGS = -O2 \\\n  -g"),
        ("Makefile", "CXXFLAGS = -O2 \\\n  -D@", "CXXFLAGS = -O2 \\\n  "),
        ("Makefile", "CXXFLAGS = -D@=$(HASH) -g", "CXXFLAGS = -g"),
        ("Makefile", "D = A @ B\nCXXFLAGS = $(D:%=-D%)", "D = A B\nCXXFLAGS = $(D:%=-D%)"),
        ("CMakeLists.txt", "target_compile_definitions(g PRIVATE A @)", "target_compile_definitions(g PRIVATE A)"),
        ("CMakeLists.txt", "target_compile_definitions(g PRIVATE\n  @\n)", "target_compile_definitions(g PRIVATE\n)"),
        ("CMakeLists.txt", 'add_compile_definitions("@=1")\n# end', "# end"),
        ("CMakeLists.txt", 'add_compile_definitions("A;@;B")', 'add_compile_definitions("A;B")'),
        ("CMakeLists.txt", "add_compile_definitions(A $<$<CONFIG:Debug>:@>)", "add_compile_definitions(A)"),
        ("CMakeLists.txt", 'set(CMAKE_CXX_FLAGS "-g -D@")', 'set(CMAKE_CXX_FLAGS "-g")'),
        (
            "CMakeLists.txt",
            "set_target_properties(g PROPERTIES COMPILE_DEFINITIONS @)",
            'set_target_properties(g PROPERTIES COMPILE_DEFINITIONS "")',
        ),
        (
            "CMakeLists.txt",
            'set_target_properties(g PROPERTIES COMPILE_FLAGS "-D@")',
            'set_target_properties(g PROPERTIES COMPILE_FLAGS "")',
        ),
        ("setup.py", "define_macros=[('A', 1), ('@', None)]", "define_macros=[('A', 1)]"),
        ("setup.py", "extra_compile_args=['-D@', '-g']", "extra_compile_args=['-g']"),
        ("setup.py", "extra_compile_args=[\n  '-D@',\n  '-g']", "extra_compile_args=[\n  '-g']"),
        ("setup.py", "extra_compile_args=['-D', '@', '-g']", "extra_compile_args=['-g']"),
        ("BUILD", 'defines = ["@=1"]', "defines = []"),
        ("meson.build", "add_project_arguments('-D@', language: 'cpp')", "add_project_arguments(language: 'cpp')"),
        ("build.sh", "g++ -c -D@ g.cpp", "g++ -c g.cpp"),
        ("build.sh", 'export CXXFLAGS="-D@"\nmake', 'export CXXFLAGS=""\nmake'),
        ("build.sh", "nvcc -Xcompiler -D@ -c g.cpp", "nvcc -c g.cpp"),
        ("build.sh", "cmake -B b -DCMAKE_CXX_FLAGS=-D@ .", "cmake -B b -DCMAKE_CXX_FLAGS= ."),
        ("build.sh", "CXXFLAGS=-D@ pip install .", "CXXFLAGS= pip install ."),
        ("Dockerfile", "ENV CXXFLAGS -D@", 'ENV CXXFLAGS ""'),
        ("g.cpp", "#define @ 1\nint f;", "int f;"),
        ("g.cpp", "#define @ /* hash */", "/* hash */"),
    ],
)
def test_the_fix_keeps_the_syntax(tmp_path, name, before, after):
    assert fixed(tmp_path, project(name, before), "--fix", "--select=NCCL") == {name: project(name, after)[name]}
    assert lint(tmp_path, {}, "NCCL") == []


@pytest.mark.parametrize(
    ("before", "after"), [("m.append(('@', 1))\n", ""), ("if m:\n  m.append(('@', 1))\n", "if m:\n  pass\n")]
)
def test_a_statement_that_only_appends_it_goes(tmp_path, before, after):
    text = (
        "from setuptools import *\nm = [('A', 1)]\n{}setup(ext_modules=[Extension('g', [], define_macros=m)])\n".format
    )
    assert fixed(tmp_path, {"setup.py": text(before.replace("@", MACRO))}, "--fix") == {"setup.py": text(after)}


@pytest.mark.parametrize(
    "files",
    [
        project("Makefile", "M = @\nCXXFLAGS = -D$(M)"),
        project("CMakeLists.txt", "macro(f M)\nadd_definitions(-D${M})\nendmacro()\nf(@)"),
        {"setup.py": FRAMES["setup.py"].format("extra_compile_args=('-D@', '-g')")},
        {"vendor/g.cpp": "#define @\n"},
    ],
)
def test_no_fix_where_a_cut_would_change_the_meaning(tmp_path, files):
    assert fixed(tmp_path, {name: text.replace("@", MACRO) for name, text in files.items()}, "--fix") == {}
    assert len(lint(tmp_path, {}, "NCCL")) == 1


@pytest.mark.parametrize(("default", "severity"), [("OFF", "warning"), ("ON", "error")])
def test_an_interface_library_counts_where_it_is_linked(tmp_path, default, severity):
    text = "add_library(debugging INTERFACE)\ntarget_compile_definitions(debugging INTERFACE @)\n"
    text += f'option(DEBUGGING "" {default})\nif(DEBUGGING)\ntarget_link_libraries(g PRIVATE debugging)\nendif()'
    assert lint(tmp_path, project("CMakeLists.txt", text)) == [f"{severity} NCCL001 CMakeLists.txt:5"]
