// What the passes that reorder a block share.
#ifndef SHOAL_LIB_TRANSFORMS_SCHEDULE_BLOCKORDER_H
#define SHOAL_LIB_TRANSFORMS_SCHEDULE_BLOCKORDER_H

#include "mlir/IR/Operation.h"

namespace shoal {

/// The values from outside an op that it uses, in its regions too.
llvm::SmallVector<mlir::Value> getUsedValues(mlir::Operation *op);

/// The ops of its own block whose results an op uses.
llvm::SmallVector<mlir::Operation *> getProducers(mlir::Operation *op);

/// Calls `emit` on each op that `roots` need and that `isDone` does not accept, producers first and
/// the roots too. After `emit(op)`, `isDone(op)` must hold.
void emitWithProducers(llvm::ArrayRef<mlir::Operation *> roots,
                       llvm::function_ref<bool(mlir::Operation *)> isDone,
                       llvm::function_ref<void(mlir::Operation *)> emit);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_SCHEDULE_BLOCKORDER_H
