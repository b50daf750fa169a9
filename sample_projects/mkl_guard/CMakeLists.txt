cmake_minimum_required(VERSION 3.18)
project(mkl_release LANGUAGES C)

find_path(MKL_INCLUDE_DIR mkl_version.h HINTS ENV MKLROOT ENV CONDA_PREFIX ENV VIRTUAL_ENV
  PATH_SUFFIXES include mkl REQUIRED)

# MKL 2026 changes the library's soname, so a program built with it cannot run beside an older one.
include(BuildlintMKL)
buildlint_check_mkl(MIN 2022.2 BELOW 2026)

add_executable(mkl_release main.c)
target_include_directories(mkl_release PRIVATE "${MKL_INCLUDE_DIR}")
