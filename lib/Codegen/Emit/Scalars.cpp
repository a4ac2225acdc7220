#include "Emit/Scalars.h"

#include "Emit/Elementary.h"
#include "Emit/Formats.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

namespace shoal::codegen {
namespace {

namespace Intrinsic = llvm::Intrinsic;
using Combiner = arith::AtomicRMWKind;
using llvm::CmpInst;
using llvm::Instruction;

/// In the order of arith's predicates.
constexpr CmpInst::Predicate integerPredicates[] = {
    CmpInst::ICMP_EQ,  CmpInst::ICMP_NE,  CmpInst::ICMP_SLT, CmpInst::ICMP_SLE, CmpInst::ICMP_SGT,
    CmpInst::ICMP_SGE, CmpInst::ICMP_ULT, CmpInst::ICMP_ULE, CmpInst::ICMP_UGT, CmpInst::ICMP_UGE};
constexpr CmpInst::Predicate realPredicates[] = {
    CmpInst::FCMP_FALSE, CmpInst::FCMP_OEQ, CmpInst::FCMP_OGT, CmpInst::FCMP_OGE,
    CmpInst::FCMP_OLT,   CmpInst::FCMP_OLE, CmpInst::FCMP_ONE, CmpInst::FCMP_ORD,
    CmpInst::FCMP_UEQ,   CmpInst::FCMP_UGT, CmpInst::FCMP_UGE, CmpInst::FCMP_ULT,
    CmpInst::FCMP_ULE,   CmpInst::FCMP_UNE, CmpInst::FCMP_UNO, CmpInst::FCMP_TRUE};

/// Ops that are one LLVM instruction.
std::optional<Instruction::BinaryOps> getInstruction(StringRef name) {
  return StringSwitch<std::optional<Instruction::BinaryOps>>(name)
      .Case("addi", Instruction::Add)
      .Case("subi", Instruction::Sub)
      .Case("muli", Instruction::Mul)
      .Case("andi", Instruction::And)
      .Case("ori", Instruction::Or)
      .Case("xori", Instruction::Xor)
      .Case("addf", Instruction::FAdd)
      .Case("subf", Instruction::FSub)
      .Case("mulf", Instruction::FMul)
      .Case("divf", Instruction::FDiv)
      .Default(std::nullopt);
}

/// Ops that are one intrinsic, and whose result needs no rounding.
Intrinsic::ID getExactIntrinsic(StringRef name) {
  return StringSwitch<Intrinsic::ID>(name)
      .Case("maxsi", Intrinsic::smax)
      .Case("minsi", Intrinsic::smin)
      .Case("maxui", Intrinsic::umax)
      .Case("minui", Intrinsic::umin)
      .Case("maximumf", Intrinsic::maximum)
      .Case("minimumf", Intrinsic::minimum)
      .Case("maxnumf", Intrinsic::maximumnum)
      .Case("minnumf", Intrinsic::minimumnum)
      .Case("absf", Intrinsic::fabs)
      .Case("copysign", Intrinsic::copysign)
      .Case("ceil", Intrinsic::ceil)
      .Case("floor", Intrinsic::floor)
      .Case("round", Intrinsic::round)
      .Case("roundeven", Intrinsic::roundeven)
      .Case("trunc", Intrinsic::trunc)
      .Case("ctpop", Intrinsic::ctpop)
      .Default(Intrinsic::not_intrinsic);
}

/// The C library's name for an op, or nothing.
StringRef getLibraryName(StringRef name) {
  static constexpr StringLiteral same[] = {"acos",  "acosh", "asin",  "asinh", "atan",  "atan2",
                                           "atanh", "cbrt",  "cos",   "cosh",  "erf",   "erfc",
                                           "exp",   "exp2",  "expm1", "log",   "log10", "log1p",
                                           "log2",  "sin",   "sinh",  "tan",   "tanh"};
  if (llvm::is_contained(same, name))
    return name;
  return name == "powf" ? "pow" : name == "remf" ? "fmod" : "";
}

class ScalarEmitter {
public:
  ScalarEmitter(Builder &builder, Operation *op, ArrayRef<Register> operands)
      : b(builder), op(op), operands(operands), x(operands.front()), y(operands.back()),
        type(op->getResult(0).getType()),
        resultType(Builder::typeLike(x, getRegisterType(builder, type))) {}

  SmallVector<Register, 2> emit() {
    if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op))
      return multiplyExtended(isa<arith::MulSIExtendedOp>(op));
    if (isa<arith::AddUIExtendedOp>(op))
      return {b.CreateAdd(x, y), b.CreateICmpULT(b.CreateAdd(x, y), x)};
    if (isa<math::SincosOp>(op))
      return {round(emitElementary(b, "sin", x)), round(emitElementary(b, "cos", x))};
    for (auto emitter : {&ScalarEmitter::emitByName, &ScalarEmitter::emitConversion,
                         &ScalarEmitter::emitReal, &ScalarEmitter::emitInteger})
      if (Register result = (this->*emitter)())
        return {result};
    return {};
  }

private:
  Register round(Register real) { return roundTo(b, real, type); }
  Register integer(int64_t value) { return Builder::integerLike(x, value); }
  Register real(double value) { return Builder::realLike(x, value); }
  Register widen(Register real) {
    return b.CreateFPCast(real, Builder::typeLike(real, b.getDoubleTy()));
  }

  Register emitByName() {
    StringRef name = op->getName().stripDialect();
    if (std::optional<Instruction::BinaryOps> instruction = getInstruction(name)) {
      Register result = b.CreateBinOp(*instruction, x, y);
      return isa<FloatType>(type) ? round(result) : result;
    }
    if (Intrinsic::ID intrinsic = getExactIntrinsic(name))
      return b.CreateIntrinsic(intrinsic, {x->getType()}, operands);
    StringRef function = getLibraryName(name);
    return function.empty() ? nullptr : round(emitElementary(b, function, operands));
  }

  Register emitConversion() {
    return TypeSwitch<Operation *, Register>(op)
        .Case<arith::ExtSIOp, arith::IndexCastOp>(
            [&](auto) { return b.CreateSExtOrTrunc(x, resultType); })
        .Case<arith::ExtUIOp, arith::IndexCastUIOp, arith::TruncIOp>(
            [&](auto) { return b.CreateZExtOrTrunc(x, resultType); })
        .Case([&](arith::ExtFOp) { return b.CreateFPCast(x, resultType); })
        .Case([&](arith::TruncFOp) { return round(x); })
        .Case([&](arith::SIToFPOp) { return convertToReal(Instruction::SIToFP); })
        .Case([&](arith::UIToFPOp) { return convertToReal(Instruction::UIToFP); })
        .Case([&](arith::FPToSIOp) { return convertToInteger(true); })
        .Case([&](arith::FPToUIOp) { return convertToInteger(false); })
        .Case([&](arith::BitcastOp cast) {
          Register stored = toMemory(b, x, cast.getIn().getType());
          return fromMemory(
              b, b.CreateBitCast(stored, Builder::typeLike(x, getMemoryType(b, type))), type);
        })
        .Default([](Operation *) { return nullptr; });
  }

  Register convertToReal(Instruction::CastOps cast) {
    bool roundsTwice = type.isBF16() && x->getType()->getScalarSizeInBits() > 16;
    return round(
        b.CreateCast(cast, x, roundsTwice ? Builder::typeLike(x, b.getDoubleTy()) : resultType));
  }

  /// Saturates, and takes NaN to 0.
  Register convertToInteger(bool isSigned) {
    unsigned width = resultType->getScalarSizeInBits();
    double limit = std::ldexp(1.0, static_cast<int>(isSigned ? width - 1 : width));
    Register least = real(isSigned ? -limit : 0);
    Register tooLarge = b.CreateFCmpOGE(x, real(limit));
    Register safe = b.select(b.CreateFCmpOLT(x, real(limit)), x, real(0));
    safe = b.select(b.CreateFCmpOLT(safe, least), least, safe);
    APInt most = isSigned ? APInt::getSignedMaxValue(width) : APInt::getMaxValue(width);
    return b.select(tooLarge, llvm::ConstantInt::get(resultType, most),
                    isSigned ? b.CreateFPToSI(safe, resultType) : b.CreateFPToUI(safe, resultType));
  }

  Register emitReal() {
    auto sqrt = [&] { return b.CreateUnaryIntrinsic(Intrinsic::sqrt, x); };
    return TypeSwitch<Operation *, Register>(op)
        .Case([&](arith::SelectOp) { return b.select(x, operands[1], y); })
        .Case([&](arith::CmpFOp compare) {
          return b.CreateFCmp(realPredicates[llvm::to_underlying(compare.getPredicate())], x, y);
        })
        .Case([&](arith::NegFOp) { return b.CreateFNeg(x); })
        .Case([&](math::SqrtOp) { return round(sqrt()); })
        .Case([&](math::RsqrtOp) { return round(b.CreateFDiv(real(1), sqrt())); })
        .Case([&](math::FmaOp) {
          return round(b.CreateIntrinsic(Intrinsic::fma, {x->getType()}, operands));
        })
        .Case([&](math::FPowIOp) {
          Register power = b.CreateSIToFP(y, Builder::typeLike(y, b.getDoubleTy()));
          return round(emitElementary(b, "pow", {widen(x), power}));
        })
        .Case([&](math::ClampFOp) {
          Register capped = b.CreateBinaryIntrinsic(Intrinsic::minimum, x, y);
          return b.CreateBinaryIntrinsic(Intrinsic::maximum, capped, operands[1]);
        })
        .Case([&](math::IsNaNOp) { return b.isNan(x); })
        .Case([&](math::IsInfOp) { return b.CreateFCmpOEQ(b.abs(x), real(INFINITY)); })
        .Case([&](math::IsFiniteOp) { return b.CreateFCmpOLT(b.abs(x), real(INFINITY)); })
        .Case([&](math::IsNormalOp) {
          auto operandType = cast<FloatType>(op->getOperand(0).getType());
          APFloat least = APFloat::getSmallestNormalized(operandType.getFloatSemantics());
          return b.CreateAnd(b.CreateFCmpOGE(b.abs(x), real(least.convertToDouble())),
                             b.CreateFCmpOLT(b.abs(x), real(INFINITY)));
        })
        .Default([](Operation *) { return nullptr; });
  }

  Register emitInteger() {
    auto withoutPoison = [&](Intrinsic::ID id) {
      return b.CreateIntrinsic(id, {x->getType()}, {x, b.getFalse()});
    };
    return TypeSwitch<Operation *, Register>(op)
        .Case([&](arith::CmpIOp compare) {
          return b.CreateICmp(integerPredicates[llvm::to_underlying(compare.getPredicate())], x, y);
        })
        .Case([&](math::AbsIOp) { return withoutPoison(Intrinsic::abs); })
        .Case([&](math::CountLeadingZerosOp) { return withoutPoison(Intrinsic::ctlz); })
        .Case([&](math::CountTrailingZerosOp) { return withoutPoison(Intrinsic::cttz); })
        .Case([&](arith::ShLIOp) { return shift(Instruction::Shl); })
        .Case([&](arith::ShRUIOp) { return shift(Instruction::LShr); })
        .Case([&](arith::ShRSIOp) { return shift(Instruction::AShr); })
        .Case([&](arith::DivSIOp) { return divide(Instruction::SDiv); })
        .Case([&](arith::DivUIOp) { return divide(Instruction::UDiv); })
        .Case([&](arith::RemSIOp) { return divide(Instruction::SRem); })
        .Case([&](arith::RemUIOp) { return divide(Instruction::URem); })
        .Case([&](arith::CeilDivUIOp) { return divideAndStep(false, 1); })
        .Case([&](arith::CeilDivSIOp) { return divideAndStep(true, 1); })
        .Case([&](arith::FloorDivSIOp) { return divideAndStep(true, -1); })
        .Case([&](math::IPowIOp) { return power(); })
        .Default([](Operation *) { return nullptr; });
  }

  /// A shift by the width or more shifts every bit out.
  Register shift(Instruction::BinaryOps kind) {
    Register last = integer(x->getType()->getScalarSizeInBits() - 1);
    Register inRange = b.CreateICmpULE(y, last);
    Register shifted = b.CreateBinOp(kind, x, b.select(inRange, y, last));
    return kind == Instruction::AShr ? shifted : b.select(inRange, shifted, integer(0));
  }

  // Dividing the least integer by 1 gives what dividing it by -1 wraps to.
  Register divide(Instruction::BinaryOps kind) {
    bool isSigned = kind == Instruction::SDiv || kind == Instruction::SRem;
    bool isQuotient = kind == Instruction::SDiv || kind == Instruction::UDiv;
    unsigned width = x->getType()->getScalarSizeInBits();
    Register isZero = b.CreateICmpEQ(y, integer(0));
    if (width == 1)
      return isQuotient ? b.CreateOr(x, isZero) : b.CreateAnd(x, isZero);
    Register traps = isZero;
    if (isSigned) {
      Register least = llvm::ConstantInt::get(x->getType(), APInt::getSignedMinValue(width));
      traps =
          b.CreateOr(traps, b.CreateAnd(b.CreateICmpEQ(x, least), b.CreateICmpEQ(y, integer(-1))));
    }
    Register result = b.CreateBinOp(kind, x, b.select(traps, integer(1), y));
    return b.select(isZero, isQuotient ? integer(-1) : x, result);
  }

  /// Rounds an inexact quotient up (`step` is 1) or down (-1).
  Register divideAndStep(bool isSigned, int64_t step) {
    Register quotient = divide(isSigned ? Instruction::SDiv : Instruction::UDiv);
    Register remainder = divide(isSigned ? Instruction::SRem : Instruction::URem);
    Register steps = b.CreateAnd(b.CreateIsNotNull(remainder), b.CreateIsNotNull(y));
    if (isSigned) {
      Register signs = b.CreateXor(x, y);
      steps = b.CreateAnd(steps, step > 0 ? b.CreateIsNotNeg(signs) : b.CreateIsNeg(signs));
    }
    return b.select(steps, b.CreateAdd(quotient, integer(step)), quotient);
  }

  Register power() {
    Register result = integer(1), square = x;
    for (uint64_t bit = 0; bit < x->getType()->getScalarSizeInBits(); ++bit) {
      Register isSet = b.CreateIsNotNull(b.CreateAnd(b.CreateLShr(y, bit), 1));
      result = b.select(isSet, b.CreateMul(result, square), result);
      square = b.CreateMul(square, square);
    }
    Register isUnit = b.CreateOr(b.CreateICmpEQ(x, integer(1)), b.CreateICmpEQ(x, integer(-1)));
    return b.select(b.CreateOr(isUnit, b.CreateIsNotNeg(y)), result, integer(0));
  }

  SmallVector<Register, 2> multiplyExtended(bool isSigned) {
    llvm::Type *wide = x->getType()->getExtendedType();
    Register product =
        b.CreateMul(b.CreateIntCast(x, wide, isSigned), b.CreateIntCast(y, wide, isSigned));
    Register high = b.CreateLShr(product, x->getType()->getScalarSizeInBits());
    return {b.CreateTrunc(product, resultType), b.CreateTrunc(high, resultType)};
  }

  Builder &b;
  Operation *op;
  ArrayRef<Register> operands;
  /// The first and last operands.
  Register x, y;
  Type type;
  llvm::Type *resultType;
};

} // namespace

SmallVector<Register, 2> emitScalarOp(Builder &builder, Operation *op,
                                      MutableArrayRef<Register> operands) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {emitConstant(builder, getSplatValue(constant))};
  if (operands.empty() ||
      !isa_and_nonnull<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return {};
  builder.unify(operands);
  return ScalarEmitter(builder, op, operands).emit();
}

Register emitCombine(Builder &builder, Combiner kind, Register lhs, Register rhs) {
  std::string name = arith::stringifyAtomicRMWKind(kind).str();
  if (std::optional<Instruction::BinaryOps> instruction = getInstruction(name))
    return builder.CreateBinOp(*instruction, lhs, rhs);
  bool isReal = lhs->getType()->isFPOrFPVectorTy();
  return builder.CreateBinaryIntrinsic(getExactIntrinsic(isReal ? name : name + "i"), lhs, rhs);
}

Register emitIdentity(Combiner kind, llvm::Type *type) {
  unsigned width = type->getScalarSizeInBits();
  switch (kind) {
  case Combiner::mulf:
    return llvm::ConstantFP::get(type, 1);
  case Combiner::maximumf:
  case Combiner::minimumf:
    return llvm::ConstantFP::getInfinity(type, kind == Combiner::maximumf);
  case Combiner::maxnumf:
  case Combiner::minnumf:
    return llvm::ConstantFP::getNaN(type);
  case Combiner::muli:
    return llvm::ConstantInt::get(type, 1);
  case Combiner::maxs:
    return llvm::ConstantInt::get(type, APInt::getSignedMinValue(width));
  case Combiner::mins:
    return llvm::ConstantInt::get(type, APInt::getSignedMaxValue(width));
  case Combiner::andi:
  case Combiner::minu:
    return llvm::Constant::getAllOnesValue(type);
  default:
    return llvm::Constant::getNullValue(type);
  }
}

} // namespace shoal::codegen
