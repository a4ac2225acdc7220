// Brings the linalg dialect into the core form.
#include "Normalize/Steps.h"

#include "Support/DeadCode.h"
#include "Support/Scalar.h"
#include "shoal/Dialect/Prim/Constraints.h"
#include "shoal/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace shoal::importer {
namespace {

bool isRead(linalg::LinalgOp op, OpOperand &operand) {
  return operand.getOperandNumber() < op.getBlock()->getNumArguments() &&
         op.payloadUsesValueFromOperand(&operand);
}

bool reduces(linalg::LinalgOp op) { return !op.getIndexingMapsArray().back().isPermutation(); }

/// Whether `op` is a generic on tensors that reads just the outputs that it reduces into.
bool isCoreGeneric(linalg::LinalgOp op) {
  return isa<linalg::GenericOp>(op) &&
         llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) &&
         (op.getNumReductionLoops() > 0) == reduces(op) &&
         (reduces(op) || llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
            return !isRead(op, output) && output.get().getDefiningOp<tensor::EmptyOp>();
          }));
}

Values generalize(TensorBuilder &b, linalg::LinalgOp op) {
  // A scalar operand is used from outside. An output that is read but not reduced is an input.
  SmallVector<OpOperand *> read;
  Values inputs, outputs;
  SmallVector<AffineMap> maps, outputMaps;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    bool isOutput = op.isDpsInit(&operand);
    if (isOutput) {
      outputs.push_back(reduces(op) ? value : b.empty(shapeOf(value), elementOf(value)));
      outputMaps.push_back(op.getMatchingIndexingMap(&operand));
    }
    if (isOutput ? !reduces(op) && isRead(op, operand) : isa<TensorType>(value.getType())) {
      read.push_back(&operand);
      inputs.push_back(value);
      maps.push_back(op.getMatchingIndexingMap(&operand));
    }
  }
  if (reduces(op))
    llvm::append_range(read, llvm::make_pointer_range(op.getDpsInitsMutable()));
  maps.append(outputMaps);
  auto body = [&](ValueRange elements) {
    Values arguments = op->getOperands();
    for (auto [operand, element] : llvm::zip(read, elements))
      arguments[operand->getOperandNumber()] = element;
    return b.inlineBlock(*op.getBlock(), arguments);
  };
  return b.generic(inputs, outputs, maps, body).getResults();
}

/// Makes a sum or product in half precision accumulate in f32.
Replacement widenAccumulator(TensorBuilder &b, linalg::LinalgOp op) {
  if (op->getNumResults() != 1 || !reduces(op) || !isHalf(elementOf(op->getResult(0))))
    return std::nullopt;
  Block &block = *op.getBlock();
  Value accumulator = block.getArguments().back();
  Operation *combine = block.getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::MulFOp>(combine) || !accumulator.hasOneUse() ||
      *accumulator.user_begin() != combine || !combine->hasOneUse())
    return std::nullopt;

  Type half = accumulator.getType(), wide = b.getF32Type();
  Value term = combine->getOperand(combine->getOperand(0) == accumulator ? 1 : 0);
  auto body = [&](ValueRange arguments) -> Values {
    IRMapping mapping;
    mapping.map(block.getArguments(), arguments);
    for (Operation &scalar : block.without_terminator())
      if (&scalar != combine)
        b.clone(scalar, mapping);
    auto widen = [&](Value value) { return Scalar(b, mapping.lookupOrDefault(value)).to(wide); };
    auto product = term.getDefiningOp<arith::MulFOp>();
    Scalar x = product ? widen(product.getLhs()) * widen(product.getRhs()) : widen(term);
    Scalar sum(b, arguments.back());
    return {isa<arith::AddFOp>(combine) ? sum + x : sum * x};
  };
  Value initial = buildConvert(b, op.getDpsInits()[0], half, wide);
  auto widened = b.generic(op.getDpsInputs(), initial, op.getIndexingMapsArray(), body);
  return Values{buildConvert(b, widened.getResult(0), wide, half)};
}

bool isOnFloats(linalg::SoftmaxOp op) {
  return op->getNumResults() == 1 && isa<FloatType>(elementOf(op.getInput())) &&
         op.getInput().getType() == op.getOutput().getType() &&
         op.getInput().getType() == op->getResult(0).getType();
}

/// The dimension of an operand that each of `loops` indexes, if they cover it.
std::optional<Shape> positionsOf(AffineMap map, ArrayRef<unsigned> loops) {
  Shape positions;
  for (unsigned loop : loops) {
    const AffineExpr *found = llvm::find_if(
        map.getResults(), [&](AffineExpr index) { return index.isFunctionOfDim(loop); });
    positions.push_back(found - map.getResults().begin());
  }
  if (positions.size() != map.getNumResults() ||
      prim::checkDims(positions, map.getNumResults(), ""))
    return std::nullopt;
  return positions;
}

/// A named convolution with one batch, input feature and output feature dimension.
Replacement rewriteConvolution(TensorBuilder &b, linalg::LinalgOp op) {
  if (!isa<linalg::Conv1DNcwFcwOp, linalg::Conv1DNwcWcfOp, linalg::Conv2DNchwFchwOp,
           linalg::Conv2DNhwcFhwcOp, linalg::Conv2DNhwcHwcfOp, linalg::Conv3DNcdhwFcdhwOp,
           linalg::Conv3DNdhwcDhwcfOp>(op))
    return std::nullopt;
  FailureOr<linalg::ConvolutionDimensions> loops = linalg::inferConvolutionDims(op);
  Value input = op->getOperand(0), filter = op->getOperand(1), initial = op->getOperand(2);
  Type element = elementOf(input), sum = accumulatorOf(element);
  if (failed(loops) || elementOf(filter) != element || !isa<FloatType>(element) ||
      accumulatorOf(elementOf(initial)) != sum)
    return std::nullopt;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto layout = [&](unsigned operand, auto &...lists) {
    return positionsOf(maps[operand], llvm::to_vector(llvm::concat<unsigned>(lists...)));
  };
  auto inputDims = layout(0, loops->batch, loops->inputChannel, loops->outputImage);
  auto filterDims = layout(1, loops->outputChannel, loops->inputChannel, loops->filterLoop);
  auto resultDims = layout(2, loops->batch, loops->outputChannel, loops->outputImage);
  if (!inputDims || !filterDims || !resultDims)
    return std::nullopt;

  Shape zeros(loops->strides.size(), 0), ones(zeros.size(), 1);
  auto convolution = prim::ConvolutionOp::create(
      b, typeOf(initial).clone(sum), input, filter, *inputDims, *filterDims, *resultDims,
      loops->strides, zeros, zeros, ones, loops->dilations, 1, 1);
  // linalg lets the result cover only part of the input.
  if (prim::findViolation(convolution)) {
    convolution.erase();
    return std::nullopt;
  }
  return Values{b.map({convolution, initial}, shapeOf(initial), elementOf(initial),
                      [&](ValueRange x) -> Value {
                        return (Scalar(b, x[0]) + Scalar(b, x[1]).to(sum)).to(x[1].getType());
                      })};
}

} // namespace

void unboxBodies(func::FuncOp function) {
  function.walk([](linalg::LinalgOp op) {
    Block &body = *op.getBlock();
    for (auto extract : body.getOps<tensor::ExtractOp>()) {
      auto box = extract.getTensor().getDefiningOp<tensor::FromElementsOp>();
      if (box && rankOf(box) == 0)
        extract.replaceAllUsesWith(box.getElements()[0]);
    }
    eraseUnusedScalars(body);
  });
}

Replacement normalizeLinalgOp(TensorBuilder &b, Operation *op, Refusals &refusals) {
  if (!isa_and_present<linalg::LinalgDialect>(op->getDialect()) ||
      isa<linalg::IndexOp, linalg::YieldOp>(op))
    return std::nullopt;
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op); softmax && isOnFloats(softmax))
    if (FailureOr<Values> parts = softmax.decomposeOperation(b); succeeded(parts))
      return parts;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || op->getNumResults() == 0) {
    refusals.add("this use of '" + op->getName().getStringRef() + "'", op->getLoc());
    return std::nullopt;
  }
  SmallVector<AffineMap> maps = structured.getIndexingMapsArray();
  if (!llvm::all_of(ArrayRef(maps).take_back(op->getNumResults()), [&](AffineMap map) {
        return map.isProjectedPermutation() &&
               getUnusedDimsBitVector(map) == getUnusedDimsBitVector(maps.back());
      })) {
    refusals.add("linalg ops whose outputs are not all indexed by the same plain loops",
                 op->getLoc());
    return std::nullopt;
  }
  if (Replacement convolution = rewriteConvolution(b, structured))
    return convolution;
  return isCoreGeneric(structured) ? widenAccumulator(b, structured) : generalize(b, structured);
}

} // namespace shoal::importer
