file(READ Page.html page)
file(GENERATE OUTPUT Page.html.inc CONTENT "R\"page(${page})page\"\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page.html)

shoal_library(ShoalReport Html.cpp Tenants.cpp LINK ShoalProgram)
target_include_directories(ShoalReport PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
