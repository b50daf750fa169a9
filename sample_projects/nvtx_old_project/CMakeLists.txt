cmake_minimum_required(VERSION 3.18)
project(collatz LANGUAGES C)

# These two lines are the whole migration. A machine with only legacy NVTX goes on using it.
include(BuildlintNVTX)
buildlint_find_nvtx()

add_executable(collatz main.c)
target_link_libraries(collatz PRIVATE CUDA::nvToolsExt)
