cmake_minimum_required(VERSION 3.18)
project(square_root LANGUAGES CXX)

include(BuildlintNVTX)
buildlint_find_nvtx()

add_executable(square_root main.cpp)
target_link_libraries(square_root PRIVATE buildlint::nvtx)
