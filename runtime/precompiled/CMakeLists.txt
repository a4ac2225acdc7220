# Most of the time that the runtime's sources take to compile and to lint goes to these headers.
set(common algorithm array atomic charconv chrono cmath condition_variable cstring deque filesystem
  functional map memory mutex numeric optional set span string thread unordered_map variant vector
  nlohmann/json.hpp)

function(shoal_precompile target)
  list(TRANSFORM ARGN REPLACE ".+" "<\\0>" OUTPUT_VARIABLE headers)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ../../cmake/Precompiled.cpp)
  target_precompile_headers(${target} PRIVATE ${headers})
  target_link_libraries(${target} PRIVATE nlohmann_json::nlohmann_json)
  # Lets ccache reuse objects across rebuilds of the precompiled header.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  shoal_share_precompiled_header(${target}
    "${ARGN} ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} ${nlohmann_json_VERSION} ${more_origin}")
endfunction()

# shoal_use_precompiled(ShoalRuntimePch Target ...)
function(shoal_use_precompiled header)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${header})
  endforeach()
endfunction()

shoal_precompile(ShoalRuntimePch ${common})

if(SHOAL_RUNTIME_TESTS)
  set(more_origin ${GTest_VERSION})
  shoal_precompile(ShoalTestPch ${common} fstream random gtest/gtest.h)
  target_link_libraries(ShoalTestPch PRIVATE GTest::gtest)
  target_compile_options(ShoalTestPch PRIVATE ${SHOAL_TEST_OPTIMIZATION})
endif()
