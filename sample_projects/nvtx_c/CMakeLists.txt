cmake_minimum_required(VERSION 3.18)
project(count_primes LANGUAGES C)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

include(BuildlintNVTX)
buildlint_find_nvtx()

add_executable(count_primes main.c)
target_link_libraries(count_primes PRIVATE buildlint::nvtx)
