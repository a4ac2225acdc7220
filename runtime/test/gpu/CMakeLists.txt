# These run on CPU devices and on whatever GPUs there are; utils/gpu-check runs them too.
add_library(ShoalTestPrograms OBJECT TestPrograms.cpp)
target_link_libraries(ShoalTestPrograms PUBLIC ShoalRuntimeTesting)
add_executable(DeviceTests
  ../devices/CoalescedTest.cpp ../devices/DeviceGroupTest.cpp ../devices/TransformTest.cpp
  ../devices/QuantizeKernelTest.cpp ../devices/QuantizedTest.cpp GpuExecutorTest.cpp)
target_link_libraries(DeviceTests PRIVATE ShoalTestPrograms GTest::gtest_main)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH tests)
set_source_files_properties(../devices/CoalescedTest.cpp PROPERTIES COMPILE_DEFINITIONS
  SHOAL_COALESCED_CASES="${tests}/devices/reduce_scatter_coalesced.json")
set_source_files_properties(../devices/QuantizeKernelTest.cpp ../devices/QuantizedTest.cpp PROPERTIES
  COMPILE_DEFINITIONS SHOAL_QUANTIZATION_CASES="${tests}/devices/quantization.json"
  COMPILE_OPTIONS -ffp-contract=off)
add_executable(NcclCollectives ../collectives/Nccl.cpp)
target_link_libraries(NcclCollectives PRIVATE ShoalConformance GTest::gtest_main)
shoal_use_precompiled(ShoalTestPch ShoalTestPrograms DeviceTests NcclCollectives)
add_executable(FusedKernels ../../../benchmarks/FusedKernels.cpp)
target_link_libraries(FusedKernels PRIVATE ShoalRuntime)
set_target_properties(DeviceTests NcclCollectives FusedKernels PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} BUILD_RPATH ${CMAKE_BINARY_DIR}/lib)

function(shoal_device_tests target prefix filter)
  add_test(NAME ${prefix}.${target} COMMAND ${target} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${prefix}.${target} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

shoal_device_tests(DeviceTests Cpu */Cpu)
if(NOT TARGET ShoalCuda)
  return()
endif()

add_executable(CudnnAccepts CudnnAccepts.cpp)
target_link_libraries(CudnnAccepts PRIVATE ShoalCudaObjects ShoalCudaLibraries)
set_target_properties(CudnnAccepts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
shoal_use_precompiled(ShoalRuntimePch CudnnAccepts)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)
file(CREATE_LINK ${CUDA_cuda_driver_LIBRARY} ${CMAKE_CURRENT_BINARY_DIR}/driver/libcuda.so.1 SYMBOLIC)

add_subdirectory(../cuda-double cuda-double)
add_executable(CudaDoubleTests OnDoubleTest.cpp ../cuda-double/CudaDoubleTest.cpp)
target_include_directories(CudaDoubleTests SYSTEM PRIVATE
  $<TARGET_PROPERTY:ShoalCudaObjects,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(CudaDoubleTests PRIVATE ShoalCudaOnDouble ShoalTestPrograms GTest::gtest_main)
shoal_use_precompiled(ShoalTestPch CudaDoubleTests)
set_target_properties(CudaDoubleTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(double SHOAL_CUDA_MODULE=$<TARGET_FILE:ShoalCudaOnDouble>)
shoal_device_tests(CudaDoubleTests Double * ${double})
shoal_device_tests(DeviceTests Double -*/Cpu ${double})
add_test(NAME Double.FusedKernels COMMAND FusedKernels 1)
set_tests_properties(Double.FusedKernels PROPERTIES ENVIRONMENT ${double})
shoal_device_tests(NcclCollectives Double * ${double})
shoal_device_tests(NcclCollectives DoubleWithOneGpu * ${double} SHOAL_DOUBLE_DEVICES=1)
