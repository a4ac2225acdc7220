#include "kernels/cpu/Method.h"

#include "kernels/cpu/Depthwise.h"
#include "kernels/cpu/TiledAttention.h"
#include "kernels/cpu/Winograd.h"

namespace shoal::runtime {
namespace {

Methods contractionsOf(std::vector<Product> products, int64_t threads) {
  Methods methods;
  for (Product &product : products)
    methods.push_back(std::make_unique<Contraction>(std::move(product), threads));
  return methods;
}

template <typename Kind>
Methods only(Kind method) {
  Methods methods;
  methods.push_back(std::make_unique<Kind>(std::move(method)));
  return methods;
}

} // namespace

Methods methodsFor(const Matmul &op, int64_t threads) {
  return contractionsOf(productsOf(op), threads);
}

Methods methodsFor(const Convolution &op, int64_t threads) {
  if (std::optional<Winograd> winograd = Winograd::of(op, threads))
    return only(std::move(*winograd));
  if (std::optional<Depthwise> depthwise = Depthwise::of(op))
    return only(std::move(*depthwise));
  return contractionsOf(productsOf(op), threads);
}

Result<Methods> methodsFor(const LibraryCall &call, int64_t threads) {
  if (Result<Matmul> op = Matmul::of(call); op.ok() && !op->bias && !op->roundsResult)
    return methodsFor(*op, threads);
  if (Result<Convolution> op = Convolution::of(call); op.ok())
    return methodsFor(*op, threads);
  if (Result<Attention> op = Attention::of(call); op.ok())
    return only(TiledAttention(std::move(*op)));
  return makeError("a CPU cannot run this ", describe(call));
}

} // namespace shoal::runtime
