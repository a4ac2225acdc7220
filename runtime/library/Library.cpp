#include "library/CallReader.h"
#include "support/Text.h"

namespace shoal::runtime {

const CallOperand &CallReader::operand(std::string_view name, bool isWritten) {
  static const CallOperand absent;
  if (!require(hasOperand() && call.operands[operandsRead].name == name,
               concat("it lacks the operand '", name, "'")))
    return absent;
  const CallOperand &found = call.operands[operandsRead++];
  require(found.isWritten == isWritten && (isWritten || found.isRead),
          concat("'", name, "' must be ", isWritten ? "written" : "only read"));
  return found;
}

bool CallReader::require(bool holds, std::string_view otherwise) {
  if (!holds && problem.ok())
    problem = makeError(otherwise);
  return problem.ok();
}

Status CallReader::finish() {
  require(!hasOperand() && attributesRead == call.attributes.size(),
          "it has an operand or attribute that this release does not know; upgrade Shoal");
  return problem.within(printable(call.name));
}

ElementType sumTypeOf(ElementType type) {
  return type == ElementType::F64 ? type : ElementType::F32;
}

std::string_view kindOf(const LibraryCall &call) {
  return std::string_view(call.name).substr(0, call.name.find('.'));
}

std::string describe(const LibraryCall &call) {
  std::string text = call.name;
  for (const CallOperand &operand : call.operands)
    if (!operand.isWritten)
      text += " " + describe(operand.type, operand.shape);
  return text;
}

bool allowsTf32(const LibraryCall &call) { return call.attributes.contains(tf32Attribute); }

int64_t spanBytes(const CallOperand &operand) {
  if (elementCount(operand.shape) == 0)
    return 0;
  int64_t last = 0;
  for (size_t dim = 0; dim < operand.shape.size(); ++dim)
    last += (operand.shape[dim] - 1) * operand.strides[dim];
  return (last + 1) * elementBytes(operand.type);
}

Status checkCall(const LibraryCall &call) {
  if (call.name == "matmul")
    return Matmul::of(call).status();
  if (call.name == "convolution")
    return Convolution::of(call).status();
  if (kindOf(call) == "attention")
    return Attention::of(call).status();
  if (kindOf(call) == "convolution")
    return ConvolutionPass::of(call).status();
  return makeError("this release has no library call ", quote(call.name), "; upgrade Shoal");
}

} // namespace shoal::runtime
