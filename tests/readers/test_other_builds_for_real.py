"""buildlint reports an error exactly where the real setuptools, Meson and Autoconf builds fail."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

from tests.support.projects import lint, write
from tests.support.toolkits import TOOLCHAINS, cached, installed, nvtx_prefix

pytestmark = pytest.mark.full

CALL = 'int main(void) { nvtxMarkA("start"); return 0; }\n'
MODERN = f"#include <nvtx3/nvToolsExt.h>\n{CALL}"
LEGACY = f"#include <nvToolsExt.h>\n{CALL}"
EITHER = f"#ifdef HAVE_NVTOOLSEXT_H\n#include <nvToolsExt.h>\n#else\n#include <nvtx3/nvToolsExt.h>\n#endif\n{CALL}"


def setup_py(body, source):
    head = 'import os\nfrom setuptools import Extension, setup\ncuda = os.environ["CUDA_HOME"]\nmore = {}\n'
    script = f'{head}{dedent(body)}\nsetup(name="x", py_modules=[], ext_modules=[Extension("x", ["main.c"], **more)])\n'
    return {"setup.py": script, "main.c": source}


def meson_build(body, source):
    head = "project('x', 'c')\ncc = meson.get_compiler('c')\nmore = []\n"
    return {"meson.build": f"{head}{dedent(body)}\nexecutable('x', 'main.c', dependencies: more)\n", "main.c": source}


def configure_ac(body, source):
    script = f"AC_INIT([x], [1])\nAC_PROG_CC\n{dedent(body)}\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n"
    makefile = "x: main.c\n\t@CC@ @DEFS@ @CPPFLAGS@ main.c -o x @LIBS@\n"
    return {"configure.ac": script, "Makefile.in": makefile, "main.c": source}


PROJECTS = {
    "python-links": setup_py('more["libraries"] = ["nvToolsExt"]', MODERN),
    "python-switch": setup_py('if os.getenv("PROFILE"):\n    more["libraries"] = ["nvToolsExt"]', MODERN),
    "python-folder": setup_py('more["include_dirs"] = [f"{cuda}/include/nvtx3"]', LEGACY),
    "python-probe": setup_py(
        """
        if os.path.exists(f"{cuda}/include/nvToolsExt.h"):
            more.update(libraries=["nvToolsExt"], define_macros=[("HAVE_NVTOOLSEXT_H", None)])
        """,
        EITHER,
    ),
    "meson-required": meson_build("more += cc.find_library('nvToolsExt')", MODERN),
    "meson-optional": meson_build("more += cc.find_library('nvToolsExt', required: false)", MODERN),
    "meson-interop": meson_build("more += declare_dependency(link_args: '-lnvtx3interop')", MODERN),
    "meson-probe": meson_build(
        """
        if cc.has_header('nvToolsExt.h')
          more += declare_dependency(compile_args: '-DHAVE_NVTOOLSEXT_H', link_args: '-lnvToolsExt')
        endif
        """,
        EITHER,
    ),
    "autoconf-required": configure_ac("AC_CHECK_LIB([nvToolsExt], [nvtxMarkA], [], [AC_MSG_ERROR([none])])", LEGACY),
    "autoconf-links": configure_ac('LIBS="$LIBS -lnvToolsExt"', MODERN),
    "autoconf-probe": configure_ac("AC_CHECK_HEADERS([nvToolsExt.h])\nAC_CHECK_LIB([nvToolsExt], [nvtxMarkA])", EITHER),
    "autoconf-search": configure_ac(
        "AC_SEARCH_LIBS([nvtxMarkA], [nvToolsExt nvtx3interop], [], [AC_MSG_ERROR([none])])", MODERN
    ),
}


def autoconf_program():
    prefix = TOOLCHAINS / "autoconf"  # a conda prefix cannot be moved, so the cache only marks it as done

    def install(_):
        create = ["micromamba", "create", "--yes", "--quiet", f"--prefix={prefix}", "--override-channels"]
        subprocess.run([*create, "--channel=conda-forge", "autoconf=2.72"], check=True)

    cached("autoconf-installed", install)
    return prefix / "bin/autoconf"


def builds(root, cuda):
    prefix, links = nvtx_prefix(cuda), root / ".links"
    links.mkdir()
    for library in (prefix / "lib").glob("*.so.1"):
        (links / library.stem).symlink_to(library)
    tools = [installed(name) for name in ("setuptools==80.9.0", "meson==1.9.1", "ninja==1.13.0")]
    environment = {
        "PATH": f"{tools[2]}/bin:{os.environ['PATH']}",
        "PYTHONPATH": ":".join(map(str, tools)),
        "CUDA_HOME": str(prefix),
        "CPATH": f"{prefix}/include",
        "LIBRARY_PATH": str(links),
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }
    if (root / "setup.py").exists():
        commands = [[sys.executable, "setup.py", "build_ext"]]
    elif (root / "meson.build").exists():
        commands = [[sys.executable, "-m", "mesonbuild.mesonmain", "setup", ".build"], ["ninja", "-C", ".build"]]
    else:
        commands = [["./configure"], ["make"]]
    return all(subprocess.run(command, cwd=root, env=environment).returncode == 0 for command in commands)


def has_error(root, cuda):
    return any(finding.startswith("error") for finding in lint(root, {}, "NVTX", cuda=cuda))


@pytest.mark.parametrize("cuda", ["12.8", "13.0"])
@pytest.mark.parametrize("name", PROJECTS)
def test_the_verdict_is_the_builds(tmp_path, name, cuda):
    root = write(tmp_path, PROJECTS[name])
    verdicts = {has_error(root, cuda)}
    if name.startswith("autoconf"):
        subprocess.run([autoconf_program()], cwd=root, check=True)
        verdicts.add(has_error(root, cuda))
        (root / "configure.ac").unlink()  # the generated script alone has to give the same
        verdicts.add(has_error(root, cuda))
    assert verdicts == {not builds(root, cuda)}
