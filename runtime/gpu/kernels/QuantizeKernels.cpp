#include "gpu/kernels/QuantizeKernels.h"

#include "gpu/kernels/QuantizeParameters.h"
#include "kernels/CheckQuantization.h"
#include "kernels/GroupArithmetic.h"

#include <algorithm>
#include <mutex>

/// Quantize.cu as nvcc compiled it; the build makes the definition.
extern "C" const unsigned long long shoalQuantizeFatBinary[];

namespace shoal::runtime::cuda {
namespace {

#define SHOAL_LIST_TYPE(Type) ElementType::Type,
#define SHOAL_LIST_SYMBOL(Type) "shoalQuantize" #Type,
constexpr ElementType types[] = {SHOAL_QUANTIZE_TYPES(SHOAL_LIST_TYPE)};

Result<const KernelLibrary *> loadKernels() {
  static std::mutex mutex;
  // Never destroyed, since CUDA may be gone by the time that the process ends.
  static const KernelLibrary *library = nullptr;
  std::scoped_lock lock(mutex);
  if (!library) {
    std::vector<std::string> symbols{SHOAL_QUANTIZE_TYPES(SHOAL_LIST_SYMBOL)};
    SHOAL_LET(loaded, KernelLibrary::load(shoalQuantizeFatBinary, symbols));
    library = new KernelLibrary(std::move(loaded));
  }
  return library;
}

} // namespace

Status launchQuantize(const Quantization &how, ElementType type,
                      std::span<const GroupSegment> segments, cudaStream_t stream) {
  SHOAL_TRY(checkQuantization(how, type, segments));
  SHOAL_LET(library, loadKernels());
  // All at once, so that none is loaded later, between the hops of a collective.
  SHOAL_TRY(library->preload());
  QuantizeParameters table{how};
  int64_t blocks = 0;
  auto flush = [&] {
    void *parameter = &table;
    Status status = library->launch(std::ranges::find(types, type) - types, blocks, blockThreads, 0,
                                    &parameter, stream);
    blocks = table.count = 0;
    return status;
  };
  for (const GroupSegment &segment : segments) {
    int64_t groups = segment.pieces * quant::groupsPerPiece(how.format, segment.width);
    if (groups == 0)
      continue;
    if (table.count == QuantizeParameters::capacity)
      SHOAL_TRY(flush());
    table.firstBlocks[table.count] = static_cast<uint32_t>(blocks);
    table.segments[table.count++] = segment;
    blocks += ceilDiv(groups, groupsPerBlock);
  }
  return flush();
}

} // namespace shoal::runtime::cuda
