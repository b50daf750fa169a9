import pytest

from buildlint.model.facts import Declares
from tests.support.projects import findings, lint, load, write


def mkl(root, files, **options):
    return lint(root, files, "MKL", **options)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("mkl==2021.4.0", "error"),
        ("MKL_Include [x] (== 2021.4.0)", "error"),
        ("mkl<=2022", "error"),  # 2022.0.0 was never released
        ("mkl<2022.1", None),
        ("mkl>=2018", None),
        ("mkl==2021.4.0 \\\n    --hash=sha256:00", "error"),
        ("mkl==2021.4.0 \\\n  ; sys_platform == 'win32'", None),
        ("mkl==2021.4.0; platform_machine == 'x86_64' and python_version >= '3'", "error"),
        ("mkl==2021.4.0; extra == 'fast'", "error"),
        ("mkl==2021.4.0; python_version < '3.9'", "warning"),
        ("mkl==2021.4.0; python_version < '3.9'\nmkl==2024.2.2; python_version >= '3.9'", None),
        ("mkl==2021.4.0; python_version < '3'", None),
        ("mkl==${MKL_VERSION}", None),
        ("mkl @ https://example.org/mkl-2021.4.0-py2.py3-none-manylinux1_x86_64.whl", "error"),
        ("https://example.org/mkl-2021.4.0-py2.py3-none-win_amd64.whl", None),
        ("mkl @ file:///opt/build/mkl", None),
        ("mkl is needed", None),
        ("# mkl==2021.4.0", None),
        ("mkl-service==2.4.0", None),
    ],
)
def test_requirement_lines(tmp_path, line, expected):
    assert mkl(tmp_path, {"requirements.txt": line}) == ([f"{expected} MKL001 requirements.txt:1"] if expected else [])


def test_the_span_is_the_requirement_without_its_marker_or_comment(tmp_path):
    [found] = findings(tmp_path, {"requirements.txt": b"  mkl == 2021.4.0 ; os_name == 'posix'  # old"}, "MKL")
    assert (found.column, found.end_column) == (3, 18)


def test_includes_under_any_name_are_followed_and_may_loop(tmp_path):
    files = {"requirements.txt": "-r ci/base.txt", "ci/base.txt": "--requirement=../requirements.txt\nmkl==2021.4.0"}
    assert mkl(tmp_path, files) == ["error MKL001 ci/base.txt:2"]


def test_other_text_files_are_not_requirements(tmp_path):
    assert mkl(tmp_path, {"notes.txt": "mkl==2021.4.0", "data/words.txt": "mkl"}) == []


def test_a_file_named_for_another_platform_counts_only_where_it_is_included(tmp_path):
    assert mkl(tmp_path, {"requirements-win.txt": "mkl==2021.4.0"}) == []
    assert mkl(tmp_path, {"requirements.txt": "-r requirements-win.txt"}) == ["error MKL001 requirements-win.txt:1"]


def test_pyproject_tables(tmp_path):
    pyproject = """
        [build-system]
        requires = ["mkl-devel==2021.4.0"]  # don't "move"
        [project]
        description = '''mkl==2020.0 is "old"'''
        dependencies = ["mkl<2022; sys_platform == \\"linux\\"", "mkl==2019.0; os_name == \\"nt\\""]
        [project."optional-dependencies"]
        static = ['mkl-static<2022']
        [dependency-groups]
        dev = [{include-group = "test"}, "torch==1.13.1"]
        """
    assert mkl(tmp_path, {"pyproject.toml": pyproject}) == [
        "error MKL001 pyproject.toml:2",
        "error MKL001 pyproject.toml:5",
        "error MKL001 pyproject.toml:7",
        "warning MKL005 pyproject.toml:9",
    ]


def test_an_extra_is_solved_with_the_project_and_not_with_other_extras(tmp_path):
    pyproject = """
        [project]
        dependencies = ["mkl>=2023"]
        [project.optional-dependencies]
        a = ["mkl-include==2023.1.0"]
        b = ["mkl-include==2024.2.2"]
        c = ["mkl-include==2022.2.1"]
        """
    assert mkl(tmp_path, {"pyproject.toml": pyproject}) == ["error MKL004 pyproject.toml:6"]


def test_uv_constraints_bound_a_bare_name(tmp_path):
    pyproject = '[project]\ndependencies = ["mkl"]\n[tool.uv]\nconstraint-dependencies = ["mkl<2026"]'
    assert mkl(tmp_path, {"pyproject.toml": pyproject}) == []


def test_poetry_tables(tmp_path):
    pyproject = """
        [tool.poetry.dependencies]
        mkl = "*"
        torch = [
            {version = "1.12.1", platform = "darwin"},
            {version = "^1.13", markers = "sys_platform == 'linux'"},
        ]
        [tool.poetry.group.native.dependencies]
        mkl-include = {version = "~2021.4", python = "<3.9"}
        """
    assert mkl(tmp_path, {"pyproject.toml": pyproject}) == [
        "warning MKL003 pyproject.toml:2",
        "warning MKL005 pyproject.toml:5",
        "warning MKL001 pyproject.toml:8",
    ]


def test_setup_cfg(tmp_path):
    setup = """
        [metadata]
        keywords =
            mkl
        [options]
        install_requires = file: needs.list
        [options.extras_require]
        gpu =
            # torch==1.12.1
            torch<2  # for now
        """
    files = {"setup.cfg": setup, "needs.list": "mkl==2021.4.0"}
    assert mkl(tmp_path, files) == ["error MKL001 needs.list:1", "warning MKL005 setup.cfg:9"]


def test_each_pixi_environment_is_a_solve(tmp_path):
    manifest = """
        [tool.pixi.workspace]
        channels = ["conda-forge"]
        platforms = ["linux-64", "win-64"]
        [tool.pixi.dependencies]
        mkl = "2020.*"
        [tool.pixi.target.linux-64.dependencies]
        mkl = "2024.2.*"
        [tool.pixi.feature.gpu]
        channels = ["pytorch"]
        dependencies = { pytorch = "2.1.*" }
        [tool.pixi.feature.own.dependencies]
        mkl-devel = "2023.*"
        [tool.pixi.feature.unused.dependencies]
        mkl = "2019.*"
        [tool.pixi.feature.windows]
        platforms = ["win-64"]
        dependencies = { mkl-include = "2019.*" }
        [tool.pixi.environments]
        gpu = ["gpu"]
        own = { features = ["own"], no-default-feature = true }
        windows = ["windows"]
        """
    assert mkl(tmp_path, {"pyproject.toml": manifest}) == ["error MKL002 pyproject.toml:7"]


def test_environment_selectors_and_pip_section(tmp_path):
    environment = """
        dependencies:
          - mkl=2020  # [win]
          - sel(osx): mkl=2019
          - mkl[version='<2022']  # [see the notes]
          - pip:
              - -r more.list
        """
    files = {"ci/anything.yaml": environment, "ci/more.list": "torch==1.12.1"}
    assert mkl(tmp_path, files) == ["error MKL001 ci/anything.yaml:4", "warning MKL005 ci/more.list:1"]


def test_a_chart_is_no_environment(tmp_path):
    assert mkl(tmp_path, {"Chart.yaml": "dependencies:\n  - name: mkl\n    version: 1.0\n"}) == []


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ("- mkl {{ old }}", ["error MKL001 recipe/meta.yaml:1"]),
        ("- mkl {{ '2023' if linux else old }}", []),
        ("- mkl {{ environ.get('MKL', '2020') }}", ["error MKL001 recipe/meta.yaml:4"]),
        ("- mkl {{ elsewhere }}", []),
        ("- mkl 2021  # [not (win or osx)]", ["error MKL001 recipe/meta.yaml:4"]),
        ("- mkl 2021  # [py<39]", ["warning MKL001 recipe/meta.yaml:4"]),
        ("- mkl 2021  # [py<39]\n    - mkl 2023  # [py>=39]", []),
        (
            "{% if win %}\n    - mkl 2020\n{% elif linux %}\n    - mkl 2021\n{% endif %}",
            ["error MKL001 recipe/meta.yaml:7"],
        ),
        ("- mkl 2023\n    - mkl-include 2023.1\n{{ environ.get('MORE', '') }}", []),  # a bare version is a prefix here
        ("- mkl-devel", ["error MKL001 conda_build_config.yaml:3"]),
    ],
)
def test_recipes(tmp_path, requirement, expected):
    files = {
        "recipe/meta.yaml": f"{{% set old = '2021.4' %}}\nrequirements:\n  host:\n    {requirement}\n",
        "conda_build_config.yaml": "mkl_devel:\n  - 2019  # [win]\n  - 2021\n  - 2023\n",
    }
    assert mkl(tmp_path, files) == expected


def test_a_recipe_that_skips_linux(tmp_path):
    assert mkl(tmp_path, {"meta.yaml": "build:\n  skip: true  # [unix]\nrequirements:\n  host: [mkl 2021]\n"}) == []


def test_variants_with_no_recipe_are_pins(tmp_path):
    assert mkl(tmp_path, {"conda_build_config.yaml": "mkl:\n  - 2021\n"}) == ["error MKL001 conda_build_config.yaml:2"]


def test_rattler_recipe(tmp_path):
    recipe = """
        context:
          blas: "2021.4"
        outputs:
          - requirements:
              host:
                - if: win
                  then: mkl 2020.*
                  else:
                    - mkl ${{ blas }}.*
          - requirements:
              host: [mkl-devel 2024.*]
        """
    assert mkl(tmp_path, {"recipe.yaml": recipe}) == ["error MKL001 recipe.yaml:2"]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["mkl"\nx', "invalid TOML: Unclosed array (at line 3, column 1)"),
        ("environment.yml", "dependencies:\n  - mkl\n - x: [", "invalid YAML on line 3"),
    ],
)
def test_a_broken_file_is_skipped_with_its_line(tmp_path, name, text, reason):
    assert load(write(tmp_path, {name: text})).tree.skipped[name].startswith(reason)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("requirements.txt", "torch==2.1.2+cu121", {"torch": (2, 1), "cuda": (12, 1)}),
        ("requirements.txt", "-i https://example.org/whl/cu118\ntorch", {"cuda": (11, 8)}),
        ("requirements.txt", "--extra-index-url https://example.org/whl/cu118\ntorch", {}),
        ("requirements.txt", "torch>=2.1\ncmake>=3.18", {}),
        ("requirements.txt", "torch>=2.1,<3\ncmake<5", {}),
        ("requirements.txt", "torch>=2.1,<2.5\ncmake>=3.18,<4", {"torch": (2, 4), "cmake": (3, 31)}),
        ("env.yml", "dependencies: [cuda-version=12, gxx_linux-64=13]", {"cuda": (12, 9), "gcc": (13,)}),
        ("env.yml", "dependencies: [nvidia/label/cuda-12.1.0::cuda-toolkit]", {"cuda": (12, 1)}),
        ("env.yml", "dependencies: [cuda-nvcc=12.4, cuda-version=12]", {"cuda": (12, 4)}),
        ("env.yml", "dependencies: [pytorch-cuda=11.8]", {"cuda": (11, 8)}),
    ],
)
def test_declared_versions(tmp_path, name, text, expected):
    assert {fact.tool: fact.version for fact in load(write(tmp_path, {name: text})).facts.of(Declares)} == expected
