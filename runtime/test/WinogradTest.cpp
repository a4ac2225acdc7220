// Winograd's convolutions against the plain ones, which ContractionTest holds to the definition.
#include "kernels/cpu/Winograd.h"

#include "test/Testing.h"

#include <cmath>
#include <numeric>
#include <random>

namespace shoal::runtime {
namespace {

struct Sizes {
  int64_t batch, inputs, outputs, rows, columns;
};

class WinogradTest : public testing::TestWithParam<bool> {
protected:
  int64_t pick(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  }

  /// In one of the frameworks' layouts or, with gaps, in any other.
  StridedTensor layOut(const Shape &shape) {
    int64_t kind = pick(0, 4), size = 1;
    Shape order =
        std::array<Shape, 4>{{{3, 2, 1, 0}, {3, 2, 0, 1}, {1, 3, 2, 0}, {0, 1, 3, 2}}}[kind % 4];
    if (kind == 4)
      std::ranges::shuffle(order, random);
    StridedTensor tensor{{}, shape, Shape(4)};
    for (int64_t dim : order) {
      tensor.strides[dim] = size;
      size *= shape[dim] + (kind == 4 ? pick(0, 1) : 0);
    }
    return tensor;
  }

  /// The forward convolution with an output of these sizes, or its filter's gradient.
  Convolution make(const Sizes &sizes) {
    StridedTensor input =
        layOut({sizes.batch, sizes.inputs, sizes.rows + pick(-2, 3), sizes.columns + pick(-2, 3)});
    StridedTensor filter = layOut({sizes.outputs, sizes.inputs, 3, 3});
    StridedTensor output = layOut({sizes.batch, sizes.outputs, sizes.rows, sizes.columns});
    if (GetParam()) {
      for (StridedTensor *tensor : {&input, &filter, &output}) {
        std::swap(tensor->shape[0], tensor->shape[1]);
        std::swap(tensor->strides[0], tensor->strides[1]);
      }
      std::swap(filter, output);
    }
    Shape ones{1, 1};
    return {ElementType::F32, input, filter, output, ones, {pick(-1, 4), pick(0, 2)}, ones, ones};
  }

  static size_t span(const StridedTensor &tensor) {
    int64_t last = 0;
    for (size_t dim = 0; dim < 4; ++dim)
      last += (tensor.shape[dim] - 1) * tensor.strides[dim];
    return last + 1;
  }

  /// Halves and quarters of small integers add up exactly.
  std::vector<float> fill(const StridedTensor &tensor, bool isExact) {
    std::vector<float> values(span(tensor));
    for (float &value : values)
      value = isExact ? static_cast<float>(pick(-3, 3)) : std::normal_distribution<float>()(random);
    return values;
  }

  template <typename T>
  static std::vector<T> run(const Method &method, int64_t threads, const Convolution &op,
                            const std::vector<T> &lhs, const std::vector<T> &rhs) {
    prepareThreadForGemm();
    std::vector<T> result(span(op.result), 7);
    EXPECT_LE(method.workspaceBytes(), 16 << 20);
    std::vector<std::byte> scratch(method.workspaceBytes() * threads, std::byte{0xff});
    EXPECT_TRUE(succeeds(method.run({lhs.data(), rhs.data(), result.data()},
                                    *take(ThreadPool::create(threads, prepareThreadForGemm)),
                                    {scratch.data(), method.workspaceBytes()})));
    return result;
  }

  template <typename T>
  static std::vector<T> runPlain(Convolution op, const std::vector<T> &lhs,
                                 const std::vector<T> &rhs) {
    op.inputType = sizeof(T) == 8 ? ElementType::F64 : ElementType::F32;
    return run(Contraction(productsOf(op)[0], 1), 1, op, lhs, rhs);
  }

  static std::vector<float> runWinograd(const Convolution &op, const std::vector<float> &lhs,
                                        const std::vector<float> &rhs, int64_t threads = 1,
                                        VectorUnit unit = bestVectorUnit()) {
    std::optional<Winograd> method = Winograd::of(op, threads, unit);
    EXPECT_TRUE(method);
    return method ? run(*method, threads, op, lhs, rhs) : std::vector<float>();
  }

  void expectExact(const Sizes &sizes) {
    Convolution op = make(sizes);
    std::vector<float> lhs = fill(op.input, true), rhs = fill(op.filter, true);
    auto unit = static_cast<VectorUnit>(pick(0, static_cast<int>(bestVectorUnit())));
    EXPECT_TRUE(runWinograd(op, lhs, rhs, pick(1, 3), unit) == runPlain(op, lhs, rhs))
        << describe(op.inputType, op.input.shape) << " by "
        << describe(op.inputType, op.filter.shape);
  }

  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed): tests must repeat.
};

TEST_P(WinogradTest, AnyPaddingAndLayout) {
  for (int trial = 0; trial < 16; ++trial) {
    int64_t rows = pick(4, 11), columns = pick(4, 19);
    expectExact({ceilDiv(192, rows * columns), pick(17, 40), pick(17, 40), rows, columns});
  }
}

TEST_P(WinogradTest, SizesThatSpanBlocks) {
  expectExact({3, 130, 17, 8, 9});
  expectExact({3, 17, 130, 8, 9});
  expectExact({1, 17, 17, 4, 256});
  expectExact({2, 17, 17, 27, 24});
}

TEST_P(WinogradTest, RoundsNoWorseThanTwiceThePlainSum) {
  Convolution op = make({4, 64, 32, 12, 12});
  std::vector<float> lhs = fill(op.input, false), rhs = fill(op.filter, false);
  std::vector<double> exact =
      runPlain<double>(op, {lhs.begin(), lhs.end()}, {rhs.begin(), rhs.end()});
  auto errorOf = [&](const std::vector<float> &result) {
    return std::sqrt(std::transform_reduce(result.begin(), result.end(), exact.begin(), 0.0,
                                           std::plus(),
                                           [](double a, double b) { return (a - b) * (a - b); }));
  };
  double own = errorOf(runWinograd(op, lhs, rhs)), plain = errorOf(runPlain(op, lhs, rhs));
  EXPECT_LE(own, 2 * plain);
  EXPECT_NE(own, plain) << "all results were computed again";
}

TEST_P(WinogradTest, InfinitiesReachOnlyTheResultsThatReadThem) {
  Convolution op = make({3, 16, 16, 9, 9});
  std::vector<float> lhs = fill(op.input, false), rhs = fill(op.filter, false);
  std::vector<float> original = lhs, before = runWinograd(op, lhs, rhs);
  lhs[3 * op.input.strides[2] + 3 * op.input.strides[3]] = INFINITY;
  lhs[op.input.strides[0] + 2 * op.input.strides[2]] = NAN;
  std::vector<float> result = runWinograd(op, lhs, rhs), plain = runPlain(op, lhs, rhs);
  ASSERT_TRUE(std::ranges::any_of(plain, [](float value) { return std::isinf(value); }));
  for (size_t at = 0; at < plain.size(); ++at) {
    ASSERT_EQ(std::isnan(result[at]), std::isnan(plain[at])) << "at " << at;
    ASSERT_EQ(std::isinf(result[at]), std::isinf(plain[at])) << "at " << at;
    ASSERT_TRUE(std::isnan(plain[at]) || result[at] == plain[at] || result[at] == before[at]);
  }
  // What a shard's padding holds must not change the bits of its other rows.
  lhs = original;
  lhs[2 * op.input.strides[2] + 2 * op.input.strides[3]] = NAN;
  result = runWinograd(op, lhs, rhs);
  for (int64_t channel = 0; channel < op.result.shape[1]; ++channel) {
    int64_t at = op.result.strides[0] + channel * op.result.strides[1] + 2 * op.result.strides[2];
    EXPECT_EQ(result[at], before[at]);
  }
}

INSTANTIATE_TEST_SUITE_P(, WinogradTest, testing::Bool(), [](const auto &info) {
  return info.param ? "FilterGradient" : "Forward";
});

} // namespace
} // namespace shoal::runtime
