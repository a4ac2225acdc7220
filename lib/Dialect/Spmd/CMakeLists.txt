shoal_library(ShoalSpmd
  Canonicalize.cpp
  Layout.cpp
  Placement.cpp
  SpmdAttrs.cpp
  SpmdDialect.cpp
  Verifiers.cpp)

shoal_library(ShoalShardingRules
  Rules/LinalgRules.cpp
  Rules/Lookups.cpp
  Rules/PrimRules.cpp
  Rules/Rules.cpp
  Rules/ShardIndexer.cpp
  Rules/ShardingRule.cpp
  Rules/TensorRules.cpp
  LINK ShoalPrim ShoalSpmd)
