#include "Codec.h"

#include "../PassSupport.h"

using namespace mlir;

namespace shoal {

static float getLevels(unsigned bits) {
  return runtime::CodeFormat{static_cast<int32_t>(bits)}.peakCode();
}

static Value makeByte(TensorBuilder &builder, int value) {
  return arith::ConstantIntOp::create(builder, builder.getI8Type(), value);
}

Encoded encode(TensorBuilder &builder, Value groups, unsigned bits) {
  Type f32 = builder.getF32Type(), i8 = builder.getI8Type();
  Value magnitudes = builder.compute(
      groups, f32, [&](ValueRange x) { return math::AbsFOp::create(builder, x[0]); });
  Value peaks = builder.reduce(magnitudes, /*dim=*/1, [&](ValueRange x) {
    return arith::MaximumFOp::create(builder, x[0], x[1]);
  });
  Value gains = builder.compute(peaks, f32, [&](ValueRange x) {
    Value gain = arith::DivFOp::create(builder, builder.makeFloat(getLevels(bits)), x[0]);
    return arith::MinimumFOp::create(builder, gain,
                                     builder.makeFloat(runtime::CodeFormat::maxGain));
  });
  Value codes = builder.compute({groups, gains}, i8, [&](ValueRange x) {
    Value code = math::RoundEvenOp::create(builder, arith::MulFOp::create(builder, x[0], x[1]));
    Value isNumber = arith::CmpFOp::create(builder, arith::CmpFPredicate::ORD, code, code);
    return arith::FPToSIOp::create(
        builder, i8, arith::SelectOp::create(builder, isNumber, code, builder.makeFloat(0)));
  });
  if (bits == 8)
    return {codes, peaks, bits};

  int64_t half = getShape(codes)[1] / 2;
  Value first = builder.slice(codes, 1, 0, half), second = builder.slice(codes, 1, half, half);
  return {builder.compute({first, second}, i8,
                          [&](ValueRange x) {
                            Value upper =
                                arith::ShLIOp::create(builder, x[0], makeByte(builder, 4));
                            Value lower =
                                arith::AndIOp::create(builder, x[1], makeByte(builder, 15));
                            return arith::OrIOp::create(builder, upper, lower);
                          }),
          peaks, bits};
}

static Value unpack(TensorBuilder &builder, Value bytes) {
  auto takeNibble = [&](int shift) {
    return builder.compute(bytes, builder.getI8Type(), [&](ValueRange x) {
      Value upper = arith::ShLIOp::create(builder, x[0], makeByte(builder, shift));
      return arith::ShRSIOp::create(builder, upper, makeByte(builder, 4));
    });
  };
  return tensor::ConcatOp::create(builder, /*dim=*/1, ValueRange{takeNibble(0), takeNibble(4)});
}

Value decode(TensorBuilder &builder, const Encoded &encoded) {
  Type f32 = builder.getF32Type();
  Value codes = encoded.bits == 8 ? encoded.codes : unpack(builder, encoded.codes);
  return builder.compute({codes, encoded.peaks}, f32, [&](ValueRange x) {
    // The largest code gives exactly 1 here, so the peak itself comes back unchanged.
    Value share = arith::MulFOp::create(builder, arith::SIToFPOp::create(builder, f32, x[0]),
                                        builder.makeFloat(1 / getLevels(encoded.bits)));
    return arith::MulFOp::create(builder, share, x[1]);
  });
}

} // namespace shoal
