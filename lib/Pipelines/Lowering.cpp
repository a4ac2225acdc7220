#include "Lowering.h"

#include "shoal/Analysis/Carries.h"
#include "shoal/Analysis/Step.h"
#include "shoal/Codegen/Codegen.h"
#include "shoal/Pipelines/Signature.h"
#include "shoal/runtime/Prediction.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace shoal {

/// Ops lose their roles on the way down, but keep their locations. A gradient may have the source
/// line of its forward op, so it gets a location of its own around that.
static DenseMap<Location, Role> markRolesByLocation(ModuleOp module) {
  DenseMap<Location, Role> roles;
  for (auto step : module.getOps<func::FuncOp>()) {
    for (Operation *op : listOps(step.front())) {
      Role role = op->getNumResults() > 0 ? getRole(op->getResult(0)) : Role::Other;
      if (role == Role::Gradient)
        op->setLoc(FusedLoc::get(op->getContext(), op->getLoc(), UnitAttr::get(op->getContext())));
      if (role != Role::Other)
        roles[op->getLoc()] = role;
    }
  }
  return roles;
}

static StringRef nameArgumentRole(runtime::Role role) {
  switch (role) {
  case runtime::Role::Parameter:
    return "parameters";
  case runtime::Role::FrozenWeight:
    return "frozen weights";
  case runtime::Role::ErrorFeedback:
    return "error feedback";
  case runtime::Role::OptimizerState:
    return "optimizer state";
  default:
    return "inputs";
  }
}

static Tenant describeBuffer(const ArenaBuffer &buffer, const runtime::Signature &signature,
                             const DenseMap<Location, Role> &roles) {
  Tenant tenant{"other temporaries", "", buffer.sizeBytes, buffer.first, buffer.last};
  llvm::raw_string_ostream description(tenant.description);
  description << buffer.type;
  if (buffer.argument) {
    const runtime::Argument &argument = signature.arguments[*buffer.argument];
    tenant.role = nameArgumentRole(argument.role);
    description << ", argument " << *buffer.argument;
    if (!argument.tensor.name.empty())
      description << " ('" << argument.tensor.name << "')";
    return tenant;
  }
  Role role = roles.lookup_or(buffer.location, Role::Other);
  if (buffer.isGathered)
    tenant.role = "gathered weights";
  else if (role == Role::Gradient)
    tenant.role = "gradients";
  else if (role == Role::Activation)
    tenant.role = "activations";
  if (auto place = buffer.location->findInstanceOf<FileLineColLoc>())
    description << " from " << place.getFilename().getValue() << ":" << place.getLine();
  return tenant;
}

static std::vector<PlacementNote> describePlacements(ModuleOp module) {
  std::vector<PlacementNote> notes;
  for (auto step : llvm::make_filter_range(module.getOps<func::FuncOp>(), isPartitioned)) {
    for (BlockArgument argument : step.getArguments()) {
      PlacementNote &note = notes.emplace_back();
      llvm::raw_string_ostream placement(note.placement);
      llvm::interleaveComma(spmd::getStatedLayout(argument).getPlacements(), placement);
      if (auto reason = step.getArgAttrOfType<StringAttr>(argument.getArgNumber(), reasonAttrName))
        note.reason = reason.str();
    }
  }
  return notes;
}

LogicalResult runPipeline(ModuleOp module, function_ref<void(OpPassManager &)> build) {
  PassManager manager(module.getContext());
  manager.enableVerifier(false);
  build(manager);
  return manager.run(module);
}

FailureOr<LoweredStep> lowerStep(ModuleOp module, const PlanOptions &options,
                                 LoweringOptions lowering) {
  DenseMap<Location, Role> roles = markRolesByLocation(module);
  auto distribute = [&](OpPassManager &manager) { buildDistributionPipeline(manager, options); };
  if (failed(runPipeline(module, distribute)) || failed(expandForeignOps(module)) ||
      failed(verify(module)))
    return failure();
  FailureOr<runtime::Signature> signature = buildSignature(module);
  if (failed(signature))
    return failure();
  std::vector<PlacementNote> placements = describePlacements(module);
  std::string strategy = module->getAttrOfType<StringAttr>(strategyAttrName).str();

  runtime::Result<runtime::Machine> machine = runtime::findMachine(options.machine, options.target);
  if (!machine.ok())
    return emitError(module.getLoc()) << machine.status().message();
  func::FuncOp step = *llvm::find_if(module.getOps<func::FuncOp>(), isPartitioned);
  auto microBatches = step->getAttrOfType<IntegerAttr>(microBatchesAttrName);
  ProgramNotes notes;
  CodegenOptions codegen{lowering.emitCode, options.target, *machine, std::nullopt, &notes};
  if (auto budget = step->getAttrOfType<IntegerAttr>(budgetAttrName))
    codegen.budget = {budget.getInt(), step->hasAttr(recomputeAttrName), lowering.findsLeast,
                      lowering.wantsCurve};
  FailureOr<runtime::Program> program = generateProgram(module, *signature, codegen);
  if (failed(program))
    return failure();
  LoweredStep lowered{std::move(*program), {}, std::move(placements), std::move(notes)};
  lowered.program.strategy = strategy;
  lowered.program.microBatches = microBatches ? microBatches.getInt() : 1;
  for (auto [note, weight] : llvm::zip(lowered.placements, lowered.notes.weights)) {
    note.isKeptGathered = weight.isKeptGathered;
    note.recomputedBytes = weight.recomputedBytes;
    note.recomputedProducts = weight.recomputedProducts;
  }
  for (const ArenaBuffer &buffer : lowered.notes.buffers)
    lowered.tenants.push_back(describeBuffer(buffer, lowered.program.signature, roles));
  return lowered;
}

FailureOr<Trial> tryPlan(ModuleOp module, const PlanOptions &options,
                         const runtime::Machine &machine, function_ref<void(func::FuncOp)> edit,
                         bool findsLeast) {
  ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &diagnostic) {
    return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
  });
  OwningOpRef<ModuleOp> copy = module.clone();
  if (edit)
    llvm::for_each(copy->getOps<func::FuncOp>(), edit);
  FailureOr<LoweredStep> lowered = lowerStep(*copy, options, {/*emitCode=*/false, findsLeast});
  if (failed(lowered))
    return failure();
  return Trial{runtime::computePlan(lowered->program),
               runtime::predict(lowered->program, machine).seconds, std::move(lowered->tenants),
               lowered->notes.plain};
}

} // namespace shoal
