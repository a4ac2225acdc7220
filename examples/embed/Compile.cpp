// Parallelizes a step that uses the toy dialect, prints the step of one rank, and compiles it.
#include "shoal/Pipelines/Compile.h"

#include "Toy.h"
#include "shoal/Import/Import.h"
#include "shoal/Pipelines/Parallelize.h"
#include "shoal/Pipelines/Registration.h"

#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/Error.h"

int main(int argc, char **argv) {
  std::string error = "usage: toy-compile STEP.mlir RANKS PROGRAM.shoal";
  auto file = argc == 4 ? mlir::openInputFile(argv[1], &error) : nullptr;
  if (!file) {
    llvm::errs() << error << "\n";
    return 1;
  }
  mlir::DialectRegistry registry;
  shoal::registerDialects(registry);
  registry.insert<toy::ToyDialect>();
  mlir::MLIRContext context(registry);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(file), {});
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, &context);

  shoal::PlanOptions plan;
  plan.ranks = argv[2];
  plan.strategy = "auto";
  mlir::PassManager passes(&context);
  shoal::buildParallelizePipeline(passes, {.batchArguments = "1:0"}, plan);
  mlir::OwningOpRef<mlir::ModuleOp> module = shoal::readModule(sources, &context);
  if (!module || failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());

  llvm::FailureOr<std::string> program = shoal::compileProgram(*module);
  if (failed(program))
    return 1;
  llvm::Error written = llvm::writeToOutput(argv[3], [&](llvm::raw_ostream &output) {
    output << *program;
    return llvm::Error::success();
  });
  bool hasFailed = static_cast<bool>(written);
  llvm::logAllUnhandledErrors(std::move(written), llvm::errs());
  return hasFailed ? 1 : 0;
}
