# Gives a PyTorch that was built without CUDA the test double's devices. Tests build it on demand.
set(headers ${CMAKE_CURRENT_BINARY_DIR}/torch-include)
add_custom_target(TorchHeaders
  COMMAND ${PROJECT_SOURCE_DIR}/utils/venv --frameworks python
    ${CMAKE_CURRENT_SOURCE_DIR}/link_headers.py ${headers}
  VERBATIM)
add_library(TorchOnDouble MODULE EXCLUDE_FROM_ALL TorchOnDouble.cpp)
add_dependencies(TorchOnDouble TorchHeaders)
set_source_files_properties(TorchOnDouble.cpp PROPERTIES
  OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/utils/frameworks.txt)
target_include_directories(TorchOnDouble SYSTEM PRIVATE ${headers}
  $<TARGET_PROPERTY:ShoalCudaObjects,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(TorchOnDouble PRIVATE -O0 -fexceptions -frtti)
# PyTorch's own symbols are there when it is loaded.
target_link_libraries(TorchOnDouble PRIVATE ShoalCudaOnDouble)
set_target_properties(TorchOnDouble PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
