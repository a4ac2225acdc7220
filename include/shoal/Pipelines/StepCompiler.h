#ifndef SHOAL_PIPELINES_STEPCOMPILER_H
#define SHOAL_PIPELINES_STEPCOMPILER_H

#include "shoal/runtime/CompileRequest.h"

#include "llvm/Support/MemoryBuffer.h"

namespace shoal {

/// Takes a file all the way to a program: the compiling half of shoal-run.
class StepCompiler {
public:
  runtime::Result<runtime::Compiled> compile(const runtime::CompileRequest &request);

private:
  /// Kept between requests, since standard input can be read only once.
  std::unique_ptr<llvm::MemoryBuffer> text;
};

} // namespace shoal

#endif // SHOAL_PIPELINES_STEPCOMPILER_H
