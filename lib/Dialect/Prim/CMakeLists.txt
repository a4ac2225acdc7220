shoal_library(ShoalPrim Constraints.cpp PrimDialect.cpp)
