// A dialect with one op, which Shoal knows nothing about.
#ifndef TOY_H
#define TOY_H

#include "mlir/IR/Dialect.h"

namespace toy {

class ToyDialect : public mlir::Dialect {
public:
  explicit ToyDialect(mlir::MLIRContext *context);
  static llvm::StringRef getDialectNamespace() { return "toy"; }
};

} // namespace toy

#endif // TOY_H
