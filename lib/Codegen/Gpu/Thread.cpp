#include "Gpu/Thread.h"

#include "shoal/runtime/HostTwin.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace shoal::codegen::gpu {

namespace Intrinsic = llvm::Intrinsic;
using runtime::TwinThread;

void Thread::startFunction(llvm::Module &module, StringRef symbol, size_t pointerCount) {
  SmallVector<llvm::Type *> pointers(pointerCount, b.getPtrTy());
  function = llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), pointers, false),
                                    llvm::Function::ExternalLinkage, symbol, module);
  function->setDoesNotThrow();
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", function));
}

Register Thread::shuffle(Register value, Register source) {
  llvm::Type *type = value->getType();
  if (type->isVectorTy()) {
    Register result = llvm::PoisonValue::get(type);
    for (uint64_t lane = 0; lane < Builder::lanesOf(value); ++lane)
      result =
          b.CreateInsertElement(result, shuffle(b.CreateExtractElement(value, lane), source), lane);
    return result;
  }
  if (type->getScalarSizeInBits() == 64)
    return b.CreateBitCast(
        shuffle(b.CreateBitCast(value, Builder::withLanes(b.getInt32Ty(), 2)), source), type);
  Register word = shuffleWord(b.CreateZExtOrBitCast(value, b.getInt32Ty()),
                              b.CreateAnd(b.CreateTrunc(source, b.getInt32Ty()), warpThreads - 1));
  return b.CreateTruncOrBitCast(word, type);
}

static llvm::Constant *getDynamicShared(Builder &b, llvm::Module &module) {
  constexpr StringLiteral name = "shared_memory";
  llvm::Type *type = llvm::ArrayType::get(b.getInt8Ty(), 0);
  return module.getOrInsertGlobal(name, type, [&] {
    auto *global = new llvm::GlobalVariable(
        module, type, false, llvm::GlobalValue::ExternalLinkage, nullptr, name, nullptr,
        llvm::GlobalValue::NotThreadLocal, llvm::NVPTXAS::ADDRESS_SPACE_SHARED);
    global->setAlignment(llvm::Align(16));
    return global;
  });
}

PtxThread::PtxThread(Builder &builder, llvm::Module &module, StringRef symbol,
                     ArrayRef<BufferFacts> facts)
    : Thread(builder) {
  startFunction(module, symbol, facts.size());
  function->setCallingConv(llvm::CallingConv::PTX_Kernel);
  function->setConvergent();
  for (auto [buffer, known] : llvm::zip(function->args(), facts)) {
    buffers.push_back(&buffer);
    // Never for a buffer that is written: LLVM would move its loads and stores across barriers.
    if (known.isReadOnly) {
      buffer.addAttr(llvm::Attribute::NoAlias);
      buffer.addAttr(llvm::Attribute::ReadOnly);
    }
  }
  auto read = [&](Intrinsic::ID id) {
    return b.CreateZExt(b.CreateIntrinsic(id, {}), b.getInt64Ty());
  };
  blockIndex = read(Intrinsic::nvvm_read_ptx_sreg_ctaid_x);
  threadIndex = read(Intrinsic::nvvm_read_ptx_sreg_tid_x);
  shared = b.CreateAddrSpaceCast(getDynamicShared(b, module), b.getPtrTy());
}

void PtxThread::barrier() {
  b.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {b.getInt32(0)});
}

Register PtxThread::shuffleWord(Register word, Register source) {
  Register allLanes = b.getInt32(~0U), lastLane = b.getInt32(warpThreads - 1);
  return b.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32, {allLanes, word, source, lastLane});
}

HostThread::HostThread(Builder &builder, llvm::Module &module, StringRef symbol, size_t bufferCount)
    : Thread(builder) {
  startFunction(module, symbol, 2);
  for (uint64_t number = 0; number < bufferCount; ++number)
    buffers.push_back(b.CreateLoad(
        b.getPtrTy(), b.CreateConstGEP1_64(b.getPtrTy(), function->getArg(0), number)));
  auto read = [&](size_t offsetBytes) {
    return b.CreateZExt(loadField(b.getInt32Ty(), offsetBytes), b.getInt64Ty());
  };
  blockIndex = read(offsetof(TwinThread, blockIndex));
  threadIndex = read(offsetof(TwinThread, threadIndex));
  shared = loadField(b.getPtrTy(), offsetof(TwinThread, shared));
}

Register HostThread::loadField(llvm::Type *type, size_t offsetBytes) {
  return b.CreateLoad(type, b.CreatePtrAdd(function->getArg(1), b.getInt64(offsetBytes)));
}

void HostThread::barrier() {
  b.CreateCall(llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy()}, false),
               loadField(b.getPtrTy(), offsetof(TwinThread, barrier)), {function->getArg(1)});
}

Register HostThread::shuffleWord(Register word, Register source) {
  llvm::Type *type = word->getType();
  return b.CreateCall(llvm::FunctionType::get(type, {b.getPtrTy(), type, type}, false),
                      loadField(b.getPtrTy(), offsetof(TwinThread, shuffle)),
                      {function->getArg(1), word, source});
}

} // namespace shoal::codegen::gpu
