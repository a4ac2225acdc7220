# The program format and its helpers: all that the compiler needs of the runtime.
add_library(ShoalProgram STATIC core/Plan.cpp core/Shapes.cpp)
target_include_directories(ShoalProgram PUBLIC include)
