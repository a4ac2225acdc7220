// All that a kernel asks of the GPU. The rest of its code is plain LLVM IR, so the same kernel can
// be built for the host.
#ifndef SHOAL_LIB_CODEGEN_GPU_THREAD_H
#define SHOAL_LIB_CODEGEN_GPU_THREAD_H

#include "Emit/Builder.h"

namespace shoal::codegen::gpu {

constexpr int64_t warpThreads = 32;

/// What all launches of a kernel guarantee about one of its buffers.
struct BufferFacts {
  int64_t alignmentBytes = 16;
  /// Whether nothing writes to it while the kernel runs.
  bool isReadOnly = false;
};

/// Each kind of thread starts a kernel's function, and leaves the builder in it.
class Thread {
public:
  Thread(const Thread &) = delete;
  virtual ~Thread() = default;

  /// Every thread of the block must reach it.
  virtual void barrier() = 0;
  /// The scalar or vector that lane `source % 32` of the warp holds. All lanes must reach it.
  Register shuffle(Register value, Register source);

  llvm::Function *function = nullptr;
  SmallVector<Register> buffers;
  /// Both are i64.
  Register blockIndex = nullptr, threadIndex = nullptr;
  Register shared = nullptr;

protected:
  explicit Thread(Builder &builder) : b(builder) {}

  void startFunction(llvm::Module &module, StringRef symbol, size_t pointerCount);
  virtual Register shuffleWord(Register word, Register source) = 0;

  Builder &b;
};

class PtxThread : public Thread {
public:
  PtxThread(Builder &builder, llvm::Module &module, StringRef symbol, ArrayRef<BufferFacts> facts);

  void barrier() override;

private:
  Register shuffleWord(Register word, Register source) override;
};

/// Its function is a runtime::TwinKernel.
class HostThread : public Thread {
public:
  HostThread(Builder &builder, llvm::Module &module, StringRef symbol, size_t bufferCount);

  void barrier() override;

private:
  Register shuffleWord(Register word, Register source) override;
  Register loadField(llvm::Type *type, size_t offsetBytes);
};

} // namespace shoal::codegen::gpu

#endif // SHOAL_LIB_CODEGEN_GPU_THREAD_H
