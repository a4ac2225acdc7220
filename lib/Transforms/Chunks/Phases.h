// Which ops of a block run once for each chunk, and in which loop.
#ifndef SHOAL_LIB_TRANSFORMS_CHUNKS_PHASES_H
#define SHOAL_LIB_TRANSFORMS_CHUNKS_PHASES_H

#include "mlir/IR/Operation.h"

namespace shoal {

using Values = llvm::DenseSet<mlir::Value>;

/// Whether the op cuts a value into chunks, or asks which one is running.
bool entersChunks(mlir::Operation *op);
/// Whether the op reduces or gathers all chunks, so that its result exists only after the last.
bool leavesChunks(mlir::Operation *op);
/// Whether such an op lies within this one.
bool holdsMeeting(mlir::Operation *op);

/// The values that differ from chunk to chunk.
Values findVarying(mlir::Operation *step);

/// Ops that run once, and then a loop over the chunks.
struct Phase {
  llvm::SmallVector<mlir::Operation *> before, inLoop;
};

struct Phases {
  std::vector<Phase> list;
  /// Ops that each loop repeats where it needs them, since keeping their results would cost more.
  llvm::DenseSet<mlir::Operation *> repeated;
};

/// An op that holds a meeting must use no varying value. With `gathersInLoops`, each chunk gathers
/// the weights for itself.
Phases findPhases(mlir::Block &block, const Values &varying, bool gathersInLoops);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_CHUNKS_PHASES_H
