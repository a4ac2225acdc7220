// Brings the tensor dialect, and arithmetic on whole tensors, into the core form.
#include "Normalize/Steps.h"

#include "Support/Constants.h"
#include "Support/Scalar.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace shoal::importer {
namespace {

bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

Values mapOverTensors(TensorBuilder &b, Operation *op) {
  Values tensors(llvm::make_filter_range(op->getOperands(), isTensor));
  auto elements = llvm::map_to_vector(op->getResults(), elementOf);
  return b.map(tensors, shapeOf(op->getResult(0)), elements, [&](ValueRange x) -> Values {
    Operation *scalar = b.clone(*op);
    unsigned next = 0;
    for (OpOperand &operand : scalar->getOpOperands())
      if (isTensor(operand.get()))
        operand.set(x[next++]);
    for (auto [result, element] : llvm::zip_equal(scalar->getResults(), elements))
      result.setType(element);
    return scalar->getResults();
  });
}

/// A tensor like `result` whose elements `body` computes from their indices.
Value generate(TensorBuilder &b, Value result, Block &body) {
  return b.map({}, shapeOf(result), elementOf(result), [&](ValueRange) {
    Values indices;
    for (int64_t dim = 0; dim < rankOf(result); ++dim)
      indices.push_back(linalg::IndexOp::create(b, dim));
    return b.inlineBlock(body, indices)[0];
  });
}

std::optional<Shape> knownValues(ArrayRef<OpFoldResult> values) {
  Shape numbers;
  for (OpFoldResult value : values) {
    Attribute number = dyn_cast<Attribute>(value);
    if (!number)
      number = Evaluator().evaluate(cast<Value>(value));
    if (!number)
      return std::nullopt;
    numbers.push_back(cast<IntegerAttr>(number).getInt());
  }
  return numbers;
}

Replacement rewritePad(TensorBuilder &b, tensor::PadOp pad, Refusals &refusals) {
  // Upstream does not verify that each run-time amount has its operand.
  auto amounts = [&](Dims written, ValueRange operands) -> std::optional<Shape> {
    if (std::cmp_not_equal(llvm::count_if(written, ShapedType::isDynamic), operands.size()))
      return std::nullopt;
    return knownValues(getMixedValues(written, operands, b));
  };
  std::optional<Shape> low = amounts(pad.getStaticLow(), pad.getLow());
  std::optional<Shape> high = amounts(pad.getStaticHigh(), pad.getHigh());
  if (!low || !high) {
    refusals.add("padding by amounts known only at run time", pad.getLoc());
    return std::nullopt;
  }
  Block &body = pad.getRegion().front();
  if (!llvm::all_of(body.getArguments(), [](Value index) { return index.use_empty(); }))
    return Values{b.update(generate(b, pad, body), pad.getSource(), b.indices(*low))};
  Value filler = buildBox(b, b.inlineBlock(body, body.getArguments())[0]);
  return Values{prim::PadOp::create(b, pad.getType(), pad.getSource(), filler, *low, *high,
                                    Shape(low->size(), 0))};
}

Value asUnitTensor(TensorBuilder &b, Value scalar, int64_t tensorRank) {
  auto type = RankedTensorType::get({}, scalar.getType());
  return b.reshape(tensor::FromElementsOp::create(b, type, scalar), Shape(tensorRank, 1));
}

Replacement rewriteFromElements(TensorBuilder &b, tensor::FromElementsOp op) {
  if (rankOf(op) == 0)
    return std::nullopt;
  if (op.getElements().empty())
    return Values{b.zeros(shapeOf(op), elementOf(op))};
  Values pieces;
  for (Value element : op.getElements())
    pieces.push_back(asUnitTensor(b, element, 1));
  return Values{b.reshape(tensor::ConcatOp::create(b, 0, pieces), shapeOf(op))};
}

/// Whether `offset` has the form that `buildOffset` gives.
bool isClamped(Value offset, int64_t limit) {
  Operation *upper = offset.getDefiningOp();
  if (!isa_and_present<arith::MinSIOp, arith::MinUIOp>(upper) ||
      getConstantIntValue(upper->getOperand(1)) != limit)
    return false;
  auto lower = upper->getOperand(0).getDefiningOp<arith::MaxSIOp>();
  return isa<arith::MinUIOp>(upper) || (lower && isZeroInteger(lower.getRhs()));
}

/// Gives a slice of `whole` all its dimensions, static sizes and strides, and clamped offsets.
Replacement rewriteSlice(TensorBuilder &b, OffsetSizeAndStrideOpInterface op, Value whole,
                         Value part, Refusals &refusals) {
  std::optional<Shape> sizes = knownValues(op.getMixedSizes());
  std::optional<Shape> strides = knownValues(op.getMixedStrides());
  if (!sizes || !strides || llvm::any_of(*strides, [](int64_t stride) { return stride < 1; })) {
    refusals.add("slices whose sizes and strides are not positive constants", op.getLoc());
    return std::nullopt;
  }
  bool isChanged = shapeOf(part) != Dims(*sizes) || !op.getStrides().empty();
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets();
  for (auto [offset, size, stride, extent] :
       llvm::zip_equal(offsets, *sizes, *strides, shapeOf(whole))) {
    int64_t limit = std::max<int64_t>(extent - (size == 0 ? 0 : ((size - 1) * stride) + 1), 0);
    if (auto value = dyn_cast<Value>(offset); value && !isClamped(value, limit)) {
      offset = buildOffset(b, value, /*isUnsigned=*/false, limit);
      isChanged = true;
    }
  }
  if (!isChanged)
    return std::nullopt;
  if (isa<tensor::ExtractSliceOp>(op))
    return Values{b.reshape(b.extract(whole, offsets, *sizes, *strides), shapeOf(part))};
  return Values{tensor::InsertSliceOp::create(b, b.reshape(part, *sizes), whole, offsets,
                                              b.indices(*sizes), b.indices(*strides))};
}

/// Only a generic's output may be left unwritten; whatever else reads it gets zeros.
void fillWhereRead(TensorBuilder &b, tensor::EmptyOp empty) {
  for (OpOperand &use : llvm::make_early_inc_range(empty->getUses())) {
    auto generic = dyn_cast<linalg::GenericOp>(use.getOwner());
    if (!generic || !generic.isDpsInit(&use) || generic.payloadUsesValueFromOperand(&use))
      use.set(b.zeros(shapeOf(empty), elementOf(empty)));
  }
}

Replacement rewriteConstant(TensorBuilder &b, arith::ConstantOp op, Refusals &refusals) {
  auto elements = dyn_cast<ElementsAttr>(op.getValue());
  if (!elements || isa<DenseElementsAttr>(elements))
    return std::nullopt;
  if (DenseElementsAttr dense = listElements(elements))
    return Values{b.constant(dense)};
  refusals.add("constants whose elements are not listed", op.getLoc());
  return std::nullopt;
}

Replacement rewriteDim(TensorBuilder &b, tensor::DimOp op, Refusals &refusals) {
  std::optional<Shape> dim = knownValues(OpFoldResult(op.getIndex()));
  if (dim && dim->front() >= 0 && dim->front() < rankOf(op.getSource()))
    return Values{arith::ConstantIndexOp::create(b, shapeOf(op.getSource())[dim->front()])};
  refusals.add("'tensor.dim' of anything but a constant dimension", op.getLoc());
  return std::nullopt;
}

Replacement rewriteReshape(TensorBuilder &b, Operation *op) {
  return Values{b.reshape(op->getOperand(0), shapeOf(op->getResult(0)))};
}

} // namespace

Replacement normalizeTensorOp(TensorBuilder &b, Operation *op, Refusals &refusals) {
  if (isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
      llvm::any_of(op->getOperands(), isTensor))
    return mapOverTensors(b, op);
  return llvm::TypeSwitch<Operation *, Replacement>(op)
      .Case([&](arith::ConstantOp op) { return rewriteConstant(b, op, refusals); })
      .Case<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp>(
          [&](Operation *op) { return rewriteReshape(b, op); })
      .Case([&](tensor::BitcastOp op) {
        return Values{b.map(op.getSource(), shapeOf(op), elementOf(op), [&](ValueRange x) {
          return Value(Scalar(b, x[0]).bitcast(elementOf(op)));
        })};
      })
      .Case([&](tensor::DimOp op) { return rewriteDim(b, op, refusals); })
      .Case([&](tensor::EmptyOp op) {
        fillWhereRead(b, op);
        return std::nullopt;
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return rewriteSlice(b, op, op.getSource(), op, refusals);
      })
      .Case([&](tensor::FromElementsOp op) { return rewriteFromElements(b, op); })
      .Case([&](tensor::GenerateOp op) { return Values{generate(b, op, op.getBody().front())}; })
      .Case([&](tensor::InsertOp op) {
        return Values{b.update(op.getDest(), asUnitTensor(b, op.getScalar(), rankOf(op)),
                               getAsOpFoldResult(op.getIndices()))};
      })
      .Case([&](tensor::InsertSliceOp op) {
        return rewriteSlice(b, op, op.getDest(), op.getSource(), refusals);
      })
      .Case([&](tensor::PadOp op) { return rewritePad(b, op, refusals); })
      .Case([&](tensor::RankOp op) {
        return Values{arith::ConstantIndexOp::create(b, rankOf(op.getTensor()))};
      })
      .Case([&](tensor::SplatOp op) {
        return Values{b.broadcast(asUnitTensor(b, op.getInput(), 0), shapeOf(op), {})};
      })
      .Case<tensor::GatherOp, tensor::ScatterOp>([&](Operation *op) {
        refusals.add("'" + op->getName().getStringRef() + "'", op->getLoc());
        return std::nullopt;
      })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace shoal::importer
