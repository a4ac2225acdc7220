# Installs the tools, the pass library and the plugin. What is installed must be kept compatible.
install(TARGETS shoal-bench shoal-opt shoal-run DESTINATION bin)
install(TARGETS ShoalPlugin DESTINATION lib)

foreach(header Dialect/Spmd/ExpansionInterface.h Dialect/Spmd/Layout.h Dialect/Spmd/Placement.h
    Dialect/Spmd/ShardingInterface.td Dialect/Spmd/ShardingRule.h Dialect/Spmd/SpmdOps.h
    Import/Import.h Pipelines/Compile.h Pipelines/Parallelize.h Pipelines/Registration.h
    Transforms/Passes.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES include/shoal/${header} DESTINATION include/shoal/${folder})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/include/shoal/${folder}/ DESTINATION include/shoal/${folder}
    FILES_MATCHING PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)
endforeach()

set_property(TARGET ShoalShardingRules PROPERTY EXPORT_NAME Dialect)
set_property(TARGET ShoalPipelines PROPERTY EXPORT_NAME Passes)
target_compile_features(ShoalMlir INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
install(TARGETS ShoalAnalysis ShoalCodegen ShoalImport ShoalMlir ShoalPipelines ShoalPrim ShoalReport
  ShoalShardingRules ShoalSpmd ShoalTransforms EXPORT ShoalCompilerTargets
  ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT ShoalCompilerTargets NAMESPACE Shoal:: DESTINATION lib/cmake/Shoal)
