cmake_minimum_required(VERSION 3.22)
project(Shoal VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Defaults.cmake)
include(cmake/Ccache.cmake)
include(cmake/Mlir.cmake)

enable_testing()

add_subdirectory(runtime)
add_subdirectory(benchmarks)
add_subdirectory(include/shoal)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(test)
add_subdirectory(utils/tidy-scope)
