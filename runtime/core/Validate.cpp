#include "shoal/runtime/Executor.h"
#include "shoal/runtime/Library.h"
#include "support/Text.h"

#include <algorithm>
#include <set>

namespace shoal::runtime {
namespace {

constexpr int64_t maxRanks = int64_t{1} << 24;
/// Far above any real size, and far enough below 2^63 that sums of sizes cannot overflow.
constexpr int64_t maxBytes = int64_t{1} << 56;

Status require(bool holds, std::string_view otherwise) {
  return holds ? Status() : makeError(otherwise);
}

bool inRange(int64_t value, int64_t end) { return value >= 0 && value < end; }

class Validator {
public:
  explicit Validator(const Program &program) : program(program), mesh(program.signature.mesh) {}

  Status checkAll() {
    int64_t ranks = 1;
    for (const MeshAxis &axis : mesh) {
      SHOAL_TRY(
          require(axis.size >= 1 && axis.size <= maxRanks / ranks, "the mesh has a bad size"));
      ranks *= axis.size;
    }
    SHOAL_TRY(require(inRange(program.arenaBytes, maxBytes), "the arena has a bad size"));
    for (const Kernel &kernel : program.kernels)
      SHOAL_TRY(require(kernel.workItems >= 0 && inRange(kernel.scratchBytes, maxBytes),
                        "a kernel has a bad size"));
    const Signature &signature = program.signature;
    for (size_t index = 0; index < signature.results.size(); ++index)
      SHOAL_TRY(check(signature.results[index]).within("result ", index));
    for (size_t index = 0; index < signature.arguments.size(); ++index)
      SHOAL_TRY(check(signature.arguments[index]).within("argument ", index));
    return check(program.step);
  }

private:
  Status checkAxes(std::span<const int64_t> axes) const {
    for (size_t index = 0; index < axes.size(); ++index)
      SHOAL_TRY(require(inRange(axes[index], std::ssize(mesh)) &&
                            (index == 0 || axes[index - 1] < axes[index]),
                        "mesh axes are out of range or out of order"));
    return {};
  }

  Status check(const TensorInfo &tensor) const {
    SHOAL_TRY(require(checkedBytes(tensor.type, tensor.globalShape).value_or(maxBytes) < maxBytes,
                      "the shape is not valid"));
    Shape sorted = tensor.order;
    std::ranges::sort(sorted);
    SHOAL_TRY(
        require(sorted.empty() || (sorted.size() == tensor.globalShape.size() &&
                                   sorted.front() == 0 && sorted.back() == std::ssize(sorted) - 1 &&
                                   std::ranges::adjacent_find(sorted) == sorted.end()),
                "the order of its dimensions is not valid"));
    std::set<int64_t> axes;
    std::map<int64_t, int64_t> ends;
    for (const Split &split : tensor.splits) {
      SHOAL_TRY(checkAxes(split.axes));
      SHOAL_TRY(require(inRange(split.dim, std::ssize(tensor.globalShape)),
                        "a split names a bad dimension"));
      int64_t size = tensor.globalShape[split.dim];
      SHOAL_TRY(require(split.outer > 0 && split.inner > 0 && size % split.outer == 0 &&
                            size / split.outer % split.inner == 0,
                        "a split does not divide its dimension"));
      int64_t &end = ends.try_emplace(split.dim, 1).first->second;
      SHOAL_TRY(require(end > 0 && split.outer % end == 0, "two splits of a dimension overlap"));
      end = size / split.inner;
      for (int64_t axis : split.axes)
        SHOAL_TRY(require(axes.insert(axis).second, "a mesh axis splits two dimensions"));
    }
    return checkRange({.offsetBytes = tensor.offsetBytes}, localBytes(tensor, mesh), true);
  }

  Status check(const Argument &argument) const {
    const TensorInfo &tensor = argument.tensor;
    SHOAL_TRY(check(tensor));
    SHOAL_TRY(
        require(!argument.batchDim || inRange(*argument.batchDim, std::ssize(tensor.globalShape)),
                "the batch dimension is out of range"));
    if (!argument.stateResult)
      return {};
    const std::vector<TensorInfo> &results = program.signature.results;
    SHOAL_TRY(require(inRange(*argument.stateResult, std::ssize(results)),
                      "the result that replaces it does not exist"));
    const TensorInfo &result = results[*argument.stateResult];
    return require(result.globalShape == tensor.globalShape && result.order == tensor.order &&
                       localBytes(result, mesh) == localBytes(tensor, mesh) &&
                       (result.offsetBytes == tensor.offsetBytes || globalBytes(tensor) == 0),
                   "the result that replaces it has another shape or place");
  }

  /// A run-time index is taken as 0; the kernels that compute one clamp it.
  Status checkRange(const Address &address, int64_t sizeBytes, bool isWritten) const {
    bool inArena = address.space == Address::Space::Arena;
    int64_t limit = inArena ? program.arenaBytes : std::ssize(program.constants);
    SHOAL_TRY(require(inArena || !isWritten || sizeBytes == 0, "it writes to the constants"));
    SHOAL_TRY(
        require(address.indexOffsetBytes < 0 || address.indexOffsetBytes <= program.arenaBytes - 8,
                "an index lies outside the arena"));
    if (sizeBytes == 0 ||
        (sizeBytes > 0 && address.offsetBytes >= 0 && sizeBytes <= limit - address.offsetBytes))
      return {};
    return makeError(sizeBytes, " bytes at ", address.offsetBytes, " lie outside the ",
                     inArena ? "arena" : "constants", " of ", limit, " bytes");
  }

  Status check(const CallOperand &operand) const {
    std::optional<int64_t> bytes = checkedBytes(operand.type, operand.shape);
    SHOAL_TRY(require(
        bytes && operand.shape.size() == operand.strides.size() &&
            std::ranges::all_of(operand.shape, [](int64_t size) { return size < maxBytes; }),
        "an operand's shape is not valid"));
    if (bytes == 0)
      return {};
    int64_t last = 0;
    for (size_t dim = 0; dim < operand.shape.size(); ++dim) {
      int64_t steps = operand.shape[dim] - 1, stride = operand.strides[dim];
      SHOAL_TRY(require(steps == 0 || inRange(stride, (maxBytes - last) / steps),
                        "an operand's stride is not valid"));
      last += steps * stride;
    }
    return checkRange(operand.address, spanBytes(operand), operand.isWritten);
  }

  Status check(const Launch &op) const {
    SHOAL_TRY(require(inRange(op.kernel, std::ssize(program.kernels)), "there is no such kernel"));
    for (const Address &buffer : op.buffers) {
      int64_t limit = buffer.space == Address::Space::Arena ? program.arenaBytes
                                                            : std::ssize(program.constants);
      SHOAL_TRY(checkRange(buffer, 0, false));
      SHOAL_TRY(require(inRange(buffer.offsetBytes, limit + 1), "a buffer is out of range"));
    }
    return {};
  }

  Status check(const Copy &op) const {
    SHOAL_TRY(checkRange(op.source, op.sizeBytes, false));
    return checkRange(op.target, op.sizeBytes, true);
  }

  Status check(const LibraryCall &op) const {
    for (const CallOperand &operand : op.operands)
      SHOAL_TRY(check(operand));
    SHOAL_TRY(checkRange(op.workspace, op.workspaceBytes, true));
    SHOAL_TRY(require(op.flops >= 0, "its count of operations is negative"));
    return checkCall(op);
  }

  Status check(const Collective &op) const {
    using enum CollectiveKind;
    SHOAL_TRY(checkAxes(op.axes));
    int64_t members = groupSize(mesh, op.axes);
    SHOAL_TRY(require(inRange(op.root, members), "the root is not in the group"));
    SHOAL_TRY(require(op.kind != Permute || std::ssize(op.sources) == members,
                      "a permute lacks sources"));
    bool fromWhole = op.kind == ReduceScatter || op.kind == Scatter || op.kind == AllToAll;
    bool toWhole = op.kind == AllGather || op.kind == Gather || op.kind == AllToAll;
    for (const Transfer &transfer : op.transfers) {
      auto bytes = [&](bool isWhole) {
        Shape shape{transfer.rows, isWhole ? members : 1, transfer.columns};
        return checkedBytes(transfer.type, shape).value_or(-1);
      };
      SHOAL_TRY(checkRange(transfer.source, bytes(fromWhole), false));
      SHOAL_TRY(checkRange(transfer.target, bytes(toWhole), true));
    }
    return {};
  }

  Status check(const Wait &) const { return {}; }

  Status check(const RankIndex &op) const {
    SHOAL_TRY(checkAxes(op.axes));
    return checkRange(op.target, 8, true);
  }

  Status check(const For &op) const {
    int64_t distance = 0;
    SHOAL_TRY(require(op.step > 0 && !__builtin_sub_overflow(op.end, op.begin, &distance),
                      "a loop's bounds are not valid"));
    SHOAL_TRY(checkRange(op.counter, 8, true));
    return check(op.body);
  }

  Status check(const While &op) const {
    SHOAL_TRY(checkRange(op.predicate, 1, false));
    SHOAL_TRY(check(op.condition));
    return check(op.body);
  }

  Status check(const Case &op) const {
    SHOAL_TRY(require(!op.branches.empty(), "a case has no branches"));
    SHOAL_TRY(checkRange(op.selector, 8, false));
    for (const Block &branch : op.branches)
      SHOAL_TRY(check(branch));
    return {};
  }

  static Status trackTickets(const Instruction &instruction, std::set<int64_t> &open) {
    if (const auto *op = std::get_if<Collective>(&instruction.op); op && op->ticket)
      return require(open.insert(*op->ticket).second, "its ticket is in use");
    if (const auto *wait = std::get_if<Wait>(&instruction.op))
      return require(open.erase(wait->ticket) == 1, "it waits for nothing that its block started");
    return {};
  }

  Status check(const Block &block) const {
    std::set<int64_t> open;
    for (size_t index = 0; index < block.size(); ++index) {
      const Instruction &instruction = block[index];
      Status status = std::visit([&](const auto &op) { return check(op); }, instruction.op);
      if (status.ok())
        status = trackTickets(instruction, open);
      if (!status.ok())
        return status.within("instruction ", index, instruction.location.empty() ? "" : " from ",
                             printable(instruction.location));
    }
    return require(open.empty(), "a collective is never waited for");
  }

  const Program &program;
  const Mesh &mesh;
};

} // namespace

Status validate(const Program &program) {
  return Validator(program).checkAll().within("the program is not valid");
}

} // namespace shoal::runtime
