#include "shoal/runtime/Tensors.h"
#include "support/Elements.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shoal::runtime {
namespace {

/// Floats are uniform in [low, high), and integers in [first, first + count); a count of 0 means
/// any bits.
struct Distribution {
  double low = 0, high = 0;
  uint64_t first = 0, count = 1;
};

/// SplitMix64's output function.
uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}
constexpr uint64_t goldenStep = 0x9e3779b97f4a7c15U;

/// The step does not say which dimensions a weight sums over, so this errs on the large side.
double fanIn(const Shape &shape) {
  int64_t longest = std::max<int64_t>(std::ranges::max(shape), 1);
  bool isFilter = shape.size() >= 4;
  return static_cast<double>(isFilter ? std::max(longest, elementCount(shape) / longest) : longest);
}

Distribution forFloats(const Argument &argument) {
  const Shape &shape = argument.tensor.globalShape;
  if (argument.role == Role::OptimizerState || argument.role == Role::ErrorFeedback)
    return {};
  // Data may be weights or probabilities, and a vector may be a variance, so neither is negative.
  if (argument.role == Role::Batch || argument.batchDim)
    return {0, 1};
  if (shape.empty())
    return argument.stateResult ? Distribution{0.5, 1} : Distribution{0.001, 0.01};
  if (std::ranges::count(shape, 1) + 1 >= std::ssize(shape))
    return {0.1, 0.5};
  double bound = 1 / std::sqrt(fanIn(shape));
  return {-bound, bound};
}

Distribution forIntegers(const Argument &argument) {
  const TensorInfo &tensor = argument.tensor;
  bool isData = argument.role == Role::Batch || argument.batchDim;
  if (argument.indexLimit)
    return {.count = static_cast<uint64_t>(std::max<int64_t>(*argument.indexLimit, 1))};
  if (argument.role == Role::OptimizerState || argument.role == Role::ErrorFeedback)
    return {};
  bool isKey = tensor.type == ElementType::U32 || tensor.type == ElementType::U64;
  if (isKey && !isData && !tensor.globalShape.empty())
    return {.count = 0};
  // A step number that is passed in may be a divisor; one that is state counts up first.
  if (tensor.globalShape.empty())
    return {.first = argument.stateResult ? 0U : 1U};
  return {.count = 2};
}

template <typename T>
T draw(const Distribution &distribution, uint64_t bits) {
  if constexpr (std::is_integral_v<T>) {
    if (distribution.count == 0)
      return static_cast<T>(bits);
    uint64_t last = std::min<uint64_t>(distribution.count - 1, std::numeric_limits<T>::max());
    return static_cast<T>(distribution.first + bits % (last + 1));
  } else {
    double unit = static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
    return static_cast<T>(
        static_cast<Wide<T>>(distribution.low + unit * (distribution.high - distribution.low)));
  }
}

} // namespace

TensorSource randomArgument(const Signature &signature, size_t index, uint64_t seed) {
  const Argument &argument = signature.arguments[index];
  ElementType type = argument.tensor.type;
  Distribution distribution = isFloat(type) ? forFloats(argument) : forIntegers(argument);
  Region whole = Region::dense(Box::whole(argument.tensor.globalShape), type);
  uint64_t stream = scramble(scramble(seed + goldenStep) + index);

  return [=](std::byte *target, const Region &region) {
    return forEachRun(
        whole.narrow(region.box), region, [&](int64_t from, int64_t to, int64_t size) {
          withType(type, [&]<typename T>(T) {
            T *values = reinterpret_cast<T *>(target + to);
            for (uint64_t i = 0; i < size / sizeof(T); ++i)
              values[i] =
                  draw<T>(distribution, scramble(stream + (from / sizeof(T) + i) * goldenStep));
          });
          return Status();
        });
  };
}

} // namespace shoal::runtime
