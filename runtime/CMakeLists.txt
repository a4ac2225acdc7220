# The runtime needs no MLIR, and also builds alone: cmake -S runtime -B build-runtime
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(ShoalRuntime VERSION 0.1.0 LANGUAGES C CXX)
  include(${CMAKE_CURRENT_SOURCE_DIR}/../cmake/Defaults.cmake)
  include(${CMAKE_CURRENT_SOURCE_DIR}/../cmake/Ccache.cmake)
  enable_testing()
  set(runtime_alone ON)
endif()

option(SHOAL_RUNTIME_TESTS "Build the runtime's tests, which need GoogleTest" ON)
option(SHOAL_BLAS "Multiply on the CPU with OpenBLAS and oneDNN, and not with slow plain loops" ON)
option(SHOAL_MPI "Build the MPI back end, if MPI is installed" ON)

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(MD_INCLUDE_DIR sha2.h REQUIRED)
find_library(MD_LIBRARY NAMES libmd.a md REQUIRED)
if(SHOAL_MPI)
  find_package(MPI COMPONENTS C)
endif()

if(SHOAL_RUNTIME_TESTS)
  find_package(GTest REQUIRED)
endif()

# Programs are compiled as libraries are, so that one precompiled header serves both.
set(CMAKE_CXX_COMPILE_OPTIONS_PIE ${CMAKE_CXX_COMPILE_OPTIONS_PIC})
# In the same place whether or not the runtime builds alone, so that ccache serves both builds.
add_subdirectory(precompiled ${CMAKE_BINARY_DIR}/precompiled)

# The program format and its helpers: all that the compiler needs of the runtime.
add_library(ShoalProgram STATIC
  core/CollectiveTable.cpp
  core/Machine.cpp
  core/NcclRoute.cpp
  core/Plan.cpp
  core/Prediction.cpp
  core/RankGrid.cpp
  core/Shapes.cpp
  core/Shards.cpp
  core/Units.cpp
  core/Validate.cpp
  io/File.cpp
  io/Json.cpp
  io/ProgramFile.cpp
  io/ProgramVersion1.cpp
  io/TaggedProgram.cpp
  library/Attention.cpp
  library/AttentionPlan.cpp
  library/Convolution.cpp
  library/Library.cpp
  library/Matmul.cpp
  support/Checksum.cpp
  support/Memory.cpp
  support/Spelling.cpp
  support/Text.cpp)
target_include_directories(ShoalProgram SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_include_directories(ShoalProgram PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# For the runtime's own targets, which name its private headers from this folder.
add_library(ShoalRuntimePrivate INTERFACE)
target_include_directories(ShoalRuntimePrivate INTERFACE .)
target_compile_options(ShoalRuntimePrivate INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
target_link_libraries(ShoalRuntimePrivate INTERFACE nlohmann_json::nlohmann_json)
target_link_libraries(ShoalProgram PRIVATE $<BUILD_INTERFACE:ShoalRuntimePrivate>)

add_library(ShoalRuntime STATIC
  checkpoint/Checkpoint.cpp
  checkpoint/Fingerprint.cpp
  checkpoint/Index.cpp
  checkpoint/Reshard.cpp
  checkpoint/Saver.cpp
  checkpoint/WholeTensors.cpp
  checkpoint/Writing.cpp
  collectives/Combine.cpp
  collectives/Job.cpp
  collectives/Launcher.cpp
  collectives/Moves.cpp
  collectives/Rendezvous.cpp
  collectives/local/LocalCollectives.cpp
  collectives/sockets/Admission.cpp
  collectives/sockets/SocketJob.cpp
  collectives/sockets/Sockets.cpp
  collectives/sockets/StoreJob.cpp
  collectives/sockets/TorchStore.cpp
  devices/Broadcast.cpp
  devices/Buckets.cpp
  devices/Coalesced.cpp
  devices/DeviceGroup.cpp
  devices/DeviceTensor.cpp
  devices/HostDevice.cpp
  devices/LoadGpuModule.cpp
  devices/Quantized.cpp
  devices/ReduceAdd.cpp
  devices/ScatterGather.cpp
  executor/CpuRank.cpp
  executor/CpuTeam.cpp
  executor/Executor.cpp
  executor/HostCode.cpp
  executor/Team.cpp
  io/RandomArguments.cpp
  io/Safetensors.cpp
  io/Tensors.cpp
  kernels/cpu/ChannelVectors.cpp
  kernels/cpu/Contraction.cpp
  kernels/cpu/Depthwise.cpp
  kernels/cpu/Method.cpp
  kernels/cpu/Panel.cpp
  kernels/cpu/Product.cpp
  kernels/cpu/Quantize.cpp
  kernels/cpu/TiledAttention.cpp
  kernels/cpu/Winograd.cpp
  kernels/cpu/WinogradTransforms.cpp
  support/Threads.cpp)
target_link_libraries(ShoalRuntime PUBLIC ShoalProgram Threads::Threads
  PRIVATE $<BUILD_INTERFACE:ShoalRuntimePrivate> ${CMAKE_DL_LIBS} ${MD_LIBRARY})
target_include_directories(ShoalRuntime SYSTEM PRIVATE ${MD_INCLUDE_DIR})
# GCC vectorizes loops of unknown length only at -O3.
set_source_files_properties(collectives/Combine.cpp kernels/cpu/Contraction.cpp
  kernels/cpu/Panel.cpp kernels/cpu/TiledAttention.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-O3>)
# A fused multiply-add would make the codes depend on the processor.
set_source_files_properties(kernels/cpu/Quantize.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-strict-aliasing")

if(SHOAL_BLAS)
  find_library(OPENBLAS_LIBRARY openblas REQUIRED)
  find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas REQUIRED)
  # oneDNN's own CMake package insists on OpenCL headers, which nothing here needs.
  find_library(DNNL_LIBRARY dnnl REQUIRED)
  find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)
  target_sources(ShoalRuntime PRIVATE kernels/cpu/Gemm.cpp)
  target_include_directories(ShoalRuntime SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR} ${DNNL_INCLUDE_DIR})
  target_link_libraries(ShoalRuntime PRIVATE ${OPENBLAS_LIBRARY} ${DNNL_LIBRARY})
else()
  target_sources(ShoalRuntime PRIVATE kernels/cpu/PlainGemm.cpp)
endif()
# Compiled in every build, so that it keeps up with Gemm.h.
add_library(ShoalPlainGemm OBJECT kernels/cpu/PlainGemm.cpp)
target_link_libraries(ShoalPlainGemm PRIVATE ShoalProgram ShoalRuntimePrivate)

# Only the self-contained wheel uses these; every build compiles them, so that they keep up.
add_library(ShoalLoadMpi OBJECT collectives/mpi/LoadMpi.cpp collectives/mpi/Module.cpp)
target_link_libraries(ShoalLoadMpi PRIVATE ShoalProgram ShoalRuntimePrivate)
if(SHOAL_MPI AND MPI_C_FOUND)
  set(with_mpi ShoalRuntime)
  if(SHOAL_MPI_MODULE)
    set(with_mpi ShoalMpi)
    target_sources(ShoalRuntime PRIVATE collectives/mpi/LoadMpi.cpp)
    add_library(ShoalMpi MODULE collectives/mpi/Module.cpp)
    target_link_libraries(ShoalMpi PRIVATE ShoalRuntime ShoalRuntimePrivate)
    # Else its own joinMpiJob would lose to one that the process has.
    target_link_options(ShoalMpi PRIVATE LINKER:--no-undefined,--exclude-libs,ALL,-Bsymbolic)
  endif()
  target_sources(${with_mpi} PRIVATE collectives/mpi/MpiCollectives.cpp collectives/mpi/MpiJob.cpp
    collectives/mpi/Network.cpp collectives/mpi/Relay.cpp)
  target_compile_definitions(${with_mpi} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  # By path once installed, so that a project need not look for MPI itself.
  target_link_libraries(${with_mpi} PRIVATE $<BUILD_INTERFACE:MPI::MPI_C> ${MPI_C_LIBRARIES})
else()
  target_sources(ShoalRuntime PRIVATE collectives/mpi/NoMpi.cpp)
endif()

add_subdirectory(gpu)

add_library(ShoalC SHARED c/Api.cpp)
target_link_libraries(ShoalC PRIVATE ShoalRuntime ShoalRuntimePrivate)
target_include_directories(ShoalC INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_options(ShoalC PRIVATE LINKER:--no-undefined,--exclude-libs,ALL)
set_target_properties(ShoalC PROPERTIES OUTPUT_NAME shoal SOVERSION 1 INSTALL_RPATH $ORIGIN
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

add_library(ShoalDriver STATIC
  driver/Backend.cpp
  driver/Bench.cpp
  driver/Check.cpp
  driver/CheckpointTool.cpp
  driver/CommandLine.cpp
  driver/CompiledFile.cpp
  driver/Driver.cpp
  driver/Inputs.cpp
  driver/Probe.cpp
  driver/Profile.cpp
  driver/Report.cpp
  driver/RunOptions.cpp
  driver/StopRequest.cpp
  driver/Trace.cpp
  driver/Training.cpp)
target_compile_definitions(ShoalDriver PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(ShoalDriver PUBLIC ShoalRuntime PRIVATE ShoalRuntimePrivate)
shoal_use_precompiled(ShoalRuntimePch ShoalProgram ShoalRuntime ShoalDriver)

add_executable(shoal-ckpt tools/CheckpointMain.cpp)
target_link_libraries(shoal-ckpt PRIVATE ShoalDriver)

# Beside the compiler's shoal-run, this one is only for tests.
add_executable(ShoalRunCompiled tools/RunMain.cpp)
target_link_libraries(ShoalRunCompiled PRIVATE ShoalDriver)
if(runtime_alone)
  set_target_properties(ShoalRunCompiled PROPERTIES OUTPUT_NAME shoal-run)
else()
  set_target_properties(ShoalRunCompiled PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

include(${CMAKE_CURRENT_SOURCE_DIR}/../cmake/InstallRuntime.cmake)

if(SHOAL_RUNTIME_TESTS)
  add_subdirectory(test)
endif()
