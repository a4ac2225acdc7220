#include "shoal/Import/StepText.h"
#include "shoal/Pipelines/Registration.h"
#include "shoal/runtime/File.h"

#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"

#include <csignal>

static int fail(const std::string &message) {
  llvm::errs() << message << "\n";
  return 1;
}

int main(int argc, char **argv) {
  llvm::InitLLVM stackTraces(argc, argv);
  mlir::registerAllPasses();
  shoal::registerPasses();
  mlir::DialectRegistry registry;
  shoal::registerDialects(registry);
  auto [input, output] = mlir::registerAndParseCLIOptions(argc, argv, "Shoal's passes\n", registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();

  bool onlyLists = config.shouldShowDialects() || config.shouldListPasses();
  auto text = shoal::readStepFile(onlyLists ? "/dev/null" : input);
  if (!text)
    return fail(toString(text.takeError()));
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  if (!shoal::isBytecode((*text)->getBuffer()) && failed(shoal::checkStepText(**text, &context)))
    return 1;

  // A file is replaced only by a whole result.
  if (output == "-")
    return mlir::asMainReturnCode(MlirOptMain(llvm::outs(), std::move(*text), registry, config));
  std::string result;
  llvm::raw_string_ostream stream(result);
  if (failed(MlirOptMain(stream, std::move(*text), registry, config)))
    return 1;
  (void)std::signal(SIGXFSZ, SIG_IGN);
  shoal::runtime::Status written = shoal::runtime::writeFile(output, result);
  return written.ok() ? 0 : fail("shoal-opt: error: " + written.message());
}
