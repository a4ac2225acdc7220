// cuDNN's fused attention, by its definition. As there, dropout counts rows from the call's first,
// and has masks of its own.
#include "Machine.h"
#include "Numbers.h"
#include "gpu/kernels/FusedAttention.h"

#include <cmath>
#include <random>

namespace shoal::runtime::cuda {
namespace {

using namespace cuda_double;
using enum Attention::Tensor;

struct Problem {
  int64_t offsetOf(Attention::Tensor tensor, int64_t head, int64_t token) const {
    const Shape &strides = op[tensor].strides;
    return row * strides[0] + head * strides[1] + token * strides[2];
  }

  std::vector<double> read(Attention::Tensor tensor, int64_t head, int64_t token) const {
    return loadAll(op.type, data[tensor] + offsetOf(tensor, head, token) * elementBytes(op.type),
                   op.shapeOf(tensor)[3], false);
  }

  void write(Attention::Tensor tensor, int64_t head, int64_t token,
             const std::vector<double> &values) const {
    for (int64_t index = 0; index < std::ssize(values); ++index)
      store(op.type, data[tensor], offsetOf(tensor, head, token) + index, values[index]);
  }

  void solveQuery(int64_t head, int64_t token) {
    int64_t width = op.shapeOf(Key)[3], count = op.shapeOf(Key)[2];
    int64_t seen = op.isCausal ? std::min(count, token + 1) : count;
    std::vector query = read(Query, head, token);
    std::vector scores = data[Bias] ? read(Bias, head, token) : std::vector<double>(count);
    double peak = -1e300, total = 0;
    for (int64_t key = op.firstKeyOf(token); key < seen; ++key)
      peak = std::max(peak, scores[key] += op.scale * dot(query.data(), keys[key].data(), width));
    for (int64_t key = op.firstKeyOf(token); key < seen; ++key)
      total += std::exp(scores[key] - peak);
    auto *logarithm =
        reinterpret_cast<float *>(data[Logarithms]) + offsetOf(Logarithms, head, token);
    if (!op.isBackward())
      *logarithm = static_cast<float>(total == 0 ? 0 : peak + std::log(total));
    std::vector<double> sums(width), grad = op.isBackward() ? read(OutputGrad, head, token) : sums;
    double mean = op.isBackward() ? dot(grad.data(), read(Output, head, token).data(), width) : 0;
    for (int64_t key = op.firstKeyOf(token); key < seen; ++key) {
      double weight = std::exp(scores[key] - *logarithm);
      double kept = std::bernoulli_distribution(op.dropout)(chance) ? 0 : 1 / (1 - op.dropout);
      if (!op.isBackward()) {
        addScaled(sums.data(), values[key].data(), weight * kept, width);
        continue;
      }
      double slope =
          op.scale * weight * (kept * dot(grad.data(), values[key].data(), width) - mean);
      addScaled(sums.data(), keys[key].data(), slope, width);
      addScaled(keyGrads[key].data(), query.data(), slope, width);
      addScaled(valueGrads[key].data(), grad.data(), weight * kept, width);
    }
    write(op.isBackward() ? QueryGrad : Output, head, token, sums);
  }

  void solveGroup(int64_t shared) {
    const Shape &shape = op.shapeOf(Key);
    keyGrads = valueGrads = keys = values = Rows(shape[2], std::vector<double>(shape[3]));
    for (int64_t key = 0; key < shape[2]; ++key)
      keys[key] = read(Key, shared, key), values[key] = read(Value, shared, key);
    int64_t sharers = op.shapeOf(Query)[1] / shape[1];
    for (int64_t head = shared * sharers; head < (shared + 1) * sharers; ++head)
      for (int64_t token = 0; token < op.shapeOf(Query)[2]; ++token)
        solveQuery(head, token);
    for (int64_t key = 0; op.isBackward() && key < shape[2]; ++key) {
      write(KeyGrad, shared, key, keyGrads[key]);
      write(ValueGrad, shared, key, valueGrads[key]);
    }
  }

  void solve() {
    chance.seed(data[Seeds] ? *reinterpret_cast<uint64_t *>(data[Seeds]) : 0);
    for (row = 0; row < op.shapeOf(Key)[0]; ++row)
      for (int64_t shared = 0; shared < op.shapeOf(Key)[1]; ++shared)
        solveGroup(shared);
  }

  using Rows = std::vector<std::vector<double>>;

  Attention op;
  std::array<std::byte *, TensorCount> data;
  int64_t row = 0;
  Rows keys, values, keyGrads, valueGrads;
  std::mt19937_64 chance;
};

struct Graph final : PreparedCall {
  Status run(std::span<std::byte *const> operands, std::byte *workspace) const override {
    Entry entry;
    LibraryCall call = op.toCall();
    std::vector<Access> accesses{{workspace, workspaceBytes, true}};
    for (const CallOperand &operand : call.operands) {
      std::byte *start = operands[accesses.size() - 1];
      require(operand.shape.size() < 4 || operand.name == "bias" ||
                  reinterpret_cast<uintptr_t>(start) % 16 == 0,
              "a tensor of attention is not aligned");
      accesses.push_back({start, spanBytes(operand), operand.isWritten});
    }
    cudaStream_t stream = nullptr;
    cudnnGetStream(handle, &stream);
    if (checkLaunch(call.name, stream, accesses))
      submitWork(stream, call.name, accesses,
                 [op = op, data = op.bind(operands)] { Problem{op, data}.solve(); });
    return isWell() ? Status() : makeError(machine().fault);
  }

  Attention op;
  int64_t workspaceBytes = 0;
  cudnnHandle_t handle = nullptr;
};

} // namespace

Result<std::unique_ptr<PreparedCall>>
planAttentionGraph(const Attention &op, int64_t workspaceBytes, const CudnnDevice &device) {
  if (settings().trouble == "refuse")
    return makeError("cuDNN has no engine for it");
  auto graph = std::make_unique<Graph>();
  graph->op = op, graph->workspaceBytes = workspaceBytes, graph->handle = device.handle;
  return graph;
}

} // namespace shoal::runtime::cuda
