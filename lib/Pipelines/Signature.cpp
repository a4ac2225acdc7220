#include "shoal/Pipelines/Signature.h"

#include "shoal/Analysis/Step.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using shoal::runtime::ElementType;

namespace shoal {

static std::optional<ElementType> convertType(Type type, bool isUnsigned) {
  const std::tuple<bool, ElementType, ElementType> table[] = {
      {type.isInteger(1), ElementType::Bool, ElementType::Bool},
      {type.isInteger(8), ElementType::I8, ElementType::U8},
      {type.isInteger(16), ElementType::I16, ElementType::U16},
      {type.isInteger(32), ElementType::I32, ElementType::U32},
      {type.isInteger(64) || type.isIndex(), ElementType::I64, ElementType::U64},
      {type.isF16(), ElementType::F16, ElementType::F16},
      {type.isBF16(), ElementType::BF16, ElementType::BF16},
      {type.isF32(), ElementType::F32, ElementType::F32},
      {type.isF64(), ElementType::F64, ElementType::F64}};
  for (auto [matches, withSign, withoutSign] : table)
    if (matches)
      return isUnsigned ? withoutSign : withSign;
  return std::nullopt;
}

static runtime::Role convertRole(Role role) {
  switch (role) {
  case Role::Batch:
    return runtime::Role::Batch;
  case Role::Parameter:
    return runtime::Role::Parameter;
  case Role::FrozenWeight:
    return runtime::Role::FrozenWeight;
  case Role::ErrorFeedback:
    return runtime::Role::ErrorFeedback;
  case Role::OptimizerState:
    return runtime::Role::OptimizerState;
  default:
    return runtime::Role::Other;
  }
}

static FailureOr<runtime::TensorInfo> describe(DictionaryAttr attributes, spmd::MeshAttr mesh,
                                               spmd::ErrorEmitter error) {
  auto type = cast<ShapedType>(attributes.getAs<TypeAttr>(spmd::globalTypeAttrName).getValue());
  auto layout = attributes.getAs<spmd::LayoutAttr>(spmd::placementAttrName);
  std::optional<ElementType> elementType =
      convertType(type.getElementType(), attributes.contains(unsignedAttrName));
  if (!elementType)
    return error() << "has elements of type " << type.getElementType() << ", which cannot be run";
  if (layout.hasPartial())
    return error() << "is " << layout << ", but a step that runs takes and gives only shards and "
                   << "replicas";
  runtime::TensorInfo tensor;
  if (auto name = attributes.getAs<StringAttr>(nameAttrName))
    // Checkpoints and reports hold it as JSON.
    tensor.name = llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name);
  tensor.type = *elementType;
  tensor.globalShape = type.getShape().vec();
  for (const spmd::SplitDim &split : spmd::getSplitDims(type.getShape(), layout, mesh))
    tensor.splits.push_back({split.shard.dim,
                             split.shard.outer,
                             split.shard.inner,
                             {split.axes.begin(), split.axes.end()}});
  if (!attributes.contains(orderAttrName))
    return tensor;
  auto order = attributes.getAs<DenseI64ArrayAttr>(orderAttrName);
  if (!order || order.size() != type.getRank() || !isPermutationVector(order))
    return error() << "needs each of its dimensions once in '" << orderAttrName
                   << "', as in array<i64: 0, 2, 3, 1>";
  tensor.order = order.asArrayRef();
  for (auto [dim, size] : llvm::zip(tensor.order, type.getShape()))
    tensor.globalShape[dim] = size;
  for (runtime::Split &split : tensor.splits)
    split.dim = tensor.order[split.dim];
  return tensor;
}

static FailureOr<runtime::Argument> describeArgument(func::FuncOp step, BlockArgument value,
                                                     spmd::MeshAttr mesh) {
  unsigned index = value.getArgNumber();
  auto error = [&] {
    return std::move(emitError(value.getLoc()) << describeArgument(step, index) << " ");
  };
  FailureOr<runtime::TensorInfo> tensor = describe(step.getArgAttrDict(index), mesh, error);
  if (failed(tensor))
    return failure();
  runtime::Argument argument;
  argument.tensor = std::move(*tensor);
  argument.role = convertRole(getRole(value));
  if (auto limit = step.getArgAttrOfType<IntegerAttr>(index, indexLimitAttrName))
    argument.indexLimit = std::max<int64_t>(limit.getValue().getLimitedValue(INT64_MAX), 1);
  if (std::optional<unsigned> result = getStateResult(step, index)) {
    for (StringRef name :
         {spmd::placementAttrName, spmd::globalTypeAttrName, unsignedAttrName, orderAttrName})
      if (step.getArgAttr(index, name) != step.getResultAttr(*result, name))
        return error() << "differs in '" << name << "' from result " << *result
                       << ", which replaces it";
    argument.stateResult = *result;
  } else if (auto shards = getBatchShards(value); !shards.empty()) {
    const std::vector<int64_t> &order = argument.tensor.order;
    argument.batchDim = order.empty() ? shards.front().dim : order[shards.front().dim];
  }
  return argument;
}

FailureOr<runtime::Signature> buildSignature(ModuleOp module) {
  auto steps = llvm::make_filter_range(module.getOps<func::FuncOp>(), isPartitioned);
  if (!llvm::hasSingleElement(steps))
    return emitError(module.getLoc()) << "the module needs exactly one partitioned function";
  func::FuncOp step = *steps.begin();
  spmd::MeshAttr mesh = spmd::getMesh(module);

  runtime::Signature signature;
  for (auto [name, size] : llvm::zip(mesh.getNames(), mesh.getSizes()))
    signature.mesh.push_back({name.str(), size});
  for (BlockArgument value : step.getArguments()) {
    FailureOr<runtime::Argument> argument = describeArgument(step, value, mesh);
    if (failed(argument))
      return failure();
    signature.arguments.push_back(std::move(*argument));
  }
  for (unsigned index : llvm::seq(step.getNumResults())) {
    FailureOr<runtime::TensorInfo> result = describe(step.getResultAttrDict(index), mesh, [&] {
      return std::move(emitError(step.getLoc()) << "result " << index << " ");
    });
    if (failed(result))
      return failure();
    signature.results.push_back(std::move(*result));
  }
  return signature;
}

} // namespace shoal
