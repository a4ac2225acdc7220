add_executable(shoal-tools EXCLUDE_FROM_ALL Main.cpp ../shoal-opt/Main.cpp ../shoal-run/Main.cpp)
set_source_files_properties(../shoal-opt/Main.cpp PROPERTIES COMPILE_DEFINITIONS main=shoalOptMain)
set_source_files_properties(../shoal-run/Main.cpp PROPERTIES COMPILE_DEFINITIONS main=shoalRunMain)
target_link_libraries(shoal-tools PRIVATE ShoalDriver ShoalPipelines)
if(JEMALLOC_LIBRARY)
  target_link_libraries(shoal-tools PRIVATE ${JEMALLOC_LIBRARY})
endif()

if(SHOAL_SELF_CONTAINED)
  target_sources(shoal-tools PRIVATE NewerGlibc.c ${CMAKE_BINARY_DIR}/NoOtherTargets.c)
  target_compile_definitions(shoal-tools PRIVATE SHOAL_HOLDS_LINKER)
  target_link_libraries(shoal-tools PRIVATE
    ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a)
endif()
