#include "Emit/Control.h"

namespace shoal::codegen {

using llvm::BasicBlock;

void Control::when(Register condition, function_ref<void()> body) {
  if (!condition || condition == b.getTrue())
    return body();
  if (condition == b.getFalse())
    return;
  llvm::Function *function = b.GetInsertBlock()->getParent();
  BasicBlock *then = BasicBlock::Create(b.getContext(), "", function);
  BasicBlock *after = BasicBlock::Create(b.getContext());
  b.CreateCondBr(condition, then, after);
  b.SetInsertPoint(then);
  body();
  b.CreateBr(after);
  after->insertInto(function);
  b.SetInsertPoint(after);
}

// The test comes last, so that LLVM knows that the body runs and may load ahead of it.
void Control::repeat(Register begin, Register end, function_ref<void(Register)> body) {
  if (isa<llvm::Constant>(begin) && isa<llvm::Constant>(end) &&
      b.CreateSub(end, begin) == b.getInt64(1))
    return body(begin);
  when(b.CreateICmpSLT(begin, end), [&] {
    BasicBlock *before = b.GetInsertBlock();
    BasicBlock *header = BasicBlock::Create(b.getContext(), "", before->getParent());
    b.CreateBr(header);
    b.SetInsertPoint(header);
    llvm::PHINode *counter = b.CreatePHI(b.getInt64Ty(), 2);
    counter->addIncoming(begin, before);
    body(counter);
    Register next = b.CreateNSWAdd(counter, b.getInt64(1));
    counter->addIncoming(next, b.GetInsertBlock());
    BasicBlock *after = BasicBlock::Create(b.getContext(), "", before->getParent());
    b.CreateCondBr(b.CreateICmpSLT(next, end), header, after);
    b.SetInsertPoint(after);
  });
}

void Control::repeat(int64_t count, function_ref<void(const IndexExpr &)> body) {
  repeat(b.getInt64(0), b.getInt64(count), [&](Register i) { body(frame.bind(i, count)); });
}

llvm::AllocaInst *Control::declare(llvm::Type *type) {
  BasicBlock &entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  return Builder(&entry, entry.begin()).CreateAlloca(type);
}

Register Control::read(llvm::AllocaInst *variable) {
  return b.CreateLoad(variable->getAllocatedType(), variable);
}

} // namespace shoal::codegen
