#include "shoal/Dialect/Spmd/Layout.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace shoal::spmd;

#include "shoal/Dialect/Spmd/CollectiveInterface.cpp.inc"
#include "shoal/Dialect/Spmd/SpmdDialect.cpp.inc"

#define GET_OP_CLASSES
#include "shoal/Dialect/Spmd/SpmdOps.cpp.inc"

namespace {
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
};
} // namespace

void SpmdDialect::initialize() {
  registerAttributes();
  addInterfaces<Inliner>();
  addOperations<
#define GET_OP_LIST
#include "shoal/Dialect/Spmd/SpmdOps.cpp.inc"
      >();
}

MeshAttr shoal::spmd::getMesh(Operation *op) {
  auto module = isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  return module ? module->getAttrOfType<MeshAttr>(meshAttrName) : MeshAttr();
}

int64_t shoal::spmd::getVirtualShards(Operation *op) {
  auto module = isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  auto shards = module ? module->getAttrOfType<IntegerAttr>(reproducibleAttrName) : nullptr;
  return shards ? shards.getInt() : 0;
}

SmallVector<unsigned> shoal::spmd::getAxisIndices(MeshAttr mesh, ArrayAttr names) {
  SmallVector<unsigned> axes;
  for (Attribute name : names)
    if (std::optional<unsigned> axis = mesh.findAxis(name))
      axes.push_back(*axis);
  return axes;
}

ArrayAttr shoal::spmd::getAxisNames(MeshAttr mesh, ArrayRef<unsigned> axes) {
  return ArrayAttr::get(mesh.getContext(), llvm::map_to_vector(axes, [&](unsigned axis) {
                          return Attribute(mesh.getNames()[axis]);
                        }));
}

int64_t shoal::spmd::getGroupSize(Operation *op, ArrayAttr axisNames) {
  MeshAttr mesh = getMesh(op);
  return mesh.getGroupSize(getAxisIndices(mesh, axisNames));
}

static LogicalResult verifyResultLayouts(Operation *op, Attribute attribute) {
  auto layouts = dyn_cast<ArrayAttr>(attribute);
  if (!layouts || layouts.size() < op->getNumResults() ||
      !llvm::all_of(layouts, llvm::IsaPred<LayoutAttr>))
    return op->emitError() << "'" << placementsAttrName << "' needs a layout for each result";
  // Any further layouts are those of a while loop's operands.
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, op->getOperandTypes());
  for (auto [layout, type] : llvm::zip(layouts.getAsRange<LayoutAttr>(), types))
    if (failed(verifyLayout(layout, type, getMesh(op), [&] { return op->emitError(); })))
      return failure();
  return success();
}

/// Checks an argument or result of `function`, which error messages call `name`.
static LogicalResult verifyBoundary(FunctionOpInterface function, const Twine &name, Type type,
                                    DictionaryAttr attributes) {
  auto error = [&] { return std::move(function->emitError() << name << ": "); };
  auto layout = attributes ? attributes.getAs<LayoutAttr>(placementAttrName) : LayoutAttr();
  if (!layout)
    return error() << "needs a #spmd.layout in '" << placementAttrName << "'";
  MeshAttr mesh = getMesh(function);
  if (!function->hasAttr(partitionedAttrName))
    return verifyLayout(layout, type, mesh, error);

  auto globalAttr = attributes.getAs<TypeAttr>(globalTypeAttrName);
  auto global = globalAttr ? dyn_cast<RankedTensorType>(globalAttr.getValue()) : nullptr;
  if (!global || !global.hasStaticShape())
    return error() << "needs the whole tensor's type in '" << globalTypeAttrName << "'";
  if (failed(verifyLayout(layout, global, mesh, error)))
    return failure();
  if (layout.hasOpen())
    return error() << "a partitioned function may leave no placement open";
  if (Type local = getLocalType(global, layout, mesh); local != type)
    return error() << "a shard of " << global << " in " << layout << " is " << local << ", not "
                   << type;
  return success();
}

static LogicalResult verifyArgument(FunctionOpInterface function, unsigned index) {
  return verifyBoundary(function, "argument " + Twine(index), function.getArgumentTypes()[index],
                        function.getArgAttrDict(index));
}

static LogicalResult verifyResult(FunctionOpInterface function, unsigned index) {
  return verifyBoundary(function, "result " + Twine(index), function.getResultTypes()[index],
                        function.getResultAttrDict(index));
}

static LogicalResult verifyPartitioned(Operation *op) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function || !getMesh(op))
    return op->emitError() << "'" << partitionedAttrName
                           << "' belongs on a function in a module with '" << meshAttrName << "'";
  for (unsigned index : llvm::seq(function.getNumArguments()))
    if (failed(verifyArgument(function, index)))
      return failure();
  for (unsigned index : llvm::seq(function.getNumResults()))
    if (failed(verifyResult(function, index)))
      return failure();
  return success();
}

static LogicalResult refuseUnknown(Operation *op, NamedAttribute attribute) {
  return op->emitError() << "the spmd dialect has no attribute " << attribute.getName() << " here";
}

LogicalResult SpmdDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() == placementsAttrName)
    return verifyResultLayouts(op, attribute.getValue());
  if (attribute.getName() == partitionedAttrName)
    return verifyPartitioned(op);
  if (attribute.getName() != meshAttrName)
    return refuseUnknown(op, attribute);
  if (!isa<ModuleOp>(op) || !isa<MeshAttr>(attribute.getValue()))
    return op->emitError() << "'" << meshAttrName << "' must be a #spmd.mesh on a module";
  return success();
}

static LogicalResult
verifyBoundaryAttribute(Operation *op, unsigned index, NamedAttribute attribute,
                        function_ref<LogicalResult(FunctionOpInterface, unsigned)> verify) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function ||
      (attribute.getName() != placementAttrName && attribute.getName() != globalTypeAttrName))
    return refuseUnknown(op, attribute);
  return op->hasAttr(partitionedAttrName) ? success() : verify(function, index);
}

LogicalResult SpmdDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                    NamedAttribute attribute) {
  return verifyBoundaryAttribute(op, index, attribute, verifyArgument);
}

LogicalResult SpmdDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned index,
                                                       NamedAttribute attribute) {
  return verifyBoundaryAttribute(op, index, attribute, verifyResult);
}
