#include "test/devices/TestTensors.h"

#include <cmath>
#include <random>

namespace shoal::runtime {
namespace {

using enum ElementType;

class Transforms : public OnDevices {
protected:
  static std::shared_ptr<Device> device() {
    return isOnGpus() ? take(gpus().openDevice(0)) : makeHostDevice(0);
  }

  /// Each segment's `source` and `target` are set to the two tensors' elements at these offsets.
  struct Placed {
    Segment segment;
    int64_t from = 0, to = 0;
  };

  static Values run(const Transform &how, const Values &source, int64_t targetElements,
                    const std::vector<Placed> &placed) {
    std::shared_ptr<Device> on = device();
    DeviceTensor from = tensorOn(on, source, how.sourceType),
                 to = tensorOn(on, Values(targetElements, untouched), how.targetType);
    std::vector<Segment> segments;
    for (Placed entry : placed) {
      entry.segment.source = from.viewAt(entry.from, {}).data.get();
      entry.segment.target = to.viewAt(entry.to, {}).data.get();
      segments.push_back(entry.segment);
    }
    EXPECT_TRUE(succeeds(on->transform(how, segments)));
    EXPECT_TRUE(succeeds(on->synchronize()));
    return valuesOf(to);
  }

  /// What the definition says, for sums.
  static void expect(const Transform &how, const Placed &placed, const Values &source,
                     Values &wanted) {
    const Segment &s = placed.segment;
    for (int64_t index = 0; index < s.rows * s.blocks * s.columns; ++index) {
      int64_t column = index % s.columns, block = index / s.columns % s.blocks,
              row = index / s.columns / s.blocks;
      int64_t from = row * s.sourceRowStride + block * s.sourceBlockStride + column;
      int64_t to = row * s.targetRowStride + block * s.targetBlockStride + column;
      double sum = 0;
      for (int64_t peer = 0; peer < how.peers && from < s.sourceLimit; ++peer)
        sum += source[placed.from + from + peer * s.peerStride];
      if (to < s.targetLimit)
        wanted[placed.to + to] = sum * how.scale;
    }
  }

  static constexpr double untouched = 99;
};

TEST_P(Transforms, ManySegmentsOfAnyShapeAndAlignment) {
  std::mt19937 random(1);
  auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  for (Transform how : std::vector<Transform>{{U8, U8},
                                              {I16, I16, 3},
                                              {F64, F64, 2},
                                              {F32, BF16, 1, Reduction::Sum, 0.5},
                                              {F16, F32, 3},
                                              {F32, F32}}) {
    std::vector<Placed> placed;
    int64_t sourceEnd = 0, targetEnd = 0;
    for (int index = 0; index < 300; ++index) {
      // Long and aligned ones take the kernel's fast path.
      int64_t unit = index % 3 == 0 ? 16 : 1,
              columns = index % 50 < 2 ? 9000 + below(9) : below(40);
      int64_t rows = 1 + below(3), blocks = 1 + below(3), pitch = roundUp(columns + below(3), unit),
              all = rows * blocks * pitch;
      Segment segment{nullptr,        nullptr, rows,  blocks,      columns,
                      blocks * pitch, pitch,   pitch, rows * pitch};
      segment.peerStride = all;
      segment.sourceLimit = index % 4 == 1 ? below(all + 1) : INT64_MAX;
      segment.targetLimit = index % 5 == 1 ? below(all + 1) : INT64_MAX;
      placed.push_back({segment, roundUp(sourceEnd, unit), roundUp(targetEnd, unit)});
      sourceEnd = placed.back().from + all * how.peers, targetEnd = placed.back().to + all;
    }
    Values source(sourceEnd), wanted(targetEnd, untouched);
    std::ranges::generate(source, [&] { return below(30); });
    for (const Placed &entry : placed)
      expect(how, entry, source, wanted);
    EXPECT_TRUE(run(how, source, targetEnd, placed) == wanted) << nameOf(how.sourceType);
  }
}

TEST_P(Transforms, ScalesBeforeItRounds) {
  EXPECT_EQ(
      run({F32, F16, 1, Reduction::Sum, 0.25}, {200000, 4 * 2049, 4 * 2051}, 3, {{{.columns = 3}}}),
      (Values{49984, 2048, 2052}));
}

TEST_P(Transforms, ExtremesKeepNanAndOrderZeros) {
  Values peers{NAN, 1, -0.0, 0.0, 1, NAN, 0.0, -0.0};
  for (ElementType type : {F16, BF16, F32, F64}) {
    for (Reduction reduction : {Reduction::Max, Reduction::Min}) {
      Values got = run({type, type, 2, reduction}, peers, 4, {{{.columns = 4, .peerStride = 4}}});
      EXPECT_TRUE(std::isnan(got[0]) && std::isnan(got[1]));
      EXPECT_EQ(std::signbit(got[2]), reduction == Reduction::Min);
      EXPECT_EQ(std::signbit(got[3]), reduction == Reduction::Min);
    }
  }
}

TEST_P(Transforms, RefusesWhatHasNoMeaning) {
  EXPECT_TRUE(failsWith(device()->transform({I32, F32}, {}), "cannot cast i32 to f32"));
  EXPECT_TRUE(
      failsWith(device()->transform({I32, I32, 1, Reduction::Sum, 2}, {}), "cannot be scaled"));
}

SHOAL_ON_CPU_AND_GPU(Transforms);

} // namespace
} // namespace shoal::runtime
