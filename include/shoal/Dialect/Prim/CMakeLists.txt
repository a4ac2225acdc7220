shoal_tablegen(PrimOps.td
  "PrimDialect.h.inc -gen-dialect-decls -dialect=prim"
  "PrimDialect.cpp.inc -gen-dialect-defs -dialect=prim"
  "PrimOps.h.inc -gen-op-decls"
  "PrimOps.cpp.inc -gen-op-defs")
