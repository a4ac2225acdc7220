# The CUDA module once more, with the double in place of NVIDIA's libraries.
add_library(ShoalCudaOnDouble SHARED
  Attention.cpp
  BuiltInKernels.cpp
  Cublas.cpp
  Cudnn.cpp
  Grid.cpp
  Kernels.cpp
  Machine.cpp
  Mail.cpp
  Memory.cpp
  Nccl.cpp
  Numbers.cpp
  Streams.cpp)
target_include_directories(ShoalCudaOnDouble INTERFACE .)
target_link_libraries(ShoalCudaOnDouble PRIVATE ShoalCudaObjects)
shoal_use_precompiled(ShoalRuntimePch ShoalCudaOnDouble)
shoal_finish_cuda_module(ShoalCudaOnDouble)
set_source_files_properties(BuiltInKernels.cpp PROPERTIES COMPILE_OPTIONS
  "-ffp-contract=off;-fno-strict-aliasing;-Wno-unknown-pragmas")
set_source_files_properties(Numbers.cpp PROPERTIES COMPILE_OPTIONS "-fassociative-math;-fno-signed-zeros;-fno-trapping-math"
  SKIP_PRECOMPILE_HEADERS ON)
