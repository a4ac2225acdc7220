# Compiles through ccache, if there is one, so that every checkout shares its objects.
find_program(CCACHE ccache)
if(CCACHE)
  get_filename_component(checkout ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
  # ccache hashes LC_CTYPE, which Python sets for a wheel's build where there is no locale.
  set(CMAKE_CXX_COMPILER_LAUNCHER env -u LC_CTYPE
    CCACHE_BASEDIR=${checkout} CCACHE_PCH_EXTSUM=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  # CMake's own flags also name the header's source, by a path that ccache does not make relative.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
  endif()
endif()

# A precompiled header holds its checkout's absolute paths. So it is never cached itself, and
# ccache is given `origin`, a text that says what it is made from, to hash in its place.
function(shoal_share_precompiled_header target origin)
  set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER "")
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/cmake_pch.hxx.pch.sum
       CONTENT "${origin}\n")
endfunction()
