// Turns a partitioned step into a program for the runtime.
#ifndef SHOAL_CODEGEN_CODEGEN_H
#define SHOAL_CODEGEN_CODEGEN_H

#include "mlir/IR/BuiltinOps.h"
#include "shoal/runtime/Program.h"

#include <string>

namespace shoal {

/// A piece of the arena, and the first value that it holds.
struct ArenaBuffer {
  int64_t sizeBytes = 0;
  /// It is taken from the step's op number `first` through number `last`.
  int64_t first = 0, last = 0;
  mlir::Type type;
  mlir::Location location;
  std::optional<unsigned> argument;
  bool isGathered = false;
};

struct CodegenOptions {
  /// Without code the program is only a plan: its arena, instructions and kernel count are exact.
  bool emitCode = true;
  std::string target = "cpu";
  /// If set, receives what the arena holds.
  std::vector<ArenaBuffer> *buffers = nullptr;
};

/// Lowers the module's step, rewriting the module as it goes, and reports failures as diagnostics.
/// `signature` must be complete except for its offsets, which this sets.
mlir::FailureOr<runtime::Program>
generateProgram(mlir::ModuleOp module, runtime::Signature signature, const CodegenOptions &options);

} // namespace shoal

#endif // SHOAL_CODEGEN_CODEGEN_H
