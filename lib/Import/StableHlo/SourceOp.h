#ifndef SHOAL_IMPORT_STABLEHLO_SOURCEOP_H
#define SHOAL_IMPORT_STABLEHLO_SOURCEOP_H

#include "Support/Builders.h"
#include "shoal/Dialect/Prim/Constraints.h"

#include "llvm/Support/FormatVariadic.h"

namespace shoal::importer {

class Translator;

/// A StableHLO or CHLO op that is being translated. Nothing has verified it. The first check that
/// fails emits an error, and from then on `ok()` is false and accessors return placeholders.
class SourceOp {
public:
  SourceOp(mlir::Operation *op, Translator &translator, Values inputs);

  bool ok() const;

  /// Each check returns `ok()`. A message continues the op's name.
  bool check(const prim::Violation &violation);
  template <typename... Args>
  bool require(bool holds, const char *format, const Args &...args) {
    return holds ? ok() : check(llvm::formatv(format, args...).str());
  }
  bool requireOperands(size_t count);
  bool requireDims(Dims dims, int64_t tensorRank, llvm::StringRef what);
  bool requireShape(mlir::Value tensor, Dims shape, llvm::StringRef what);
  /// All operands must hold one kind of float.
  bool requireFloats();
  bool requireSameElements(mlir::Value first, mlir::Value second);

  /// Checks a prim op that was built for this op, and returns its results.
  Values checked(mlir::Operation *primOp);

  /// Types as written, with their signedness.
  mlir::Type element(unsigned operand) const { return elementOf(op->getOperand(operand)); }
  mlir::Type resultElement(unsigned i = 0) const { return elementOf(op->getResult(i)); }
  Dims resultShape(unsigned i = 0) const { return shapeOf(op->getResult(i)); }

  /// The result's shape with another element type.
  mlir::Type resultOf(mlir::Type element, unsigned i = 0) const {
    return mlir::RankedTensorType::get(resultShape(i), element);
  }

  /// Attributes, by their names in the generic form. One with no fallback is required.
  mlir::Attribute attribute(llvm::StringRef name) const;
  int64_t integer(llvm::StringRef name, std::optional<int64_t> fallback = std::nullopt);
  llvm::StringRef word(llvm::StringRef name) const;
  /// A list of any length, flattened; empty when absent.
  Shape list(llvm::StringRef name);
  /// A list of exactly `count` integers.
  Shape list(llvm::StringRef name, int64_t count, std::optional<int64_t> fallback = std::nullopt);

  /// Translates a region on scalars. Returns values of the `results` types, even on failure.
  Values scalarRegion(unsigned region, mlir::ValueRange arguments, mlir::TypeRange results);

  /// Translates a region on tensors that, as written, takes and returns the given types.
  Values tensorRegion(unsigned region, mlir::ValueRange arguments, mlir::TypeRange argumentTypes,
                      mlir::TypeRange resultTypes);

  mlir::Operation *op;
  TensorBuilder &b;
  /// The translated operands, with tuples flattened.
  Values inputs;

private:
  Translator &translator;
};

/// The tensor types in `types`, in order, with tuples flattened and tokens dropped.
llvm::SmallVector<mlir::Type> flatten(mlir::TypeRange types);

/// The types that values of `types` have once translated.
llvm::SmallVector<mlir::Type> translatedTypes(mlir::TypeRange types);

} // namespace shoal::importer

#endif // SHOAL_IMPORT_STABLEHLO_SOURCEOP_H
