shoal_library(ShoalSpmd
  Canonicalize.cpp
  Layout.cpp
  Placement.cpp
  SpmdAttrs.cpp
  SpmdDialect.cpp
  Verifiers.cpp)
