#include "shoal/runtime/AttentionPlan.h"

#include <algorithm>

namespace shoal::runtime {
namespace {

using enum Attention::Tensor;

constexpr int64_t mebibyte = 1 << 20, wantedBytes = 256 * mebibyte;

/// At least 1.
int64_t largestDivisor(int64_t number, int64_t most) {
  int64_t divisor = std::clamp<int64_t>(most, 1, number);
  while (number % divisor != 0)
    --divisor;
  return divisor;
}

} // namespace

AttentionPieces AttentionPieces::of(const Attention &op) {
  const Shape &query = op.shapeOf(Query), &key = op.shapeOf(Key);
  int64_t queries = roundUp(query[2], 128), keys = roundUp(key[2], 128);
  int64_t features = roundUp(std::max(query[3], op.shapeOf(Value)[3]), 64);
  // The scores' gradients, and sums in f32 for the queries and in 16 bits for shared heads.
  int64_t headBytes =
      op.isBackward() ? 2 * queries * keys + 4 * (features + 1) * (queries + keys) : 0;
  int64_t groupBytes = headBytes * query[1] / key[1];
  AttentionPieces pieces{1, key[1]};
  if (op.tensors[Seeds])
    pieces.streams = std::clamp<int64_t>(wantedBytes / (groupBytes * key[1] + 1), 1,
                                         std::min<int64_t>(query[0], 4));
  else if (int64_t groups = wantedBytes / (groupBytes + 1); groups < key[1])
    pieces.sharedHeads = largestDivisor(key[1], groups);
  else
    pieces.rows = largestDivisor(query[0], groups / key[1]);
  pieces.workspaceBytes = roundUp(pieces.rows * pieces.sharedHeads * groupBytes + mebibyte, 256);
  return pieces;
}

AttentionBlocks AttentionBlocks::of(const Attention &op) {
  const Shape &query = op.shapeOf(Query);
  int64_t narrow = elementBytes(op.type), wide = elementBytes(sumTypeOf(op.type));
  AttentionBlocks blocks{.rowLength = roundUp(op.shapeOf(Key)[2], 8), .workspaceBytes = mebibyte};
  int64_t perQuery = query[0] * query[1] * blocks.rowLength, copies = op.isBackward() ? 2 : 1;
  int64_t fitting = wantedBytes / 2 / (perQuery * (narrow + wide) * copies) / 32 * 32;
  blocks.queries = std::min(query[2], std::clamp<int64_t>(fitting, 32, 256));
  auto take = [&](int64_t bytes) {
    return std::exchange(blocks.workspaceBytes, blocks.workspaceBytes + roundUp(bytes, 256));
  };
  blocks.scores = take(perQuery * blocks.queries * wide);
  blocks.weights = take(perQuery * blocks.queries * narrow);
  if (op.isBackward()) {
    blocks.scoreGrads = take(perQuery * blocks.queries * wide);
    blocks.weightGrads = take(perQuery * blocks.queries * narrow);
    blocks.keyGrad = take(elementCount(op.shapeOf(Key)) * wide);
    blocks.valueGrad = take(elementCount(op.shapeOf(Value)) * wide);
  }
  return blocks;
}

bool suitsCudnn(const Attention &op) {
  int64_t features = op.shapeOf(Query)[3], keys = op.shapeOf(Key)[2];
  // On an H100, cuDNN's backward pass can give NaN with a bias at such lengths (PyTorch's #196678).
  bool meetsFault = op.tensors[Bias] && keys % 128 == 64;
  return elementBytes(op.type) == 2 && features % 8 == 0 && features <= 256 &&
         op.shapeOf(Value)[3] == features && keys > 1 && !meetsFault;
}

int64_t gpuWorkspaceBytes(const Attention &op) {
  AttentionPieces pieces = AttentionPieces::of(op);
  return std::max(AttentionBlocks::of(op).workspaceBytes,
                  suitsCudnn(op) ? pieces.streams * pieces.workspaceBytes : 0);
}

} // namespace shoal::runtime
