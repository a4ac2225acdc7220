#include "Fuzzing.h"
#include "shoal/Import/Import.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace shoal;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A context is slow to make, and never frees a type or an attribute.
  constexpr int runsPerContext = 1000;
  static std::unique_ptr<MLIRContext> context;
  if (static int runs = 0; runs++ % runsPerContext == 0)
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);

  bool hasError = false;
  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &diagnostic) {
    hasError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });
  llvm::SourceMgr source;
  source.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(asText(data, size)), SMLoc());
  OwningOpRef<ModuleOp> module = readModule(source, context.get());
  PassManager passes(context.get());
  buildImportPipeline(passes);
  expect((module && succeeded(passes.run(*module))) != hasError,
         "there is an error exactly when import fails");
  return 0;
}
