# The package's native module, which links the runtime and nothing of the compiler.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(sources native/BindPool.cpp native/Module.cpp native/Pool.cpp native/Runner.cpp native/Save.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
set(modules _native)

# nanobind has the stable ABI only from Python 3.12, and 3.11 prefers the module with its own tag.
if(EXISTS "${SHOAL_PYTHON_312_HEADERS}")
  add_library(_native_abi3 MODULE ${sources} ${NB_DIR}/src/nb_combined.cpp)
  target_include_directories(_native_abi3 SYSTEM PRIVATE
    ${SHOAL_PYTHON_312_HEADERS} ${NB_DIR}/include ${NB_DIR}/ext/robin_map/include)
  target_compile_definitions(_native_abi3 PRIVATE Py_LIMITED_API=0x030C0000 NB_COMPACT_ASSERTIONS)
  target_compile_options(_native_abi3 PRIVATE -fno-strict-aliasing -fvisibility=hidden -w)
  set_target_properties(_native_abi3 PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so)
  list(APPEND modules _native_abi3)
endif()
foreach(module IN LISTS modules)
  target_link_libraries(${module} PRIVATE ShoalRuntime)
  # Nothing of ours may meet a framework's symbols of the same name.
  target_link_options(${module} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/shoal)
endforeach()

# The package as the wheel lays it out, with the tools inside.
set(in_package COMPONENT python EXCLUDE_FROM_ALL)
add_custom_target(ShoalPythonPackage DEPENDS ${modules} shoal-tools)
install(DIRECTORY shoal DESTINATION . ${in_package} PATTERN __pycache__ EXCLUDE)
install(TARGETS ${modules} LIBRARY DESTINATION shoal ${in_package})
install(TARGETS shoal-tools RUNTIME DESTINATION shoal/_bundled/bin ${in_package})
foreach(library ShoalBlas ShoalCuda ShoalMpi)
  if(TARGET ${library})
    add_dependencies(ShoalPythonPackage ${library})
    install(TARGETS ${library} LIBRARY DESTINATION shoal/_bundled/lib ${in_package})
  endif()
endforeach()
if(SHOAL_SELF_CONTAINED)
  install(DIRECTORY ${SHOAL_SHIPPED_FILES}/ DESTINATION shoal/_bundled ${in_package})
endif()
