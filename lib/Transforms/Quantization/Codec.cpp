#include "Codec.h"

#include "../PassSupport.h"

#include <cfloat>

using namespace mlir;

namespace shoal {

/// One fewer than two's complement has below zero, so that a positive peak is not clipped.
static float getLevels(unsigned bits) { return (1 << (bits - 1)) - 1; }

static Value makeByte(TensorBuilder &body, int value) {
  return arith::ConstantIntOp::create(body, body.getI8Type(), value);
}

Encoded encode(TensorBuilder &builder, Value groups, unsigned bits) {
  Type f32 = builder.getF32Type(), i8 = builder.getI8Type();
  Value magnitudes = builder.compute(groups, f32, [](TensorBuilder &body, ValueRange x) {
    return math::AbsFOp::create(body, x[0]);
  });
  Value peaks = builder.reduce(magnitudes, /*dim=*/1, [](TensorBuilder &body, ValueRange x) {
    return arith::MaximumFOp::create(body, x[0], x[1]);
  });
  Value gains = builder.compute(peaks, f32, [&](TensorBuilder &body, ValueRange x) {
    Value gain = arith::DivFOp::create(body, body.makeFloat(getLevels(bits)), x[0]);
    return arith::MinimumFOp::create(body, gain, body.makeFloat(FLT_MAX));
  });
  Value codes = builder.compute({groups, gains}, i8, [&](TensorBuilder &body, ValueRange x) {
    Value code = math::RoundEvenOp::create(body, arith::MulFOp::create(body, x[0], x[1]));
    Value isNumber = arith::CmpFOp::create(body, arith::CmpFPredicate::ORD, code, code);
    return arith::FPToSIOp::create(
        body, i8, arith::SelectOp::create(body, isNumber, code, body.makeFloat(0)));
  });
  if (bits == 8)
    return {codes, peaks, bits};

  int64_t half = getShape(codes)[1] / 2;
  Value first = builder.slice(codes, 1, 0, half), second = builder.slice(codes, 1, half, half);
  return {builder.compute({first, second}, i8,
                          [](TensorBuilder &body, ValueRange x) {
                            Value upper = arith::ShLIOp::create(body, x[0], makeByte(body, 4));
                            Value lower = arith::AndIOp::create(body, x[1], makeByte(body, 15));
                            return arith::OrIOp::create(body, upper, lower);
                          }),
          peaks, bits};
}

static Value unpack(TensorBuilder &builder, Value bytes) {
  auto takeNibble = [&](int shift) {
    return builder.compute(bytes, builder.getI8Type(), [&](TensorBuilder &body, ValueRange x) {
      Value upper = arith::ShLIOp::create(body, x[0], makeByte(body, shift));
      return arith::ShRSIOp::create(body, upper, makeByte(body, 4));
    });
  };
  return tensor::ConcatOp::create(builder, /*dim=*/1, ValueRange{takeNibble(0), takeNibble(4)});
}

Value decode(TensorBuilder &builder, const Encoded &encoded) {
  Type f32 = builder.getF32Type();
  Value codes = encoded.bits == 8 ? encoded.codes : unpack(builder, encoded.codes);
  return builder.compute({codes, encoded.peaks}, f32, [&](TensorBuilder &body, ValueRange x) {
    // The largest code gives exactly 1 here, so the peak itself comes back unchanged.
    Value share = arith::MulFOp::create(body, arith::SIToFPOp::create(body, f32, x[0]),
                                        body.makeFloat(1 / getLevels(encoded.bits)));
    return arith::MulFOp::create(body, share, x[1]);
  });
}

} // namespace shoal
