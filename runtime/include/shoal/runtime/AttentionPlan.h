// How a GPU cuts attention up, which decides the workspace that the compiler must plan for it.
#ifndef SHOAL_RUNTIME_ATTENTIONPLAN_H
#define SHOAL_RUNTIME_ATTENTIONPLAN_H

#include "shoal/runtime/Library.h"

namespace shoal::runtime {

/// The calls of cuDNN. Its repeatable backward pass keeps a piece's whole score matrix, and its
/// dropout counts rows from the start of a call, so that takes a call for each row.
struct AttentionPieces {
  /// Of a piece; both divide the whole.
  int64_t rows = 1, sharedHeads = 1;
  /// So many pieces run side by side, each with this much memory.
  int64_t streams = 1, workspaceBytes = 0;

  static AttentionPieces of(const Attention &op);
};

/// Products over blocks of queries, for whatever cuDNN refuses.
struct AttentionBlocks {
  int64_t queries = 1;
  /// In the workspace, after that of the products. Scores have the sums' type, and weights the
  /// inputs'. Their rows are `rowLength` apart.
  int64_t scores = 0, scoreGrads = 0, weights = 0, weightGrads = 0, keyGrad = 0, valueGrad = 0;
  int64_t rowLength = 0, workspaceBytes = 0;

  static AttentionBlocks of(const Attention &op);
};

/// As far as its type and shapes tell.
bool suitsCudnn(const Attention &op);
int64_t gpuWorkspaceBytes(const Attention &op);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_ATTENTIONPLAN_H
