cmake_minimum_required(VERSION 3.18)
project(mean LANGUAGES C)

find_package(stats REQUIRED)

add_executable(mean main.c)
target_link_libraries(mean PRIVATE stats::stats)
