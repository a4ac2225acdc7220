# The package's native module, which links the runtime and nothing of the compiler.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS native/BindPool.cpp native/Module.cpp
  native/Pool.cpp native/Runner.cpp)
target_link_libraries(_native PRIVATE ShoalRuntime)
# Nothing of ours may meet a framework's symbols of the same name.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/shoal)

# The package as the wheel lays it out, with the tools inside.
set(tools shoal-bench shoal-ckpt shoal-opt shoal-run)
add_custom_target(ShoalPythonPackage DEPENDS _native ${tools})
install(DIRECTORY shoal DESTINATION . COMPONENT python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
install(TARGETS _native LIBRARY DESTINATION shoal COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS ${tools} RUNTIME DESTINATION shoal/_bundled/bin COMPONENT python EXCLUDE_FROM_ALL)
if(TARGET ShoalCuda)
  add_dependencies(ShoalPythonPackage ShoalCuda)
  install(TARGETS ShoalCuda LIBRARY DESTINATION shoal/_bundled/lib COMPONENT python EXCLUDE_FROM_ALL)
endif()
