shoal_tablegen(KernelOps.td
  "KernelDialect.h.inc -gen-dialect-decls -dialect=kernel"
  "KernelDialect.cpp.inc -gen-dialect-defs -dialect=kernel"
  "KernelOps.h.inc -gen-op-decls"
  "KernelOps.cpp.inc -gen-op-defs")
shoal_tablegen(Passes.td "Passes.h.inc -gen-pass-decls -name=Codegen")
