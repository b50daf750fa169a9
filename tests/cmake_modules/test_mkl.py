"""`buildlint_check_mkl()` against Intel's real headers."""

import os
import sys

import pytest

from tests.cmake_modules.builds import SAMPLES, Build, unwrapped
from tests.support.toolkits import CMAKE_RELEASES, mkl_prefix


@pytest.fixture
def check(project):
    def configure(arguments="", before="", env=None, fails=False, **variables):
        body = f"{before}\ninclude(BuildlintMKL)\nbuildlint_check_mkl({arguments})\n"
        return unwrapped(project(body, "NONE", env=env).configure(fails, **variables))

    return configure


@pytest.mark.parametrize(
    ("year", "arguments", "release"),
    [
        (2022, "", "2022.2"),
        (2022, "MIN 2022.2.1", "2022.2"),
        (2024, "MIN 2024.2", "2024.2"),
        (2024, "MIN 2022 BELOW 2025", "2024.2"),
        (2024, "BELOW 2024.10", "2024.2"),
        (2025, "MIN 2025.1 BELOW 2025.2", "2025.1"),
    ],
)
def test_release_in_range_is_named(year, arguments, release, check):
    assert f"-- buildlint: MKL {release} (" in check(arguments, env={"MKLROOT": mkl_prefix(year)})


@pytest.mark.parametrize(
    ("year", "arguments", "reason"),
    [
        (2021, "", "MKL 2021.4 is older than 2022"),
        (2021, "MIN 2020", "MKL 2021.4 is older than 2022"),
        (2024, "MIN 2024.3", "MKL 2024.2 is too old: this project needs 2024.3 or later"),
        (2024, "BELOW 2024.2", "MKL 2024.2 is too new: this project needs a release before 2024.2"),
        (2025, "MIN 2022 BELOW 2025", "MKL 2025.1 is too new"),
    ],
)
def test_release_out_of_range_stops_the_configure_step(year, arguments, reason, check):
    error = check(arguments, env={"MKLROOT": mkl_prefix(year)}, fails=True)
    assert reason in error
    assert str(mkl_prefix(year) / "include/mkl_version.h") in error


@pytest.mark.parametrize("variable", ["CONDA_PREFIX", "VIRTUAL_ENV", "CMAKE_PREFIX_PATH"])
def test_active_environment_is_read_after_mklroot(variable, check):
    assert "MKL 2021.4" in check(env={variable: mkl_prefix(2021)}, fails=True)
    assert "MKL 2024.2" in check(env={variable: mkl_prefix(2021), "MKLROOT": mkl_prefix(2024)})


@pytest.mark.parametrize(
    "found",
    [
        'set(MKL_INCLUDE_DIR "{}/include")',
        'set(MKL_ROOT "{}")',
        'set(BLAS_LIBRARIES "{}/lib/intel64/libmkl_rt.so" -lm)',
        'add_library(MKL::MKL INTERFACE IMPORTED)\ntarget_include_directories(MKL::MKL INTERFACE "{}/include")',
    ],
)
def test_the_mkl_that_the_project_found_is_the_one_in_use(found, check):
    error = check(before=found.format(mkl_prefix(2021)), env={"MKLROOT": mkl_prefix(2024)}, fails=True)
    assert "MKL 2021.4" in error


@pytest.mark.parametrize(
    ("variable", "value"), [("Python_EXECUTABLE", "bin/python3"), ("CMAKE_PREFIX_PATH", "lib/python3.12/site-packages")]
)
def test_python_of_the_build_leads_to_pips_headers(variable, value, check):
    assert "MKL 2025.1" in check(**{variable: mkl_prefix(2025) / value})


def test_python_on_the_path_leads_to_pips_headers(check, tmp_path):
    prefix = tmp_path / "python"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/python3").symlink_to(sys.executable)
    (prefix / "include").symlink_to(mkl_prefix(2025) / "include")
    assert "MKL 2025.1" in check(env={"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"})


def test_without_mkl_it_says_so_and_goes_on(check, tmp_path):
    assert "no MKL headers found" in check("MIN 2024", env={"MKLROOT": tmp_path, "PATH": ""}, CMAKE_SYSROOT=tmp_path)


def test_header_without_a_version_is_a_warning(check, tmp_path):
    (tmp_path / "mkl_version.h").write_text("/* truncated */\n")
    output = check(MKL_INCLUDE_DIR=tmp_path)
    assert "CMake Warning" in output
    assert "no MKL version was checked" in output


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("MIN", "takes MIN <version> and BELOW <version>, not: MIN"),
        ("MAX 2025", "not: MAX 2025"),
        ("MIN latest", "MIN needs a release such as 2024.1, not 'latest'"),
        ("MIN 2024 BELOW 2024", "no release is left"),
    ],
)
def test_bad_bounds_are_errors_even_without_mkl(arguments, reason, check):
    assert reason in check(arguments, fails=True)


@pytest.mark.parametrize("cmake", CMAKE_RELEASES)
def test_sample_builds_with_a_good_release_and_stops_on_an_old_one(cmake, tmp_path):
    build = Build(SAMPLES / "mkl_guard", tmp_path, cmake, env={"MKLROOT": mkl_prefix(2024)})
    assert "Warning" not in build.configure()
    build.build()
    assert build.run("mkl_release") == ["MKL 2024.2"]

    assert "MKL 2021.4" in unwrapped(build.configure(fails=True, MKL_INCLUDE_DIR=mkl_prefix(2021) / "include"))
