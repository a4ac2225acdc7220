// Matmul and Convolution against their definitions. Inputs are small integers, so sums are exact.
#include "kernels/cpu/Contraction.h"
#include "kernels/cpu/Depthwise.h"
#include "support/Elements.h"
#include "support/Memory.h"
#include "test/Testing.h"

#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <sys/mman.h>

namespace shoal::runtime {
namespace {

using enum ElementType;

void forEachIndex(const Shape &shape, const std::function<void(const Shape &)> &visit) {
  Shape index(shape.size());
  for (int64_t left = elementCount(shape); left > 0; --left) {
    visit(index);
    for (size_t dim = index.size(); dim-- > 0;) {
      if (++index[dim] < shape[dim])
        break;
      index[dim] = 0;
    }
  }
}

/// A strided tensor with NaN in its gaps and around it.
struct Array {
  static constexpr int64_t margin = 16;

  double &at(const Shape &index) {
    return values[std::inner_product(index.begin(), index.end(), strides.begin(), margin)];
  }

  Shape shape, strides;
  std::vector<double> values;
};

class ContractionTest : public testing::Test {
protected:
  int64_t pick(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  }

  /// `order` names the dimensions from innermost to outermost; empty means any order, with gaps.
  Array makeArray(const Shape &shape, Shape order = {}) {
    bool isOdd = order.empty();
    if (isOdd) {
      order.resize(shape.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::shuffle(order, random);
    }
    Array array{shape, Shape(shape.size())};
    int64_t size = 1;
    for (int64_t dim : order) {
      array.strides[dim] = shape[dim] == 1 ? pick(0, 2) : size;
      size *= shape[dim] + (isOdd && pick(0, 3) == 0 ? 1 : 0);
    }
    array.values.assign(size + 2 * Array::margin, NAN);
    forEachIndex(shape,
                 [&](const Shape &index) { array.at(index) = static_cast<double>(pick(-3, 3)); });
    return array;
  }

  template <typename Op>
  Methods methodsOf(const Op &op, int64_t threads) {
    Methods methods;
    if constexpr (std::is_same_v<Op, Convolution>)
      if (testsDepthwise) {
        auto unit = static_cast<VectorUnit>(pick(0, static_cast<int>(bestVectorUnit())));
        std::optional<Depthwise> method = Depthwise::of(op, unit);
        EXPECT_TRUE(method);
        if (method)
          methods.push_back(std::make_unique<Depthwise>(*method));
        return methods;
      }
    for (const Product &product : productsOf(op))
      methods.push_back(
          std::make_unique<Contraction>(product, threads, static_cast<GemmLibrary>(pick(0, 1))));
    return methods;
  }

  template <typename Element, typename Op>
  void runAs(const Op &op, const Array &lhs, const Array &rhs, Array &out) {
    auto convert = []<typename T>(const Array &array, T) {
      std::vector<T> values(array.values.size());
      for (size_t at = 0; at < values.size(); ++at)
        values[at] = static_cast<T>(static_cast<Wide<T>>(array.values[at]));
      return values;
    };
    std::vector<Element> left = convert(lhs, Element{}), right = convert(rhs, Element{});
    std::vector<Wide<Element>> result = convert(out, Wide<Element>{});
    std::unique_ptr<ThreadPool> pool = take(ThreadPool::create(pick(1, 3), prepareThreadForGemm));
    prepareThreadForGemm();
    for (const auto &method : methodsOf(op, pool->size())) {
      ASSERT_LE(method->workspaceBytes(), 16 << 20);
      std::vector<std::byte> scratch(method->workspaceBytes() * pool->size(), std::byte{0xff});
      ASSERT_TRUE(succeeds(
          method->run({&left[Array::margin], &right[Array::margin], &result[Array::margin]}, *pool,
                      {scratch.data(), method->workspaceBytes()})));
    }
    out.values.assign(result.begin(), result.end());
  }

  template <typename Op>
  void expectResult(const Op &op, const Array &lhs, const Array &rhs, Array out,
                    const Array &wanted) {
    withType(op.inputType, [&]<typename T>(T) {
      if constexpr (std::is_floating_point_v<Wide<T>>)
        runAs<T>(op, lhs, rhs, out);
    });
    for (size_t at = 0; at < out.values.size(); ++at)
      if (!std::isnan(out.values[at]) || !std::isnan(wanted.values[at]))
        ASSERT_EQ(out.values[at], wanted.values[at]) << "at " << at;
  }

  void checkMatmul(ElementType type, const Shape &batch, int64_t m, int64_t n, int64_t k) {
    SCOPED_TRACE(concat(describe(type, batch), " of ", m, "x", n, "x", k));
    auto make = [&](int64_t rows, int64_t columns) {
      Shape shape{rows, columns};
      shape.insert(shape.end(), batch.begin(), batch.end());
      return makeArray(shape);
    };
    auto matrixOf = [](const Array &array) {
      return Matrix{{},
                    array.strides[0],
                    array.strides[1],
                    Shape(array.strides.begin() + 2, array.strides.end())};
    };
    Array lhs = make(m, k), rhs = make(k, n), out = make(m, n), wanted = out;
    Matmul op{type, batch, m, n, k, matrixOf(lhs), matrixOf(rhs), matrixOf(out), pick(0, 1) == 1};
    forEachIndex(out.shape, [&](const Shape &index) {
      double sum = op.accumulate ? out.at(index) : 0;
      Shape left = index, right = index;
      for (left[1] = right[0] = 0; left[1] < k; right[0] = ++left[1])
        sum += lhs.at(left) * rhs.at(right);
      wanted.at(index) = sum;
      out.at(index) = op.accumulate ? out.at(index) : NAN;
    });
    expectResult(op, lhs, rhs, out, wanted);
  }

  static double convolveAt(const Convolution &op, Array &input, Array &filter, const Shape &at) {
    int64_t group = at[1] / (filter.shape[0] / op.featureGroups / op.batchGroups);
    Shape taps = filter.shape, from = at;
    taps[0] = 1;
    double sum = 0;
    forEachIndex(taps, [&](Shape tap) {
      tap[0] = at[1];
      from[0] = at[0] + (op.batchGroups > 1 ? group * op.result.shape[0] : 0);
      from[1] = tap[1] + (op.featureGroups > 1 ? group * filter.shape[1] : 0);
      for (size_t d = 0; d < op.lowPadding.size(); ++d) {
        int64_t place =
            at[d + 2] * op.windowStrides[d] + tap[d + 2] * op.filterDilations[d] - op.lowPadding[d];
        from[d + 2] = place / op.inputDilations[d];
        if (place < 0 || place % op.inputDilations[d] != 0 || from[d + 2] >= input.shape[d + 2])
          return;
      }
      sum += input.at(from) * filter.at(tap);
    });
    return sum;
  }

  /// The op's shapes are set, and its strides are not.
  void checkConvolution(Convolution op, const std::array<Shape, 3> &orders = {}) {
    SCOPED_TRACE(concat(describe(op.inputType, op.input.shape), " by ",
                        describe(op.inputType, op.filter.shape)));
    Array input = makeArray(op.input.shape, orders[0]),
          filter = makeArray(op.filter.shape, orders[1]);
    Array out = makeArray(op.result.shape, orders[2]), wanted = out;
    op.input.strides = input.strides;
    op.filter.strides = filter.strides;
    op.result.strides = out.strides;
    forEachIndex(out.shape, [&](const Shape &at) {
      wanted.at(at) = convolveAt(op, input, filter, at);
      out.at(at) = NAN;
    });
    expectResult(op, input, filter, out, wanted);
  }

  ElementType anyFloat() { return std::array{F32, F32, F64, BF16, F16}[pick(0, 4)]; }

  bool testsDepthwise = false;
  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed): tests must repeat.
};

TEST_F(ContractionTest, MatmulsOfAnyLayout) {
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    auto size = [&] { return std::array<int64_t, 8>{0, 1, 1, 2, 5, 9, 17, 24}[pick(0, 7)]; };
    Shape batch(pick(0, 2));
    for (int64_t &extent : batch)
      extent = pick(1, 5);
    checkMatmul(anyFloat(), batch, size(), size(), size());
  }
}

TEST_F(ContractionTest, MatmulsThatSpanTilesAndThreads) {
  for (ElementType type : {F32, F64, BF16, F16}) {
    checkMatmul(type, {}, 530, 3, 1300);
    checkMatmul(type, {2}, 19, 1100, 30);
    checkMatmul(type, {}, 130, 120, 110);
    checkMatmul(type, {600}, 2, 2, 3);
  }
}

TEST_F(ContractionTest, ConvolutionsWithAnyAttributesAndLayout) {
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    Convolution op{anyFloat()};
    (pick(0, 1) ? op.featureGroups : op.batchGroups) = std::array{1, 1, 2, 5}[pick(0, 3)];
    int64_t batch = pick(1, 2), features = pick(trial % 20 == 0 ? 0 : 1, 3);
    int64_t outputs = pick(1, 3) * op.featureGroups * op.batchGroups;
    op.input.shape = {batch * op.batchGroups, features * op.featureGroups};
    op.filter.shape = {outputs, features};
    op.result.shape = {batch, outputs};
    for (int64_t dims = pick(0, 3); dims > 0; --dims) {
      op.input.shape.push_back(pick(trial % 10 == 0 ? 0 : 1, 7));
      op.filter.shape.push_back(pick(1, 3));
      op.result.shape.push_back(pick(trial % 30 == 0 ? 0 : 1, 6));
      op.lowPadding.push_back(pick(-2, 4));
      for (Shape *steps : {&op.windowStrides, &op.inputDilations, &op.filterDilations})
        steps->push_back(pick(0, 1) ? 1 : pick(2, 4));
    }
    checkConvolution(op);
  }
}

TEST_F(ContractionTest, ConvolutionsOfAResidualNetwork) {
  Shape channelsLast{1, 3, 2, 0}, outputsLast{0, 1, 3, 2}, rowMajor{3, 2, 1, 0};
  auto make = [](Shape input, Shape filter, Shape result, int64_t stride, int64_t inputDilation,
                 int64_t filterDilation) {
    return Convolution{F32,
                       {{}, std::move(input)},
                       {{}, std::move(filter)},
                       {{}, std::move(result)},
                       {stride, stride},
                       {1, 1},
                       {inputDilation, inputDilation},
                       {filterDilation, filterDilation}};
  };
  Convolution forward = make({3, 80, 15, 15}, {4, 80, 3, 3}, {3, 4, 15, 15}, 1, 1, 1);
  checkConvolution(forward, {channelsLast, outputsLast, channelsLast});
  checkConvolution(forward, {rowMajor, rowMajor, rowMajor});
  checkConvolution(make({2, 16, 7, 7}, {20, 16, 3, 3}, {2, 20, 14, 14}, 1, 2, 1),
                   {channelsLast, {1, 0, 3, 2}, channelsLast});
  checkConvolution(make({8, 5, 28, 28}, {6, 5, 14, 14}, {8, 6, 3, 3}, 1, 1, 2),
                   {Shape{0, 3, 2, 1}, {0, 3, 2, 1}, {1, 0, 3, 2}});
  Convolution depthwise = make({2, 300, 9, 9}, {300, 1, 3, 3}, {2, 300, 5, 5}, 2, 1, 1);
  depthwise.featureGroups = 300;
  checkConvolution(depthwise, {channelsLast, outputsLast, channelsLast});
}

TEST_F(ContractionTest, DepthwiseConvolutionsAndTheirFiltersGradients) {
  testsDepthwise = true;
  for (int trial = 0; trial < 60 && !HasFailure(); ++trial) {
    Convolution op{F32};
    int64_t channels = std::array{9, 16, 19}[pick(0, 2)], batch = pick(1, 2);
    bool isGradient = trial % 2 == 1;
    (isGradient ? op.batchGroups : op.featureGroups) = channels;
    op.input.shape = isGradient ? Shape{channels, batch} : Shape{batch, channels};
    op.filter.shape = {channels, isGradient ? batch : 1};
    op.result.shape = {isGradient ? 1 : batch, channels};
    // The last two pairs of trials have more than one patch, across and down.
    bool isLong = trial >= 56;
    for (int64_t dims = isLong ? trial / 2 - 27 : pick(1, 2); dims > 0; --dims) {
      int64_t results = !isLong ? pick(1, 6) : trial < 58 ? 400 : 12;
      int64_t stride = isLong ? 3 : pick(1, 3), dilation = pick(1, 2), taps = pick(1, 3);
      op.inputDilations.push_back(pick(0, 1) ? 1 : pick(2, 3));
      op.input.shape.push_back(results * stride / op.inputDilations.back() + pick(0, 3));
      op.lowPadding.push_back(pick(-2, 4));
      op.filter.shape.push_back(isGradient ? results : taps);
      op.result.shape.push_back(isGradient ? taps : results);
      op.windowStrides.push_back(isGradient ? dilation : stride);
      op.filterDilations.push_back(isGradient ? stride : dilation);
    }
    Shape rowMajor(op.input.shape.size());
    std::iota(rowMajor.rbegin(), rowMajor.rend(), 0);
    checkConvolution(op, trial % 3 == 0 ? std::array{rowMajor, rowMajor, rowMajor}
                                        : std::array<Shape, 3>{});
  }
}

TEST_F(ContractionTest, OffsetsMayPassTwoToThe31) {
  constexpr int64_t size = 16;
  // The library takes the first stride as it is; the second is too long for it.
  for (int64_t stride : {int64_t{1} << 28, (int64_t{1} << 31) + 16}) {
    size_t bytes = size * stride * sizeof(float);
    void *mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
      GTEST_SKIP() << "this machine does not lend that much address space";
    auto *lhs = static_cast<float *>(mapping);
    float *out = lhs + size;
    std::vector<float> ones(size * size, 1);
    for (int64_t row = 0; row < size; ++row)
      std::fill_n(lhs + row * stride, size, static_cast<float>(row));
    Matmul op{F32, {}, size, size, size, {{}, stride, 1}, {{}, size, 1}, {{}, stride, 1}, true};
    for (GemmLibrary library : {GemmLibrary::OneDnn, GemmLibrary::OpenBlas}) {
      Contraction contraction(productsOf(op)[0], 1, library);
      std::vector<std::byte> scratch(contraction.workspaceBytes());
      ASSERT_TRUE(succeeds(contraction.run({lhs, ones.data(), out}, *take(ThreadPool::create(1)),
                                           {scratch.data(), 0})));
    }
    for (int64_t row = 0; row < size; ++row)
      EXPECT_EQ(out[row * stride + size - 1], 2 * size * row);
    munmap(mapping, bytes);
  }
}

TEST(Halves, EveryValueSurvivesWideningAndTiesRoundToEven) {
  auto check = []<typename Half>(Half, uint16_t infinity) {
    auto valueOf = [](int bits) {
      return static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>(bits)));
    };
    for (int bits = 0; bits < infinity; ++bits) {
      ASSERT_EQ(Half(valueOf(bits)).bits, bits);
      ASSERT_EQ(Half(-valueOf(bits)).bits, bits | 0x8000);
      if (bits + 1 == infinity)
        break;
      float middle = valueOf(bits) + (valueOf(bits + 1) - valueOf(bits)) / 2;
      ASSERT_EQ(Half(middle).bits, bits + bits % 2);
      ASSERT_EQ(Half(std::nextafter(middle, INFINITY)).bits, bits + 1);
    }
    EXPECT_EQ(valueOf(infinity), INFINITY);
    EXPECT_TRUE(std::isnan(static_cast<float>(Half(std::bit_cast<float>(0x7f800001U)))));
  };
  check(Float16{}, 0x7c00);
  check(BFloat16{}, 0x7f80);
  EXPECT_EQ(Float16(1).bits, 0x3c00);
  EXPECT_EQ(Float16(0x1p-24F).bits, 1);
  EXPECT_EQ(Float16(65520).bits, 0x7c00);
}

} // namespace
} // namespace shoal::runtime
