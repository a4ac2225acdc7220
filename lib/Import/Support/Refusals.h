#ifndef SHOAL_IMPORT_SUPPORT_REFUSALS_H
#define SHOAL_IMPORT_SUPPORT_REFUSALS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

#include <map>
#include <string>

namespace shoal::importer {

/// Collects what a step uses that Shoal does not support, to report all of it in one error.
class Refusals {
public:
  /// `what` is a noun phrase, such as `'stablehlo.fft'`.
  void add(const llvm::Twine &what, mlir::Location loc);

  /// Refuses a tensor type that the core form lacks, signedness apart.
  void checkTensor(mlir::TensorType type, mlir::Location loc);

  /// Fails with an error if anything was refused.
  mlir::LogicalResult report() const;

private:
  llvm::MapVector<std::string, mlir::Location, std::map<std::string, unsigned>> firstUses;
  bool hasDynamicShapes = false;
};

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SUPPORT_REFUSALS_H
