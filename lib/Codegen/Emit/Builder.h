// LLVM IR for values that are either one scalar for all lanes, or a vector with one for each.
#ifndef SHOAL_LIB_CODEGEN_EMIT_BUILDER_H
#define SHOAL_LIB_CODEGEN_EMIT_BUILDER_H

#include "Support.h"

#include "llvm/IR/IRBuilder.h"

namespace shoal::codegen {

using Register = llvm::Value *;

class Builder : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  /// 1 for a scalar.
  static unsigned lanesOf(Register value) {
    auto *type = dyn_cast<llvm::FixedVectorType>(value->getType());
    return type ? type->getNumElements() : 1;
  }
  static llvm::Type *withLanes(llvm::Type *scalar, unsigned lanes) {
    return lanes == 1 ? scalar : llvm::FixedVectorType::get(scalar, lanes);
  }
  static llvm::Type *typeLike(Register value, llvm::Type *scalar) {
    return withLanes(scalar, lanesOf(value));
  }
  static Register realLike(Register value, double number) {
    return llvm::ConstantFP::get(value->getType(), number);
  }
  static Register integerLike(Register value, int64_t number) {
    return llvm::ConstantInt::get(
        value->getType(), APInt(64, number).sextOrTrunc(value->getType()->getScalarSizeInBits()));
  }

  Register splat(Register value, unsigned lanes) {
    return lanesOf(value) == lanes ? value : CreateVectorSplat(lanes, value);
  }
  /// Makes all the values vectors if any is one.
  void unify(MutableArrayRef<Register> values) {
    unsigned lanes = 1;
    for (Register value : values)
      lanes = std::max(lanes, lanesOf(value));
    for (Register &value : values)
      value = splat(value, lanes);
  }
  Register select(Register condition, Register ifTrue, Register ifFalse) {
    Register all[] = {condition, ifTrue, ifFalse};
    unify(all);
    return CreateSelect(condition, all[1], all[2]);
  }
  /// A null condition always holds.
  Register both(Register first, Register second) {
    if (!first || !second)
      return first ? first : second;
    Register all[] = {first, second};
    unify(all);
    return CreateAnd(all[0], all[1]);
  }
  /// Clamps a signed integer to [0, max].
  Register clamp(Register value, int64_t max) {
    value = CreateBinaryIntrinsic(llvm::Intrinsic::smax, value, integerLike(value, 0));
    return CreateBinaryIntrinsic(llvm::Intrinsic::smin, value, integerLike(value, max));
  }

  Register toBits(Register real) {
    return CreateBitCast(real, typeLike(real, getIntNTy(real->getType()->getScalarSizeInBits())));
  }
  Register fromBits(Register bits) {
    bool isDouble = bits->getType()->getScalarSizeInBits() == 64;
    return CreateBitCast(bits, typeLike(bits, isDouble ? getDoubleTy() : getFloatTy()));
  }
  Register abs(Register real) { return CreateUnaryIntrinsic(llvm::Intrinsic::fabs, real); }
  Register copySign(Register magnitude, Register sign) {
    return CreateBinaryIntrinsic(llvm::Intrinsic::copysign, magnitude, sign);
  }
  Register isNan(Register real) { return CreateFCmpUNO(real, real); }

  /// Put before the name of each function of the C math library that a kernel calls.
  std::string libraryPrefix;
  /// Whether one instruction rounds an f32 to f16 or bf16.
  bool roundsNatively = false;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_EMIT_BUILDER_H
