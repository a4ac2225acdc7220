cmake_minimum_required(VERSION 3.22)
include(cmake/PreferClang.cmake)
project(Shoal VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Defaults.cmake)
include(cmake/Ccache.cmake)
include(cmake/Mlir.cmake)

enable_testing()

add_subdirectory(runtime)
add_subdirectory(include/shoal)
add_subdirectory(lib)
add_subdirectory(tools)
include(cmake/InstallCompiler.cmake)

if(NOT SKBUILD)
  add_subdirectory(benchmarks)
  add_subdirectory(test)
  add_subdirectory(utils/tidy-scope)
endif()

option(SHOAL_PYTHON "Build the Python package's native module, which needs nanobind" OFF)
if(SHOAL_PYTHON)
  add_subdirectory(python)
endif()
