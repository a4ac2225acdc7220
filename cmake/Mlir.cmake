# Finds MLIR, and defines the helpers for targets that use it.
find_package(MLIR CONFIG HINTS ${llvm_prefix}/lib/cmake/mlir)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "Shoal needs MLIR 22 with its headers. On Debian 12, utils/install installs "
    "it and all else; elsewhere, see utils/packages.txt, and set MLIR_DIR if it is installed.")
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Shoal needs MLIR 22, but found ${LLVM_PACKAGE_VERSION}; set MLIR_DIR")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

add_library(ShoalMlir INTERFACE)
target_include_directories(ShoalMlir INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(ShoalMlir SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
# Lets ccache reuse objects across rebuilds of the precompiled header.
target_compile_options(ShoalMlir INTERFACE
  "$<BUILD_INTERFACE:$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>>")

add_library(ShoalPch OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_link_libraries(ShoalPch PRIVATE ShoalMlir)
# Named without its folder, so that the header that CMake generates is the same in every checkout.
target_include_directories(ShoalMlir INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cmake>)
target_precompile_headers(ShoalPch PRIVATE <Precompiled.h>)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/Precompiled.h)
file(SHA256 ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h checksum)
shoal_share_precompiled_header(ShoalPch "${checksum} ${LLVM_PACKAGE_VERSION}")

add_custom_target(ShoalGenerated)

# shoal_tablegen(Ops.td "Ops.h.inc -gen-op-decls" ...)
function(shoal_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  foreach(output IN LISTS ARGN)
    separate_arguments(output)
    mlir_tablegen(${output} EXTRA_INCLUDES ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
  endforeach()
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_public_tablegen_target(${name})
  add_dependencies(ShoalGenerated ${name})
endfunction()

# shoal_library(Name A.cpp B.cpp LINK OtherLibrary ...)
function(shoal_library name)
  cmake_parse_arguments(ARG "" "" LINK ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ShoalMlir ${ARG_LINK})
  target_precompile_headers(${name} REUSE_FROM ShoalPch)
  add_dependencies(${name} ShoalGenerated)
endfunction()
