#include "IndexExpr.h"
#include "Rewrite/Rewriting.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_LOWERCONTRACTIONSPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

/// Loops of a contraction that together make one dimension of the matmul.
struct Axis {
  Shape loops;
  int64_t size = 1;
  IndexExpr variable;
};

/// An element of a tensor, as a function of the matmul's variables.
struct Element {
  Value tensor;
  Index index;
};

struct StridedMatrix {
  Value tensor;
  int64_t offset = 0;
  Shape strides;
};

/// The input that a factor of the product is, perhaps widened; otherwise null.
OpOperand *getFactor(linalg::GenericOp op, Value factor) {
  if (auto widen = factor.getDefiningOp<arith::ExtFOp>())
    factor = widen.getIn();
  auto argument = dyn_cast<BlockArgument>(factor);
  if (!argument || argument.getOwner() != op.getBody())
    return nullptr;
  return &op->getOpOperand(argument.getArgNumber());
}

class ContractionLowering {
public:
  explicit ContractionLowering(linalg::GenericOp op) : op(op), rewriter(op) {}

  bool match() {
    std::optional<SimpleReduction> sum = matchSimpleReduction(op);
    if (!sum || sum->kind != arith::AtomicRMWKind::addf || elementBytes(sum->term.getType()) < 4)
      return false;
    auto multiply = sum->term.getDefiningOp<arith::MulFOp>();
    if (!multiply)
      return false;
    lhs = getFactor(op, multiply.getLhs());
    rhs = getFactor(op, multiply.getRhs());
    return lhs && rhs && classifyLoops() && k.size > 1 && m.size * n.size > 1;
  }

  void rewrite() {
    bindVariables();
    Type inputType = elementTypeOf(lhs->get());
    if (inputType != elementTypeOf(rhs->get()) || elementTypeOf(op.getResult(0)).isF64())
      inputType = elementTypeOf(op.getResult(0));
    StridedMatrix left = placeOperand(lhs, m, k, inputType);
    StridedMatrix right = placeOperand(rhs, k, n, inputType);
    Value result = op.getResult(0), init = op.getOutputs().front();
    bool startsAtZero = isNeutral(init, arith::AtomicRMWKind::addf);
    std::optional<StridedMatrix> target = placeResult(startsAtZero);
    Value product = target ? createMatmul(left, right, target->tensor.getType(), target->strides)
                           : createMatmulAndTranspose(left, right);
    if (!startsAtZero)
      product = rewriter.combine(arith::AtomicRMWKind::addf, init, product);
    (target ? target->tensor : result).replaceAllUsesWith(product);
  }

private:
  /// Fails if a loop is summed over in only one operand. Loops of length 1 belong to no axis.
  bool classifyLoops() {
    lengths = op.getStaticLoopRanges();
    resultMap = op.getIndexingMapsArray().back();
    AffineMap lhsMap = op.getMatchingIndexingMap(lhs), rhsMap = op.getMatchingIndexingMap(rhs);
    auto add = [&](Axis &axis, int64_t loop) {
      axis.loops.push_back(loop);
      axis.size *= lengths[loop];
    };
    for (int64_t loop : getDims(resultMap)) {
      bool inLhs = lhsMap.isFunctionOfDim(loop), inRhs = rhsMap.isFunctionOfDim(loop);
      if (lengths[loop] != 1)
        add(inLhs == inRhs ? batch.emplace_back() : inLhs ? m : n, loop);
    }
    // The order of the left operand, so that its summed dimensions merge into one stride.
    SetVector<int64_t> order(llvm::from_range, getDims(lhsMap));
    order.insert_range(llvm::seq<int64_t>(lengths.size()));
    for (int64_t loop : order) {
      if (lengths[loop] == 1 || resultMap.isFunctionOfDim(loop))
        continue;
      if (!lhsMap.isFunctionOfDim(loop) || !rhsMap.isFunctionOfDim(loop))
        return false;
      add(k, loop);
    }
    return true;
  }

  Shape getLengths(ArrayRef<int64_t> loops) const {
    return llvm::map_to_vector<6>(loops, [&](int64_t loop) { return lengths[loop]; });
  }

  void bindVariables() {
    loopIndex.assign(lengths.size(), 0);
    auto bind = [&](Axis &axis) {
      axis.variable = space.variable(axis.size);
      Index parts = space.unflatten(axis.variable, getLengths(axis.loops));
      for (auto [loop, part] : llvm::zip(axis.loops, parts))
        loopIndex[loop] = part;
    };
    for (Axis &axis : batch)
      bind(axis);
    for (Axis *axis : {&m, &n, &k})
      bind(*axis);
  }

  /// The strides of `element`, if a matrix library can take them.
  std::optional<StridedMatrix> fit(const Element &element, const Axis &rows, const Axis &columns) {
    IndexExpr position = space.flatten(element.index, shapeOf(element.tensor));
    if (!space.isLinear(position) ||
        llvm::any_of(position.terms, [](IndexExpr::Term term) { return term.scale < 0; }))
      return std::nullopt;
    int64_t rowStride = position.scaleOf(rows.variable);
    int64_t columnStride = position.scaleOf(columns.variable);
    if (rows.size == 1)
      rowStride = columnStride == 1 ? columns.size : 1;
    if (columns.size == 1)
      columnStride = rowStride == 1 ? rows.size : 1;
    if (!(columnStride == 1 && rowStride >= columns.size) &&
        !(rowStride == 1 && columnStride >= rows.size))
      return std::nullopt;
    StridedMatrix matrix{element.tensor, position.constant, {}};
    for (const Axis &axis : batch)
      matrix.strides.push_back(position.scaleOf(axis.variable));
    matrix.strides.append({rowStride, columnStride});
    return matrix;
  }

  /// Where the element comes from, if its tensor only rearranges another.
  std::optional<Element> stepBack(const Element &element) {
    Operation *producer = element.tensor.getDefiningOp();
    if (auto reshape = dyn_cast_or_null<prim::ReshapeOp>(producer))
      return Element{reshape.getInput(),
                     space.reshape(element.index, shapeOf(reshape), shapeOf(reshape.getInput()))};
    if (auto generic = dyn_cast_or_null<linalg::GenericOp>(producer))
      if (OpOperand *copied = getCopiedOperand(generic))
        return Element{copied->get(),
                       space.apply(generic.getMatchingIndexingMap(copied), element.index)};
    auto slice = dyn_cast_or_null<tensor::ExtractSliceOp>(producer);
    if (!slice || !slice.getOffsets().empty())
      return std::nullopt;
    Element source{slice.getSource(), {}};
    for (auto [coordinate, offset, stride] :
         llvm::zip(element.index, slice.getStaticOffsets(), slice.getStaticStrides()))
      source.index.push_back(coordinate * stride + offset);
    return source;
  }

  /// Where the element goes, if the only use of its tensor reshapes or transposes it.
  std::optional<Element> stepForward(const Element &element) {
    if (!element.tensor.hasOneUse())
      return std::nullopt;
    OpOperand &use = *element.tensor.use_begin();
    if (auto reshape = dyn_cast<prim::ReshapeOp>(use.getOwner()))
      return Element{reshape,
                     space.reshape(element.index, shapeOf(element.tensor), shapeOf(reshape))};
    auto generic = dyn_cast<linalg::GenericOp>(use.getOwner());
    if (!generic || getCopiedOperand(generic) != &use)
      return std::nullopt;
    AffineMap map = generic.getMatchingIndexingMap(&use);
    if (!map.isPermutation())
      return std::nullopt;
    return Element{generic.getResult(0), space.apply(inversePermutation(map), element.index)};
  }

  Shape getLoops(const Axis &outer, const Axis &inner) const {
    Shape loops;
    for (const Axis &axis : batch)
      loops.append(axis.loops);
    loops.append(outer.loops);
    loops.append(inner.loops);
    return loops;
  }

  /// Rewrites a map from all loops to one from `loops`; the others have length 1.
  AffineMap restrictTo(AffineMap map, ArrayRef<int64_t> loops) {
    SmallVector<AffineExpr> dims(lengths.size(), rewriter.getAffineConstantExpr(0));
    for (auto [dim, loop] : llvm::enumerate(loops))
      dims[loop] = rewriter.getAffineDimExpr(dim);
    return map.replaceDimsAndSymbols(dims, {}, loops.size(), 0);
  }

  Index getIndex(ArrayRef<int64_t> loops) const {
    return llvm::map_to_vector<4>(loops, [&](int64_t loop) { return loopIndex[loop]; });
  }

  StridedMatrix placeOperand(OpOperand *operand, const Axis &rows, const Axis &columns, Type type) {
    AffineMap map = op.getMatchingIndexingMap(operand);
    std::optional<StridedMatrix> furthest;
    std::optional<Element> element = Element{operand->get(), space.apply(map, loopIndex)};
    for (; element && elementTypeOf(element->tensor) == type; element = stepBack(*element))
      if (std::optional<StridedMatrix> matrix = fit(*element, rows, columns))
        furthest = matrix;
    if (furthest)
      return *furthest;
    // The copy keeps the operand's innermost dimension innermost where it can.
    Shape dims = getDims(map);
    bool rowsAreInner = !dims.empty() && llvm::is_contained(rows.loops, dims.back());
    Shape loops = rowsAreInner ? getLoops(columns, rows) : getLoops(rows, columns);
    Value copy = rewriter.copy(operand->get(), restrictTo(map, loops), getLengths(loops), type);
    return *fit({copy, getIndex(loops)}, rows, columns);
  }

  std::optional<StridedMatrix> placeResult(bool mayStepForward) {
    std::optional<StridedMatrix> furthest;
    std::optional<Element> element = Element{op.getResult(0), space.apply(resultMap, loopIndex)};
    for (; element; element = mayStepForward ? stepForward(*element) : std::nullopt)
      if (std::optional<StridedMatrix> matrix = fit(*element, m, n))
        furthest = matrix;
    return furthest;
  }

  Value createMatmul(const StridedMatrix &left, const StridedMatrix &right, Type type,
                     ArrayRef<int64_t> strides) {
    Shape sizes;
    for (const Axis &axis : batch)
      sizes.push_back(axis.size);
    sizes.append({m.size, n.size, k.size});
    return kernel::MatmulOp::create(rewriter, type, left.tensor, right.tensor, Value(), sizes,
                                    left.offset, left.strides, right.offset, right.strides,
                                    strides);
  }

  Value createMatmulAndTranspose(const StridedMatrix &left, const StridedMatrix &right) {
    Shape loops = getLoops(m, n), resultLoops = getDims(resultMap), dims;
    for (int64_t loop : loops)
      dims.push_back(llvm::find(resultLoops, loop) - resultLoops.begin());
    Value result = op.getResult(0);
    Value packed = rewriter.empty(getLengths(loops), elementTypeOf(result));
    Value product =
        createMatmul(left, right, packed.getType(), fit({packed, getIndex(loops)}, m, n)->strides);
    return rewriter.copy(product, rewriter.project(resultLoops.size(), dims), shapeOf(result),
                         elementTypeOf(result));
  }

  linalg::GenericOp op;
  Rewriter rewriter;
  OpOperand *lhs = nullptr, *rhs = nullptr;
  AffineMap resultMap;
  SmallVector<int64_t> lengths;
  SmallVector<Axis, 2> batch;
  Axis m, n, k;
  IndexSpace space;
  Index loopIndex;
};

/// Erases a contraction that was replaced, and the chain of ops that its matmul took in.
void eraseChain(Operation *op) {
  if (!op->use_empty())
    eraseChain(*op->user_begin());
  op->erase();
}

struct LowerContractionsPass : impl::LowerContractionsPassBase<LowerContractionsPass> {
  void runOnOperation() override {
    SmallVector<linalg::GenericOp> reductions;
    walkStep(getOperation(), [&](Operation *op) {
      if (auto generic = dyn_cast<linalg::GenericOp>(op); generic && !isElementwise(generic))
        reductions.push_back(generic);
    });
    for (linalg::GenericOp op : reductions) {
      ContractionLowering lowering(op);
      if (!lowering.match())
        continue;
      lowering.rewrite();
      eraseChain(op);
    }
  }
};

} // namespace
} // namespace shoal::codegen
