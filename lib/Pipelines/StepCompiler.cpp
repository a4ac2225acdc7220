#include "shoal/Pipelines/StepCompiler.h"

#include "DiagnosticLog.h"
#include "shoal/Analysis/Step.h"

#include "Planner/Search.h"
#include "shoal/Import/Import.h"
#include "shoal/Import/StepText.h"
#include "shoal/Pipelines/Registration.h"

#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace shoal {

/// Forgets the mesh and the pins, which leaves the step as one device runs it.
static LogicalResult removeDistribution(ModuleOp module) {
  for (auto step : module.getOps<func::FuncOp>()) {
    if (isPartitioned(step)) {
      if (spmd::getMesh(module).getNumRanks() == 1)
        return success();
      return emitError(step.getLoc()) << "--check needs the step for one device, but this one is "
                                         "already partitioned; check the file that it came from";
    }
    auto name = StringAttr::get(module.getContext(), spmd::placementAttrName);
    for (unsigned index : llvm::seq(step.getNumArguments()))
      step.removeArgAttr(index, name);
    for (unsigned index : llvm::seq(step.getNumResults()))
      step.removeResultAttr(index, name);
  }
  module->removeAttr(spmd::meshAttrName);
  module.walk([](Operation *op) {
    op->removeDiscardableAttr(spmd::placementsAttrName);
    if (isa<spmd::PinOp, spmd::RedistributeOp>(op)) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  return success();
}

/// Plans the step under each fixed strategy but the chosen one. A partitioned step has no others.
static LogicalResult compareStrategies(ModuleOp module, PlanOptions options, Report &report) {
  if (llvm::any_of(module.getOps<func::FuncOp>(), isPartitioned))
    return success();
  std::string chosen = options.strategy.empty() ? "default" : options.strategy;
  bool hasTwoAxes =
      StringRef(options.mesh).find_first_of("x,") != StringRef::npos || spmd::getMesh(module);
  for (StringRef name : {"ddp", "zero1", "fsdp", "hsdp", "default"}) {
    if (name == chosen || (name == "hsdp" && !hasTwoAxes))
      continue;
    options.strategy = name;
    FailureOr<Trial> trial = tryPlan(module, options, report.machine);
    if (failed(trial))
      return failure();
    report.alternatives.push_back({name.str(), trial->plan, trial->seconds});
  }
  return success();
}

static FailureOr<LoweredStep> compileModule(ModuleOp module, const runtime::CompileRequest &request,
                                            Report &report) {
  const PlanOptions &options = request.plan;
  auto analyse = [&](OpPassManager &manager) {
    buildAnalysisPipeline(manager, request.analysis, options.mesh);
  };
  if ((request.oneRank && failed(removeDistribution(module))) ||
      failed(runPipeline(module, analyse)) ||
      (request.wantHtml && failed(compareStrategies(module, options, report))) ||
      failed(choosePlan(module, options, &report)))
    return failure();
  if (!options.quantize.empty()) {
    PlanOptions exact = options;
    exact.quantize.clear();
    exact.errorFeedback = false;
    FailureOr<Trial> trial = tryPlan(module, exact, report.machine);
    if (failed(trial))
      return failure();
    report.exactSentBytesByAxis = trial->plan.sentBytesByAxis;
  }
  return lowerStep(module, options, {request.wantCode, /*findsLeast=*/true, request.wantHtml});
}

static std::vector<std::string> abridge(std::vector<std::string> remarks) {
  constexpr size_t mostShown = 8;
  if (size_t count = remarks.size(); count > mostShown) {
    remarks.resize(mostShown);
    remarks.back() = runtime::concat("and ", count - mostShown + 1,
                                     " more remarks, which --report F.html lists");
  }
  return remarks;
}

runtime::Result<runtime::Compiled> StepCompiler::compile(const runtime::CompileRequest &request) {
  if (!text) {
    auto file = readStepFile(request.path);
    if (!file)
      return runtime::Status::error(toString(file.takeError()));
    text = std::move(*file);
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*text), SMLoc());

  DialectRegistry registry;
  registerDialects(registry);
  // Only making machine code gains from threads.
  MLIRContext context(registry, request.wantCode ? MLIRContext::Threading::ENABLED
                                                 : MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  DiagnosticLog log(&context, text->getBufferIdentifier().str());

  SHOAL_LET(machine, runtime::findMachine(request.plan.machine, request.plan.target));
  Report report;
  report.machine = machine;
  OwningOpRef<ModuleOp> module = readModule(sources, &context);
  FailureOr<LoweredStep> lowered = failure();
  if (module)
    lowered = compileModule(*module, request, report);
  if (failed(lowered))
    return runtime::Status::error(log.getError());

  runtime::Compiled compiled{
      std::move(lowered->program), abridge(log.getRemarks()), {}, report.exactSentBytesByAxis};
  if (request.wantHtml) {
    report.source = text->getBufferIdentifier();
    for (const PlanFigures &point : lowered->notes.curve)
      report.curve.push_back({point.peakBytes, point.seconds});
    report.tenants = std::move(lowered->tenants);
    report.placements = std::move(lowered->placements);
    report.remarks = log.getRemarks();
    compiled.renderHtml = std::bind_front(renderHtml, std::move(report));
  }
  return compiled;
}

} // namespace shoal
