#include "gpu/Products.h"

#include "support/Text.h"

namespace shoal::runtime::cuda {

std::string nameAt(std::string_view what, const Instruction &instruction) {
  return instruction.location.empty() ? std::string(what)
                                      : concat(what, " at ", printable(instruction.location));
}

template <typename Op>
void Products::add(const Op &op, const ProductLibrary<Op> &library, std::string name,
                   const Operands &trial) {
  Entry entry{std::move(name), trial, nullptr, {}, productsOf(op)};
  bool hasTerms = std::ranges::any_of(
      entry.general, [](const Product &product) { return extentOf(product.k) > 0; });
  if (hasTerms) {
    auto prepared = library.prepare(op);
    entry.refusal = prepared.status();
    if (prepared.ok())
      entry.library = std::move(*prepared);
  }
  indices[&op] = entries.size();
  entries.push_back(std::move(entry));
}

Status Products::prepare(const Block &step, const BuiltInKernels &builtIn, cudaStream_t on,
                         const std::function<std::byte *(const Address &)> &locate) {
  kernels = &builtIn;
  stream = on;
  std::vector<const Instruction *> instructions;
  walk(step, [&](const Instruction &instruction) { instructions.push_back(&instruction); });
  for (const Instruction *instruction : instructions) {
    if (const auto *matmul = std::get_if<Matmul>(&instruction->op)) {
      if (!cublas) {
        SHOAL_LET(library, openCublas(stream));
        cublas = std::move(library);
      }
      add(*matmul, *cublas, nameAt("matmul", *instruction),
          {locate(matmul->lhs.address), locate(matmul->rhs.address),
           locate(matmul->result.address)});
    } else if (const auto *op = std::get_if<Convolution>(&instruction->op)) {
      if (!cudnn) {
        SHOAL_LET(library, openCudnn(builtIn, stream));
        cudnn = std::move(library);
      }
      add(*op, *cudnn, nameAt("convolution", *instruction),
          {locate(op->input.address), locate(op->filter.address), locate(op->result.address)});
    }
  }

  int64_t workspaceBytes = 0;
  for (const Entry &entry : entries)
    workspaceBytes = std::max(workspaceBytes, entry.library ? entry.library->workspaceBytes() : 0);
  SHOAL_LET(memory, allocateDevice(workspaceBytes));
  workspace = std::move(memory);
  for (Entry &entry : entries) {
    if (entry.library)
      entry.refusal = entry.library->run(entry.trial, workspace.get());
    if (!entry.refusal.ok())
      entry.library.reset();
  }
  return {};
}

Status Products::run(const void *op, const Operands &operands) const {
  const Entry &entry = entries[indices.at(op)];
  if (entry.library)
    return entry.library->run(operands, workspace.get()).within(entry.name);
  for (const Product &product : entry.general)
    SHOAL_TRY(kernels->multiply(product, operands, stream).within(entry.name));
  return {};
}

std::vector<std::string> Products::refusals() const {
  std::vector<std::string> lines;
  for (const Entry &entry : entries)
    if (!entry.refusal.ok())
      lines.push_back(
          concat(entry.name, " runs on a slow general kernel: ", entry.refusal.message()));
  return lines;
}

} // namespace shoal::runtime::cuda
