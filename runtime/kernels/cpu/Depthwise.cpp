#include "kernels/cpu/Depthwise.h"

namespace shoal::runtime {
namespace {

constexpr int64_t minChannels = 8;
/// Of the input that a patch reads, with its padding.
constexpr int64_t maxPixels = 1024;
/// So many sums at once hide the time that an addition takes.
constexpr int64_t sumsAtOnce = 4;

void addUnitRows(Convolution &op) {
  for (StridedTensor *tensor : {&op.input, &op.filter, &op.result}) {
    tensor->shape.insert(tensor->shape.begin() + 2, 1);
    tensor->strides.insert(tensor->strides.begin() + 2, 0);
  }
  for (Shape *steps : {&op.windowStrides, &op.inputDilations, &op.filterDilations})
    steps->insert(steps->begin(), 1);
  op.lowPadding.insert(op.lowPadding.begin(), 0);
}

} // namespace

/// One thread's work on a vector of channels.
class Depthwise::Task {
public:
  SHOAL_INLINE Task(const Depthwise &plan, const Operands &operands, int64_t vector)
      : plan(plan), form(plan.form), data(form.dataOf(operands)),
        channels(blockAt(vector, vectorChannels, form.featureGroups)),
        tapRows(form.filter.shape[2]), tapColumns(form.filter.shape[3]) {}

  SHOAL_INLINE void run(Interval images) {
    ChannelBox filter = boxOf(form.filter, data.filter, 0, channels, {0, tapRows}, {0, tapColumns});
    if (form.isGradient)
      std::fill_n(taps.begin(), tapRows * tapColumns, Vector{});
    else
      loadVectors(plan.unit, filter, taps.data());
    const Shape &shape = form.result.shape;
    for (int64_t image = images.begin; image < images.end; ++image)
      for (int64_t down = 0; down * plan.patch[0] < shape[2]; ++down)
        for (int64_t across = 0; across * plan.patch[1] < shape[3]; ++across)
          runPatch(image, blockAt(down, plan.patch[0], shape[2]),
                   blockAt(across, plan.patch[1], shape[3]));
    if (form.isGradient)
      storeVectors(plan.unit, filter, taps.data());
  }

private:
  SHOAL_INLINE void runPatch(int64_t image, Interval rows, Interval columns) {
    loadPadded(image, rows, columns);
    ChannelBox result = boxOf(form.result, data.result, image, channels, rows, columns);
    if (form.isGradient) {
      loadVectors(plan.unit, result, dense.data());
      addToTaps(rows.size(), columns.size());
      return;
    }
    for (int64_t row = 0; row < rows.size(); ++row) {
      int64_t column = 0;
      for (; column + sumsAtOnce <= columns.size(); column += sumsAtOnce)
        convolve<sumsAtOnce>(row, column, &dense[row * columns.size() + column]);
      for (; column < columns.size(); ++column)
        convolve<1>(row, column, &dense[row * columns.size() + column]);
    }
    storeVectors(plan.unit, result, dense.data());
  }

  SHOAL_INLINE void loadPadded(int64_t image, Interval resultRows, Interval resultColumns) {
    width = form.reach(1, resultColumns.size());
    std::fill_n(padded.begin(), form.reach(0, resultRows.size()) * width, Vector{});
    auto [rows, top] = form.inputsOf(0, resultRows);
    auto [columns, left] = form.inputsOf(1, resultColumns);
    if (rows.size() == 0 || columns.size() == 0)
      return;
    loadVectors(plan.unit, boxOf(form.input, data.input, image, channels, rows, columns),
                dense.data());
    int64_t rowStep = form.inputDilations[0], columnStep = form.inputDilations[1];
    for (int64_t row = 0; row < rows.size(); ++row)
      for (int64_t column = 0; column < columns.size(); ++column)
        padded[(top + row * rowStep) * width + left + column * columnStep] =
            dense[row * columns.size() + column];
  }

  template <int64_t Count>
  SHOAL_INLINE void convolve(int64_t row, int64_t column, Vector *results) const {
    int64_t stride = form.windowStrides[1], dilation = form.filterDilations[1];
    const Vector *line = &padded[row * form.windowStrides[0] * width + column * stride];
    int64_t lineStep = form.filterDilations[0] * width;
    Vectors<Count> sums{};
    for (int64_t down = 0; down < tapRows; ++down)
      for (int64_t across = 0; across < tapColumns; ++across)
#pragma GCC unroll 4
        for (int64_t at = 0; at < Count; ++at)
          sums[at] += line[down * lineStep + across * dilation + at * stride] *
                      taps[down * tapColumns + across];
    std::ranges::copy(sums, results);
  }

  SHOAL_INLINE void addToTaps(int64_t rows, int64_t columns) {
    int64_t stride = form.windowStrides[1], lineStep = form.windowStrides[0] * width;
    for (int64_t tap = 0; tap < tapRows * tapColumns; ++tap) {
      const Vector *first = &padded[tap / tapColumns * form.filterDilations[0] * width +
                                    tap % tapColumns * form.filterDilations[1]];
      Vectors<sumsAtOnce> sums{};
      for (int64_t row = 0; row < rows; ++row) {
        const Vector *line = first + row * lineStep, *gradients = &dense[row * columns];
        int64_t column = 0;
        for (; column + sumsAtOnce <= columns; column += sumsAtOnce)
#pragma GCC unroll 4
          for (int64_t at = 0; at < sumsAtOnce; ++at)
            sums[at] += line[(column + at) * stride] * gradients[column + at];
        for (; column < columns; ++column)
          sums[0] += line[column * stride] * gradients[column];
      }
      taps[tap] += (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
  }

  const Depthwise &plan;
  const ForwardForm &form;
  ForwardForm::Data data;
  Interval channels;
  int64_t tapRows, tapColumns;
  /// Of `padded`, which holds the patch's input with its padding and dilation written out.
  int64_t width = 0;
  Vectors<maxPixels> padded, dense, taps;
};

std::optional<Depthwise> Depthwise::of(const Convolution &op, VectorUnit unit) {
  if (op.inputType != ElementType::F32 || op.lowPadding.empty() || op.lowPadding.size() > 2)
    return std::nullopt;
  Depthwise plan({op, op.batchGroups > 1}, unit);
  ForwardForm &form = plan.form;
  if (form.batchGroups > 1 || form.featureGroups < minChannels ||
      form.filter.shape[0] != form.featureGroups || form.filter.shape[1] != 1 ||
      elementCount(form.filter.shape) == 0 || elementCount(form.result.shape) == 0)
    return std::nullopt;
  if (form.lowPadding.size() == 1)
    addUnitRows(form);
  std::swap(form.filter.shape[0], form.filter.shape[1]);
  std::swap(form.filter.strides[0], form.filter.strides[1]);

  // Whole rows, if there is room, since those are copied fastest.
  int64_t otherReach = form.reach(0, 1);
  for (size_t dim : {1, 0}) {
    int64_t spare = maxPixels / otherReach - form.reach(dim, 1);
    if (spare < 0)
      return std::nullopt;
    plan.patch[dim] = evenPart(form.result.shape[dim + 2], spare / form.windowStrides[dim] + 1);
    otherReach = form.reach(dim, plan.patch[dim]);
  }
  return plan;
}

Status Depthwise::run(const Operands &operands, ThreadPool &pool, const Workspace &) const {
  // Threads share the result, never the sum, so its order does not depend on timing.
  int64_t vectors = ceilDiv(form.featureGroups, vectorChannels), images = form.result.shape[0];
  int64_t atOnce = form.isGradient ? images : ceilDiv(images, pool.size());
  pool.forEach(vectors * ceilDiv(images, atOnce), [&](int64_t index, int64_t) {
    compiledFor(unit, [&]() SHOAL_INLINE_LAMBDA {
      Task(*this, operands, index % vectors).run(blockAt(index / vectors, atOnce, images));
    });
  });
  return {};
}

} // namespace shoal::runtime
