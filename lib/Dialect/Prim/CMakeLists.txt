shoal_library(ShoalPrim Constraints.cpp Contraction.cpp PrimDialect.cpp TensorBuilder.cpp)
