add_executable(shoal-opt shoal-opt/Main.cpp)
target_link_libraries(shoal-opt PRIVATE ShoalPipelines)

add_executable(shoal-run shoal-run/Main.cpp)
target_link_libraries(shoal-run PRIVATE ShoalDriver ShoalPipelines)

add_executable(shoal-bench shoal-bench/Main.cpp)
target_link_libraries(shoal-bench PRIVATE ShoalDriver)

# The C library's allocator scatters the IR of a large step over the heap, which nearly doubles the
# time to plan it.
find_library(JEMALLOC_LIBRARY jemalloc)
if(JEMALLOC_LIBRARY)
  target_link_libraries(shoal-opt PRIVATE ${JEMALLOC_LIBRARY})
  target_link_libraries(shoal-run PRIVATE ${JEMALLOC_LIBRARY})
endif()

add_subdirectory(shoal-tools)

add_library(ShoalPlugin MODULE plugin/Plugin.cpp)
target_link_libraries(ShoalPlugin PRIVATE ShoalPipelines)
target_link_options(ShoalPlugin PRIVATE LINKER:--as-needed)
target_precompile_headers(ShoalPlugin REUSE_FROM ShoalPch)
set_target_properties(ShoalPlugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
