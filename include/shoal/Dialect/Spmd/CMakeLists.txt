shoal_tablegen(SpmdOps.td
  "SpmdDialect.h.inc -gen-dialect-decls -dialect=spmd"
  "SpmdDialect.cpp.inc -gen-dialect-defs -dialect=spmd"
  "SpmdEnums.h.inc -gen-enum-decls"
  "SpmdEnums.cpp.inc -gen-enum-defs"
  "SpmdAttrs.h.inc -gen-attrdef-decls -attrdefs-dialect=spmd"
  "SpmdAttrs.cpp.inc -gen-attrdef-defs -attrdefs-dialect=spmd"
  "SpmdOps.h.inc -gen-op-decls"
  "SpmdOps.cpp.inc -gen-op-defs")
shoal_tablegen(CollectiveInterface.td
  "CollectiveInterface.h.inc -gen-op-interface-decls"
  "CollectiveInterface.cpp.inc -gen-op-interface-defs")
shoal_tablegen(ShardingInterface.td
  "ShardingInterface.h.inc -gen-op-interface-decls"
  "ShardingInterface.cpp.inc -gen-op-interface-defs")
