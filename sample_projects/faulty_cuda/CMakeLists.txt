cmake_minimum_required(VERSION 3.18)

set(CMAKE_CUDA_ARCHITECTURES 60 70 80)
set(CMAKE_CUDA_STANDARD 14)
project(total LANGUAGES CXX CUDA)

add_executable(total main.cu)
