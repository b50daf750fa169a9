cmake_minimum_required(VERSION 3.18)
project(tensor_sum LANGUAGES CXX)

include(BuildlintTorch)
buildlint_prepare_torch()
find_package(Torch REQUIRED)

add_executable(tensor_sum main.cpp)
target_compile_features(tensor_sum PRIVATE cxx_std_20)
target_link_libraries(tensor_sum PRIVATE ${TORCH_LIBRARIES})
