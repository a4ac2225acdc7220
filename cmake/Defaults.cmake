# Language and optimization settings for the whole project.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

# Without a build type: optimized, with assertions.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-O2>)
  # Optimizing the unit tests takes longer than it saves.
  set(SHOAL_TEST_OPTIMIZATION -O0)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-unused-parameter>")
# libstdc++ 12 warns about its own std::stable_sort under clang.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)

# Installed programs find MLIR and CUDA where the build did.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
