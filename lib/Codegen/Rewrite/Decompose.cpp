#include "Rewrite/Rewriting.h"
#include "Rewrite/Windows.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

#include "llvm/ADT/TypeSwitch.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_DECOMPOSEPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

/// A fused concatenation evaluates every piece for each element, so a longer one is written piece
/// by piece.
constexpr unsigned maxFusedPieces = 4;

/// The offsets, sizes and strides of a slice that starts at `offset` along one dimension.
struct SliceAlong {
  SliceAlong(TensorBuilder &rewriter, ArrayRef<int64_t> shape, int64_t dim, OpFoldResult offset)
      : offsets(shape.size(), rewriter.getIndexAttr(0)),
        sizes(getAsIndexOpFoldResult(rewriter.getContext(), shape)),
        strides(shape.size(), rewriter.getIndexAttr(1)) {
    offsets[dim] = offset;
  }
  SmallVector<OpFoldResult> offsets, sizes, strides;
};

void decomposeLocalSlice(spmd::LocalSliceOp op) {
  TensorBuilder rewriter(op);
  Value rank = spmd::RankIndexOp::create(rewriter, rewriter.getIndexType(), op.getAxes());
  Value length = rewriter.integer(shapeOf(op)[op.getDim()], rewriter.getIndexType());
  Value offset = arith::MulIOp::create(rewriter, rank, length);
  SliceAlong slice(rewriter, shapeOf(op), op.getDim(), offset);
  replaceOp(op, {tensor::ExtractSliceOp::create(rewriter, op.getInput(), slice.offsets, slice.sizes,
                                                slice.strides)});
}

void decomposeConcat(tensor::ConcatOp op) {
  if (op.getInputs().size() <= maxFusedPieces)
    return;
  TensorBuilder rewriter(op);
  // As of each gradient's norm. A barrier keeps the short ones from being fused again.
  if (constexpr int64_t smallCount = 1 << 12; countOf(op) <= smallCount) {
    SmallVector<Value> groups;
    for (ValueRange rest = op.getInputs(); !rest.empty();) {
      ValueRange group = rest.take_front(maxFusedPieces);
      groups.push_back(tensor::ConcatOp::create(rewriter, op.getDim(), group));
      rest = rest.drop_front(group.size());
    }
    auto barrier = prim::BarrierOp::create(rewriter, ValueRange(groups).getTypes(), groups);
    auto joined = tensor::ConcatOp::create(rewriter, op.getDim(), barrier.getResults());
    replaceOp(op, joined.getResult());
    return decomposeConcat(joined);
  }
  Value result = rewriter.empty(shapeOf(op), elementTypeOf(op));
  int64_t offset = 0;
  for (Value piece : op.getInputs()) {
    if (countOf(piece) == 0)
      continue;
    SliceAlong slice(rewriter, shapeOf(piece), op.getDim(), rewriter.getIndexAttr(offset));
    result = tensor::InsertSliceOp::create(rewriter, piece, result, slice.offsets, slice.sizes,
                                           slice.strides);
    offset += shapeOf(piece)[op.getDim()];
  }
  replaceOp(op, result);
}

void decomposeIf(scf::IfOp op) {
  TensorBuilder rewriter(op);
  Value selector =
      arith::IndexCastUIOp::create(rewriter, rewriter.getIndexType(), op.getCondition());
  auto choice = scf::IndexSwitchOp::create(rewriter, op.getResultTypes(), selector, Shape{0}, 1);
  choice.getCaseRegions().front().takeBody(op.getElseRegion());
  choice.getDefaultRegion().takeBody(op.getThenRegion());
  replaceOp(op, choice.getResults());
}

void numberCases(scf::IndexSwitchOp op) {
  auto numbers = llvm::to_vector(llvm::seq<int64_t>(op.getNumCases()));
  if (op.getCases().equals(numbers))
    return;
  TensorBuilder rewriter(op);
  Type type = rewriter.getIndexType();
  Value selector = rewriter.integer(op.getNumCases(), type);
  for (auto [number, label] : llvm::zip(numbers, op.getCases())) {
    Value matches = arith::CmpIOp::create(rewriter, arith::CmpIPredicate::eq, op.getArg(),
                                          rewriter.integer(label, type));
    selector = arith::SelectOp::create(rewriter, matches, rewriter.integer(number, type), selector);
  }
  op.getArgMutable().set(selector);
  op.setCases(numbers);
}

void decomposeElementwise(linalg::GenericOp op) {
  if (op.getNumResults() == 1 && op.getIndexingMapsArray().back().isIdentity() &&
      op.getBody()->getArguments().back().use_empty())
    return;
  TensorBuilder rewriter(op);
  SmallVector<Value> results;
  for (auto [result, scalar] :
       llvm::zip(op.getResults(), op.getBody()->getTerminator()->getOperands()))
    results.push_back(
        tabulate(rewriter, op, scalar, getDims(op.getIndexingMapMatchingResult(result))));
  replaceOp(op, results);
}

/// A copy of a reduction that has one of its results, or null if that result reads another's
/// accumulator.
Value isolateResult(linalg::GenericOp op, OpResult result) {
  unsigned number = result.getResultNumber();
  Value scalar = op.getBody()->getTerminator()->getOperand(number);
  Slice slice = getSlice(*op.getBody(), scalar);
  SmallVector<Value> arguments(op.getRegionInputArgs());
  arguments.push_back(op.getRegionOutputArgs()[number]);
  if (!llvm::all_of(slice.arguments, [&](Value v) { return llvm::is_contained(arguments, v); }))
    return {};
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.resize(op.getNumDpsInputs());
  maps.push_back(op.getIndexingMapMatchingResult(result));
  // The other results' operands may be all that gives a loop its length.
  SmallVector<Value> inputs(op.getInputs());
  TensorBuilder rewriter(op);
  inputs.insert(inputs.begin(), rewriter.empty(op.getStaticLoopRanges(), rewriter.getI1Type()));
  maps.insert(maps.begin(), rewriter.getMultiDimIdentityMap(op.getNumLoops()));
  SmallVector<utils::IteratorType> iterators(op.getNumLoops(), utils::IteratorType::reduction);
  for (int64_t dim : getDims(maps.back()))
    iterators[dim] = utils::IteratorType::parallel;
  auto body = [&](OpBuilder &, Location, ValueRange elements) {
    IRMapping mapping;
    mapping.map(arguments, elements.drop_front());
    for (Operation *original : slice.ops)
      rewriter.clone(*original, mapping);
    linalg::YieldOp::create(rewriter, mapping.lookupOrDefault(scalar));
  };
  return linalg::GenericOp::create(rewriter, result.getType(), inputs, op.getOutputs()[number],
                                   maps, iterators, body)
      .getResult(0);
}

void decomposeGeneric(linalg::GenericOp op) {
  if (isElementwise(op))
    return decomposeElementwise(op);
  if (op.getNumResults() == 1)
    return;
  SmallVector<Value> results;
  for (OpResult result : op.getResults())
    results.push_back(isolateResult(op, result));
  if (llvm::is_contained(results, Value())) {
    for (Value result : results)
      if (result)
        result.getDefiningOp()->erase();
    return;
  }
  replaceOp(op, results);
  for (Value result : results)
    decomposeGeneric(result.getDefiningOp<linalg::GenericOp>());
}

/// Results that feed each other are computed in one loop nest, so they must reduce the same loops.
LogicalResult checkJointResults(linalg::GenericOp op) {
  auto getKeptLoops = [&](OpResult result) {
    Shape loops = getDims(op.getIndexingMapMatchingResult(result));
    llvm::sort(loops);
    return loops;
  };
  if (op.getNumResults() == 1 ||
      llvm::all_equal(llvm::map_to_vector(op->getResults(), getKeptLoops)))
    return success();
  return emitError(op.getLoc(), "the results of this 'linalg.generic' depend on each other but "
                                "reduce different loops; compute them in separate ops");
}

struct DecomposePass : impl::DecomposePassBase<DecomposePass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    walkStep(getOperation(), [&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops)
      TypeSwitch<Operation *>(op)
          .Case<linalg::GenericOp>(decomposeGeneric)
          .Case<prim::ReduceWindowOp>(decomposeReduceWindow)
          .Case([&](prim::SelectAndScatterOp typed) {
            decomposeSelectAndScatter(typed, gathersSelected);
          })
          .Case<prim::ConvolutionOp>(decomposeConvolution)
          .Case<spmd::LocalSliceOp>(decomposeLocalSlice)
          .Case<tensor::ConcatOp>(decomposeConcat)
          .Case<scf::IfOp>(decomposeIf)
          .Case<scf::IndexSwitchOp>(numberCases);
    walkStep(getOperation(), [&](Operation *op) {
      if (auto generic = dyn_cast<linalg::GenericOp>(op);
          generic && failed(checkJointResults(generic)))
        signalPassFailure();
    });
  }
};

} // namespace
} // namespace shoal::codegen
