add_executable(shoal-opt shoal-opt/Main.cpp)
target_link_libraries(shoal-opt PRIVATE ShoalPipelines)
