cmake_minimum_required(VERSION 3.25)
project(smooth LANGUAGES CXX)

find_package(CUDAToolkit REQUIRED)

add_executable(smooth main.cpp)
target_link_libraries(smooth PRIVATE CUDA::nvToolsExt)
