#include "Gpu/Integers.h"
#include "Gpu/Limits.h"
#include "Gpu/Rewrites.h"

namespace shoal::codegen::gpu {
namespace {

/// Up to this many updates in a row take one thread less time than sorting them would.
constexpr int64_t maxSerialSteps = 32;

/// Cuts the windows along the dimensions that an index shifts, so that two pieces either coincide
/// or do not meet, and sorts the pieces by where they go. The sort is stable, so the updates of an
/// element keep their order.
class ScatterSorter {
public:
  ScatterSorter(prim::ScatterOp op, const UpdateDims &dims)
      : op(op), dims(dims), rewriter(op), pieceDims(dims.batch) {
    for (int64_t dim : op.getWindowDims())
      if (!llvm::is_contained(dims.free, dim))
        pieceDims.push_back(dim);
    pieceShape = sizesAlong(op.getUpdates().front(), pieceDims);
    pieceCount = product(pieceShape);
    llvm::append_range(targetDims, op.getIndexedDims());
    llvm::append_range(targetDims, op.getInputBatchingDims());
    llvm::sort(targetDims);
    targetShape = sizesAlong(op.getResult(0), targetDims);
    bool isSmall = llvm::isInt<32>(std::max(pieceCount, product(targetShape)));
    keyType = rewriter.getIntegerType(isSmall ? 32 : 64);
  }

  void run() {
    prim::SortOp sort = sortKeys(computeKeys());
    SmallVector<Value> updates;
    for (Value original : op.getUpdates())
      updates.push_back(permute(original, sort.getResult(1)));
    Shape inserted(op.getInsertedDims());
    llvm::append_range(inserted, targetDims);
    llvm::sort(inserted);
    inserted.erase(llvm::unique(inserted), inserted.end());
    Value indices = toIndices(sort.getResult(0));
    auto sorted =
        prim::ScatterOp::create(rewriter, op.getResultTypes(), op.getInputs(), indices, updates,
                                getWindowDims(), inserted, Shape(), Shape(), targetDims);
    sorted->getRegion(0).takeBody(op->getRegion(0));
    sorted->setDiscardableAttr(sortedAttrName, rewriter.getUnitAttr());
    replaceOp(op, sorted.getResults());
    splitSort(sort);
  }

private:
  Shape getWindowDims() const {
    return llvm::to_vector<6>(llvm::seq<int64_t>(1, dims.free.size() + 1));
  }

  /// Where a piece goes along one of the inputs' dimensions, given its index vector.
  Integer getCoordinate(int64_t dim, ValueRange indexVector) {
    for (auto [inputDim, batchDim] :
         llvm::zip(op.getInputBatchingDims(), op.getIndicesBatchingDims()))
      if (inputDim == dim)
        return Integer::loop(rewriter, batchDim);
    Value start = indexVector[llvm::find(op.getIndexedDims(), dim) - op.getIndexedDims().begin()];
    Integer coordinate = Integer{&rewriter, start}.castTo(rewriter.getIndexType());
    for (auto [windowDim, inputDim] : llvm::zip(op.getWindowDims(), dims.inputDims))
      if (inputDim == dim)
        return coordinate +
               Integer::loop(rewriter, llvm::find(pieceDims, windowDim) - pieceDims.begin());
    return coordinate;
  }

  /// Each piece's row-major position among the targets, or one past them if it is dropped.
  Value computeKeys() {
    SmallVector<AffineMap> maps;
    AffineMap toBatch =
        rewriter.project(pieceDims.size(), llvm::to_vector(llvm::seq<int64_t>(dims.batch.size())));
    for (int64_t component : llvm::seq<int64_t>(op.getIndexedDims().size()))
      maps.push_back(
          toBatch.insertResult(rewriter.getAffineConstantExpr(component), toBatch.getNumResults()));
    SmallVector<Value> inputs(maps.size(), op.getIndices());
    Value keys = rewriter.elementwise(pieceShape, keyType, inputs, maps, [&](ValueRange vector) {
      Integer key{&rewriter, rewriter.integer(0, rewriter.getIndexType())};
      Integer isInside{&rewriter, rewriter.integer(1, rewriter.getI1Type())};
      for (auto [dim, size] : llvm::zip(targetDims, targetShape)) {
        Integer coordinate = getCoordinate(dim, vector);
        isInside = isInside & coordinate.compare(arith::CmpIPredicate::ult, key.like(size));
        key = key * size + coordinate;
      }
      return isInside.choose(key, key.like(product(targetShape))).castTo(keyType).value;
    });
    return rewriter.reshape(keys, {pieceCount});
  }

  /// Its results are the keys and the pieces' numbers.
  prim::SortOp sortKeys(Value keys) {
    Value numbers = rewriter.elementwise({pieceCount}, keyType, {}, {}, [&](ValueRange) {
      return Integer::loop(rewriter, 0).castTo(keyType).value;
    });
    SmallVector<Value> inputs{keys, numbers};
    auto sort = prim::SortOp::create(rewriter, ValueRange(inputs).getTypes(), inputs, 0);
    OpBuilder::InsertionGuard guard(rewriter);
    Block *body = rewriter.createBlock(&sort.getComparator(), {}, SmallVector<Type>(4, keyType),
                                       SmallVector<Location>(4, op.getLoc()));
    Integer left{&rewriter, body->getArgument(0)}, right{&rewriter, body->getArgument(1)};
    prim::YieldOp::create(rewriter, (left < right).value);
    return sort;
  }

  Value permute(Value updates, Value numbers) {
    Shape order = pieceDims, shape = sizesAlong(updates, dims.free);
    llvm::append_range(order, dims.free);
    shape.insert(shape.begin(), pieceCount);
    Value pieces = rewriter.reshape(rewriter.transpose(updates, order), shape);
    shape.front() = 1;
    return prim::GatherOp::create(rewriter, pieces.getType(), pieces,
                                  rewriter.reshape(numbers, {pieceCount, 1}), getWindowDims(),
                                  Shape{0}, Shape(), Shape(), Shape{0}, shape);
  }

  /// The key of a dropped piece falls outside along the first dimension.
  Value toIndices(Value keys) {
    Shape shape{pieceCount, static_cast<int64_t>(targetDims.size())};
    if (targetDims.size() == 1)
      return rewriter.reshape(keys, shape);
    return rewriter.elementwise(
        shape, keyType, keys, rewriter.project(2, {0}), [&](ValueRange key) {
          Integer rest{&rewriter, key[0]}, component = Integer::loop(rewriter, 1), chosen = rest;
          for (auto [number, stride] : llvm::enumerate(rowMajorStrides(targetShape))) {
            Integer coordinate = rest.apply<arith::DivUIOp>(rest.like(stride));
            chosen = (component < component.like(number)).choose(chosen, coordinate);
            rest = rest - coordinate * stride;
          }
          return chosen.value;
        });
  }

  prim::ScatterOp op;
  const UpdateDims &dims;
  TensorBuilder rewriter;
  /// The dimensions of the updates that number the pieces, and those of the inputs that place one.
  Shape pieceDims, targetDims;
  Shape pieceShape, targetShape;
  int64_t pieceCount;
  Type keyType;
};

} // namespace

void sortScatter(prim::ScatterOp op) {
  UpdateDims dims(op);
  Value updates = op.getUpdates().front();
  if (countOf(updates) > 0 && !op.getIndexedDims().empty() &&
      product(sizesAlong(updates, dims.dependent)) > maxSerialSteps &&
      product(sizesAlong(updates, dims.independent)) < enoughThreads)
    ScatterSorter(op, dims).run();
}

} // namespace shoal::codegen::gpu
