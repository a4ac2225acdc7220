#ifndef SHOAL_IMPORT_SUPPORT_REWRITE_H
#define SHOAL_IMPORT_SUPPORT_REWRITE_H

#include "Support/Builders.h"

namespace shoal::importer {

/// The values that replace an op's results, or nothing if the op stays.
using Replacement = std::optional<Values>;

/// Builds an op's replacement before it, or changes the op in place, or leaves it.
using RewriteFn = llvm::function_ref<Replacement(TensorBuilder &, mlir::Operation *)>;

/// Offers each op to `rewrite` in order, and then the ops in its regions. The ops that a
/// replacement adds are offered too, so one pass is enough for rules that look only at an op's
/// producers.
inline void rewriteInOrder(mlir::Block &block, RewriteFn rewrite) {
  TensorBuilder b(block.getParent()->getLoc(), block.getParent()->getContext());
  for (mlir::Operation *op = block.empty() ? nullptr : &block.front(); op;) {
    mlir::Operation *previous = op->getPrevNode();
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    if (Replacement replacement = rewrite(b, op)) {
      op->replaceAllUsesWith(*replacement);
      op->erase();
      op = previous ? previous->getNextNode() : &block.front();
      continue;
    }
    for (mlir::Region &region : op->getRegions())
      for (mlir::Block &nested : region)
        rewriteInOrder(nested, rewrite);
    op = op->getNextNode();
  }
}

} // namespace shoal::importer

#endif // SHOAL_IMPORT_SUPPORT_REWRITE_H
