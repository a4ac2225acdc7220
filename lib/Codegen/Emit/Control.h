#ifndef SHOAL_LIB_CODEGEN_EMIT_CONTROL_H
#define SHOAL_LIB_CODEGEN_EMIT_CONTROL_H

#include "Emit/Addressing.h"

namespace shoal::codegen {

/// Emits loops, branches and local variables.
class Control {
public:
  explicit Control(Frame &frame) : frame(frame), b(frame.builder) {}

  /// Runs `body` for each i64 in [begin, end).
  void repeat(Register begin, Register end, function_ref<void(Register)> body);
  void repeat(int64_t count, function_ref<void(const IndexExpr &)> body);
  /// A null condition always holds.
  void when(Register condition, function_ref<void()> body);
  /// A local variable, which ends up in a register.
  llvm::AllocaInst *declare(llvm::Type *type);
  Register read(llvm::AllocaInst *variable);

protected:
  Frame &frame;
  Builder &b;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_CONTROL_H
