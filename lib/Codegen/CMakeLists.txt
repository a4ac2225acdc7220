shoal_library(ShoalCodegen
  Codegen.cpp
  Cpu/Compile.cpp
  Cpu/KernelEmitter.cpp
  Cpu/Link.cpp
  Cpu/Loops.cpp
  Cpu/OrderedKernels.cpp
  Emit/Addressing.cpp
  Emit/Control.cpp
  Emit/Elementary.cpp
  Emit/Elements.cpp
  Emit/Formats.cpp
  Emit/KernelBody.cpp
  Emit/Scalars.cpp
  Emit/Unit.cpp
  Fusion/Access.cpp
  Fusion/Fuse.cpp
  Fusion/Groups.cpp
  Fusion/KernelPlan.cpp
  Fusion/Roots.cpp
  Gpu/Compile.cpp
  Gpu/Grid.cpp
  Gpu/KernelEmitter.cpp
  Gpu/Libdevice.cpp
  Gpu/Limits.cpp
  Gpu/LineKernels.cpp
  Gpu/PlaceRows.cpp
  Gpu/ScatterKernels.cpp
  Gpu/SortScatter.cpp
  Gpu/SplitSelection.cpp
  Gpu/SplitSort.cpp
  Gpu/Spread.cpp
  Gpu/Thread.cpp
  Gpu/Transposes.cpp
  IndexExpr.cpp
  KernelOps.cpp
  Rewrite/AccumulateInPlace.cpp
  Rewrite/CleanUp.cpp
  Rewrite/Decompose.cpp
  Rewrite/LowerContractions.cpp
  Rewrite/LowerReductions.cpp
  Rewrite/Rewriting.cpp
  Rewrite/Windows.cpp
  Schedule/BufferPlan.cpp
  Schedule/Liveness.cpp
  Schedule/Packing.cpp
  Schedule/PrintSchedule.cpp
  Schedule/Schedule.cpp
  Support.cpp
  LINK
  ShoalPrim
  ShoalProgram
  ShoalSpmd)
target_include_directories(ShoalCodegen PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

find_program(SHOAL_LINKER NAMES ld.lld-22 ld.lld ld REQUIRED DOC "Links the generated kernels")
set_source_files_properties(Cpu/Link.cpp PROPERTIES
  COMPILE_DEFINITIONS SHOAL_LINKER="${SHOAL_LINKER}")
