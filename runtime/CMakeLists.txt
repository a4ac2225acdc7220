# The runtime needs no MLIR, and also builds alone: cmake -S runtime -B build-runtime
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(ShoalRuntime VERSION 0.1.0 LANGUAGES C CXX)
  include(${CMAKE_CURRENT_SOURCE_DIR}/../cmake/Defaults.cmake)
  enable_testing()
  set(runtime_alone ON)
endif()

option(SHOAL_RUNTIME_TESTS "Build the runtime's tests, which need GoogleTest" ON)

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_library(OPENBLAS_LIBRARY openblas REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas REQUIRED)
# oneDNN's own CMake package insists on OpenCL headers, which nothing here needs.
find_library(DNNL_LIBRARY dnnl REQUIRED)
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)

# The program format and its helpers: all that the compiler needs of the runtime.
add_library(ShoalProgram STATIC core/Machine.cpp core/Plan.cpp core/Prediction.cpp core/Shapes.cpp
  core/Shards.cpp core/Units.cpp io/File.cpp support/Text.cpp)
target_include_directories(ShoalProgram PUBLIC include)

# For the runtime's own targets, which name its private headers from this folder.
add_library(ShoalRuntimePrivate INTERFACE)
target_include_directories(ShoalRuntimePrivate INTERFACE .)
target_compile_options(ShoalRuntimePrivate INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
target_link_libraries(ShoalRuntimePrivate INTERFACE nlohmann_json::nlohmann_json)
target_link_libraries(ShoalProgram PRIVATE ShoalRuntimePrivate)

add_library(ShoalRuntime STATIC
  collectives/Combine.cpp
  collectives/Job.cpp
  collectives/Moves.cpp
  collectives/Rendezvous.cpp
  collectives/local/LocalCollectives.cpp
  executor/CollectiveTable.cpp
  executor/CpuExecutor.cpp
  executor/CpuRank.cpp
  executor/HostCode.cpp
  executor/Validate.cpp
  io/Json.cpp
  io/RandomArguments.cpp
  io/Safetensors.cpp
  io/Tensors.cpp
  kernels/cpu/Contraction.cpp
  kernels/cpu/Gemm.cpp
  kernels/cpu/Panel.cpp
  kernels/cpu/Product.cpp
  support/Memory.cpp
  support/Threads.cpp)
target_include_directories(ShoalRuntime SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR} ${DNNL_INCLUDE_DIR})
target_link_libraries(ShoalRuntime PUBLIC ShoalProgram Threads::Threads
  PRIVATE ShoalRuntimePrivate ${OPENBLAS_LIBRARY} ${DNNL_LIBRARY} ${CMAKE_DL_LIBS})
# GCC vectorizes loops of unknown length only at -O3.
set_source_files_properties(collectives/Combine.cpp kernels/cpu/Contraction.cpp
  kernels/cpu/Panel.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-O3>)

add_library(ShoalDriver STATIC
  driver/Bench.cpp
  driver/Check.cpp
  driver/CommandLine.cpp
  driver/Driver.cpp
  driver/Inputs.cpp
  driver/Probe.cpp
  driver/Report.cpp
  driver/RunOptions.cpp
  driver/Trace.cpp
  driver/Training.cpp)
target_compile_definitions(ShoalDriver PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(ShoalDriver PUBLIC ShoalRuntime PRIVATE ShoalRuntimePrivate)
