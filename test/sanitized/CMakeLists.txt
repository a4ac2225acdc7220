# The runtime's tests under sanitizers, and the fuzzers. Only the sources under test are compiled
# again: their objects come first in the link, and the ordinary libraries supply the rest.
set(runtime ${PROJECT_SOURCE_DIR}/runtime)

# Compiled in every build, so that they keep up with the parsers.
add_library(ShoalFuzzTargets OBJECT FuzzCheckpointIndex.cpp FuzzProgram.cpp FuzzSafetensors.cpp
  MutateText.cpp)
target_link_libraries(ShoalFuzzTargets PRIVATE ShoalRuntime ShoalRuntimePrivate)
target_compile_definitions(ShoalFuzzTargets PRIVATE
  SHOAL_FIXTURES="${PROJECT_SOURCE_DIR}/test/e2e/fixtures")
shoal_library(ShoalFuzzImport FuzzStableHlo.cpp LINK ShoalImport)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()
find_package(GTest REQUIRED)
find_package(MPI QUIET COMPONENTS C)

# instrument(Name HEADER H.h FLAGS ... TARGETS ... MATCHING regex) makes an object library of the
# targets' sources that match. What links it gets the flags too.
function(instrument name)
  cmake_parse_arguments(ARG "" "HEADER;MATCHING" "FLAGS;TARGETS" ${ARGN})
  add_library(${name}Flags INTERFACE)
  target_compile_options(${name}Flags INTERFACE ${ARG_FLAGS} -O0 -gline-tables-only -ffp-contract=off
    -Wno-missing-field-initializers "SHELL:-Xclang -fno-pch-timestamp")
  target_include_directories(${name}Flags INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
  add_library(${name}Pch OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL)
  foreach(target IN LISTS ARG_TARGETS)
    get_target_property(folder ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "${ARG_MATCHING}")
    list(TRANSFORM sources PREPEND ${folder}/)
    target_sources(${name} PRIVATE ${sources})
    target_compile_definitions(${name}Flags INTERFACE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
    target_include_directories(${name}Flags SYSTEM INTERFACE
      $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    add_dependencies(${name} ${target})
  endforeach()
  target_link_libraries(${name}Pch PRIVATE ${name}Flags)
  target_link_libraries(${name} PRIVATE ${name}Flags)
  target_link_options(${name} INTERFACE ${ARG_FLAGS})
  cmake_path(GET ARG_HEADER FILENAME header)
  target_precompile_headers(${name}Pch PRIVATE <${header}>)
  shoal_share_precompiled_header(${name}Pch ${ARG_HEADER})
  target_precompile_headers(${name} REUSE_FROM ${name}Pch)
  set_target_properties(${name} ${name}Pch PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# instrumented_executable(Name Instrumented OBJECTS ... LINK ...)
function(instrumented_executable name instrumented)
  cmake_parse_arguments(ARG "" "" "OBJECTS;LINK" ${ARGN})
  # Of an inline function, the linker keeps the first copy.
  add_executable(${name} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${instrumented}> ${ARG_OBJECTS})
  target_link_libraries(${name} PRIVATE ${instrumented} ${ARG_LINK})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

set(standard ${CMAKE_CURRENT_SOURCE_DIR}/StandardLibrary.h)
set(checks -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)

# `ctest -C Sanitized -L sanitized` runs these tests, once the target SanitizedTests is built.
instrument(Address HEADER ${standard} FLAGS ${checks} TARGETS ShoalProgram ShoalRuntime ShoalDriver
  MATCHING "^(checkpoint|collectives|core|devices|executor|io|kernels|library|support)/|CommandLine|RunOptions")
instrument(Thread HEADER ${standard} FLAGS -fsanitize=thread TARGETS ShoalRuntime MATCHING
  "Checkpoint|Collectives|Combine|Contraction|Cpu[RT]|DeviceGroup|Gemm|Rendezvous|Reshard|Saver|Threads")
# The executor's tests replace operator new, as the C++ part of TSan does.
target_link_options(Thread INTERFACE LINKER:--allow-multiple-definition)
add_custom_target(SanitizedTests)

function(sanitized_test instrumented suite filter)
  set(name ${instrumented}${suite})
  get_target_property(libraries ${suite} LINK_LIBRARIES)
  get_target_property(shared ${suite} SOURCES)
  list(FILTER shared INCLUDE REGEX TARGET_OBJECTS)
  instrumented_executable(${name} ${instrumented} OBJECTS $<TARGET_OBJECTS:${suite}> ${shared}
    LINK ${libraries})
  add_dependencies(${name} ${suite})
  add_dependencies(SanitizedTests ${name})
  add_test(NAME ${instrumented}.${suite} CONFIGURATIONS Sanitized
    COMMAND ${name} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${instrumented}.${suite} PROPERTIES LABELS sanitized)
endfunction()

foreach(instrumented Address Thread)
  sanitized_test(${instrumented} RuntimeTests *)
  sanitized_test(${instrumented} ExecutorTests *)
  sanitized_test(${instrumented} LocalCollectives *)
  sanitized_test(${instrumented} DeviceTests */Cpu)
endforeach()

# utils/fuzz builds and runs these.
list(APPEND checks -fsanitize=fuzzer)
instrument(FuzzedFormats HEADER ${standard} FLAGS ${checks} TARGETS ShoalProgram ShoalRuntime
  MATCHING "Checkpoint|Index|Json|Plan|Prediction|Program|library/|Safetensors|Shapes|Shards|Validate")
instrument(FuzzedImport HEADER ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h FLAGS ${checks}
  TARGETS ShoalImport ShoalPrim MATCHING "Reader|StableHlo/|Support/|Constraints")

function(fuzzer name instrumented own)
  instrumented_executable(Fuzz${name} ${instrumented} LINK ${ARGN} OBJECTS
    "$<FILTER:$<TARGET_OBJECTS:ShoalFuzzTargets>,INCLUDE,${own}>")
endfunction()
fuzzer(CheckpointIndex FuzzedFormats "Index|MutateText" ShoalRuntime)
fuzzer(Program FuzzedFormats FuzzProgram ShoalRuntime)
fuzzer(Safetensors FuzzedFormats "Safetensors|MutateText" ShoalRuntime)
fuzzer(StableHlo FuzzedImport MutateText ShoalFuzzImport)
