shoal_library(ShoalPrim PrimDialect.cpp)
