#include "library/CallReader.h"

#include <algorithm>

namespace shoal::runtime {
namespace {

Matrix matrixOf(const CallOperand &operand) {
  const Shape &strides = operand.strides;
  return {operand.address, strides.end()[-2], strides.back(), {strides.begin(), strides.end() - 2}};
}

} // namespace

ElementType Matmul::resultType() const { return roundsResult ? inputType : sumTypeOf(inputType); }

LibraryCall Matmul::toCall() const {
  auto operand = [&](const char *name, const Matrix &matrix, int64_t rows, int64_t columns) {
    CallOperand made{name, inputType, matrix.address, batchShape, matrix.batchStrides};
    made.shape.insert(made.shape.end(), {rows, columns});
    made.strides.insert(made.strides.end(), {matrix.rowStride, matrix.columnStride});
    return made;
  };
  LibraryCall call{.name = "matmul",
                   .operands = {operand("lhs", lhs, m, k), operand("rhs", rhs, k, n),
                                operand("result", result, m, n)},
                   .flops = saturatingProduct({2, m, n, k})};
  for (int64_t size : batchShape)
    call.flops = saturatingProduct({call.flops, size});
  CallOperand &written = call.operands.back();
  written.type = resultType(), written.isRead = accumulate, written.isWritten = true;
  if (bias)
    call.operands.push_back({"bias", resultType(), *bias, {n}, {1}});
  if (allowsTf32)
    call.attributes[tf32Attribute] = int64_t{1};
  return call;
}

Result<Matmul> Matmul::of(const LibraryCall &call) {
  CallReader reader(call);
  const CallOperand &lhs = reader.operand("lhs", false), &rhs = reader.operand("rhs", false),
                    &result = reader.operand("result", true);
  size_t count = result.shape.size();
  if (!reader.require(count >= 2 && lhs.shape.size() == count && rhs.shape.size() == count,
                      "its dimensions disagree"))
    return reader.finish();
  Matmul op{lhs.type,
            {result.shape.begin(), result.shape.end() - 2},
            result.shape[count - 2],
            result.shape.back(),
            lhs.shape.back(),
            matrixOf(lhs),
            matrixOf(rhs),
            matrixOf(result),
            result.isRead};
  op.roundsResult = result.type != sumTypeOf(lhs.type);
  op.allowsTf32 = reader.attribute<int64_t>(tf32Attribute) != 0;
  if (reader.hasOperand())
    op.bias = reader.operand("bias", false).address;
  SHOAL_TRY(reader.finish());
  auto isAlike = [](const CallOperand &a, const CallOperand &b) {
    return a.type == b.type && a.shape == b.shape && a.strides == b.strides;
  };
  reader.require(isFloat(op.inputType), "its inputs are not floats");
  reader.require(std::ranges::equal(call.operands, op.toCall().operands, isAlike),
                 "its shapes or types disagree");
  SHOAL_TRY(reader.finish());
  return op;
}

} // namespace shoal::runtime
