#include "kernels/cpu/TiledAttention.h"

#include "kernels/Dropout.h"
#include "kernels/cpu/Gemm.h"
#include "support/VectorUnit.h"

#include <cmath>
#include <numbers>

namespace shoal::runtime {
namespace {

using enum Attention::Tensor;

constexpr int64_t tileQueries = 128, tileKeys = 512, lanes = 16;

SHOAL_INLINE double exponential(double x) { return std::exp(x); }

/// Within two units in the last place, up to 88. What would be subnormal is 0.
SHOAL_INLINE float exponential(float x) {
  // Adding this rounds to an integer, which the last bits then hold.
  constexpr float rounder = 0x1.8p23F;
  float rounded = x * std::numbers::log2e_v<float> + rounder, whole = rounded - rounder;
  float rest = x - whole * 0x1.62e4p-1F - whole * 0x1.7f7d1cp-20F, series = 1.0F / 5040;
  for (float term : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = series * rest + term;
  float power = std::bit_cast<float>((std::bit_cast<uint32_t>(rounded) + 127) << 23);
  return std::bit_cast<float>(std::bit_cast<uint32_t>(series * power) & (x < -87.0F ? 0 : ~0U));
}

/// In an order that a compiler may vectorize.
template <typename T, typename Combine>
SHOAL_INLINE T fold(const T *values, int64_t count, T start, const Combine &combine) {
  std::array<T, lanes> parts;
  parts.fill(start);
  int64_t whole = count / lanes * lanes;
  for (int64_t first = 0; first < whole; first += lanes)
    for (int64_t lane = 0; lane < lanes; ++lane)
      parts[lane] = combine(parts[lane], values[first + lane]);
  for (int64_t width = lanes / 2; width > 0; width /= 2)
    for (int64_t lane = 0; lane < width; ++lane)
      parts[lane] = combine(parts[lane], parts[lane + width]);
  for (int64_t index = whole; index < count; ++index)
    parts[0] = combine(parts[0], values[index]);
  return parts[0];
}

/// Where a thread's arrays start, in elements.
struct Scratch {
  explicit Scratch(const Attention &op) {
    int64_t tokens = op.shapeOf(Key)[2], width = op.shapeOf(Key)[3], depth = op.shapeOf(Value)[3];
    auto take = [&](int64_t count) { return std::exchange(size, size + roundUp(count, lanes)); };
    keys = take(tokens * width), values = take(tokens * depth);
    queries = take(tileQueries * width), outputs = take(tileQueries * depth);
    scores = take(tileQueries * tileKeys);
    if (op.isBackward()) {
      keyGrads = take(tokens * width), valueGrads = take(tokens * depth);
      queryGrads = take(tileQueries * width), scoreGrads = take(tileQueries * tileKeys);
    }
  }

  int64_t keys, values, queries, outputs, scores;
  int64_t keyGrads = 0, valueGrads = 0, queryGrads = 0, scoreGrads = 0, size = 0;
};

/// One row of the batch, and the heads that share one head of keys.
template <typename Element>
class Group {
  using T = Wide<Element>;
  static constexpr T infinity = std::numeric_limits<T>::infinity();

public:
  Group(const Attention &op, std::span<std::byte *const> operands, int64_t task, std::byte *memory)
      : op(op), data(op.bind(operands)), scratch(op), base(reinterpret_cast<T *>(memory)),
        row(task / op.shapeOf(Key)[1]), shared(task % op.shapeOf(Key)[1]),
        keyCount(op.shapeOf(Key)[2]), width(op.shapeOf(Key)[3]), depth(op.shapeOf(Value)[3]) {}

  SHOAL_INLINE bool run() {
    load(Key, shared, 0, keyCount, 1, base + scratch.keys);
    load(Value, shared, 0, keyCount, 1, base + scratch.values);
    if (op.isBackward())
      std::fill(base + scratch.keyGrads, base + scratch.queryGrads, 0);
    int64_t sharers = op.shapeOf(Query)[1] / op.shapeOf(Key)[1], queries = op.shapeOf(Query)[2];
    for (head = shared * sharers; head < (shared + 1) * sharers; ++head)
      for (first = 0; first < queries; first += tileQueries) {
        count = std::min(tileQueries, queries - first);
        load(Query, head, first, count, op.scale, base + scratch.queries);
        op.isBackward() ? backward() : forward();
      }
    for (int64_t key = 0; op.isBackward() && key < keyCount; ++key) {
      store(KeyGrad, shared, key, 1, base + scratch.keyGrads + key * width);
      store(ValueGrad, shared, key, 1, base + scratch.valueGrads + key * depth);
    }
    return isWell;
  }

private:
  template <typename Stored = Element>
  SHOAL_INLINE Stored *at(Attention::Tensor tensor, int64_t ofHead, int64_t token) const {
    const Shape &strides = op[tensor].strides;
    return reinterpret_cast<Stored *>(data[tensor]) + row * strides[0] + ofHead * strides[1] +
           token * strides[2];
  }

  SHOAL_INLINE void load(Attention::Tensor tensor, int64_t ofHead, int64_t from, int64_t tokens,
                         T factor, T *__restrict target) const {
    for (int64_t token = 0, length = op.shapeOf(tensor)[3]; token < tokens; ++token) {
      const Element *source = at(tensor, ofHead, from + token);
      for (int64_t index = 0; index < length; ++index)
        target[token * length + index] = static_cast<T>(source[index]) * factor;
    }
  }

  SHOAL_INLINE void store(Attention::Tensor tensor, int64_t ofHead, int64_t token, T factor,
                          const T *__restrict source) const {
    Element *target = at(tensor, ofHead, token);
    for (int64_t index = 0, length = op.shapeOf(tensor)[3]; index < length; ++index)
      target[index] = static_cast<Element>(source[index] * factor);
  }

  void multiply(GemmSizes sizes, GemmMatrix<const T> lhs, GemmMatrix<const T> rhs,
                GemmMatrix<T> result, bool adds) {
    isWell &= gemm(preferredGemmLibrary(), sizes, lhs, rhs, result, adds);
  }

  int64_t keyStart() const { return op.firstKeyOf(first); }
  int64_t keyEnd() const { return op.isCausal ? std::min(keyCount, first + count) : keyCount; }

  /// Of a tile's keys, how many a query may see.
  int64_t seenBy(int64_t query, int64_t key, int64_t keys) const {
    return op.isCausal ? std::clamp<int64_t>(first + query + 1 - key, 0, keys) : keys;
  }

  SHOAL_INLINE void score(int64_t key, int64_t keys) {
    T *scores = base + scratch.scores;
    multiply({count, keys, width}, {base + scratch.queries, width},
             {base + scratch.keys + key * width, width, true}, {scores, keys}, false);
    for (int64_t query = 0; data[Bias] && query < count; ++query) {
      const Element *bias = at(Bias, head, first + query) + key;
      for (int64_t index = 0; index < keys; ++index)
        scores[query * keys + index] += static_cast<T>(bias[index]);
    }
    for (int64_t query = 0; op.window && query < count; ++query)
      std::fill_n(scores + query * keys,
                  std::clamp<int64_t>(op.firstKeyOf(first + query) - key, 0, keys), -infinity);
  }

  SHOAL_INLINE void drop(int64_t query, int64_t key, int64_t keys, T *weights) const {
    if (!data[Seeds])
      return;
    DropoutMask mask(reinterpret_cast<uint64_t *>(data[Seeds])[row * op[Seeds].strides[0]], head,
                     first + query, op.dropout);
    auto factor = static_cast<T>(1 / (1 - op.dropout));
    for (uint32_t index = 0, start = key, end = keys; index < end; ++index)
      weights[index] *= mask.keeps(start + index) ? factor : 0;
  }

  /// Turns the scores that are seen into exp(score - shift), and the others into 0.
  SHOAL_INLINE static void raise(T *scores, int64_t seen, int64_t keys, T shift) {
    for (int64_t index = 0; index < seen; ++index)
      scores[index] = exponential(scores[index] - shift);
    std::fill(scores + seen, scores + keys, 0);
  }

  SHOAL_INLINE void forward() {
    std::array<T, tileQueries> peaks, totals{};
    peaks.fill(-infinity);
    T *outputs = base + scratch.outputs;
    for (int64_t key = keyStart(); key < keyEnd(); key += tileKeys) {
      int64_t keys = std::min(tileKeys, keyEnd() - key);
      score(key, keys);
      for (int64_t query = 0; query < count; ++query) {
        T *scores = base + scratch.scores + query * keys;
        int64_t seen = seenBy(query, key, keys);
        T peak = fold(scores, seen, peaks[query], [](T a, T b) { return a > b ? a : b; });
        T shift = peak == -infinity ? 0 : peak;
        T fading = exponential(std::exchange(peaks[query], peak) - shift);
        raise(scores, seen, keys, shift);
        totals[query] = totals[query] * fading + fold(scores, seen, T{0}, std::plus<>());
        drop(query, key, seen, scores);
        for (int64_t index = 0; key > keyStart() && index < depth; ++index)
          outputs[query * depth + index] *= fading;
      }
      multiply({count, depth, keys}, {base + scratch.scores, keys},
               {base + scratch.values + key * depth, depth}, {outputs, depth}, key > keyStart());
    }
    for (int64_t query = 0; query < count; ++query) {
      bool seesNothing = totals[query] == 0;
      store(Output, head, first + query, seesNothing ? 0 : 1 / totals[query],
            outputs + query * depth);
      *at<T>(Logarithms, head, first + query) =
          seesNothing ? 0 : peaks[query] + std::log(totals[query]);
    }
  }

  SHOAL_INLINE void backward() {
    T *grads = base + scratch.outputs, *weights = base + scratch.scores;
    T *scoreGrads = base + scratch.scoreGrads, *queryGrads = base + scratch.queryGrads;
    load(OutputGrad, head, first, count, 1, grads);
    std::array<T, tileQueries> means{};
    for (int64_t query = 0; query < count; ++query) {
      const Element *output = at(Output, head, first + query);
      for (int64_t index = 0; index < depth; ++index)
        means[query] += grads[query * depth + index] * static_cast<T>(output[index]);
    }
    for (int64_t key = keyStart(); key < keyEnd(); key += tileKeys) {
      int64_t keys = std::min(tileKeys, keyEnd() - key);
      score(key, keys);
      multiply({count, keys, depth}, {grads, depth},
               {base + scratch.values + key * depth, depth, true}, {scoreGrads, keys}, false);
      for (int64_t query = 0; query < count; ++query) {
        T *own = weights + query * keys, *grad = scoreGrads + query * keys, mean = means[query];
        int64_t seen = seenBy(query, key, keys);
        raise(own, seen, keys, *at<T>(Logarithms, head, first + query));
        drop(query, key, seen, grad);
        for (int64_t index = 0; index < keys; ++index)
          grad[index] = own[index] * (grad[index] - mean);
        drop(query, key, seen, own);
      }
      multiply({keys, depth, count}, {weights, keys, true}, {grads, depth},
               {base + scratch.valueGrads + key * depth, depth}, true);
      multiply({keys, width, count}, {scoreGrads, keys, true}, {base + scratch.queries, width},
               {base + scratch.keyGrads + key * width, width}, true);
      multiply({count, width, keys}, {scoreGrads, keys}, {base + scratch.keys + key * width, width},
               {queryGrads, width}, key > keyStart());
    }
    for (int64_t query = 0; query < count; ++query)
      store(QueryGrad, head, first + query, op.scale, queryGrads + query * width);
  }

  const Attention &op;
  std::array<std::byte *, TensorCount> data;
  Scratch scratch;
  T *base;
  int64_t row, shared, keyCount, width, depth;
  /// The present tile's head, and its queries.
  int64_t head = 0, first = 0, count = 0;
  bool isWell = true;
};

} // namespace

int64_t TiledAttention::workspaceBytes() const {
  return Scratch(op).size * elementBytes(sumTypeOf(op.type));
}

Status TiledAttention::run(const Operands &operands, ThreadPool &pool,
                           const Workspace &workspace) const {
  std::atomic<bool> isWell = true;
  pool.forEach(op.shapeOf(Key)[0] * op.shapeOf(Key)[1], [&](int64_t task, int64_t member) {
    withType(op.type, [&]<typename Element>(Element) {
      if constexpr (!std::is_integral_v<Element>) {
        Group<Element> group(op, operands.all, task, workspace.of(member));
        if (!compiledFor(bestVectorUnit(), [&]() SHOAL_INLINE_LAMBDA { return group.run(); }))
          isWell = false;
      }
    });
  });
  return isWell ? Status() : makeError("the matrix library has run out of memory");
}

} // namespace shoal::runtime
