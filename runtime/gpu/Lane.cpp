#include "gpu/Lane.h"

namespace shoal::runtime::cuda {
namespace {

/// As few two-dimensional copies as the strides allow.
Status copyRows(const Piece &source, const Piece &target, cudaMemcpyKind kind,
                cudaStream_t stream) {
  struct Loop {
    int64_t count, sourceBytes, targetBytes;
  };
  Shape order = target.region.order();
  Region from = source.region.permuted(order), to = target.region.permuted(order);
  // From the innermost, which is a run of bytes.
  std::vector<Loop> loops{{to.elementBytes, 1, 1}};
  for (size_t dim = order.size(); dim-- > 0;) {
    Loop loop{to.box.size[dim], from.strideBytes[dim], to.strideBytes[dim]}, &last = loops.back();
    if (loop.count == 1 || (loop.sourceBytes == last.count * last.sourceBytes &&
                            loop.targetBytes == last.count * last.targetBytes))
      last.count *= loop.count;
    else
      loops.push_back(loop);
  }
  int64_t width = loops.front().count;
  auto isPitch = [&](int64_t bytes) { return bytes >= width && bytes <= INT32_MAX; };
  bool hasRows = loops.size() > 1 && isPitch(loops[1].sourceBytes) && isPitch(loops[1].targetBytes);
  std::span outer = std::span(loops).subspan(hasRows ? 2 : 1);
  for (int64_t index = 0, done = 0; done < to.sizeBytes(); ++index) {
    std::byte *read = source.data + from.offsetBytes, *written = target.data + to.offsetBytes;
    for (int64_t rest = index; const Loop &loop : outer) {
      read += rest % loop.count * loop.sourceBytes;
      written += rest % loop.count * loop.targetBytes;
      rest /= loop.count;
    }
    if (hasRows)
      SHOAL_CUDA(cudaMemcpy2DAsync(written, loops[1].targetBytes, read, loops[1].sourceBytes, width,
                                   loops[1].count, kind, stream));
    else
      SHOAL_CUDA(cudaMemcpyAsync(written, read, width, kind, stream));
    done += width * (hasRows ? loops[1].count : 1);
  }
  return {};
}

/// Pageable host memory for a piece's elements, without gaps and in the piece's order.
struct HostCopy {
  explicit HostCopy(const Region &like)
      : bytes(new std::byte[like.sizeBytes()]), piece{hostMemory, bytes.get(), like.packed()} {}

  std::unique_ptr<std::byte[]> bytes;
  Piece piece;
};

} // namespace

Result<std::unique_ptr<Lane>> Lane::create() {
  SHOAL_LET(kernels, BuiltInKernels::get());
  SHOAL_LET(stream, createStream());
  SHOAL_LET(word, allocatePinned(sizeof(int64_t)));
  cudaStream_t handle = stream.get();
  auto lane = std::make_unique<Lane>(*kernels, std::move(stream), Libraries(*kernels, handle),
                                     std::move(word));
  for (Event *event : {&lane->reached, &lane->awaited, &lane->milestones[0], &lane->milestones[1],
                       &lane->stepEnds[0], &lane->stepEnds[1]}) {
    SHOAL_LET(created, createEvent());
    *event = std::move(created);
  }
  return lane;
}

Status Lane::await() const {
  return link ? link->await(stream.get())
              : check(cudaStreamSynchronize(stream.get()), "work on the GPU");
}

// A copy from or to pageable memory may wait for the stream, with no time-out, unless it is small
// and goes to the device. It has taken its source when it returns, which a pinned one has not.
Status Lane::copy(const Piece &source, const Piece &target) const {
  constexpr int64_t mostInlineBytes = 64 << 10;
  if (source.device == hostMemory && target.device == hostMemory) {
    copyShared(source.data, source.region, target.data, target.region);
  } else if (source.device == hostMemory) {
    HostCopy staged(target.region);
    copyShared(source.data, source.region, staged.piece.data, staged.piece.region);
    if (target.region.sizeBytes() > mostInlineBytes)
      SHOAL_TRY(await());
    return copyRows(staged.piece, target, cudaMemcpyHostToDevice, stream.get());
  } else if (target.device == hostMemory) {
    HostCopy staged(source.region);
    SHOAL_TRY(await());
    SHOAL_TRY(copyRows(source, staged.piece, cudaMemcpyDeviceToHost, stream.get()));
    SHOAL_TRY(await());
    copyShared(staged.piece.data, staged.piece.region, target.data, target.region);
  } else {
    return copyRows(source, target, cudaMemcpyDeviceToDevice, stream.get());
  }
  return {};
}

} // namespace shoal::runtime::cuda
