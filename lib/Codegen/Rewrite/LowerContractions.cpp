#include "Rewrite/Rewriting.h"
#include "Rewrite/Views.h"
#include "shoal/Dialect/Prim/Contraction.h"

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
  /// The zeros that follow it in the matmul.
  int64_t padding = 0;

  int64_t paddedSize() const { return size + padding; }
};

struct StridedMatrix {
  Value tensor;
  int64_t offset = 0;
  Shape strides;

  bool hasRowsInner() const { return strides.back() != 1; }
};

bool isAligned(const StridedMatrix &matrix, int64_t unit) {
  return matrix.offset % unit == 0 && llvm::all_of(matrix.strides, [&](int64_t stride) {
           return stride == 1 || stride % unit == 0;
         });
}

class ContractionLowering {
public:
  ContractionLowering(linalg::GenericOp op, bool isForGpu)
      : op(op), rewriter(op), isForGpu(isForGpu) {}

  bool match() {
    std::optional<Contraction> found = matchContraction(op);
    auto multiply = found ? dyn_cast<arith::MulFOp>(found->product) : nullptr;
    if (!multiply || elementBytes(multiply.getType()) < 4)
      return false;
    allowsTf32 = isForGpu && bitEnumContainsAll(multiply.getFastmath(), arith::FastMathFlags::afn);
    lhs = found->lhs;
    rhs = found->rhs;
    return classifyLoops() && k.size > 1 && m.size * n.size > 1;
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
    std::optional<StridedMatrix> target = placeResult(startsAtZero && !keepsOrder(op));
    if (int64_t unit = getTensorCoreUnit(inputType); unit > 1) {
      padAxes(left, right, target, unit);
      if (m.padding > 0 || k.padding > 0 || !isAligned(left, unit))
        left = packOperand(lhs, m, k, inputType, left.hasRowsInner());
      if (k.padding > 0 || n.padding > 0 || !isAligned(right, unit))
        right = packOperand(rhs, k, n, inputType, right.hasRowsInner());
      if (m.padding > 0 || n.padding > 0)
        target.reset();
    }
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
      if (lengths[loop] == 1)
        continue;
      if (inLhs == inRhs && (batch.empty() || !isForGpu))
        batch.emplace_back();
      add(inLhs == inRhs ? batch.back() : inLhs ? m : n, loop);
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
    for (; element && elementTypeOf(element->tensor) == type;
         element = keepsOrder(op) ? std::nullopt : stepBack(space, *element))
      if (std::optional<StridedMatrix> matrix = fit(*element, rows, columns))
        furthest = matrix;
    if (furthest)
      return *furthest;
    // The copy keeps the operand's innermost dimension innermost where it can.
    Shape dims = getDims(map);
    bool rowsAreInner = !dims.empty() && llvm::is_contained(rows.loops, dims.back());
    return packOperand(operand, rows, columns, type, rowsAreInner);
  }

  /// Batch, outer and inner.
  Shape getPackedShape(int64_t outer, int64_t inner) const {
    Shape shape = llvm::map_to_vector<6>(batch, [](const Axis &axis) { return axis.size; });
    shape.append({outer, inner});
    return shape;
  }

  StridedMatrix packOperand(OpOperand *operand, const Axis &rows, const Axis &columns, Type type,
                            bool rowsAreInner) {
    const Axis &outer = rowsAreInner ? columns : rows, &inner = rowsAreInner ? rows : columns;
    Shape loops = getLoops(outer, inner);
    Value copy =
        rewriter.copy(operand->get(), restrictTo(op.getMatchingIndexingMap(operand), loops),
                      getLengths(loops), type);
    if (outer.padding == 0 && inner.padding == 0)
      return *fit({copy, getIndex(loops)}, rows, columns);
    Shape shape = getPackedShape(outer.paddedSize(), inner.paddedSize());
    Shape strides = rowMajorStrides(shape);
    if (rowsAreInner)
      std::swap(strides.end()[-2], strides.back());
    return {rewriter.resize(rewriter.reshape(copy, getPackedShape(outer.size, inner.size)), shape),
            0, strides};
  }

  /// The elements in 16 bytes, if this product is for tensor cores and large enough to pay for
  /// copies; and else 1.
  int64_t getTensorCoreUnit(Type inputType) const {
    constexpr int64_t leastSize = 32, leastMultiplies = 1 << 21;
    int64_t middle = m.size + n.size + k.size - std::min({m.size, n.size, k.size}) -
                     std::max({m.size, n.size, k.size});
    bool usesTensorCores = isForGpu && (elementBytes(inputType) == 2 || allowsTf32);
    return usesTensorCores && middle >= leastSize && product(lengths) >= leastMultiplies
               ? 16 / elementBytes(inputType)
               : 1;
  }

  /// Only an axis that is contiguous in some matrix has to be a multiple.
  void padAxes(const StridedMatrix &left, const StridedMatrix &right,
               const std::optional<StridedMatrix> &target, int64_t unit) {
    auto pad = [&](Axis &axis) { axis.padding = llvm::alignTo(axis.size, unit) - axis.size; };
    pad(left.hasRowsInner() ? m : k);
    pad(right.hasRowsInner() ? k : n);
    if (target && target->hasRowsInner())
      pad(m);
    if (!target || !target->hasRowsInner() || m.padding > 0)
      pad(n);
  }

  std::optional<StridedMatrix> placeResult(bool mayStepForward) {
    std::optional<StridedMatrix> furthest;
    std::optional<Element> element = Element{op.getResult(0), space.apply(resultMap, loopIndex)};
    for (; element; element = mayStepForward ? stepForward(space, *element) : std::nullopt)
      if (std::optional<StridedMatrix> matrix = fit(*element, m, n))
        furthest = matrix;
    return furthest;
  }

  Value createMatmul(const StridedMatrix &left, const StridedMatrix &right, Type type,
                     ArrayRef<int64_t> strides) {
    Shape sizes = getPackedShape(m.paddedSize(), n.paddedSize());
    sizes.push_back(k.paddedSize());
    return kernel::MatmulOp::create(rewriter, type, left.tensor, right.tensor, Value(), Value(),
                                    sizes, left.offset, left.strides, right.offset, right.strides,
                                    strides, allowsTf32);
  }

  Value createMatmulAndTranspose(const StridedMatrix &left, const StridedMatrix &right) {
    Shape loops = getLoops(m, n), resultLoops = getDims(resultMap), dims;
    for (int64_t loop : loops)
      dims.push_back(llvm::find(resultLoops, loop) - resultLoops.begin());
    Value result = op.getResult(0);
    Shape padded = getPackedShape(m.paddedSize(), n.paddedSize());
    Value product = createMatmul(left, right, RankedTensorType::get(padded, elementTypeOf(result)),
                                 rowMajorStrides(padded));
    product = rewriter.reshape(rewriter.resize(product, getPackedShape(m.size, n.size)),
                               getLengths(loops));
    return rewriter.copy(product, rewriter.project(resultLoops.size(), dims), shapeOf(result),
                         elementTypeOf(result));
  }

  linalg::GenericOp op;
  TensorBuilder rewriter;
  bool isForGpu, allowsTf32 = false;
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
  using Base::Base;

  void runOnOperation() override {
    SmallVector<linalg::GenericOp> reductions;
    walkStep(getOperation(), [&](Operation *op) {
      if (auto generic = dyn_cast<linalg::GenericOp>(op); generic && !isElementwise(generic))
        reductions.push_back(generic);
    });
    for (linalg::GenericOp op : reductions) {
      ContractionLowering lowering(op, isForGpu);
      if (!lowering.match())
        continue;
      lowering.rewrite();
      eraseChain(op);
    }
  }
};

} // namespace
} // namespace shoal::codegen
