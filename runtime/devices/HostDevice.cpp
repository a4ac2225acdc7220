#include "collectives/Combine.h"
#include "core/Batches.h"
#include "kernels/cpu/Quantize.h"
#include "support/Elements.h"
#include "support/Text.h"

#include <cstdlib>
#include <cstring>

namespace shoal::runtime {
namespace {

template <typename T>
void scaleAndDivide(const Transform &how, T *values, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    values[i] = values[i] * static_cast<T>(how.scale) / static_cast<T>(how.divisor);
}

/// Transforms one run of elements that touch.
void transformRun(const Transform &how, std::span<const Rows> sources, Rows target, int64_t count) {
  if (how.scale == 1)
    return combine({how.reduction, how.sourceType, how.targetType, 1, count, how.divisor}, sources,
                   {&target, 1});
  ElementType wide = how.sourceType == ElementType::F64 ? ElementType::F64 : ElementType::F32;
  std::vector<std::byte> totals(count * elementBytes(wide));
  Rows between{totals.data()};
  combine({how.reduction, how.sourceType, wide, 1, count}, sources, {&between, 1});
  if (wide == ElementType::F64)
    scaleAndDivide(how, reinterpret_cast<double *>(totals.data()), count);
  else
    scaleAndDivide(how, reinterpret_cast<float *>(totals.data()), count);
  combine({how.reduction, wide, how.targetType, 1, count}, {&between, 1}, {&target, 1});
}

void transformSegment(const Transform &how, const Segment &segment) {
  int64_t sourceBytes = elementBytes(how.sourceType), targetBytes = elementBytes(how.targetType);
  auto *source = static_cast<std::byte *>(const_cast<void *>(segment.source));
  std::vector<Rows> sources(how.peers);
  for (int64_t line = 0; line < segment.rows * segment.blocks; ++line) {
    int64_t row = line / segment.blocks, block = line % segment.blocks;
    int64_t from = row * segment.sourceRowStride + block * segment.sourceBlockStride;
    int64_t to = row * segment.targetRowStride + block * segment.targetBlockStride;
    int64_t written = std::clamp<int64_t>(segment.targetLimit - to, 0, segment.columns);
    int64_t read = std::clamp<int64_t>(segment.sourceLimit - from, 0, written);
    if (written == 0)
      continue;
    std::byte *target = static_cast<std::byte *>(segment.target) + to * targetBytes;
    if (read > 0) {
      for (int64_t peer = 0; peer < how.peers; ++peer)
        sources[peer] = {source + (from + peer * segment.peerStride) * sourceBytes};
      transformRun(how, sources, {target}, read);
    }
    std::memset(target + read * targetBytes, 0, (written - read) * targetBytes);
  }
}

class HostDevice final : public Device {
public:
  explicit HostDevice(int64_t position) : position(position) {}

  int64_t index() const override { return position; }
  bool isGpu() const override { return false; }

  Result<std::shared_ptr<std::byte>> allocate(int64_t sizeBytes) override {
    void *memory = nullptr;
    if (sizeBytes < 0 || posix_memalign(&memory, 64, std::max<int64_t>(sizeBytes, 1)) != 0)
      return makeError(name(), " cannot spare ", formatBytes(sizeBytes), " of memory");
    return std::shared_ptr<std::byte>(static_cast<std::byte *>(memory), std::free);
  }

  Status copy(const RowCopy &rows, const Device &, void *stream) override {
    SHOAL_TRY(checkStream(stream));
    for (int64_t row = 0; row < rows.rows && rows.rowBytes > 0; ++row)
      std::memmove(rows.target + row * rows.targetStrideBytes,
                   rows.source + row * rows.sourceStrideBytes, rows.rowBytes);
    return {};
  }

  Status checkStream(void *stream) const override {
    return stream ? makeError(name(), " has no streams") : Status();
  }

  Status transform(const Transform &how, std::span<const Segment> segments) override {
    SHOAL_TRY(checkTransform(how));
    for (const Segment &segment : segments)
      transformSegment(how, segment);
    return {};
  }

  Status quantize(const Quantization &how, ElementType type,
                  std::span<const GroupSegment> segments) override {
    return quantizeOnCpu(how, type, segments);
  }

  Status synchronize() override { return {}; }

private:
  int64_t position;
};

} // namespace

std::string Device::name() const {
  return index() == hostIndex ? "host" : concat(isGpu() ? "gpu:" : "cpu:", index());
}

std::shared_ptr<Device> makeHostDevice(int64_t index) {
  return std::make_shared<HostDevice>(index);
}

} // namespace shoal::runtime
