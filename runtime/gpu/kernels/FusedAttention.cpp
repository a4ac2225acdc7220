#include "gpu/kernels/FusedAttention.h"

#include "shoal/runtime/AttentionPlan.h"

namespace shoal::runtime::cuda {
namespace {

using enum Attention::Tensor;

Attention pieceOf(Attention op, const AttentionPieces &pieces) {
  int64_t cuts = op.shapeOf(Key)[1] / pieces.sharedHeads;
  for (std::optional<StridedTensor> &tensor : op.tensors) {
    if (tensor)
      tensor->shape[0] = pieces.rows;
    if (tensor && tensor->shape.size() > 1)
      tensor->shape[1] /= cuts;
  }
  return op;
}

/// The same attention in the other direction, with each gradient laid out as its tensor is.
Attention reversed(Attention op) {
  bool isBackward = op.isBackward();
  for (auto [grad, tensor] : {std::pair(OutputGrad, Output), std::pair(QueryGrad, Query),
                              std::pair(KeyGrad, Key), std::pair(ValueGrad, Value)})
    op.tensors[grad] = isBackward ? std::nullopt : op.tensors[tensor];
  return op;
}

bool isAligned(const Attention &op) {
  return std::ranges::all_of(op.toCall().operands, [](const CallOperand &operand) {
    auto fits = [&](size_t dim) {
      return operand.shape[dim] == 1 || operand.strides[dim] % 8 == 0;
    };
    return operand.shape.size() < 4 ||
           (alignmentOf(operand.address) >= 16 &&
            (operand.name == "bias" || (fits(0) && fits(1) && fits(2))));
  });
}

class FusedAttention final : public PreparedCall {
public:
  FusedAttention(const Attention &op, cudnnHandle_t handle, cudaStream_t stream)
      : whole(op.toCall()), pieces(AttentionPieces::of(op)), piece(pieceOf(op, pieces)),
        handle(handle), stream(stream) {}

  Status plan(const CudnnDevice &device) {
    SHOAL_LET(planned, planAttentionGraph(piece, pieces.workspaceBytes, device));
    graph = std::move(planned);
    for (int64_t index = 1; handle && index < pieces.streams; ++index) {
      SHOAL_LET(side, createStream());
      SHOAL_LET(event, createEvent());
      sides.emplace_back(std::move(side), std::move(event));
    }
    return {};
  }

  Status run(std::span<std::byte *const> operands, std::byte *workspace) const override {
    for (const auto &[side, event] : sides)
      SHOAL_TRY(follow(side.get(), stream, event));
    Status status = runPieces(operands, workspace);
    SHOAL_CUDA(cudnnSetStream(handle, stream));
    for (const auto &[side, event] : sides)
      SHOAL_TRY(follow(stream, side.get(), event));
    return status;
  }

private:
  static Status follow(cudaStream_t later, cudaStream_t earlier, const Event &event) {
    SHOAL_CUDA(cudaEventRecord(event.get(), earlier));
    return check(cudaStreamWaitEvent(later, event.get(), 0), "cudaStreamWaitEvent");
  }

  Status runPieces(std::span<std::byte *const> operands, std::byte *workspace) const {
    const Shape &key = whole.operands[Key].shape;
    int64_t cuts = key[1] / pieces.sharedHeads;
    std::vector<std::byte *> moved(operands.size());
    for (int64_t number = 0; number < key[0] / pieces.rows * cuts; ++number) {
      for (size_t index = 0; index < moved.size(); ++index) {
        const CallOperand &operand = whole.operands[index];
        int64_t offset = number / cuts * pieces.rows * operand.strides[0];
        if (operand.shape.size() > 1)
          offset += number % cuts * (operand.shape[1] / cuts) * operand.strides[1];
        moved[index] = operands[index] + offset * elementBytes(operand.type);
      }
      int64_t turn = number % pieces.streams;
      SHOAL_CUDA(cudnnSetStream(handle, turn == 0 ? stream : sides[turn - 1].first.get()));
      SHOAL_TRY(graph->run(moved, workspace + turn * pieces.workspaceBytes));
    }
    return {};
  }

  LibraryCall whole;
  AttentionPieces pieces;
  Attention piece;
  cudnnHandle_t handle;
  cudaStream_t stream;
  std::unique_ptr<PreparedCall> graph;
  std::vector<std::pair<Stream, Event>> sides;
};

} // namespace

Result<std::unique_ptr<PreparedCall>>
prepareFusedAttention(const Attention &op, const CudnnDevice &device, cudaStream_t stream) {
  if (!suitsCudnn(op) || !isAligned(op))
    return makeError("cuDNN does not take its type, shapes or alignment");
  // Its masks are not those of the blocks, so it must take both directions or neither.
  if (op.tensors[Seeds])
    SHOAL_TRY(FusedAttention(reversed(op), nullptr, nullptr).plan(device));
  auto fused = std::make_unique<FusedAttention>(op, device.handle, stream);
  SHOAL_TRY(fused->plan(device));
  return fused;
}

} // namespace shoal::runtime::cuda
