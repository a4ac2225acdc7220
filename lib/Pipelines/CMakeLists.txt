shoal_library(ShoalPipelines
  Registration.cpp
  LINK
  ShoalImport
  ShoalSpmd
  ShoalTransforms)
