#include "shoal/Import/Import.h"

#include "StableHlo/Syntax.h"
#include "StableHlo/Translator.h"
#include "Support/Entry.h"
#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace shoal {
#define GEN_PASS_DEF_IMPORTSTABLEHLOPASS
#include "shoal/Import/Passes.h.inc"
} // namespace shoal

namespace shoal::importer {
namespace {

constexpr StringLiteral aliasKey = "tf.aliasing_output";

/// Whether an attribute is meant for XLA, or has been replaced by one of ours.
bool isExporterNote(NamedAttribute attribute) {
  StringRef name = attribute.getName();
  return name.starts_with("mhlo.") || name.starts_with("sdy.") ||
         (name.starts_with("jax.") && name != "jax.buffer_donor");
}

/// Appends the attributes of each tensor in an argument or result of the given type.
void translateAttributes(DictionaryAttr written, Type type, StringAttr name,
                         SmallVectorImpl<DictionaryAttr> &translated) {
  NamedAttrList kept;
  if (written && !isa<TupleType>(type)) {
    for (StringRef key : {"jax.arg_info", "jax.result_info", "shoal.name"})
      if (auto given = written.getAs<StringAttr>(key))
        name = given;
    kept.append(llvm::to_vector(llvm::make_filter_range(written, std::not_fn(isExporterNote))));
  }
  if (name && !name.empty() && !isa<TupleType>(type))
    kept.set("shoal.name", name);
  for (Type leaf : flatten(type)) {
    NamedAttrList attributes = kept;
    if (getElementTypeOrSelf(leaf).isUnsignedInteger())
      attributes.set("shoal.unsigned", UnitAttr::get(type.getContext()));
    translated.push_back(attributes.getDictionary(type.getContext()));
  }
}

/// Points each donated argument at its result's position once tuples and tokens are gone.
void renumberAliases(func::FuncOp source, MutableArrayRef<DictionaryAttr> arguments) {
  ArrayRef<Type> results = source.getResultTypes();
  if (llvm::all_of(results, llvm::IsaPred<TensorType>))
    return;
  Builder builder(source);
  for (DictionaryAttr &attributes : arguments) {
    auto alias = attributes.getAs<IntegerAttr>(aliasKey);
    if (!alias || alias.getValue().uge(results.size()))
      continue;
    size_t position = flatten(results.take_front(alias.getValue().getZExtValue())).size();
    NamedAttrList updated(attributes);
    updated.set(aliasKey, builder.getI32IntegerAttr(static_cast<int32_t>(position)));
    attributes = updated.getDictionary(builder.getContext());
  }
}

/// A function with the translated signature of `source`, and an empty block.
OwningOpRef<func::FuncOp> translateSignature(func::FuncOp source) {
  auto type = FunctionType::get(source.getContext(), translatedTypes(source.getArgumentTypes()),
                                translatedTypes(source.getResultTypes()));
  func::FuncOp function = func::FuncOp::create(source.getLoc(), source.getName(), type);
  function->setDiscardableAttrs(llvm::to_vector(
      llvm::make_filter_range(source->getDiscardableAttrs(), std::not_fn(isExporterNote))));

  Block &block = function.getBody().emplaceBlock();
  SmallVector<DictionaryAttr> arguments, results;
  for (BlockArgument argument : source.getArguments()) {
    auto named = dyn_cast<NameLoc>(argument.getLoc());
    translateAttributes(source.getArgAttrDict(argument.getArgNumber()), argument.getType(),
                        named ? named.getName() : StringAttr(), arguments);
    for (Type leaf : translatedTypes(argument.getType()))
      block.addArgument(leaf, argument.getLoc());
  }
  for (auto [i, result] : llvm::enumerate(source.getResultTypes()))
    translateAttributes(source.getResultAttrDict(i), result, StringAttr(), results);
  renumberAliases(source, arguments);
  function.setAllArgAttrs(arguments);
  function.setAllResultAttrs(results);
  return function;
}

LogicalResult translateFunction(func::FuncOp source) {
  Translator translator(source.getContext());
  Refusals refusals;
  translator.findUnsupported(source, refusals);
  if (failed(refusals.report()))
    return failure();

  OwningOpRef<func::FuncOp> function = translateSignature(source);
  TensorBuilder &b = translator.builder();
  b.setLoc(source.getLoc());
  b.setInsertionPointToEnd(&function->front());
  Values results = translator.translateRegion(source.getBody(), function->getArguments(),
                                              source.getArgumentTypes(), source.getResultTypes(),
                                              /*onScalars=*/false);
  if (!translator.ok())
    return failure();
  func::ReturnOp::create(b, source.front().back().getLoc(), results);
  OpBuilder(source).insert(function.release());
  source.erase();
  return success();
}

void removeAnnotations(ModuleOp module) {
  for (Operation &op : llvm::make_early_inc_range(module.getOps()))
    if (isSourceOp(&op) && op.getName().stripDialect() == "mesh")
      op.erase();
  module->setDiscardableAttrs(llvm::to_vector(
      llvm::make_filter_range(module->getDiscardableAttrs(), std::not_fn(isExporterNote))));
}

struct ImportStableHlo : impl::ImportStableHloPassBase<ImportStableHlo> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (isPartitioned(module))
      return;
    FailureOr<func::FuncOp> entry = isolateEntry(module, function);
    if (failed(entry) || failed(translateFunction(*entry)))
      return signalPassFailure();
    removeAnnotations(module);
  }
};

} // namespace
} // namespace shoal::importer
