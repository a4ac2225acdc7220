// Random bits. StableHLO leaves them to the implementation; these are the ones that XLA gives on a
// CPU.
#include "StableHlo/Lowerings.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace shoal::importer {
namespace {

/// Philox 4x32-10 (Salmon et al., 2011). Each 32-bit word is held in an i64.
std::array<Scalar, 4> philox(Scalar key, Scalar counterLow, Scalar counterHigh) {
  constexpr double word = 0xFFFFFFFF;
  std::array<Scalar, 4> x = {counterLow & word, counterLow >> 32, counterHigh & word,
                             counterHigh >> 32};
  Scalar key0 = key & word, key1 = key >> 32;
  for (int round = 0; round < 10; ++round) {
    Scalar first = x[0] * 0xD2511F53, second = x[2] * 0xCD9E8D57;
    x = {(second >> 32) ^ x[1] ^ key0, second & word, (first >> 32) ^ x[3] ^ key1, first & word};
    key0 = (key0 + 0x9E3779B9) & word;
    key1 = (key1 + 0xBB67AE85) & word;
  }
  return x;
}

/// The high half of a 128-bit counter once `amount` has been added to its `low` half.
Scalar carryInto(Scalar high, Scalar low, Scalar amount) {
  return select((low + amount).compare(arith::CmpIPredicate::ult, low), high + 1, high);
}

/// Each element is computed from its own position, so that a rank can draw only its part.
Value drawBits(TensorBuilder &b, ValueRange state, Dims shape, Type element) {
  bool isWide = element.getIntOrFloatBitWidth() == 64;
  return b.map(state, shape, element, [&](ValueRange x) -> Value {
    Scalar key(b, x[0]), low(b, x[1]), high(b, x[2]), position = key.like(0);
    for (auto [dim, stride] : llvm::enumerate(computeStrides(shape)))
      position = position + (Scalar(b, buildIndex(b, static_cast<int64_t>(dim), key.type())) *
                             key.like(APInt(64, stride)));
    Scalar block = position >> (isWide ? 1 : 2), isEven = equal(position & 1, 0);
    auto [w0, w1, w2, w3] = philox(key, low + block, carryInto(high, low, block));
    if (isWide)
      return select(isEven, w0 | (w1 << 32), w2 | (w3 << 32));
    return select(equal(position & 2, 0), select(isEven, w0, w1), select(isEven, w2, w3))
        .to(element);
  });
}

/// The state is a key and a counter, whose high half is the key again if it is left out.
Values lowerBitGenerator(SourceOp &op) {
  TensorBuilder &b = op.b;
  Value state = op.inputs[0];
  Type element = signless(op.resultElement(1));
  if (!op.require(llvm::is_contained({"DEFAULT", "PHILOX"}, op.word("rng_algorithm")),
                  "is supported only with the DEFAULT and PHILOX algorithms") ||
      !op.require(elementOf(state).isInteger(64) && rankOf(state) == 1 &&
                      llvm::is_contained({2, 3}, shapeOf(state)[0]),
                  "needs a state of two or three 64-bit integers") ||
      !op.require(element.isInteger() && !element.isInteger(1), "can only draw integers"))
    return {};
  Values words;
  for (int64_t i = 0; i < 3; ++i)
    words.push_back(b.reshape(b.extract(state, b.indices(i % shapeOf(state)[0]), {1}), {}));

  Dims shape = op.resultShape(1);
  int64_t blocks =
      llvm::divideCeilSigned(ShapedType::getNumElements(shape), element.isInteger(64) ? 2 : 4);
  Value next = b.map(words, shapeOf(state), b.getI64Type(), [&](ValueRange x) -> Value {
    Scalar key(b, x[0]), low(b, x[1]), high(b, x[2]), used = key.like(APInt(64, blocks));
    Scalar index(b, buildIndex(b, 0, key.type()));
    return select(equal(index, 0), key,
                  select(equal(index, 1), low + used, carryInto(high, low, used)));
  });
  return {next, drawBits(b, words, shape, element)};
}

constexpr Lowering lowerings[] = {{"rng_bit_generator", lowerBitGenerator, 1, 2}};

} // namespace

ArrayRef<Lowering> randomLowerings() { return lowerings; }

} // namespace shoal::importer
