# The CUDA module, which the runtime loads only for a GPU run.
set(SHOAL_CUDA AUTO CACHE STRING "Build the GPU back end: ON, OFF, or AUTO for where CUDA is found")
if(NOT SHOAL_CUDA)
  return()
endif()

find_package(CUDAToolkit 13 QUIET)
if(CUDAToolkit_FOUND)
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ${CUDAToolkit_LIBRARY_DIR})
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
  find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(NOT (TARGET CUDA::cublasLt AND CUDAToolkit_NVCC_EXECUTABLE AND NCCL_LIBRARY AND NCCL_INCLUDE_DIR
        AND CUDNN_LIBRARY AND CUDNN_INCLUDE_DIR))
  if(NOT SHOAL_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "The GPU back end needs CUDA 13 with nvcc, cuBLASLt, NCCL and cuDNN")
  endif()
  message(STATUS "No GPU back end: it needs CUDA 13 with nvcc, cuBLASLt, NCCL and cuDNN")
  return()
endif()

# A driver refuses PTX from a newer toolkit, so each GPU gets machine code; sm_80's also serves
# sm_86. The PTX is for GPUs that come later.
set(architectures -gencode arch=compute_80,code=compute_80)
foreach(architecture 80 89 90 100 120)
  list(APPEND architectures -gencode arch=compute_80,code=sm_${architecture})
endforeach()
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH runtime)
function(shoal_fat_binary name symbol)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "OPTIONS;HEADERS")
  set(source ${runtime}/gpu/kernels/${name}.cu)
  set(fat_binary ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
  add_custom_command(OUTPUT ${fat_binary}.c BYPRODUCTS ${fat_binary}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -fatbin --no-compress ${arg_OPTIONS} ${architectures}
      -Xptxas --warn-on-spills -I${runtime} -I${runtime}/include ${source} -o ${fat_binary}
    COMMAND ${CUDAToolkit_BIN_DIR}/bin2c --const --type longlong --name ${symbol} ${fat_binary}
      > ${fat_binary}.c
    DEPENDS ${source} kernels/Parameters.h ../include/shoal/runtime/Segment.h ${arg_HEADERS}
    VERBATIM)
  set_source_files_properties(${fat_binary}.c PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endfunction()
shoal_fat_binary(Kernels shoalFatBinary HEADERS ../kernels/Dropout.h)
# Without fused multiply-adds, so that the codes are the CPU's.
shoal_fat_binary(Quantize shoalQuantizeFatBinary OPTIONS --fmad=false
  HEADERS ../kernels/GroupArithmetic.h kernels/QuantizeParameters.h
    ../include/shoal/runtime/Quantization.h)

# With CUDA's headers but none of its libraries, so that tests can link it to a double.
add_library(ShoalCudaObjects OBJECT
  ${CMAKE_CURRENT_BINARY_DIR}/Kernels.fatbin.c
  ${CMAKE_CURRENT_BINARY_DIR}/Quantize.fatbin.c
  Crew.cpp
  Cuda.cpp
  GpuCollectives.cpp
  GpuDevice.cpp
  GpuRank.cpp
  GpuStep.cpp
  GpuTeam.cpp
  HostLink.cpp
  Lane.cpp
  Libraries.cpp
  Module.cpp
  nccl/Communicators.cpp
  nccl/NcclLink.cpp
  kernels/BlockedAttention.cpp
  kernels/Cublas.cpp
  kernels/Cudnn.cpp
  kernels/CudnnGraph.cpp
  kernels/FusedAttention.cpp
  kernels/KernelLibrary.cpp
  kernels/QuantizeKernels.cpp)
target_include_directories(ShoalCudaObjects SYSTEM PUBLIC
  ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR} ${CUDNN_INCLUDE_DIR})
target_link_libraries(ShoalCudaObjects PUBLIC ShoalRuntime ShoalRuntimePrivate)
shoal_use_precompiled(ShoalRuntimePch ShoalCudaObjects)

function(shoal_finish_cuda_module target)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
  target_link_options(${target} PRIVATE LINKER:--as-needed,--no-undefined,--exclude-libs,ALL)
endfunction()

# NVIDIA's libraries, with the code that the double replaces. The Python package
# nvidia-cudnn-frontend has the frontend's headers, beside its module.
set(frontend_hints)
if(Python_EXECUTABLE)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*sys.path, sep=';', end='')"
                  OUTPUT_VARIABLE frontend_hints)
endif()
if(NOT EXISTS "${CUDNN_FRONTEND_INCLUDE_DIR}")
  unset(CUDNN_FRONTEND_INCLUDE_DIR CACHE)
endif()
find_path(CUDNN_FRONTEND_INCLUDE_DIR cudnn_frontend.h HINTS ${frontend_hints} PATH_SUFFIXES include)
if(CUDNN_FRONTEND_INCLUDE_DIR)
  add_library(ShoalCudaLibraries STATIC kernels/AttentionGraph.cpp)
  target_include_directories(ShoalCudaLibraries SYSTEM PRIVATE ${CUDNN_FRONTEND_INCLUDE_DIR})
  # It only sets graphs up, and would take minutes to optimize.
  target_compile_options(ShoalCudaLibraries PRIVATE -O0 -fexceptions -frtti)
  target_link_libraries(ShoalCudaLibraries PUBLIC CUDA::nvrtc)
else()
  message(STATUS "No fused attention on GPUs: it needs CUDNN_FRONTEND_INCLUDE_DIR")
  add_library(ShoalCudaLibraries STATIC kernels/NoAttentionGraph.cpp)
endif()
target_include_directories(ShoalCudaLibraries SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
target_link_libraries(ShoalCudaLibraries PRIVATE ShoalRuntime ShoalRuntimePrivate
  PUBLIC CUDA::cudart CUDA::cublasLt ${NCCL_LIBRARY} ${CUDNN_LIBRARY})
add_library(ShoalCuda MODULE)
target_link_libraries(ShoalCuda PRIVATE ShoalCudaObjects ShoalCudaLibraries)
shoal_finish_cuda_module(ShoalCuda)
