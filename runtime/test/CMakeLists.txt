add_library(ShoalRuntimeTesting INTERFACE)
target_link_libraries(ShoalRuntimeTesting INTERFACE ShoalDriver ShoalRuntimePrivate GTest::gtest)
target_compile_options(ShoalRuntimeTesting INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-else> ${SHOAL_TEST_OPTIMIZATION})

# shoal_runtime_test(Name A.cpp B.cpp ...)
function(shoal_runtime_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ShoalRuntimeTesting GTest::gtest_main)
  shoal_use_precompiled(ShoalTestPch ${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()
include(GoogleTest)

shoal_runtime_test(RuntimeTests CheckpointTest.cpp ContractionTest.cpp LauncherTest.cpp
  RankGridTest.cpp RunOptionsTest.cpp TensorsTest.cpp WinogradTest.cpp)
target_compile_definitions(RuntimeTests PRIVATE SHOAL_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Apart, since it replaces operator new to count allocations.
add_library(TestKernels MODULE Kernels.cpp)
shoal_runtime_test(ExecutorTests ExecutorTest.cpp)
target_compile_definitions(ExecutorTests PRIVATE SHOAL_TEST_KERNELS="$<TARGET_FILE:TestKernels>")
add_dependencies(ExecutorTests TestKernels)

add_library(ShoalConformance OBJECT collectives/Conformance.cpp
  collectives/QuantizedConformance.cpp)
set_source_files_properties(collectives/QuantizedConformance.cpp PROPERTIES
  COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(ShoalConformance PUBLIC ShoalRuntimeTesting)
shoal_use_precompiled(ShoalTestPch ShoalConformance)
shoal_runtime_test(LocalCollectives collectives/Local.cpp $<TARGET_OBJECTS:ShoalConformance>)

if(SHOAL_MPI AND MPI_C_FOUND)
  add_executable(MpiCollectives collectives/Mpi.cpp)
  target_compile_definitions(MpiCollectives PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(MpiCollectives PRIVATE ShoalConformance MPI::MPI_C)
  shoal_use_precompiled(ShoalTestPch MpiCollectives)
  set_target_properties(MpiCollectives PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  function(shoal_mpi_test name processes transport filter)
    add_test(NAME MpiCollectives.${name} COMMAND ${MPIEXEC_EXECUTABLE} --allow-run-as-root
      --oversubscribe --bind-to none --mca btl self,${transport} --mca btl_tcp_if_include lo
      --mca oob_tcp_if_include lo -n ${processes}
      $<TARGET_FILE:MpiCollectives> --gtest_brief=1 --gtest_filter=${filter})
  endfunction()
  shoal_mpi_test(TwoProcessesOnSharedMemory 2 vader *)
  shoal_mpi_test(ThreeProcessesOnTcp 3 tcp -MpiHuge.*)
endif()

add_subdirectory(gpu)
