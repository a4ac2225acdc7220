// Turns a partitioned step into a program for the runtime.
#ifndef SHOAL_CODEGEN_CODEGEN_H
#define SHOAL_CODEGEN_CODEGEN_H

#include "mlir/IR/BuiltinOps.h"
#include "shoal/runtime/Machine.h"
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

struct PlanFigures {
  int64_t peakBytes = 0, flops = 0;
  double seconds = 0;
};

/// What the budget has done to a weight, and to the ops from its use up to the next weight's.
struct WeightNote {
  bool isKeptGathered = false;
  int64_t recomputedBytes = 0, recomputedProducts = 0;
};

struct ProgramNotes {
  std::vector<ArenaBuffer> buffers;
  /// One for each argument, or none.
  std::vector<WeightNote> weights;
  /// With nothing kept or recomputed for the budget; and, if asked for, with more and more
  /// recomputed.
  PlanFigures plain;
  std::vector<PlanFigures> curve;
};

/// With room to spare, gathered weights are kept for the backward pass.
struct Budget {
  int64_t sizeBytes = 0;
  bool mayRecompute = false;
  /// Whether to go on looking for the least peak where nothing fits, and to note the curve.
  bool findsLeast = true, wantsCurve = false;
};

struct CodegenOptions {
  /// Without code the program is only a plan: its arena, instructions and kernel count are exact.
  bool emitCode = true;
  std::string target = "cpu";
  runtime::Machine machine;
  /// The program may still exceed it.
  std::optional<Budget> budget;
  ProgramNotes *notes = nullptr;
};

/// Lowers the module's step, rewriting the module as it goes, and reports failures as diagnostics.
/// `signature` must be complete except for its offsets, which this sets.
mlir::FailureOr<runtime::Program> generateProgram(mlir::ModuleOp module,
                                                  const runtime::Signature &signature,
                                                  const CodegenOptions &options);

} // namespace shoal

#endif // SHOAL_CODEGEN_CODEGEN_H
