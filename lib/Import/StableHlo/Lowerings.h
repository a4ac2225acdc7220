// The tables that say how each source op is translated.
#ifndef SHOAL_IMPORT_STABLEHLO_LOWERINGS_H
#define SHOAL_IMPORT_STABLEHLO_LOWERINGS_H

#include "StableHlo/SourceOp.h"
#include "Support/Scalar.h"

namespace shoal::importer {

/// In place of a count of operands, results or regions.
constexpr int anyCount = -1;

/// An op is named without its dialect, a custom call by `@` and its target, and a composite by
/// its own name.
struct Lowering {
  llvm::StringRef name;
  /// Returns the translated results, whose types the caller checks; anything on failure.
  Values (*lower)(SourceOp &);
  int operands = 1, results = 1, regions = 0;
};

/// Ops that only pass values along or choose what runs. They alone may take tuples and tokens.
llvm::ArrayRef<Lowering> controlLowerings();
llvm::ArrayRef<Lowering> attentionLowerings();
llvm::ArrayRef<Lowering> batchNormLowerings();
llvm::ArrayRef<Lowering> contractionLowerings();
llvm::ArrayRef<Lowering> indexingLowerings();
llvm::ArrayRef<Lowering> linearAlgebraLowerings();
llvm::ArrayRef<Lowering> randomLowerings();
llvm::ArrayRef<Lowering> reductionLowerings();
llvm::ArrayRef<Lowering> shapeLowerings();

/// The kinds of element that an op accepts.
enum Kinds : uint8_t {
  Bools = 1,
  Integers = 2,
  Floats = 4,
  Logical = Bools | Integers,
  Numbers = Integers | Floats,
  AllKinds = Bools | Numbers
};

/// An op that computes each element from those at the same position. All operands but a `select`'s
/// first have one type.
struct ElementwiseLowering {
  llvm::StringRef name;
  unsigned operands;
  Kinds kinds;
  Scalar (*lower)(SourceOp &, llvm::ArrayRef<Scalar>);
};

llvm::ArrayRef<ElementwiseLowering> elementwiseLowerings();
llvm::ArrayRef<ElementwiseLowering> specialFunctionLowerings();

/// Translates an elementwise op whose inputs are tensors or, inside a scalar region, scalars.
Values lowerElementwise(SourceOp &op, const ElementwiseLowering &lowering);

/// A signed integer that orders floats from -NaN to NaN, with -0 below 0.
Scalar totalOrderKey(Scalar x);

/// Translates a region that combines two values of each of its types into one.
class Combiner {
public:
  /// A plain sum or product in half precision is computed in f32, unless `mayWiden` is false.
  Combiner(SourceOp &op, unsigned region, size_t count, bool mayWiden = true);

  /// The types in which values are combined.
  llvm::ArrayRef<mlir::Type> types() const { return computedTypes; }

  /// Converts `count` operands, from `first` on, to `types()`.
  Values convertOperands(unsigned first) const;
  Values convertElements(mlir::ValueRange elements) const;
  Values roundResults(mlir::ValueRange results) const;

  Values combine(mlir::ValueRange arguments) const;
  void buildRegion(mlir::Region &target) const;

private:
  SourceOp &op;
  unsigned region;
  llvm::SmallVector<mlir::Type> writtenTypes, computedTypes;
  /// `add` or `multiply` when the region was widened.
  llvm::StringRef widenedOp;
};

/// The `padding` attribute, split into low and high.
std::pair<Shape, Shape> readPadding(SourceOp &op, int64_t count);

} // namespace shoal::importer

#endif // SHOAL_IMPORT_STABLEHLO_LOWERINGS_H
