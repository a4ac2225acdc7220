#include "gpu/kernels/BlockedAttention.h"

#include "shoal/runtime/AttentionPlan.h"

namespace shoal::runtime::cuda {
namespace {

using enum Attention::Tensor;

/// A matrix for each row of the batch and each head of keys, in a tensor or in the workspace.
struct Place {
  size_t tensor = TensorCount;
  int64_t offsetBytes = 0;
  Matrix matrix;

  Place transposed() const {
    Place other = *this;
    std::swap(other.matrix.rowStride, other.matrix.columnStride);
    return other;
  }
};

/// The tensors, and then the workspace.
using Memory = std::array<std::byte *, TensorCount + 1>;

class BlockedAttention final : public PreparedCall {
public:
  BlockedAttention(const Attention &op, const BuiltInKernels &kernels, cudaStream_t stream)
      : op(op), blocks(AttentionBlocks::of(op)), kernels(kernels), stream(stream),
        batch(op.shapeOf(Key)[0]), shared(op.shapeOf(Key)[1]),
        sharers(op.shapeOf(Query)[1] / shared) {}

  Status plan(const std::function<Result<ProductRunner>(const LibraryCall &)> &prepare) {
    int64_t width = op.shapeOf(Key)[3], depth = op.shapeOf(Value)[3];
    int64_t narrow = elementBytes(op.type), wide = elementBytes(sumTypeOf(op.type));
    for (int64_t first = 0; first < op.shapeOf(Query)[2]; first += blocks.queries) {
      int64_t count = std::min(blocks.queries, op.shapeOf(Query)[2] - first);
      int64_t keys = std::min(op.shapeOf(Key)[2], op.isCausal ? first + count : INT64_MAX);
      Block &block = steps.emplace_back(Block{first, count, keys});
      for (int64_t sharer = 0; sharer < sharers; ++sharer) {
        auto own = [&](Attention::Tensor tensor) { return placeOf(tensor, sharer, first); };
        auto tile = [&](int64_t offsetBytes, int64_t bytes) {
          int64_t head = count * blocks.rowLength;
          offsetBytes += sharer * head * bytes;
          return Place{TensorCount,
                       offsetBytes,
                       {{.offsetBytes = offsetBytes},
                        blocks.rowLength,
                        1,
                        {shared * sharers * head, sharers * head}}};
        };
        auto add = [&](std::vector<Step> &list, std::array<int64_t, 3> sizes,
                       std::array<Place, 3> places, bool adds = false) -> Status {
          Matmul product{op.type,          {batch, shared},  sizes[0],         sizes[1], sizes[2],
                         places[0].matrix, places[1].matrix, places[2].matrix, adds};
          product.roundsResult = places[2].tensor != TensorCount && narrow != wide;
          product.allowsTf32 = op.allowsTf32;
          LibraryCall call = product.toCall();
          call.workspaceBytes = blocks.scores;
          SHOAL_LET(runner, prepare(call));
          list.push_back({std::move(runner), places});
          return {};
        };
        Place key = placeOf(Key, 0, 0), value = placeOf(Value, 0, 0);
        Place weights = tile(blocks.weights, narrow), grads = tile(blocks.weightGrads, narrow);
        SHOAL_TRY(add(block.before, {count, keys, width},
                      {own(Query), key.transposed(), tile(blocks.scores, wide)}));
        if (!op.isBackward()) {
          SHOAL_TRY(add(block.after, {count, depth, keys}, {weights, value, own(Output)}));
          continue;
        }
        SHOAL_TRY(add(block.before, {count, keys, depth},
                      {own(OutputGrad), value.transposed(), tile(blocks.scoreGrads, wide)}));
        SHOAL_TRY(add(block.after, {count, width, keys}, {grads, key, own(QueryGrad)}));
        SHOAL_TRY(add(block.after, {keys, width, count},
                      {grads.transposed(), own(Query), sumsOf(KeyGrad)}, true));
        SHOAL_TRY(add(block.after, {keys, depth, count},
                      {weights.transposed(), own(OutputGrad), sumsOf(ValueGrad)}, true));
      }
    }
    return {};
  }

  Status run(std::span<std::byte *const> operands, std::byte *workspace) const override {
    Memory memory{};
    std::ranges::copy(op.bind(operands), memory.begin());
    memory.back() = workspace;
    if (op.isBackward())
      SHOAL_CUDA(cudaMemsetAsync(workspace + blocks.keyGrad, 0,
                                 blocks.workspaceBytes - blocks.keyGrad, stream));
    for (const Block &block : steps) {
      SHOAL_TRY(multiply(block.before, memory));
      SHOAL_TRY(kernels.softmax(op.type, parametersOf(block, memory), stream));
      SHOAL_TRY(multiply(block.after, memory));
    }
    return op.isBackward() ? storeSums(memory) : Status();
  }

private:
  struct Step {
    ProductRunner runner;
    std::array<Place, 3> places;
  };
  struct Block {
    int64_t first, count, keys;
    /// The softmax.
    std::vector<Step> before, after;
  };

  Place placeOf(Attention::Tensor tensor, int64_t sharer, int64_t token) const {
    const Shape &strides = op[tensor].strides;
    int64_t offsetBytes = (sharer * strides[1] + token * strides[2]) * elementBytes(op.type);
    Address address = op[tensor].address;
    address.offsetBytes += offsetBytes;
    int64_t headStride = strides[1] * op.shapeOf(tensor)[1] / shared;
    return {tensor, offsetBytes, {address, strides[2], 1, {strides[0], headStride}}};
  }

  /// The keys' and values' gradients add up over the blocks, unrounded.
  Place sumsOf(Attention::Tensor tensor) const {
    const Shape &shape = op.shapeOf(tensor);
    int64_t offsetBytes = tensor == KeyGrad ? blocks.keyGrad : blocks.valueGrad;
    int64_t head = shape[2] * shape[3];
    return {TensorCount,
            offsetBytes,
            {{.offsetBytes = offsetBytes}, shape[3], 1, {shared * head, head}}};
  }

  Status storeSums(const Memory &memory) const {
    std::vector<Segment> segments;
    ElementType sumType = sumTypeOf(op.type);
    for (Attention::Tensor tensor : {KeyGrad, ValueGrad}) {
      const Shape &shape = op.shapeOf(tensor), &strides = op[tensor].strides;
      Place sums = sumsOf(tensor);
      for (int64_t row = 0; row < batch; ++row) {
        Segment &segment = segments.emplace_back();
        segment.source = memory.back() + sums.offsetBytes +
                         row * sums.matrix.batchStrides[0] * elementBytes(sumType);
        segment.target = memory[tensor] + row * strides[0] * elementBytes(op.type);
        segment.rows = shape[1], segment.blocks = shape[2], segment.columns = shape[3];
        segment.sourceRowStride = shape[2] * shape[3], segment.sourceBlockStride = shape[3];
        segment.targetRowStride = strides[1], segment.targetBlockStride = strides[2];
      }
    }
    return kernels.transform({sumType, op.type}, segments, stream);
  }

  static Status multiply(std::span<const Step> products, const Memory &memory) {
    for (const Step &product : products) {
      std::array<std::byte *, 3> operands{};
      std::ranges::transform(product.places, operands.begin(), [&](const Place &place) {
        return memory[place.tensor] + place.offsetBytes;
      });
      SHOAL_TRY(product.runner(operands, memory.back()));
    }
    return {};
  }

  SoftmaxParameters parametersOf(const Block &block, const Memory &memory) const {
    auto strided = [&](Attention::Tensor tensor) {
      SoftmaxParameters::Strided made{memory[tensor], {}};
      if (const auto &given = op.tensors[tensor])
        std::copy_n(given->strides.begin(), std::min<size_t>(3, given->strides.size()),
                    made.strides);
      return made;
    };
    std::byte *workspace = memory.back();
    return {workspace + blocks.scores,
            op.isBackward() ? workspace + blocks.scoreGrads : nullptr,
            workspace + blocks.weights,
            workspace + blocks.weightGrads,
            strided(Bias),
            strided(Seeds),
            strided(Logarithms),
            strided(Output),
            strided(OutputGrad),
            batch,
            shared * sharers,
            block.first,
            block.count,
            block.keys,
            blocks.rowLength,
            op.shapeOf(Value)[3],
            op.window,
            op.scale,
            op.dropout,
            op.isCausal};
  }

  Attention op;
  AttentionBlocks blocks;
  const BuiltInKernels &kernels;
  cudaStream_t stream;
  int64_t batch, shared, sharers;
  std::vector<Block> steps;
};

} // namespace

Result<std::unique_ptr<PreparedCall>>
prepareBlockedAttention(const Attention &op, const BuiltInKernels &kernels, cudaStream_t stream,
                        const std::function<Result<ProductRunner>(const LibraryCall &)> &prepare) {
  auto blocked = std::make_unique<BlockedAttention>(op, kernels, stream);
  SHOAL_TRY(blocked->plan(prepare));
  return blocked;
}

} // namespace shoal::runtime::cuda
