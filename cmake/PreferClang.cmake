# Before project(): chooses the clang and lld of the LLVM that Shoal links, which build it several
# times faster than GCC does, unless the user names a compiler. scikit-build-core sets CXX by
# itself, so in a wheel's build only CMAKE_CXX_COMPILER counts.
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT DEFINED CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX})
   AND llvm_prefix AND EXISTS ${llvm_prefix}/bin/clang++)
  set(CMAKE_C_COMPILER ${llvm_prefix}/bin/clang CACHE FILEPATH "The C compiler")
  set(CMAKE_CXX_COMPILER ${llvm_prefix}/bin/clang++ CACHE FILEPATH "The C++ compiler")
  if(EXISTS ${llvm_prefix}/bin/ld.lld)
    foreach(kind EXE MODULE SHARED)
      set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld)
    endforeach()
  endif()
endif()
