"""The NVTX samples on every CMake and every NVTX, with the ranges that they really emit."""

import pytest

from tests.cmake_modules.builds import SAMPLES, Build
from tests.cmake_modules.nvtx_layouts import PROVIDERS, nvtx_root, recorded
from tests.support.toolkits import CMAKE_RELEASES

# Sample: its program, what that prints, and its range.
RESULTS = {
    "nvtx_c": ("count_primes", "168 primes", "sieve"),
    "nvtx_cpp": ("square_root", "1.41421", "newton"),
    "nvtx_old_project": ("collatz", "111 steps", "collatz"),
    "nvtx_optional": ("report_profiling", "profiling: {provider}", "report"),
}


def check_program(build, folder, sample, provider, recorder):
    program, line, name = RESULTS[sample]
    expected = [line.format(provider=provider), *recorded(provider, name)]
    assert build.run(f"{folder}/{program}", recorder) == sorted(expected)


@pytest.mark.parametrize("layout", PROVIDERS)
@pytest.mark.parametrize("cmake", CMAKE_RELEASES)
def test_samples_emit_through_the_announced_provider(cmake, layout, project, recorder, tmp_path):
    provider = PROVIDERS[layout]
    body = "".join(f'add_subdirectory("{SAMPLES / sample}" {sample})\n' for sample in [*RESULTS, "nvtx_library"])
    build = project(body, cmake=cmake)

    output = build.configure(BUILDLINT_NVTX_ROOT=nvtx_root(layout))
    assert output.count("NVTX provider") == output.count(f"-- buildlint: NVTX provider: {provider}") == 1
    assert output.count("ranges are off") == (provider == "none")
    assert "Warning" not in output
    assert "warning" not in build.build()
    for sample in RESULTS:
        check_program(build, sample, sample, provider, recorder)

    build.install(tmp_path / "prefix")
    consumer = Build(SAMPLES / "nvtx_library/consumer", tmp_path / "consumer", cmake)
    consumer.configure(
        BUILDLINT_NVTX_ROOT=nvtx_root(layout), CMAKE_PREFIX_PATH=tmp_path / "prefix", CMAKE_MODULE_PATH=""
    )
    consumer.build()
    assert consumer.run("mean", recorder) == ["3", *recorded(provider, "main", "stats_mean")]


@pytest.mark.parametrize("sample", RESULTS)
def test_sample_builds_alone(sample, recorder, tmp_path):
    build = Build(SAMPLES / sample, tmp_path)
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root("13.0"))
    build.build()
    check_program(build, ".", sample, "nvtx3", recorder)


def test_exported_library_names_no_path_of_its_build(tmp_path):
    build = Build(SAMPLES / "nvtx_library", tmp_path / "build")
    build.configure(BUILDLINT_NVTX_ROOT=nvtx_root("legacy"))
    build.build()
    build.install(tmp_path / "prefix")

    exported = (tmp_path / "prefix/lib/cmake/stats/stats-targets.cmake").read_text()
    assert 'INTERFACE_LINK_LIBRARIES "buildlint::nvtx"' in exported
    assert str(build.folder) not in exported


@pytest.mark.parametrize(("built_with", "used_with"), [("12.9", "legacy"), ("none", "12.8"), ("legacy", "12.9")])
def test_installed_library_with_another_provider_links_unless_it_needs_the_legacy_library(
    built_with, used_with, tmp_path
):
    library = Build(SAMPLES / "nvtx_library", tmp_path / "library")
    library.configure(BUILDLINT_NVTX_ROOT=nvtx_root(built_with))
    library.build()
    library.install(tmp_path / "prefix")

    consumer = Build(SAMPLES / "nvtx_library/consumer", tmp_path / "consumer")
    consumer.configure(BUILDLINT_NVTX_ROOT=nvtx_root(used_with), CMAKE_PREFIX_PATH=tmp_path / "prefix")
    if built_with == "legacy":
        assert "undefined reference to `nvtxRangePushA'" in consumer.build(fails=True)
    else:
        consumer.build()
        assert consumer.run("mean") == ["3"]
