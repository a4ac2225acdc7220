shoal_library(ShoalPipelines
  Parallelize.cpp
  Registration.cpp
  Signature.cpp
  LINK
  ShoalImport
  ShoalProgram
  ShoalTransforms)
