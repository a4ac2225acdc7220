shoal_library(ShoalAnalysis
  BatchAnalysis.cpp
  BatchCuts.cpp
  Carries.cpp
  Dataflow.cpp
  DimensionClass.cpp
  IndexLimits.cpp
  ModelClasses.cpp
  PartialSums.cpp
  StateGroups.cpp
  Step.cpp
  LINK ShoalShardingRules)
