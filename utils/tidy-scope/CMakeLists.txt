# Without clang's headers, utils/lint finds the same faults, but takes longer.
find_path(CLANG_INCLUDE_DIR clang/AST/ASTConsumer.h PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(CLANG_INCLUDE_DIR)
  add_library(ShoalTidyScope MODULE TidyScope.cpp)
  target_include_directories(ShoalTidyScope SYSTEM PRIVATE ${CLANG_INCLUDE_DIR})
  target_compile_options(ShoalTidyScope PRIVATE ${SHOAL_TEST_OPTIMIZATION})
else()
  add_custom_target(ShoalTidyScope)
endif()
