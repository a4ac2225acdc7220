// How tests run a GPU kernel's own code where there is no GPU.
//
// If `hostTwinVariable` is set, the compiler builds each GPU kernel a second time, for the host,
// into a shared object that exports a TwinKernel under the kernel's symbol. That object ends the
// PTX as one comment line: `hostTwinMarker`, then its bytes in lower-case hexadecimal. The runtime
// and the driver see only a comment; the test double of CUDA loads it.
#ifndef SHOAL_RUNTIME_HOSTTWIN_H
#define SHOAL_RUNTIME_HOSTTWIN_H

#include <cstdint>

namespace shoal::runtime {

constexpr const char *hostTwinVariable = "SHOAL_HOST_TWIN";
constexpr const char *hostTwinMarker = "\n// host twin: ";

/// One GPU thread. In LLVM's terms, { i32, i32, ptr, ptr, ptr }.
struct TwinThread {
  int32_t blockIndex, threadIndex;
  /// The block's dynamic shared memory, aligned to 16 bytes. It starts as garbage.
  void *shared;
  /// Returns when every thread of the block that has not ended has called it.
  void (*barrier)(TwinThread *self);
  /// Returns the value that lane `sourceLane % 32` of this warp brings. All 32 lanes must call it.
  uint32_t (*shuffle)(TwinThread *self, uint32_t value, int32_t sourceLane);
};

/// Runs one thread, on a stack of 64 KiB. `buffers` holds the entry's parameters. Blocks run one
/// at a time in any order, and a thread gives way to another only in `barrier` and `shuffle`.
using TwinKernel = void (*)(void *const *buffers, TwinThread *thread);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_HOSTTWIN_H
