# For the wheel that utils/wheel builds against an old glibc: links all else in, or ships it.
set(SHOAL_MPI_MODULE ON)
set(SHOAL_LINKER /proc/self/exe)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(-static-libstdc++ -static-libgcc LINKER:--gc-sections,--icf=all,--as-needed)

# lld takes archives in any order, and only the members that something needs.
file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_library(JEMALLOC_LIBRARY libjemalloc_pic.a REQUIRED)
target_link_libraries(ShoalMlir INTERFACE ${archives} ${ZLIB_ARCHIVE} ${ZSTD_ARCHIVE} rt dl pthread)

# These stand in for the back ends of other processors, which are half of LLVM.
set(unused_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused_targets ${LLVM_NATIVE_ARCH} NVPTX)
# lld would want Polly only for link-time optimization.
set(no_targets "void _Z18getPollyPluginInfov(void) { __builtin_trap(); }\n")
foreach(target IN LISTS unused_targets)
  foreach(part Target TargetInfo TargetMC AsmPrinter AsmParser)
    string(APPEND no_targets "void LLVMInitialize${target}${part}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT NoOtherTargets.c CONTENT "${no_targets}")

# Only the products of OpenBLAS, which then needs no Fortran library.
find_library(OPENBLAS_ARCHIVE libopenblas.a REQUIRED)
set(blas_calls cblas_sgemm cblas_dgemm openblas_get_corename openblas_set_num_threads)
list(JOIN blas_calls "; " exported)
file(CONFIGURE OUTPUT Blas.map CONTENT "{ global: ${exported}; local: *; };\n")
file(CONFIGURE OUTPUT Blas.c CONTENT "")
add_library(ShoalBlas SHARED ${CMAKE_BINARY_DIR}/Blas.c)
list(TRANSFORM blas_calls PREPEND LINKER:--undefined=)
target_link_options(ShoalBlas PRIVATE ${blas_calls}
  LINKER:--no-undefined,--version-script=${CMAKE_BINARY_DIR}/Blas.map)
target_link_libraries(ShoalBlas PRIVATE ${OPENBLAS_ARCHIVE} m pthread)
set(OPENBLAS_LIBRARY $<BUILD_INTERFACE:ShoalBlas>)

# From the package's modules, and from _bundled/bin and _bundled/lib, where NVIDIA's packages lie.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH OFF)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN/_bundled/lib $ORIGIN/../lib $ORIGIN/../../../nvidia/cu13/lib
  $ORIGIN/../../../nvidia/cudnn/lib $ORIGIN/../../../nvidia/nccl/lib)
