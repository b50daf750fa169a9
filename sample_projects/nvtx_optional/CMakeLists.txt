cmake_minimum_required(VERSION 3.18)
project(report_profiling LANGUAGES C)

# On a machine with no NVTX the same sources build, and the ranges compile to nothing.
include(BuildlintNVTX)
buildlint_find_nvtx(QUIET)

add_executable(report_profiling main.c)
target_link_libraries(report_profiling PRIVATE buildlint::nvtx)
target_compile_definitions(report_profiling PRIVATE PROFILING="${BUILDLINT_NVTX_PROVIDER}")
