#include "kernels/cpu/Winograd.h"

namespace shoal::runtime {
namespace {

using namespace winograd;

/// Below these, the transforms cost more than the multiplications save.
constexpr int64_t minChannels = 16, minPixels = 192, minSide = 4;
/// The points of a block stay near the second-level cache.
constexpr int64_t maxBlockChannels = 128;

int64_t channelBlock(int64_t channels) {
  return roundUp(evenPart(channels, maxBlockChannels), vectorChannels);
}

/// Strides of an odd number of cache lines keep lines and points out of each other's cache sets.
Points layOut(int64_t lines, int64_t channels) {
  int64_t lineStride = channels | vectorChannels;
  return {nullptr, lineStride, (lines * lineStride) | vectorChannels};
}

} // namespace

/// One thread's work on a block of output channels.
class Winograd::Task {
public:
  Task(const Winograd &plan, const Operands &operands, std::byte *workspace)
      : plan(plan), form(plan.form), data(form.dataOf(operands)), points(pointsOf(plan)) {
    auto *unused = reinterpret_cast<float *>(workspace);
    for (Points &each : points)
      each.data = std::exchange(unused, unused + pointCount * each.pointStride);
  }

  static std::array<Points, 3> pointsOf(const Winograd &plan) {
    int64_t tiles = plan.groupPatches * plan.patchRows * plan.patchColumns;
    return {layOut(tiles, plan.inputBlock), layOut(plan.inputBlock, plan.outputBlock),
            layOut(tiles, plan.outputBlock)};
  }

  void run(int64_t index) {
    int64_t outputBlocks = ceilDiv(form.filter.shape[0], plan.outputBlock);
    outputs = blockAt(index % outputBlocks, plan.outputBlock, form.filter.shape[0]);
    if (form.isGradient)
      sumGradient(index / outputBlocks);
    else
      convolve(index / outputBlocks);
  }

  bool succeeded = true, isFinite = true;

private:
  enum Role : uint8_t { Input, Filter, Output };

  void convolve(int64_t share) {
    for (int64_t block = 0; block * plan.inputBlock < form.filter.shape[1]; ++block) {
      inputs = blockAt(block, plan.inputBlock, form.filter.shape[1]);
      transformFilters(Transform::FromFilter);
      for (int64_t group = share; group < plan.groups; group += plan.shares) {
        int64_t tiles = transformGroup(Transform::FromImage, group);
        for (int64_t point = 0; point < pointCount; ++point)
          succeeded &= gemm(preferredGemmLibrary(), {tiles, outputs.size(), inputs.size()},
                            matrix<const float>(Input, point), matrix<const float>(Filter, point),
                            matrix<float>(Output, point), false);
        transformGroup(block == 0 ? Transform::ToImage : Transform::AddToImage, group);
      }
    }
  }

  void sumGradient(int64_t block) {
    inputs = blockAt(block, plan.inputBlock, form.filter.shape[1]);
    for (int64_t group = 0; group < plan.groups; ++group) {
      int64_t tiles = transformGroup(Transform::FromImage, group);
      transformGroup(Transform::FromGradient, group);
      for (int64_t point = 0; point < pointCount; ++point)
        succeeded &=
            gemm(preferredGemmLibrary(), {inputs.size(), outputs.size(), tiles},
                 matrix<const float>(Input, point, true), matrix<const float>(Output, point),
                 matrix<float>(Filter, point), group > 0);
    }
    transformFilters(Transform::ToFilter);
  }

  template <typename T>
  GemmMatrix<T> matrix(Role role, int64_t point, bool transposed = false) const {
    const Points &all = points[role];
    return {all.data + point * all.pointStride, all.lineStride, transposed};
  }

  void transformFilters(Transform kind) {
    const Shape &strides = form.filter.strides;
    for (int64_t channel = outputs.begin; channel < outputs.end; channel += vectorChannels)
      for (int64_t line = inputs.begin; line < inputs.end; line += vectorChannels) {
        int64_t lines = std::min(vectorChannels, inputs.end - line);
        ChannelBox box{data.filter + channel * strides[0] + line * strides[1],
                       std::min(vectorChannels, outputs.end - channel),
                       strides[0],
                       {lines, 3, 3},
                       {strides[1], strides[2], strides[3]}};
        isFinite &= transform(plan.unit, kind, box, {lines, 1},
                              points[Filter].at(line - inputs.begin, channel - outputs.begin));
      }
  }

  /// Returns how many tiles the group has.
  int64_t transformGroup(Transform kind, int64_t group) {
    int64_t perImage = plan.patchesDown * plan.patchesAcross, tiles = 0;
    Interval patches = blockAt(group, plan.groupPatches, form.result.shape[0] * perImage);
    for (int64_t patch = patches.begin; patch < patches.end; ++patch)
      tiles += transformPatch(
          kind, patch / perImage,
          blockAt(patch % perImage / plan.patchesAcross, 2 * plan.patchRows, form.result.shape[2]),
          blockAt(patch % plan.patchesAcross, 2 * plan.patchColumns, form.result.shape[3]), tiles);
    return tiles;
  }

  /// `rows` and `columns` are the output's.
  int64_t transformPatch(Transform kind, int64_t image, Interval rows, Interval columns,
                         int64_t firstTile) {
    bool isInput = kind == Transform::FromImage;
    const StridedTensor &tensor = isInput ? form.input : form.result;
    Tiles tiles{ceilDiv(rows.size(), 2), ceilDiv(columns.size(), 2)};
    if (isInput) {
      auto [inputRows, top] = form.inputsOf(0, rows);
      auto [inputColumns, left] = form.inputsOf(1, columns);
      rows = inputRows;
      columns = inputColumns;
      tiles.top = -top;
      tiles.left = -left;
    }
    Interval channels = isInput ? inputs : outputs;
    for (int64_t channel = channels.begin; channel < channels.end; channel += vectorChannels) {
      ChannelBox box =
          boxOf(tensor, isInput ? data.input : data.result, image,
                {channel, std::min(channel + vectorChannels, channels.end)}, rows, columns);
      isFinite &=
          transform(plan.unit, kind, box, tiles,
                    points[isInput ? Input : Output].at(firstTile, channel - channels.begin));
    }
    return tiles.rows * tiles.columns;
  }

  const Winograd &plan;
  const ForwardForm &form;
  ForwardForm::Data data;
  std::array<Points, 3> points;
  Interval inputs, outputs;
};

std::optional<Winograd> Winograd::of(const Convolution &op, int64_t threads, VectorUnit unit) {
  const Shape ones{1, 1};
  if (op.inputType != ElementType::F32 || op.windowStrides != ones || op.inputDilations != ones ||
      op.filterDilations != ones || op.featureGroups != 1 || op.batchGroups != 1)
    return std::nullopt;
  auto isThreeByThree = [](const StridedTensor &tensor) {
    return tensor.shape[2] == 3 && tensor.shape[3] == 3;
  };
  if (isThreeByThree(op.filter) == isThreeByThree(op.result))
    return std::nullopt;

  Winograd plan({op, isThreeByThree(op.result)}, unit);
  const Shape &output = plan.form.result.shape;
  if (std::min(plan.form.filter.shape[0], plan.form.filter.shape[1]) < minChannels ||
      std::min(output[2], output[3]) < minSide || output[0] * output[2] * output[3] < minPixels ||
      !plan.chooseBlocks(threads))
    return std::nullopt;
  for (Product &product : productsOf(op)) {
    product.keepsFinite = true;
    plan.repairs.emplace_back(std::move(product), threads);
  }
  return plan;
}

bool Winograd::chooseBlocks(int64_t threads) {
  outputBlock = channelBlock(form.filter.shape[0]);
  inputBlock = channelBlock(form.filter.shape[1]);

  int64_t down = ceilDiv(form.result.shape[2], 2), across = ceilDiv(form.result.shape[3], 2);
  patchColumns = evenPart(across, maxTiles);
  patchRows = evenPart(down, maxTiles / patchColumns);
  patchesDown = ceilDiv(down, patchRows);
  patchesAcross = ceilDiv(across, patchColumns);
  int64_t patches = form.result.shape[0] * patchesDown * patchesAcross;
  groupPatches = evenPart(patches, maxTiles / (patchRows * patchColumns));
  groups = ceilDiv(patches, groupPatches);

  // Threads share the result, never the sum, so its order does not depend on timing.
  while (taskCount() % threads != 0 && taskCount() < 4 * threads) {
    int64_t &block = form.isGradient && inputBlock > outputBlock ? inputBlock : outputBlock;
    if (!form.isGradient && shares < groups)
      ++shares;
    else if (block > minChannels)
      block = roundUp(block / 2, vectorChannels);
    else
      break;
  }
  return 2 * taskCount() > threads;
}

int64_t Winograd::taskCount() const {
  return ceilDiv(form.filter.shape[0], outputBlock) *
         (form.isGradient ? ceilDiv(form.filter.shape[1], inputBlock) : shares);
}

int64_t Winograd::workspaceBytes() const {
  int64_t bytes = 0;
  for (const Points &points : Task::pointsOf(*this))
    bytes += pointCount * points.pointStride * int64_t{sizeof(float)};
  for (const Contraction &repair : repairs)
    bytes = std::max(bytes, repair.workspaceBytes());
  return bytes;
}

Status Winograd::run(const Operands &operands, ThreadPool &pool, const Workspace &workspace) const {
  std::atomic<bool> succeeded = true, isFinite = true;
  pool.forEach(taskCount(), [&](int64_t index, int64_t member) {
    Task task(*this, operands, workspace.of(member));
    task.run(index);
    if (!task.succeeded)
      succeeded = false;
    if (!task.isFinite)
      isFinite = false;
  });
  if (!succeeded)
    return makeError("the matrix library ran out of memory");
  if (!isFinite)
    for (const Contraction &repair : repairs)
      SHOAL_TRY(repair.run(operands, pool, workspace));
  return {};
}

} // namespace shoal::runtime
