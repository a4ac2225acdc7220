# Installs the runtime, and the CMake package. Included by runtime/CMakeLists.txt.
include(CMakePackageConfigHelpers)

# The C API, and the C++ calls that the docs describe, with all that their headers include.
set(headers Coalesced CodeFormat Collectives CompileOptions Device DeviceGroup DeviceTensor Executor
  Gpu Job Program Quantization Quantized RankGrid Segment Shapes Shards Status Team)
list(TRANSFORM headers REPLACE ".+" "include/shoal/runtime/\\0.h")
install(FILES ${headers} DESTINATION include/shoal/runtime)
install(FILES include/shoal/shoal.h DESTINATION include/shoal)

set_property(TARGET ShoalC PROPERTY EXPORT_NAME C)
set_property(TARGET ShoalRuntime PROPERTY EXPORT_NAME Runtime)
target_compile_features(ShoalProgram INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
install(TARGETS ShoalC ShoalProgram ShoalRuntime EXPORT ShoalRuntimeTargets
  ARCHIVE DESTINATION lib LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT ShoalRuntimeTargets NAMESPACE Shoal:: DESTINATION lib/cmake/Shoal)

install(TARGETS shoal-ckpt DESTINATION bin)
if(runtime_alone)
  install(TARGETS ShoalRunCompiled DESTINATION bin)
endif()
if(TARGET ShoalCuda)
  install(TARGETS ShoalCuda DESTINATION lib)
endif()

configure_file(${CMAKE_CURRENT_LIST_DIR}/ShoalConfig.cmake.in package/ShoalConfig.cmake @ONLY)
write_basic_package_version_file(package/ShoalConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/package/ DESTINATION lib/cmake/Shoal)
