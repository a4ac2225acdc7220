#include "Support/Refusals.h"

#include "Support/Builders.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace shoal::importer {

// These leave room to compute sizes in bytes, padding included, in 64 bits.
constexpr int64_t maxElements = int64_t(1) << 48;
constexpr int64_t maxTensorRank = 32;

void Refusals::add(const Twine &what, Location loc) { firstUses.insert({what.str(), loc}); }

void Refusals::checkTensor(TensorType type, Location loc) {
  if (!isCoreElement(signless(type.getElementType())))
    add(llvm::formatv("tensors of {0}", type.getElementType()), loc);
  if (!type.hasStaticShape()) {
    if (!std::exchange(hasDynamicShapes, true))
      add(llvm::formatv("dynamic shapes such as {0}", type), loc);
    return;
  }
  if (cast<RankedTensorType>(type).getEncoding())
    add("tensors with an encoding", loc);
  if (type.getRank() > maxTensorRank)
    add(llvm::formatv("tensors of more than {0} dimensions", maxTensorRank), loc);
  uint64_t elements = 1;
  for (int64_t size : type.getShape())
    elements = llvm::SaturatingMultiply<uint64_t>(elements, std::max<int64_t>(size, 1));
  if (elements > maxElements)
    add("tensors of more than 2^48 elements", loc);
}

LogicalResult Refusals::report() const {
  if (firstUses.empty())
    return success();
  InFlightDiagnostic error = emitError(firstUses.front().second, "Shoal does not support ");
  for (auto [i, use] : llvm::enumerate(firstUses)) {
    if (i > 0) {
      error << (i + 1 == firstUses.size() ? " or " : ", ");
      error.attachNote(use.second) << "first use of " << use.first;
    }
    error << use.first;
  }
  if (hasDynamicShapes)
    error << "; export the step with fixed sizes";
  return error;
}

} // namespace shoal::importer
