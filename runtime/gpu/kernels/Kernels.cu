// The hand-written kernels. This file holds no host code: it becomes a fat binary that
// KernelLibrary loads, and tests compile it once more for the host.
#include "gpu/kernels/Parameters.h"
#include "kernels/Dropout.h"

#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

namespace shoal::runtime::cuda {

using I8 = int8_t;
using I16 = int16_t;
using I32 = int32_t;
using I64 = int64_t;
using U8 = uint8_t;
using U16 = uint16_t;
using U32 = uint32_t;
using U64 = uint64_t;
using F16 = __half;
using BF16 = __nv_bfloat16;
using F32 = float;
using F64 = double;

/// The type in which arithmetic on T is done.
template <typename T>
using Total = std::conditional_t<std::is_class_v<T>, float, T>;

/// Integers wrap, which in C++ only unsigned ones do.
template <typename T>
using Wrapping =
    std::conditional_t<std::is_integral_v<T>, std::conditional_t<sizeof(T) == 8, U64, U32>, T>;

template <typename T, int Width>
struct alignas(sizeof(T) * Width) Vector {
  T lanes[Width];
};

template <typename T>
__device__ T fold(Fold how, T a, T b) {
  if (how == Fold::Sum)
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  if (how == Fold::Prod)
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  bool isMax = how == Fold::Max;
  if constexpr (std::is_floating_point_v<T>) {
    // NaN wins, and -0 is below +0.
    if (a != a)
      return a;
    if (a == 0 && b == 0)
      return isMax ? a + b : -(-a - b);
  }
  return (isMax ? a > b : a < b) ? a : b;
}

template <typename T>
__device__ __noinline__ T divide(T value, int64_t divisor) {
  if constexpr (std::is_floating_point_v<T>)
    return value / static_cast<T>(divisor);
  else
    return static_cast<T>(value /
                          static_cast<std::conditional_t<std::is_signed_v<T>, I64, U64>>(divisor));
}

/// Transforms `Count` vectors that lie a block of threads apart. All loads of a peer come before
/// any store, so that they are in flight together.
template <int Width, int Count, typename Source, typename Target>
__device__ void transformVectors(const TransformParameters &how, const Source *source,
                                 int64_t peerStride, Target *target) {
  using T = Total<Source>;
  T totals[Count][Width];
  auto read = [&](const Source *from, auto take) {
    for (int i = 0; i < Count; ++i) {
      auto vector = reinterpret_cast<const Vector<Source, Width> *>(from)[i * blockThreads];
      for (int lane = 0; lane < Width; ++lane)
        take(totals[i][lane], static_cast<T>(vector.lanes[lane]));
    }
  };
  read(source, [](T &total, T value) { total = value; });
#pragma unroll 1
  for (int peer = 1; peer < how.peers; ++peer)
    read(source + peer * peerStride,
         [&](T &total, T value) { total = fold(how.fold, total, value); });

  for (int i = 0; i < Count; ++i) {
    Vector<Target, Width> vector;
    for (int lane = 0; lane < Width; ++lane) {
      T total = totals[i][lane];
      if constexpr (std::is_floating_point_v<T>)
        total *= static_cast<T>(how.scale);
      vector.lanes[lane] =
          static_cast<Target>(how.divisor == 1 ? total : divide(total, how.divisor));
    }
    reinterpret_cast<Vector<Target, Width> *>(target)[i * blockThreads] = vector;
  }
}

/// A place in a segment, and how many elements from there on can be moved as vectors.
template <typename Source, typename Target, int Width>
struct Cursor {
  int64_t column, from, to;

  __device__ Cursor(const Segment &segment, int64_t line, int64_t first) : column(first) {
    int64_t row = line / segment.blocks, block = line - row * segment.blocks;
    from = row * segment.sourceRowStride + block * segment.sourceBlockStride + column;
    to = row * segment.targetRowStride + block * segment.targetBlockStride + column;
  }

  __device__ const Source *source(const Segment &segment) const {
    return static_cast<const Source *>(segment.source) + from;
  }
  __device__ Target *target(const Segment &segment) const {
    return static_cast<Target *>(segment.target) + to;
  }

  __device__ bool hasVectors(const Segment &segment, int64_t elements) const {
    return column + elements <= segment.columns && from + elements <= segment.sourceLimit &&
           to + elements <= segment.targetLimit && segment.peerStride % Width == 0 &&
           reinterpret_cast<uintptr_t>(source(segment)) % (Width * sizeof(Source)) == 0 &&
           reinterpret_cast<uintptr_t>(target(segment)) % (Width * sizeof(Target)) == 0;
  }
};

__device__ inline int findSegment(const TransformParameters &how) {
  int low = 0;
  for (int high = how.count; high - low > 1;) {
    int middle = (low + high) / 2;
    if (how.firstBlocks[middle] <= blockIdx.x)
      low = middle;
    else
      high = middle;
  }
  return low;
}

template <typename Source, typename Target>
__device__ void transform(const TransformParameters &how) {
  constexpr int width =
      vectorBytes / (sizeof(Source) > sizeof(Target) ? sizeof(Source) : sizeof(Target));
  constexpr int count = elementsPerThread / width;
  using Place = Cursor<Source, Target, width>;
  int index = findSegment(how);
  const Segment &segment = how.segments[index];
  int64_t padded = (segment.columns + width - 1) / width * width;
  int64_t first = int64_t{blockIdx.x - how.firstBlocks[index]} * elementsPerBlock;
  int own = static_cast<int>(threadIdx.x) * width;

  if (Place start(segment, first / padded, first % padded);
      start.hasVectors(segment, elementsPerBlock))
    return transformVectors<width, count>(how, start.source(segment) + own, segment.peerStride,
                                          start.target(segment) + own);
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    int64_t element = first + own + i * blockThreads * width, line = element / padded;
    if (line >= segment.rows * segment.blocks)
      return;
    Place place(segment, line, element - line * padded);
    if (place.hasVectors(segment, width)) {
      transformVectors<width, 1>(how, place.source(segment), segment.peerStride,
                                 place.target(segment));
      continue;
    }
#pragma unroll 1
    for (int lane = 0; lane < width; ++lane, ++place.column, ++place.from, ++place.to) {
      if (place.column >= segment.columns || place.to >= segment.targetLimit)
        break;
      if (place.from < segment.sourceLimit)
        transformVectors<1, 1>(how, place.source(segment), segment.peerStride,
                               place.target(segment));
      else
        *place.target(segment) = static_cast<Target>(Total<Target>{});
    }
  }
}

struct Position {
  int64_t lhs, rhs, out, bias;
  int64_t coordinates[ProductParameters::maxWindows];

  __device__ void advance(const ProductLoop *loops, int count, int64_t index) {
    for (int depth = 0; depth < count; ++depth) {
      const ProductLoop &loop = loops[depth];
      int64_t rest = depth + 1 == count ? 0 : index / loop.extent, own = index - rest * loop.extent;
      lhs += own * loop.lhsStride;
      rhs += own * loop.rhsStride;
      out += own * loop.outStride;
      bias += own * loop.biasStride;
      if (loop.window >= 0)
        coordinates[loop.window] += own * loop.step;
      index = rest;
    }
  }

  __device__ bool isInside(const ProductParameters &how) const {
    for (int window = 0; window < how.windowCount; ++window) {
      int64_t coordinate = how.windowStarts[window] + coordinates[window];
      if (coordinate < 0 || coordinate >= how.windowSizes[window])
        return false;
    }
    return true;
  }
};

template <typename Result, typename T>
__device__ void storeSum(const ProductParameters &how, const Position &at, T sum) {
  Result &out = static_cast<Result *>(how.out)[at.out];
  if (how.accumulate)
    sum += static_cast<T>(out);
  if (how.bias)
    sum += static_cast<T>(static_cast<const Result *>(how.bias)[at.bias]);
  out = static_cast<Result>(sum);
}

template <typename Input>
__device__ void product(const ProductParameters &how) {
  using T = Total<Input>;
  int64_t thread = int64_t{blockIdx.x} * blockThreads + threadIdx.x, output = thread / how.lanes;
  if (output >= how.outputs)
    return;
  Position start{how.lhsOffset, how.rhsOffset, how.outOffset, 0, {}};
  start.advance(how.outer, how.outerCount, output);
  T sum = 0;
  for (int64_t term = thread % how.lanes; term < how.terms; term += how.lanes) {
    Position at = start;
    at.advance(how.inner, how.innerCount, term);
    if (!at.isInside(how))
      continue;
    sum += static_cast<T>(static_cast<const Input *>(how.lhs)[at.lhs]) *
           static_cast<T>(static_cast<const Input *>(how.rhs)[at.rhs]);
  }
  for (int distance = how.lanes / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(0xffffffffU, sum, distance);
  if (thread % how.lanes == 0)
    how.roundsResult ? storeSum<Input>(how, start, sum) : storeSum<T>(how, start, sum);
}

template <typename T>
__device__ T acrossWarp(Fold how, T value) {
  for (int distance = 1; distance < warpLanes; distance *= 2)
    value = fold(how, value, __shfl_xor_sync(~0U, value, distance));
  return value;
}

template <typename Input>
__device__ void softmax(const SoftmaxParameters &how) {
  using T = Total<Input>;
  auto line = static_cast<U32>(blockIdx.x * (blockThreads / warpLanes) + threadIdx.x / warpLanes);
  auto queries = static_cast<U32>(how.queries), heads = static_cast<U32>(how.heads);
  int64_t row = line / queries / heads, head = line / queries % heads;
  if (row >= how.batch)
    return;
  int64_t query = how.firstQuery + line % queries, start = line * how.rowLength;
  auto offsetIn = [&](const SoftmaxParameters::Strided &tensor) {
    return row * tensor.strides[0] + head * tensor.strides[1] + query * tensor.strides[2];
  };
  int lane = static_cast<int>(threadIdx.x % warpLanes), keys = static_cast<int>(how.keys);
  int seen = how.isCausal && query < keys ? static_cast<int>(query) + 1 : keys;
  int unseen = how.window && query >= how.window ? static_cast<int>(query - how.window) + 1 : 0;
  const T *scores = static_cast<const T *>(how.scores) + start;
  const Input *bias = static_cast<const Input *>(how.bias.data) + offsetIn(how.bias);
  auto scale = static_cast<T>(how.scale);
  auto score = [&](int key) {
    return scores[key] * scale + (bias ? static_cast<T>(bias[key]) : 0);
  };

  T *logarithm = static_cast<T *>(how.logarithms.data) + offsetIn(how.logarithms);
  T shift = 0, factor = 1, mean = 0;
  if (how.scoreGrads) {
    const Input *output = static_cast<const Input *>(how.output.data) + offsetIn(how.output);
    const Input *grad = static_cast<const Input *>(how.outputGrad.data) + offsetIn(how.outputGrad);
    for (int index = lane; index < how.features; index += warpLanes)
      mean += static_cast<T>(output[index]) * static_cast<T>(grad[index]);
    mean = acrossWarp(Fold::Sum, mean), shift = *logarithm;
  } else {
    T peak = -INFINITY, total = 0;
    for (int key = unseen + lane; key < seen; key += warpLanes)
      peak = fold(Fold::Max, peak, score(key));
    peak = acrossWarp(Fold::Max, peak);
    shift = peak == -INFINITY ? 0 : peak;
    for (int key = unseen + lane; key < seen; key += warpLanes)
      total += std::exp(score(key) - shift);
    total = acrossWarp(Fold::Sum, total);
    factor = total == 0 ? 0 : 1 / total;
    if (lane == 0)
      *logarithm = total == 0 ? 0 : shift + std::log(total);
  }

  const auto *seeds = static_cast<const U64 *>(how.seeds.data);
  DropoutMask mask(seeds ? seeds[offsetIn(how.seeds)] : 0, head, query, how.dropout);
  T boost = 1 / static_cast<T>(1 - how.dropout);
  for (int key = lane; key < keys; key += warpLanes) {
    T weight = key >= unseen && key < seen ? std::exp(score(key) - shift) * factor : 0;
    T kept = mask.keeps(key) ? boost : 0;
    static_cast<Input *>(how.weights)[start + key] = static_cast<Input>(weight * kept);
    if (how.scoreGrads) {
      T grad = static_cast<const T *>(how.scoreGrads)[start + key] * kept - mean;
      static_cast<Input *>(how.weightGrads)[start + key] =
          static_cast<Input>(weight * grad * scale);
    }
  }
}

#define SHOAL_KERNEL extern "C" __global__ void __launch_bounds__(blockThreads, 4)

#define SHOAL_DEFINE_TRANSFORM(Source, Target)                                                     \
  SHOAL_KERNEL shoalTransform##Source##Target(const __grid_constant__ TransformParameters how) {   \
    transform<Source, Target>(how);                                                                \
  }
SHOAL_TRANSFORM_TYPES(SHOAL_DEFINE_TRANSFORM)

#define SHOAL_DEFINE_PRODUCT(Input)                                                                \
  SHOAL_KERNEL shoalProduct##Input(const __grid_constant__ ProductParameters how) {                \
    product<Input>(how);                                                                           \
  }
SHOAL_PRODUCT_TYPES(SHOAL_DEFINE_PRODUCT)

#define SHOAL_DEFINE_SOFTMAX(Input)                                                                \
  extern "C" __global__ void __launch_bounds__(blockThreads, 2)                                    \
      shoalSoftmax##Input(const __grid_constant__ SoftmaxParameters how) {                         \
    softmax<Input>(how);                                                                           \
  }
SHOAL_PRODUCT_TYPES(SHOAL_DEFINE_SOFTMAX)

SHOAL_KERNEL shoalStore(const __grid_constant__ StoreParameters how) {
  *static_cast<volatile int64_t *>(how.target) = how.value;
}

} // namespace shoal::runtime::cuda
