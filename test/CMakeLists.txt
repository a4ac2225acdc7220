configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(sanitized)

if(TARGET ShoalCudaOnDouble)
  add_subdirectory(cuda)
endif()
