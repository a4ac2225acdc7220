#include "Emit/Formats.h"

namespace shoal::codegen {

static bool isHalfWidth(Type type) { return type.isF16() || type.isBF16(); }

llvm::Type *getRegisterType(Builder &builder, Type type) {
  if (isa<FloatType>(type))
    return type.isF64() ? builder.getDoubleTy() : builder.getFloatTy();
  return builder.getIntNTy(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
}

llvm::Type *getMemoryType(Builder &builder, Type type) {
  if (type.isF32() || type.isF64())
    return getRegisterType(builder, type);
  return builder.getIntNTy(8 * elementBytes(type));
}

/// The difference between the exponent biases of f32 and f16, at the place of f32's exponent.
constexpr int64_t biasGap = int64_t{127 - 15} << 23;
/// How many more bits the fraction of an f32 has.
constexpr uint64_t fractionGap = 23 - 10;

static Register decodeF16(Builder &b, Register bits) {
  auto number = [&](int64_t value) { return Builder::integerLike(bits, value); };
  Register magnitude = b.CreateAnd(bits, 0x7fff);
  Register isSpecial = b.CreateICmpSGE(magnitude, number(0x7c00));
  Register normal = b.CreateAdd(b.CreateShl(magnitude, fractionGap),
                                b.select(isSpecial, number(2 * biasGap), number(biasGap)));
  Register steps = b.CreateSIToFP(magnitude, Builder::typeLike(bits, b.getFloatTy()));
  Register subnormal = b.toBits(b.CreateFMul(steps, Builder::realLike(steps, 0x1p-24)));
  Register unsignedBits = b.select(b.CreateICmpSLT(magnitude, number(0x400)), subnormal, normal);
  return b.fromBits(b.CreateOr(unsignedBits, b.CreateShl(b.CreateAnd(bits, 0x8000), 16)));
}

static Register encodeF16(Builder &b, Register value) {
  Register magnitude = b.abs(value), bits = b.toBits(magnitude);
  auto number = [&](int64_t integer) { return Builder::integerLike(bits, integer); };
  Register isSpecial = b.CreateICmpSGE(bits, number(0x7f800000));
  Register rebiased = b.CreateSub(bits, b.select(isSpecial, number(2 * biasGap), number(biasGap)));
  // Next to one half, the last place of an f32 is worth as much as that of a subnormal f16.
  Register subnormal =
      b.CreateAnd(b.toBits(b.CreateFAdd(magnitude, Builder::realLike(value, 0.5))), 0x3ff);
  Register isSubnormal = b.CreateFCmpOLT(magnitude, Builder::realLike(value, 0x1p-14));
  Register sign = b.CreateAnd(b.CreateLShr(b.toBits(value), 16), 0x8000);
  return b.CreateOr(sign, b.select(isSubnormal, subnormal, b.CreateLShr(rebiased, fractionGap)));
}

Register fromMemory(Builder &b, Register stored, Type type) {
  if (type.isInteger(1))
    return b.CreateICmpNE(stored, Builder::integerLike(stored, 0));
  if (!isHalfWidth(type))
    return stored;
  Register bits = b.CreateZExt(stored, Builder::typeLike(stored, b.getInt32Ty()));
  return type.isF16() ? decodeF16(b, bits) : b.fromBits(b.CreateShl(bits, 16));
}

Register toMemory(Builder &b, Register value, Type type) {
  llvm::Type *stored = Builder::typeLike(value, getMemoryType(b, type));
  if (!isHalfWidth(type))
    return type.isInteger(1) ? b.CreateZExt(value, stored) : value;
  return b.CreateTrunc(type.isF16() ? encodeF16(b, value) : b.CreateLShr(b.toBits(value), 16),
                       stored);
}

static Register roundToBF16(Builder &b, Register real) {
  Register bits = b.toBits(real);
  Register half =
      b.CreateAdd(b.CreateAnd(b.CreateLShr(bits, 16), 1), Builder::integerLike(bits, 0x7fff));
  Register rounded = b.select(b.isNan(real), b.CreateOr(bits, 0x400000), b.CreateAdd(bits, half));
  return b.fromBits(b.CreateAnd(rounded, 0xffff0000));
}

// Adding a power of two that is 13 places higher makes the processor drop the bits that f16 lacks.
static Register roundToF16(Builder &b, Register real) {
  Register magnitude = b.abs(real), bits = b.toBits(magnitude);
  constexpr int64_t leastExponent = int64_t{127 - 14} << 23;
  Register exponent =
      b.CreateSub(b.CreateAnd(bits, 0x7f800000), Builder::integerLike(bits, leastExponent));
  Register shifter =
      b.fromBits(b.CreateAdd(b.clamp(exponent, int64_t{30} << 23),
                             Builder::integerLike(bits, leastExponent + (fractionGap << 23))));
  Register rounded = b.CreateFSub(b.CreateFAdd(magnitude, shifter), shifter);
  Register overflows = b.CreateFCmpOGE(rounded, Builder::realLike(real, 65536));
  return b.copySign(b.select(overflows, Builder::realLike(real, INFINITY), rounded), real);
}

/// An f32 whose last bit is set if it is inexact, so that rounding it again rounds only once.
static Register roundToOdd(Builder &b, Register real) {
  Register nearest = b.CreateFPTrunc(real, Builder::typeLike(real, b.getFloatTy()));
  Register back = b.CreateFPExt(nearest, real->getType()), bits = b.toBits(nearest);
  Register overshoots = b.CreateFCmpOGT(b.abs(back), b.abs(real));
  Register truncated = b.CreateSub(bits, b.CreateZExt(overshoots, bits->getType()));
  return b.fromBits(
      b.CreateOr(truncated, b.CreateZExt(b.CreateFCmpONE(back, real), bits->getType())));
}

Register roundTo(Builder &b, Register real, Type type) {
  if (!isHalfWidth(type))
    return b.CreateFPCast(real, Builder::typeLike(real, getRegisterType(b, type)));
  if (real->getType()->getScalarType()->isDoubleTy())
    real = roundToOdd(b, real);
  if (b.roundsNatively) {
    llvm::Type *narrow = Builder::typeLike(real, type.isF16() ? b.getHalfTy() : b.getBFloatTy());
    return b.CreateFPExt(b.CreateFPTrunc(real, narrow), real->getType());
  }
  return type.isF16() ? roundToF16(b, real) : roundToBF16(b, real);
}

Register emitConstant(Builder &builder, TypedAttr value) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return builder.getInt(integer.getValue());
  APFloat real = cast<FloatAttr>(value).getValue();
  bool losesInfo = false;
  if (isHalfWidth(value.getType()))
    real.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven, &losesInfo);
  return llvm::ConstantFP::get(builder.getContext(), real);
}

} // namespace shoal::codegen
