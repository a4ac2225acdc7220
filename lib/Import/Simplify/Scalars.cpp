// The scalars that become offsets and predicates.
#include "Simplify/Rules.h"

#include "Support/Constants.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace shoal::importer {
namespace {

Replacement simplifyExtract(TensorBuilder &b, tensor::ExtractOp op) {
  Value tensor = op.getTensor();
  if (TypedAttr number = uniformValue(tensor))
    return Values{b.constant(number)};
  if (auto box = tensor.getDefiningOp<tensor::FromElementsOp>(); box && rankOf(tensor) == 0)
    return Values{box.getElements()[0]};
  return std::nullopt;
}

/// Whether a vector is a little integer arithmetic on its own positions, as an `arange` is.
bool dependsOnlyOnPosition(Value vector, unsigned depth = 0) {
  constexpr unsigned maxDepth = 4;
  auto op = vector.getDefiningOp<linalg::GenericOp>();
  if (!op || depth > maxDepth || op.getNumResults() != 1 || op.getNumLoops() != 1 ||
      op.getNumDpsInputs() > 2 || !op.getBody()->getArguments().back().use_empty() ||
      !llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) { return map.isIdentity(); }))
    return false;
  return llvm::all_of(op.getBody()->without_terminator(),
                      [](Operation &scalar) {
                        return isa<linalg::IndexOp>(scalar) || isIntegerArithmetic(scalar);
                      }) &&
         llvm::all_of(op.getInputs(), [&](Value x) { return dependsOnlyOnPosition(x, depth + 1); });
}

Value computeAt(TensorBuilder &b, Value vector, Value position) {
  auto op = vector.getDefiningOp<linalg::GenericOp>();
  IRMapping mapping;
  for (auto [input, element] : llvm::zip(op.getInputs(), op.getBody()->getArguments()))
    mapping.map(element, computeAt(b, input, position));
  for (Operation &scalar : op.getBody()->without_terminator()) {
    if (isa<linalg::IndexOp>(scalar))
      mapping.map(scalar.getResult(0), position);
    else
      b.clone(scalar, mapping);
  }
  return mapping.lookupOrDefault(op.getBody()->getTerminator()->getOperand(0));
}

/// A scan over an `arange` reads its counter from memory; this makes it a scalar again.
Replacement sliceAsScalar(TensorBuilder &b, tensor::ExtractSliceOp op) {
  if (op.getType().getNumElements() != 1 || op.getOffsets().size() != 1 ||
      !dependsOnlyOnPosition(op.getSource()))
    return std::nullopt;
  Value element = computeAt(b, op.getSource(), op.getOffsets()[0]);
  return Values{b.reshape(buildBox(b, element), shapeOf(op))};
}

} // namespace

bool isIntegerArithmetic(Operation &op) {
  return isa_and_present<arith::ArithDialect>(op.getDialect()) &&
         op.getResult(0).getType().isInteger();
}

Value readElement(TensorBuilder &b, Value tensor, Dims indices) {
  if (DenseElementsAttr elements; matchPattern(tensor, m_Constant(&elements))) {
    SmallVector<uint64_t> position(indices.begin(), indices.end());
    return b.constant(cast<TypedAttr>(elements.getValues<Attribute>()[position]));
  }
  if (std::optional<View> view = matchView(tensor))
    return readElement(b, view->source, view->map.compose(indices));
  if (auto concat = tensor.getDefiningOp<tensor::ConcatOp>()) {
    Shape within(indices);
    int64_t &index = within[concat.getDim()];
    for (Value piece : concat.getInputs()) {
      if (index < shapeOf(piece)[concat.getDim()])
        return readElement(b, piece, within);
      index -= shapeOf(piece)[concat.getDim()];
    }
  }
  Values position;
  for (int64_t index : indices)
    position.push_back(arith::ConstantIndexOp::create(b, index));
  return tensor::ExtractOp::create(b, tensor, position);
}

ConstantIntRanges ScalarSimplifier::rangeOf(Value value) const {
  if (auto number = dyn_cast_if_present<IntegerAttr>(uniformValue(value)))
    return ConstantIntRanges::constant(number.getValue());
  if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
    APInt lower, upper;
    if (matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) &&
        matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)) && lower.slt(upper))
      return ConstantIntRanges::fromSigned(lower, upper - 1);
  }
  if (auto found = ranges.find(value); found != ranges.end())
    return found->second;
  return ConstantIntRanges::maxRange(ConstantIntRanges::getStorageBitwidth(value.getType()));
}

Replacement ScalarSimplifier::foldByRange(TensorBuilder &b, Operation *op) {
  auto inference = dyn_cast<InferIntRangeInterface>(op);
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (!inference || op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), isInteger) || !isInteger(op->getResult(0).getType()))
    return std::nullopt;
  Value result = op->getResult(0), first = op->getOperand(0);
  auto operands = llvm::map_to_vector<3>(op->getOperands(), [&](Value x) { return rangeOf(x); });
  ConstantIntRanges range = rangeOf(result);
  inference.inferResultRanges(operands,
                              [&](Value, const ConstantIntRanges &found) { range = found; });
  if (std::optional<APInt> constant = range.getConstantValue())
    return Values{b.constant(b.getIntegerAttr(result.getType(), *constant))};

  if ((isa<arith::MaxSIOp>(op) && operands[0].smin().sge(operands[1].smax())) ||
      (isa<arith::MinSIOp>(op) && operands[0].smax().sle(operands[1].smin())) ||
      (isa<arith::MinUIOp>(op) && operands[0].umax().ule(operands[1].umin())))
    return Values{first};
  if (auto cast = first.getDefiningOp<arith::IndexCastOp>();
      cast && isa<arith::IndexCastOp>(op) && result.getType().isIndex()) {
    ConstantIntRanges wide = rangeOf(cast.getIn());
    unsigned width = first.getType().getIntOrFloatBitWidth();
    if (wide.smin().isSignedIntN(width) && wide.smax().isSignedIntN(width))
      return Values{cast.getIn()};
  }
  ranges.insert_or_assign(result, range);
  return std::nullopt;
}

bool ScalarSimplifier::isMultiple(Value value, int64_t factor) const {
  auto isConstantMultiple = [&](Value operand) {
    std::optional<int64_t> number = getConstantIntValue(operand);
    return number && *number % factor == 0;
  };
  // Arithmetic that may have wrapped around has the range of its whole type.
  Operation *op = value.getDefiningOp();
  if (!op || rangeOf(value).smin().isNegative())
    return false;
  if (isa<arith::MulIOp>(op))
    return llvm::any_of(op->getOperands(), isConstantMultiple);
  bool keepsMultiples = isa<arith::AddIOp>(op)
                            ? isConstantMultiple(op->getOperand(1))
                            : isa<arith::IndexCastOp>(op) && value.getType().isIndex();
  return keepsMultiples && isMultiple(op->getOperand(0), factor);
}

/// A loop that reads `x[i * n : (i + 1) * n]` reads row `i` of `x` cut into chunks. In that form it
/// indexes only the chunks, and the rows of a micro-batch can still be split among ranks.
Replacement ScalarSimplifier::sliceAsChunk(TensorBuilder &b, tensor::ExtractSliceOp op) const {
  Value source = op.getSource();
  if (source.getParentBlock() == op->getBlock() || !op.hasUnitStride() ||
      rankOf(op) != rankOf(source))
    return std::nullopt;
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets();
  Shape shape(shapeOf(source)), sizes(shapeOf(op));
  for (int64_t dim = 0; dim < rankOf(op); ++dim) {
    auto offset = dyn_cast<Value>(offsets[dim]);
    int64_t size = sizes[dim];
    if (!offset || size < 2 || shape[dim] % size != 0 || !isMultiple(offset, size))
      continue;
    Value chunk = arith::DivSIOp::create(b, offset, arith::ConstantIndexOp::create(b, size));
    shape[dim] /= size;
    shape.insert(shape.begin() + dim + 1, size);
    sizes.insert(sizes.begin() + dim, 1);
    offsets[dim] = b.getIndexAttr(0);
    offsets.insert(offsets.begin() + dim, chunk);
    b.setInsertionPointAfterValue(source);
    Value chunks = b.reshape(source, shape);
    b.setInsertionPoint(op);
    return Values{b.reshape(b.extract(chunks, offsets, sizes), shapeOf(op))};
  }
  return std::nullopt;
}

Replacement ScalarSimplifier::simplify(TensorBuilder &b, Operation *op) {
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    if (Replacement scalar = sliceAsScalar(b, slice))
      return scalar;
    return uniformValue(slice.getSource()) ? std::nullopt : sliceAsChunk(b, slice);
  }
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return simplifyExtract(b, extract);
  if (auto box = dyn_cast<tensor::FromElementsOp>(op); box && rankOf(box) == 0) {
    Value element = box.getElements()[0];
    if (TypedAttr number = uniformValue(element))
      return Values{b.splat({}, number)};
    auto extract = element.getDefiningOp<tensor::ExtractOp>();
    return extract && extract.getIndices().empty() ? Replacement({extract.getTensor()})
                                                   : std::nullopt;
  }
  OpFoldResult folded = foldScalar(op, uniformValue);
  if (!folded)
    return foldByRange(b, op);
  if (auto value = dyn_cast<Value>(folded))
    return Values{value};
  return Values{b.constant(cast<TypedAttr>(cast<Attribute>(folded)))};
}

} // namespace shoal::importer
