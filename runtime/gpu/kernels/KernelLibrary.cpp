#include "gpu/kernels/KernelLibrary.h"

#include "core/Batches.h"
#include "gpu/kernels/Parameters.h"
#include "support/Text.h"

#include <mutex>

/// Kernels.cu as nvcc compiled it; the build makes the definition.
extern "C" const unsigned long long shoalFatBinary[];

namespace shoal::runtime::cuda {
namespace {

using enum ElementType;

enum class Job : uint8_t { Store, Transform, Product, Softmax };

struct BuiltIn {
  const char *symbol;
  Job job;
  ElementType sourceType, targetType;
};

#define SHOAL_LIST_TRANSFORM(Source, Target)                                                       \
  {"shoalTransform" #Source #Target, Job::Transform, Source, Target},
#define SHOAL_LIST_PRODUCT(Input)                                                                  \
  {"shoalProduct" #Input, Job::Product, Input, Input},                                             \
      {"shoalSoftmax" #Input, Job::Softmax, Input, Input},
constexpr BuiltIn builtIns[] = {{"shoalStore", Job::Store, I64, I64},
                                SHOAL_TRANSFORM_TYPES(SHOAL_LIST_TRANSFORM)
                                    SHOAL_PRODUCT_TYPES(SHOAL_LIST_PRODUCT)};
constexpr size_t storeKernel = 0;

size_t findBuiltIn(Job job, ElementType sourceType, ElementType targetType) {
  const BuiltIn *found = std::ranges::find_if(builtIns, [&](const BuiltIn &kernel) {
    return kernel.job == job && kernel.sourceType == sourceType && kernel.targetType == targetType;
  });
  assert(found != std::end(builtIns));
  return found - builtIns;
}

/// A plain copy moves unsigned integers, which keeps the bits of a NaN.
size_t transformKernel(const Transform &how) {
  bool isCopy = how == Transform{how.sourceType, how.sourceType, 1, how.reduction};
  if (!isCopy && how.sourceType != Bool)
    return findBuiltIn(Job::Transform, how.sourceType, how.targetType);
  int64_t bytes = elementBytes(how.sourceType);
  ElementType bits = bytes == 1 ? U8 : bytes == 2 ? U16 : bytes == 4 ? U32 : U64;
  return findBuiltIn(Job::Transform, bits, bits);
}

Fold foldOf(Reduction reduction) {
  switch (reduction) {
  case Reduction::Prod:
    return Fold::Prod;
  case Reduction::Max:
    return Fold::Max;
  case Reduction::Min:
    return Fold::Min;
  default:
    return Fold::Sum;
  }
}

/// Innermost first.
Status fillLoops(const Nest &nest, ProductLoop *loops, int32_t &count) {
  if (nest.size() > ProductParameters::maxLoops)
    return makeError("a product has more than ", ProductParameters::maxLoops, " dimensions");
  for (auto loop = nest.rbegin(); loop != nest.rend(); ++loop)
    loops[count++] = {loop->extent, loop->strides[Lhs], loop->strides[Rhs], loop->strides[Out], 0,
                      loop->window, loop->step};
  return {};
}

} // namespace

Result<KernelLibrary> KernelLibrary::load(const void *code, std::span<const std::string> symbols) {
  KernelLibrary loaded;
  SHOAL_CUDA(
      cudaLibraryLoadData(Into(loaded.library), code, nullptr, nullptr, 0, nullptr, nullptr, 0));
  for (const std::string &symbol : symbols)
    SHOAL_TRY(check(cudaLibraryGetKernel(&loaded.kernels.emplace_back(), loaded.library.get(),
                                         symbol.c_str()),
                    "cudaLibraryGetKernel")
                  .within("kernel ", quote(symbol)));
  return loaded;
}

Status KernelLibrary::preload() const {
  cudaFuncAttributes attributes{};
  for (cudaKernel_t kernel : kernels)
    SHOAL_CUDA(cudaFuncGetAttributes(&attributes, kernel));
  return {};
}

Status KernelLibrary::launch(size_t kernel, int64_t blocks, int64_t threads, int64_t sharedBytes,
                             void **parameters, cudaStream_t stream) const {
  if (blocks == 0)
    return {};
  if (blocks < 0 || blocks > INT32_MAX || threads < 1 || threads > 1024 || sharedBytes < 0)
    return makeError("a GPU cannot run ", blocks, " blocks of ", threads, " threads");
  SHOAL_CUDA(cudaLaunchKernel(kernels[kernel], dim3(blocks), dim3(threads), parameters, sharedBytes,
                              stream));
  return {};
}

Result<const BuiltInKernels *> BuiltInKernels::get() {
  static std::mutex mutex;
  // Never destroyed, since CUDA may be gone by the time that the process ends.
  static const BuiltInKernels *kernels = nullptr;
  std::scoped_lock lock(mutex);
  if (!kernels) {
    std::vector<std::string> symbols;
    for (const BuiltIn &kernel : builtIns)
      symbols.emplace_back(kernel.symbol);
    SHOAL_LET(library, KernelLibrary::load(shoalFatBinary, symbols));
    kernels = new BuiltInKernels(std::move(library));
  }
  SHOAL_TRY(kernels->library.preload());
  return kernels;
}

Status BuiltInKernels::transform(const Transform &how, std::span<const Segment> segments,
                                 cudaStream_t stream) const {
  SHOAL_TRY(checkTransform(how));
  TransformParameters table;
  table.peers = static_cast<int32_t>(how.peers);
  table.fold = foldOf(arithmeticOf(how.reduction, how.sourceType));
  table.scale = how.scale;
  table.divisor = how.divisor;
  int64_t width =
      vectorBytes / std::max(elementBytes(how.sourceType), elementBytes(how.targetType));
  int64_t blocks = 0;
  auto flush = [&] {
    void *parameter = &table;
    Status status =
        library.launch(transformKernel(how), blocks, blockThreads, 0, &parameter, stream);
    blocks = table.count = 0;
    return status;
  };
  for (const Segment &segment : segments) {
    int64_t padded = segment.rows * segment.blocks * roundUp(segment.columns, width);
    if (padded == 0)
      continue;
    if (table.count == TransformParameters::capacity)
      SHOAL_TRY(flush());
    table.firstBlocks[table.count] = static_cast<uint32_t>(blocks);
    table.segments[table.count++] = segment;
    blocks += ceilDiv(padded, elementsPerBlock);
  }
  return flush();
}

Status BuiltInKernels::multiply(const Product &product, const Operands &operands,
                                cudaStream_t stream) const {
  static_assert(ProductParameters::maxWindows == maxWindows);
  Nest outer = product.batch;
  outer.insert(outer.end(), product.m.begin(), product.m.end());
  outer.insert(outer.end(), product.n.begin(), product.n.end());
  // Neighbouring threads then write neighbouring elements.
  std::ranges::stable_sort(outer, std::greater<>(),
                           [](const Loop &loop) { return loop.strides[Out]; });

  ProductParameters how{};
  how.lhs = operands.lhs, how.rhs = operands.rhs, how.out = operands.out;
  how.lhsOffset = product.offsets[Lhs];
  how.rhsOffset = product.offsets[Rhs];
  how.outOffset = product.offsets[Out];
  how.outputs = extentOf(outer), how.terms = extentOf(product.k);
  how.bias = operands.bias;
  how.accumulate = product.accumulate, how.roundsResult = operands.roundsResult;
  // With few outputs and long sums, a thread for each output would leave most of the GPU idle.
  how.lanes = how.terms >= 8 * warpLanes && how.outputs < (1 << 18) ? warpLanes : 1;
  SHOAL_TRY(fillLoops(outer, how.outer, how.outerCount));
  for (ProductLoop &loop : std::span(how.outer, how.outerCount))
    loop.biasStride = !product.n.empty() && loop.outStride == product.n.front().strides[Out];
  SHOAL_TRY(fillLoops(product.k, how.inner, how.innerCount));
  for (const Window &window : product.windows) {
    how.windowStarts[how.windowCount] = window.start;
    how.windowSizes[how.windowCount++] = window.size;
  }
  void *parameter = &how;
  return library.launch(findBuiltIn(Job::Product, product.inputType, product.inputType),
                        ceilDiv(how.outputs * how.lanes, blockThreads), blockThreads, 0, &parameter,
                        stream);
}

Status BuiltInKernels::softmax(ElementType type, SoftmaxParameters how, cudaStream_t stream) const {
  void *parameter = &how;
  return library.launch(findBuiltIn(Job::Softmax, type, type),
                        ceilDiv(how.batch * how.heads * how.queries * warpLanes, blockThreads),
                        blockThreads, 0, &parameter, stream);
}

Status BuiltInKernels::store(void *target, int64_t value, cudaStream_t stream) const {
  StoreParameters how{static_cast<int64_t *>(target), value};
  void *parameter = &how;
  return library.launch(storeKernel, 1, 1, 0, &parameter, stream);
}

} // namespace shoal::runtime::cuda
