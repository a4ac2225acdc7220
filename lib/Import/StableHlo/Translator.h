#ifndef SHOAL_IMPORT_STABLEHLO_TRANSLATOR_H
#define SHOAL_IMPORT_STABLEHLO_TRANSLATOR_H

#include "StableHlo/Lowerings.h"
#include "Support/Refusals.h"

#include "llvm/ADT/StringMap.h"

namespace shoal::importer {

/// Copies ops to the builder's insertion point, translating the source dialects' on the way.
class Translator {
public:
  explicit Translator(mlir::MLIRContext *context);

  /// Adds the ops and types in `function` that have no translation.
  void findUnsupported(mlir::func::FuncOp function, Refusals &refusals) const;

  /// Translates a region that must take and return the given types, and returns what it returns.
  /// `onScalars` stands each tensor of one element for that element.
  Values translateRegion(mlir::Region &region, mlir::ValueRange arguments,
                         mlir::TypeRange argumentTypes, mlir::TypeRange resultTypes,
                         bool onScalars);

  TensorBuilder &builder() { return b; }
  bool ok() const { return !hasFailed; }

  /// Emits an error, unless there has been one.
  void fail(mlir::Operation *op, const llvm::Twine &message);

private:
  struct Entry {
    const Lowering *general = nullptr;
    const ElementwiseLowering *elementwise = nullptr;
    bool takesTuples = false;
  };

  Values lookup(mlir::ValueRange values, bool onScalars);
  void bind(mlir::ValueRange sources, mlir::ValueRange translated);
  void translate(mlir::Operation *op, bool onScalars);
  Values lower(SourceOp &op, const Entry &entry, bool onScalars);
  void copy(mlir::Operation *op);
  void copyOnScalars(mlir::Operation *op);

  TensorBuilder b;
  llvm::StringMap<Entry> entries;
  /// One value for a tensor, several for a tuple and none for a token.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 1>> translations;
  bool hasFailed = false;
};

} // namespace shoal::importer

#endif // SHOAL_IMPORT_STABLEHLO_TRANSLATOR_H
