#include "gpu/Libraries.h"

#include "gpu/kernels/BlockedAttention.h"
#include "shoal/runtime/AttentionPlan.h"
#include "shoal/runtime/ProgramFile.h"

namespace shoal::runtime::cuda {
namespace {

class GeneralCall final : public PreparedCall {
public:
  GeneralCall(const BuiltInKernels &kernels, cudaStream_t stream)
      : kernels(kernels), stream(stream) {}

  Status describe(const LibraryCall &call) {
    if (Result<Matmul> op = Matmul::of(call); op.ok()) {
      products = productsOf(*op);
      roundsResult = op->roundsResult;
    } else if (Result<Convolution> general = Convolution::of(call); general.ok()) {
      products = productsOf(*general);
    } else {
      SHOAL_LET(pass, ConvolutionPass::of(call));
      products = productsOf(pass);
      roundsResult = true;
      std::swap(places[Out], places[pass.sought]);
    }
    return {};
  }

  Status run(std::span<std::byte *const> operands, std::byte *) const override {
    Operands bound{operands[places[Lhs]], operands[places[Rhs]], operands[places[Out]],
                   operands.size() > places.size() ? operands.back() : nullptr, roundsResult};
    for (const Product &product : products)
      SHOAL_TRY(kernels.multiply(product, bound, stream));
    return {};
  }

private:
  const BuiltInKernels &kernels;
  cudaStream_t stream;
  std::vector<Product> products;
  /// Where each Operand is among the call's.
  std::array<size_t, 3> places{0, 1, 2};
  bool roundsResult = false;
};

std::string keyOf(LibraryCall call) {
  call.workspace = {};
  for (CallOperand &operand : call.operands)
    operand.address = {.offsetBytes = alignmentOf(operand.address)};
  return encodeProgram({.step = {{std::move(call)}}});
}

} // namespace

Result<const CallLibrary *> Libraries::libraryFor(const LibraryCall &call) {
  bool isMatmul = kindOf(call) == "matmul";
  std::unique_ptr<CallLibrary> &library = isMatmul ? cublas : cudnn;
  if (!library) {
    SHOAL_LET(opened, isMatmul ? openCublas(stream) : openCudnn(stream));
    library = std::move(opened);
  }
  return library.get();
}

Result<Libraries::Choice *> Libraries::choose(const LibraryCall &call) {
  Choice &choice = choices[keyOf(call)];
  if (choice.prepared)
    return &choice;
  // With nothing to multiply, the general kernel only clears the result.
  if (call.flops == 0) {
    SHOAL_TRY(fallBack(choice, call, {}));
    return &choice;
  }
  SHOAL_LET(library, libraryFor(call));
  if (auto prepared = library->prepare(call); prepared.ok())
    choice.prepared = std::move(*prepared);
  else
    SHOAL_TRY(fallBack(choice, call, prepared.status()));
  return &choice;
}

Status Libraries::fallBack(Choice &choice, const LibraryCall &call, const Status &refusal) {
  if (Result<Attention> op = Attention::of(call); op.ok()) {
    // The other direction would have another mask.
    if (choice.prepared && op->tensors[Attention::Seeds])
      return refusal;
    auto prepareProduct = [&](const LibraryCall &product) -> Result<ProductRunner> {
      SHOAL_LET(chosen, choose(product));
      return ProductRunner([chosen = chosen](auto operands, std::byte *workspace) {
        return chosen->prepared->run(operands, workspace);
      });
    };
    SHOAL_LET(blocked, prepareBlockedAttention(*op, kernels, stream, prepareProduct));
    choice = {std::move(blocked), suitsCudnn(*op) ? refusal : Status()};
    return {};
  }
  auto general = std::make_unique<GeneralCall>(kernels, stream);
  SHOAL_TRY(general->describe(call));
  choice = {std::move(general), refusal};
  return {};
}

} // namespace shoal::runtime::cuda
