// The hand-written kernels' own source, compiled for the host.
#include "Kernels.h"

#include <array>
#include <bit>
#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// NOLINTBEGIN(readability-identifier-naming, bugprone-suspicious-include): these are CUDA's words.
#undef __global__
#undef __grid_constant__
#undef __launch_bounds__
#undef __noinline__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __noinline__
#define blockIdx (uint3{static_cast<unsigned>(cuda_double::runningThread()->blockIndex), 0, 0})
#define threadIdx (uint3{static_cast<unsigned>(cuda_double::runningThread()->threadIndex), 0, 0})

template <typename T>
static T __shfl_xor_sync(unsigned, T value, int mask) {
  cuda_double::TwinThread *self = cuda_double::runningThread();
  auto words = std::bit_cast<std::array<uint32_t, sizeof(T) / 4>>(value);
  for (uint32_t &word : words)
    word = self->shuffle(self, word, self->threadIndex ^ mask);
  return std::bit_cast<T>(words);
}

#include "gpu/kernels/Kernels.cu"
#include "gpu/kernels/Quantize.cu"
// NOLINTEND(readability-identifier-naming, bugprone-suspicious-include)

namespace cuda_double {
namespace {

using namespace shoal::runtime;
using namespace shoal::runtime::cuda;

template <typename Source, typename Target>
std::vector<Access> transformAccesses(const TransformParameters &how) {
  std::vector<Access> accesses;
  for (int index = 0; index < how.count; ++index) {
    const Segment &segment = how.segments[index];
    auto reach = [&](int64_t rowStride, int64_t blockStride, int64_t limit) {
      return std::min(limit, (segment.rows - 1) * rowStride + (segment.blocks - 1) * blockStride +
                                 segment.columns);
    };
    int64_t read = reach(segment.sourceRowStride, segment.sourceBlockStride, segment.sourceLimit);
    int64_t written =
        reach(segment.targetRowStride, segment.targetBlockStride, segment.targetLimit);
    accesses.push_back({segment.source,
                        (read + (how.peers - 1) * segment.peerStride) * int64_t{sizeof(Source)},
                        false});
    accesses.push_back({segment.target, written * int64_t{sizeof(Target)}, true});
  }
  return accesses;
}

template <typename T>
Access reachOf(const ProductParameters &how, const void *base, int64_t offset,
               int64_t ProductLoop::*stride, bool isWrite) {
  int64_t first = offset, last = offset;
  auto add = [&](const ProductLoop *loops, int count) {
    for (int depth = 0; depth < count; ++depth)
      (loops[depth].*stride < 0 ? first : last) += (loops[depth].extent - 1) * loops[depth].*stride;
  };
  add(how.outer, how.outerCount);
  if (!isWrite)
    add(how.inner, how.innerCount);
  return {static_cast<const T *>(base) + first, (last - first + 1) * int64_t{sizeof(T)}, isWrite};
}

template <typename Input>
std::vector<Access> productAccesses(const ProductParameters &how) {
  std::vector<Access> accesses{
      (how.roundsResult ? reachOf<Input> : reachOf<Total<Input>>)(how, how.out, how.outOffset,
                                                                  &ProductLoop::outStride, true)};
  if (how.terms == 0)
    return accesses;
  // Windows cut the left operand short.
  accesses.push_back(how.windowCount > 0 ? Access{how.lhs, 1, false}
                                         : reachOf<Input>(how, how.lhs, how.lhsOffset,
                                                          &ProductLoop::lhsStride, false));
  accesses.push_back(reachOf<Input>(how, how.rhs, how.rhsOffset, &ProductLoop::rhsStride, false));
  return accesses;
}

template <typename T>
std::vector<Access> quantizeAccesses(const QuantizeParameters &table) {
  const Quantization &how = table.how;
  std::vector<Access> accesses;
  for (int index = 0; index < table.count; ++index) {
    const GroupSegment &segment = table.segments[index];
    int64_t first = segment.firstGroup;
    int64_t groups =
        (segment.pieces - 1) * how.pieceStride + quant::groupsPerPiece(how.format, segment.width);
    auto add = [&](const CodedGroups &coded, int64_t count, int64_t bytes, bool isWrite) {
      if (!coded.codes)
        return;
      accesses.push_back({coded.codes + first * bytes, count * bytes, isWrite});
      accesses.push_back({coded.peaks + first, count * int64_t{sizeof(float)}, isWrite});
    };
    add(how.source, groups + (how.peers - 1) * how.peerStride, quant::groupBytes(how.format),
        false);
    add(how.target, groups, quant::groupBytes(how.format), true);
    add(how.errors, groups, how.format.groupSize, true);
    if (segment.values)
      accesses.push_back(
          {segment.values, segment.elements * int64_t{sizeof(T)}, !how.target.codes});
  }
  return accesses;
}

template <typename Input>
std::vector<Access> softmaxAccesses(const SoftmaxParameters &how) {
  int64_t count = how.batch * how.heads * how.queries * how.rowLength;
  return {{how.scores, count * int64_t{sizeof(Total<Input>)}, false},
          {how.weights, count * int64_t{sizeof(Input)}, true},
          {how.logarithms.data, 1, !how.scoreGrads}};
}

std::vector<Access> storeAccesses(const StoreParameters &how) {
  return {{how.target, sizeof(int64_t), true}};
}

/// `Body` takes its parameters by reference, as __grid_constant__ has it on a GPU.
template <typename Parameters, auto Body>
CUkern_st kernelOf(const char *name, std::vector<Access> (*accessesOf)(const Parameters &)) {
  auto bind = [=](void **parameters) {
    auto how = std::make_shared<Parameters>(*static_cast<Parameters *>(parameters[0]));
    return BoundKernel{[how](TwinThread *) { Body(*how); }, accessesOf(*how)};
  };
  return {name, bind, blockThreads};
}

} // namespace

std::vector<CUkern_st> builtInKernels() {
#define SHOAL_TRANSFORM_KERNEL(Source, Target)                                                     \
  kernelOf<TransformParameters, transform<Source, Target>>("shoalTransform" #Source #Target,       \
                                                           transformAccesses<Source, Target>),
#define SHOAL_PRODUCT_KERNEL(Input)                                                                \
  kernelOf<ProductParameters, product<Input>>("shoalProduct" #Input, productAccesses<Input>),      \
      kernelOf<SoftmaxParameters, softmax<Input>>("shoalSoftmax" #Input, softmaxAccesses<Input>),
#define SHOAL_QUANTIZE_KERNEL(Type)                                                                \
  kernelOf<QuantizeParameters, quant::quantize<Type>>("shoalQuantize" #Type,                       \
                                                      quantizeAccesses<Type>),
  return {kernelOf<StoreParameters, shoalStore>("shoalStore", storeAccesses),
          SHOAL_TRANSFORM_TYPES(SHOAL_TRANSFORM_KERNEL) SHOAL_PRODUCT_TYPES(SHOAL_PRODUCT_KERNEL)
              SHOAL_QUANTIZE_TYPES(SHOAL_QUANTIZE_KERNEL)};
}

} // namespace cuda_double
