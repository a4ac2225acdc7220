shoal_library(ShoalPipelines
  Registration.cpp
  LINK
  ShoalPrim
  ShoalSpmd
  ShoalTransforms)
