include("${CMAKE_CURRENT_LIST_DIR}/BuildlintNVTX.cmake")
buildlint_find_nvtx(QUIET)

include("${CMAKE_CURRENT_LIST_DIR}/stats-targets.cmake")
