// What the host passes to the kernels of Kernels.cu. Each takes one of these, by value.
#ifndef SHOAL_RUNTIME_GPU_KERNELS_PARAMETERS_H
#define SHOAL_RUNTIME_GPU_KERNELS_PARAMETERS_H

#include "shoal/runtime/Segment.h"

/// The source and target types of the kernels named shoalTransform<Source><Target>.
// clang-format off
#define SHOAL_TRANSFORM_TYPES(X) \
  X(I8, I8) X(I16, I16) X(I32, I32) X(I64, I64) X(U8, U8) X(U16, U16) X(U32, U32) X(U64, U64) \
  X(F16, F16) X(BF16, BF16) X(F32, F32) X(F64, F64) \
  X(F16, F32) X(BF16, F32) X(F32, F16) X(F32, BF16)
// clang-format on

/// The input types of the kernels named shoalProduct<Input> and shoalSoftmax<Input>.
#define SHOAL_PRODUCT_TYPES(X) X(F16) X(BF16) X(F32) X(F64)

namespace shoal::runtime::cuda {

constexpr int blockThreads = 256, warpLanes = 32;
constexpr int elementsPerThread = 16, elementsPerBlock = blockThreads * elementsPerThread;
/// A thread moves this much of the wider type at once. Rows count as padded to whole vectors.
constexpr int vectorBytes = 16;

enum class Fold : int32_t { Sum, Prod, Max, Min };

struct TransformParameters {
  static constexpr int capacity = 128;

  int32_t count = 0, peers = 1;
  Fold fold = Fold::Sum;
  double scale = 1;
  int64_t divisor = 1;
  /// The first block of threads that works on each segment.
  uint32_t firstBlocks[capacity] = {};
  Segment segments[capacity];
};

struct ProductLoop {
  int64_t extent, lhsStride, rhsStride, outStride, biasStride;
  /// The loop moves the coordinate in this window by `step`, unless it is -1.
  int64_t window, step;
};

/// out[outer loops] (+)= the sum over the inner loops of lhs x rhs, without the terms that fall
/// outside a window, plus the bias if there is one.
struct ProductParameters {
  static constexpr int maxLoops = 24, maxWindows = 8;

  const void *lhs, *rhs, *bias;
  void *out;
  /// From the three pointers, in elements.
  int64_t lhsOffset, rhsOffset, outOffset;
  int64_t outputs, terms;
  /// How many threads share an output: 1 or a warp.
  int32_t lanes;
  int32_t outerCount, innerCount, windowCount;
  /// The result and the bias have the inputs' type if `roundsResult`, and else the sum's.
  bool accumulate, roundsResult;
  /// Innermost first.
  ProductLoop outer[maxLoops], inner[maxLoops];
  int64_t windowStarts[maxWindows], windowSizes[maxWindows];
};

/// A warp turns one query's scores into weights, and in the backward pass also gives their
/// gradient. Scores and weights are (batch, head, query, key) for a block of queries.
struct SoftmaxParameters {
  /// The strides are for batch, head and token.
  struct Strided {
    void *data;
    int64_t strides[3];
  };

  const void *scores, *scoreGrads;
  void *weights, *weightGrads;
  Strided bias, seeds, logarithms, output, outputGrad;
  int64_t batch, heads, firstQuery, queries, keys, rowLength, features, window;
  double scale, dropout;
  bool isCausal;
};

struct StoreParameters {
  int64_t *target;
  int64_t value;
};

} // namespace shoal::runtime::cuda

#endif // SHOAL_RUNTIME_GPU_KERNELS_PARAMETERS_H
