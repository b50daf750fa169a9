cmake_minimum_required(VERSION 3.18)
project(runtime_release LANGUAGES C)

find_package(CUDAToolkit REQUIRED)

# After the toolkit is found and the options are declared, and before anything that the faults would break.
include(BuildlintCheck)
buildlint_check()

add_executable(runtime_release main.c)
target_link_libraries(runtime_release PRIVATE CUDA::toolkit)
