# A compiler of your own on top of an installed Shoal:
#   cmake -S examples/embed -B build-embed -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-embed
cmake_minimum_required(VERSION 3.22)
project(ShoalEmbedExample LANGUAGES C CXX)

find_package(Shoal REQUIRED)

add_executable(toy-compile Compile.cpp Toy.cpp)
target_link_libraries(toy-compile PRIVATE Shoal::Dialect Shoal::Passes)

add_executable(toy-train Train.c)
target_link_libraries(toy-train PRIVATE Shoal::C)
