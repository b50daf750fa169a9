cmake_minimum_required(VERSION 3.18)
project(stats LANGUAGES C)

include(BuildlintNVTX RESULT_VARIABLE nvtx_module)
buildlint_find_nvtx()

add_library(stats stats.c)
target_include_directories(stats PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>")
target_link_libraries(stats PUBLIC buildlint::nvtx)

install(TARGETS stats EXPORT stats-targets)
install(FILES include/stats.h DESTINATION include)
install(EXPORT stats-targets NAMESPACE stats:: DESTINATION lib/cmake/stats)
# With the module installed beside the package file, consumers need not know about buildlint.
install(FILES stats-config.cmake "${nvtx_module}" DESTINATION lib/cmake/stats)
