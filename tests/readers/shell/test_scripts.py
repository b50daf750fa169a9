"""What script files make buildlint report."""

import pytest

from tests.support.projects import findings, lint, load, write

OLD = "pip install mkl==2021.4.0"


def script(tmp_path, text, select, files=None, **options):
    """Each finding as "severity:line"."""
    found = lint(tmp_path, {"run.sh": text, **(files or {})}, select, **options)
    return [f"{entry.split()[0]}:{entry.rpartition(':')[2]}" for entry in found]


@pytest.mark.parametrize(
    "text",
    [
        f"sudo -H -u builder env A=1 {OLD}",
        f"time timeout 10m conda run -n base {OLD}",
        f'retry() {{ "$@" || (sleep 1 && "$@"); }}; retry {OLD}',
        f"with_retries 3 {OLD}",
        f"$SUDO {OLD}",
        '"$PYTHON" -m pip install mkl==2021.4.0',
        "$PIP_CMD install mkl==2021.4.0",
        f'bash -lc "{OLD}"',
        f"apt-get update && {OLD} || true",
        f'[ -z "$1" ] && {{ echo usage; exit 1; }}; {OLD}',
        f'if [ "$1" = --help ]; then exit 0; fi; {OLD}',
        f'case "$(uname -s)" in Linux*) {OLD};; esac',
        'pip install "mkl==${VERSION:-2021.4.0}"',
        'if [ -z "$V" ]; then V=2021.4.0; fi; pip install mkl==$V',
        'packages=(numpy mkl==2021.4.0); pip install "${packages[@]}"',
        f'docker run --rm -v "$PWD":/src --gpus all python:3.10 {OLD}',
        f"on=1; while [ $# -gt 0 ]; do case $1 in --off) on=0;; esac; shift; done; [ $on = 1 ] && {OLD}",
        f"echo '{OLD}' > later.sh; bash later.sh",
    ],
)
def test_reached_by_default(tmp_path, text):
    assert script(tmp_path, text, "MKL001") == ["error:1"]


@pytest.mark.parametrize(
    "text",
    [
        f'if [ "$(hostname)" = a ]; then {OLD}; fi',
        f'if [ "${{OLD_BLAS:-0}}" = 1 ]; then {OLD}; fi',
        f"python -c 'import mkl' || {OLD}",
        f"command -v conda && {OLD}",
        f"[ -f /opt/done ] && exit 0; {OLD}",
        f'old() {{ {OLD}; }}\n"$@"',
    ],
)
def test_reached_only_sometimes(tmp_path, text):
    assert script(tmp_path, text, "MKL001") == ["warning:1"]


@pytest.mark.parametrize(
    "text",
    [
        f"echo {OLD}",
        f"log_error {OLD}",
        f"cat <<E\n{OLD}\nE",
        f"unused() {{ {OLD}; }}; true",
        f"exit 0; {OLD}",
        f'if [ -n "$A" ]; then exit 1; {OLD}; fi',
        f'if [[ "$OSTYPE" == darwin* ]]; then {OLD}; fi',
        f'if [[ "$BUILD_ENVIRONMENT" == *macos* ]]; then {OLD}; fi',
        f'[ "$(uname -m)" = aarch64 ] && {OLD}',
        "V=2021.4.0; V=2024.2.2; pip install mkl==$V",
        "V=2024.2.2; (V=2021.4.0); pip install mkl==$V",
        f'if [ -n "$A" ]; then {OLD}; else pip install mkl==2024.2.2; fi',
    ],
)
def test_not_reached(tmp_path, text):
    assert script(tmp_path, text, "MKL001") == []


def test_a_finding_points_to_the_value_and_relates_its_use(tmp_path):
    (finding,) = findings(tmp_path, {"a.sh": 'v="2021.4.0"\n\npip install "mkl==$v"\n'}, "MKL")
    assert (finding.line, finding.column, finding.end_column) == (1, 4, 12)
    assert [place.line for place in finding.related] == [3]


@pytest.mark.parametrize(
    "folder", ['$(dirname "$0")', '$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)', "$ROOT/ci", "ci"]
)
def test_sourced_files_share_variables_and_functions(tmp_path, folder):
    files = {
        "ci/run.sh": f'V=2021.4.0\nsource "{folder}/lib.sh"\nblas\n',
        "ci/lib.sh": 'blas() { pip install "mkl==${V:-2020.0}"; }\n',
    }
    assert lint(tmp_path, files, "MKL") == ["error MKL001 ci/run.sh:1"]


def test_a_caller_need_not_say_anything_of_interest_itself(tmp_path):
    files = {"run.sh": ". ./lib.sh\nblas\n", "lib.sh": f"blas() {{ {OLD}; }}\n"}
    assert lint(tmp_path, files, "MKL") == ["error MKL001 lib.sh:1"]


def test_a_started_script_gets_arguments_and_exported_variables(tmp_path):
    files = {"a.sh": "export MKL=2021.4.0\nbash b.sh\n./b.sh 2020.0\n", "b.sh": "pip install mkl==${1:-$MKL}\n"}
    assert lint(tmp_path, files, "MKL") == ["error MKL001 a.sh:1", "error MKL001 a.sh:3"]


@pytest.mark.parametrize(("platform", "expected"), [("linux", 0), ("windows", 1)])
def test_a_script_named_for_a_platform_follows_it(tmp_path, platform, expected):
    assert len(lint(tmp_path, {"ci/win-build.sh": "pip install mkl\n"}, "MKL", platform=platform)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ccache $CXX a.c $FLAGS -lnvToolsExt", ["error:1"]),
        ("gcc a.c -lnvToolsExt || exit 1", ["error:1"]),
        ("gcc a.c -lnvToolsExt || gcc a.c", []),
        ("if gcc -lnvToolsExt -o /dev/null a.c; then L=-lnvToolsExt; fi; gcc a.c $L", []),
        ("ldconfig -p | grep -q libnvToolsExt && L=-lnvToolsExt; gcc a.c $L", []),
        ('[ -f $CUDA_HOME/lib64/libnvToolsExt.so ] && HAS=1; [ "$HAS" = 1 ] && gcc a.c -lnvToolsExt', []),
        ("[ -f $CUDA_HOME/lib64/libnvToolsExt.so ] || exit 1", ["error:1"]),
        ("cp /usr/local/cuda/lib64/libnvToolsExt.so.1 dist/", ["error:1"]),
        ("cp /usr/local/cuda/lib64/libnvToolsExt.so* dist/ || true", []),
        ("cp /usr/local/cuda-12.4/lib64/libnvToolsExt.so.1 dist/", []),
        ("ln -s $SITE/nvidia/nvtx/lib/libnvToolsExt.so.1 /usr/local/cuda/lib64/libnvToolsExt.so", []),
        ("ln -s /usr/local/cuda/lib64/libnvToolsExt.so.1 lib/", ["warning:1"]),
        ("rm -f /usr/local/cuda/lib64/libnvToolsExt.so.1", []),
        ("export LDFLAGS=-lnvToolsExt", []),
        ("export LDFLAGS=-lnvToolsExt; ./configure && make", ["error:1"]),
        ("LDFLAGS=-lnvToolsExt; make", []),
        ("make LDLIBS=-lnvToolsExt", ["error:1"]),
        ('cmake -DCMAKE_EXE_LINKER_FLAGS="-lm -lnvToolsExt" .', ["error:1"]),
    ],
)
def test_the_legacy_library(tmp_path, text, expected):
    assert script(tmp_path, text, "NVTX002", cuda="13.0") == expected


@pytest.mark.parametrize(
    "major",
    [
        "${CUDA_VERSION%%.*}",
        "$(nvcc --version | grep release | sed 's/.*release //' | cut -d. -f1)",
        "$(nvcc -V | awk '/release/ {print $5}' | cut -d. -f1)",
    ],
)
@pytest.mark.parametrize(("cuda", "expected"), [("12.8", []), ("12.9", ["error:1"]), ("13.0", [])])
def test_a_version_test_follows_the_toolchain(tmp_path, major, cuda, expected):
    text = f'if [ "{major}" -lt 13 ]; then gcc a.c -lnvToolsExt; fi'
    assert script(tmp_path, text, "NVTX002", cuda=cuda) == expected


def test_the_version_of_the_toolkit_declares_none(tmp_path):
    text = "conda install cudatoolkit=$CUDA_VERSION\ndocker run nvidia/cuda:$CUDA_VERSION-devel-ubuntu22.04\n"
    assert [version.role for version in load(write(tmp_path, {"a.sh": text})).versions_of("cuda")] == ["assumed"]


LISTS = "cmake_minimum_required(VERSION 3.25)\n{}project(p CUDA)\nadd_library(k k.cu)\n"


@pytest.mark.parametrize(
    ("text", "before_project", "expected"),
    [
        ('for a in 70 80; do\nG+=" -gencode arch=compute_$a,code=sm_$a"; done; nvcc $G k.cu', "", ["error:1"]),
        ("export NVCC_APPEND_FLAGS=-arch=sm_70\nnvcc -arch=sm_80 k.cu", "", ["error:1"]),
        ("export NVCC_PREPEND_FLAGS=-arch=sm_70\nnvcc -arch=sm_80 k.cu", "", []),
        ("mkdir b; cd b; cmake -D CMAKE_CUDA_ARCHITECTURES:STRING='70;80' ..", "", ["error:1"]),
        ("export CUDAARCHS=70\ncmake -B b", "", ["error:1"]),
        ("export CUDAARCHS=70\ncmake -B b -DCMAKE_CUDA_ARCHITECTURES=80", "", []),
        ("cmake -B b -DCMAKE_CUDA_ARCHITECTURES=70", "set(CMAKE_CUDA_ARCHITECTURES 80)\n", []),
        ("export TORCH_CUDA_ARCH_LIST=7.0\npython train.py", "", []),
        ("export TORCH_CUDA_ARCH_LIST=7.0\npip install git+https://example.com/apex", "", ["warning:1"]),
    ],
)
def test_architectures_take_effect_in_a_build(tmp_path, text, before_project, expected):
    files = {"CMakeLists.txt": LISTS.format(before_project), "k.cu": ""}
    assert script(tmp_path, text, "CUDA001", files, cuda="13.0") == expected


def test_a_makefile_that_sets_its_flags_ignores_the_environment(tmp_path):
    files = {"Makefile": "CXXFLAGS = -O2\na.o: a.cpp\n", "a.cpp": ""}
    assert script(tmp_path, "CXXFLAGS=-DPGNCCL_ENABLE_HASH make", "NCCL", files) == []
    assert script(tmp_path, "make CXXFLAGS=-DPGNCCL_ENABLE_HASH", "NCCL", files) == ["error:1"]


def test_a_syntax_error_that_hides_something_is_reported(tmp_path):
    files = {"hides.sh": f"true\nif true; then\n{OLD}\n", "harmless.sh": f"{OLD}\necho 'open\n"}
    assert load(write(tmp_path, files)).tree.skipped == {"hides.sh": "shell syntax on line 2: `fi` is missing"}


def test_deep_nesting_is_skipped_with_its_reason(tmp_path):
    project = load(write(tmp_path, {"a.sh": "echo " + "$(" * 5000 + OLD + ")" * 5000}))
    assert "nested more than" in project.tree.skipped["a.sh"]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("pip install 'torch >=1.10, <2'", "MKL005"),
        ("pip install Torch==1.13.1", "MKL005"),
        ("conda install --channel=pytorch pytorch", "MKL002"),
        ("pip install -r deps.list", "MKL001"),
        ("nvcc \\\r\n -arch=compute_70 k.cu", "CUDA001"),
        ("ln -sf g++-16 /usr/bin/g++; nvcc k.cu", "CUDA003"),
    ],
)
def test_the_quick_search_misses_no_spelling(tmp_path, text, rule):
    assert len(lint(tmp_path, {"a.sh": text.encode(), "deps.list": "mkl==2021.4.0"}, rule, cuda="13.0")) == 1


def test_settings_for_nvcc_do_not_apply_to_clang(tmp_path):
    text = "CUDACXX=clang++ CUDAHOSTCXX=clang++-30 CUDAARCHS=70 cmake -B b"
    assert script(tmp_path, text, "CUDA", {"CMakeLists.txt": LISTS.format(""), "k.cu": ""}, cuda="13.0") == []


def test_a_script_that_installs_a_toolkit_builds_with_that_one(tmp_path):
    files = {"Dockerfile": "FROM nvidia/cuda:13.0.0-devel-ubuntu22.04"}
    assert script(tmp_path, "apt-get install cuda-toolkit-12-4; nvcc -arch=sm_70 k.cu", "CUDA", files) == ["warning:1"]
