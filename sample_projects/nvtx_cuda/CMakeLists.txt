cmake_minimum_required(VERSION 3.18)

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80)
endif()
project(sum LANGUAGES CXX CUDA)
set(CMAKE_CUDA_STANDARD 17)

include(BuildlintNVTX)
buildlint_find_nvtx(REQUIRED)

add_executable(sum main.cu)
target_link_libraries(sum PRIVATE buildlint::nvtx)
