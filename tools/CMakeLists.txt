add_executable(shoal-opt shoal-opt/Main.cpp)
target_link_libraries(shoal-opt PRIVATE ShoalPipelines)

add_executable(shoal-run shoal-run/Main.cpp)
target_link_libraries(shoal-run PRIVATE ShoalDriver ShoalPipelines)

add_executable(shoal-bench shoal-bench/Main.cpp)
target_link_libraries(shoal-bench PRIVATE ShoalDriver)
