#include "shoal/Dialect/Spmd/Layout.h"

using namespace mlir;
using namespace shoal::spmd;

namespace {
/// How a collective's result compares with its input along the dimension that it names.
enum class Resize : uint8_t { Grows, Shrinks, Stays };
} // namespace

static LogicalResult verifyAxes(Operation *op, ArrayAttr names) {
  MeshAttr mesh = getMesh(op);
  if (!mesh)
    return op->emitOpError() << "needs a mesh; give the module a '" << meshAttrName << "'";
  SmallVector<unsigned> axes = getAxisIndices(mesh, names);
  if (axes.empty() || axes.size() != names.size() ||
      std::ranges::adjacent_find(axes, std::greater_equal<>()) != axes.end())
    return op->emitOpError() << "needs one or more axes of " << mesh << ", in its order, not "
                             << names;
  return success();
}

static LogicalResult verifyResized(Operation *op, Type input, Type result, int64_t dim,
                                   int64_t ranks, Resize resize) {
  auto type = cast<RankedTensorType>(input);
  if (dim < 0 || dim >= type.getRank())
    return op->emitOpError() << "names dimension " << dim << ", but " << type << " has "
                             << type.getRank();
  SmallVector<int64_t> shape(type.getShape());
  if (resize != Resize::Grows && shape[dim] % ranks != 0)
    return op->emitOpError() << "cannot cut dimension " << dim << " of " << type << " into "
                             << ranks << " equal pieces; pad it first";
  if (resize == Resize::Shrinks)
    shape[dim] /= ranks;
  if (resize == Resize::Grows && llvm::MulOverflow(type.getDimSize(dim), ranks, shape[dim]))
    return op->emitOpError() << "makes a dimension that is too long";
  if (Type expected = type.clone(shape); expected != result)
    return op->emitOpError() << "among " << ranks << " ranks turns " << type << " into " << expected
                             << ", not " << result;
  return success();
}

static LogicalResult verifyCommon(CollectiveOpInterface op) {
  if (op->getNumOperands() == 0 || op->getNumOperands() != op->getNumResults())
    return op->emitOpError("needs one or more inputs, and one result for each");
  if (op.getStart() && !llvm::all_of(op->getResults(), [](Value result) {
        return result.hasOneUse() && isa<WaitOp>(*result.user_begin());
      }))
    return op->emitOpError("only starts, so its results must go to one 'spmd.wait' and no further");
  return verifyAxes(op, op.getAxes());
}

static LogicalResult verifySameTypes(Operation *op) {
  if (!llvm::equal(op->getOperandTypes(), op->getResultTypes()))
    return op->emitOpError("needs each result to have its input's type");
  return success();
}

static LogicalResult verifyUnresized(CollectiveOpInterface op) {
  return success(succeeded(verifyCommon(op)) && succeeded(verifySameTypes(op)));
}

static LogicalResult verifyDims(CollectiveOpInterface op, ArrayRef<int64_t> dims, Resize resize) {
  if (failed(verifyCommon(op)))
    return failure();
  if (dims.size() != op->getNumOperands())
    return op->emitOpError("needs one dimension for each input");
  int64_t ranks = getGroupSize(op, op.getAxes());
  for (auto [input, result, dim] : llvm::zip(op->getOperandTypes(), op->getResultTypes(), dims))
    if (failed(verifyResized(op, input, result, dim, ranks, resize)))
      return failure();
  return success();
}

static LogicalResult verifyReduction(Operation *op, Reduction reduction) {
  for (Type type : op->getOperandTypes())
    if (!suitsElementType(reduction, getElementTypeOrSelf(type)))
      return op->emitOpError() << "cannot take the " << stringifyReduction(reduction) << " of "
                               << type;
  return success();
}

static LogicalResult verifyRoot(CollectiveOpInterface op, IntegerAttr root) {
  int64_t ranks = getGroupSize(op, op.getAxes());
  if (root.getInt() < 0 || root.getInt() >= ranks)
    return op->emitOpError() << "has root " << root.getInt() << " in a group of " << ranks;
  return success();
}

LogicalResult PinOp::verify() {
  return verifyLayout(getLayout(), getType(), getMesh(*this), [&] { return emitError(); });
}

LogicalResult RedistributeOp::verify() {
  for (LayoutAttr layout : {getFrom(), getTo()}) {
    if (failed(verifyLayout(layout, getType(), getMesh(*this), [&] { return emitError(); })))
      return failure();
    if (layout.hasOpen())
      return emitOpError("may leave no placement open; use 'spmd.pin' for that");
  }
  if (getBits() && !isa<Float32Type, BFloat16Type, Float16Type>(getType().getElementType()))
    return emitOpError() << "cannot quantize " << getType();
  if (LayoutAttr stated = getStatedLayout(getInput()); stated && stated != getFrom())
    return emitOpError() << "starts from " << getFrom() << ", but its input is in " << stated;
  return success();
}

LogicalResult RankIndexOp::verify() { return verifyAxes(*this, getAxes()); }

template <typename Op>
static LogicalResult verifyAlongDim(Op op, Resize resize) {
  if (failed(verifyAxes(op, op.getAxes())))
    return failure();
  return verifyResized(op, op.getInput().getType(), op.getType(), op.getDimAttr().getInt(),
                       getGroupSize(op, op.getAxes()), resize);
}

LogicalResult LocalSliceOp::verify() { return verifyAlongDim(*this, Resize::Shrinks); }

LogicalResult QuantizedReduceScatterOp::verify() { return verifyAlongDim(*this, Resize::Shrinks); }

LogicalResult QuantizedAllGatherOp::verify() { return verifyAlongDim(*this, Resize::Grows); }

LogicalResult AllReduceOp::verify() {
  return success(succeeded(verifyUnresized(*this)) &&
                 succeeded(verifyReduction(*this, getReduction())));
}

LogicalResult AllGatherOp::verify() { return verifyDims(*this, getDims(), Resize::Grows); }

LogicalResult ReduceScatterOp::verify() {
  return success(succeeded(verifyDims(*this, getDims(), Resize::Shrinks)) &&
                 succeeded(verifyReduction(*this, getReduction())));
}

LogicalResult AllToAllOp::verify() { return verifyDims(*this, getDims(), Resize::Stays); }

LogicalResult BroadcastOp::verify() {
  return success(succeeded(verifyUnresized(*this)) && succeeded(verifyRoot(*this, getRootAttr())));
}

LogicalResult ReduceOp::verify() {
  return success(succeeded(verifyUnresized(*this)) &&
                 succeeded(verifyReduction(*this, getReduction())) &&
                 succeeded(verifyRoot(*this, getRootAttr())));
}

LogicalResult ScatterOp::verify() {
  return success(succeeded(verifyDims(*this, getDims(), Resize::Shrinks)) &&
                 succeeded(verifyRoot(*this, getRootAttr())));
}

LogicalResult GatherOp::verify() {
  return success(succeeded(verifyDims(*this, getDims(), Resize::Grows)) &&
                 succeeded(verifyRoot(*this, getRootAttr())));
}

LogicalResult PermuteOp::verify() {
  if (failed(verifyUnresized(*this)))
    return failure();
  int64_t ranks = getGroupSize(*this, getAxes());
  if (std::ssize(getSources()) != ranks)
    return emitOpError() << "needs a source for each of " << ranks << " ranks";
  llvm::SmallDenseSet<int64_t> seen;
  for (int64_t source : getSources())
    if (source < -1 || source >= ranks || (source >= 0 && !seen.insert(source).second))
      return emitOpError() << "has source " << source << ", which is repeated or not in the group";
  return success();
}

LogicalResult TreeReduceOp::verify() {
  MeshAttr mesh = getMesh(*this);
  if (!mesh || !mesh.getChunkAxis())
    return emitOpError("needs a mesh with chunks");
  SmallVector<int64_t> shape{countSubtrees(mesh)};
  llvm::append_range(shape, getInput().getType().getShape());
  if (getType().getShape() != ArrayRef(shape))
    return emitOpError() << "needs the result " << getType().clone(shape);
  return verifyReduction(*this, getReduction());
}

LogicalResult WaitOp::verify() {
  auto started = getInputs().empty() ? CollectiveOpInterface()
                                     : getInputs().front().getDefiningOp<CollectiveOpInterface>();
  if (!started || !started.getStart() || started->getBlock() != (*this)->getBlock() ||
      !llvm::equal(started->getResults(), getInputs()))
    return emitOpError("needs all the results, in order, of a collective started in this block");
  return verifySameTypes(*this);
}
