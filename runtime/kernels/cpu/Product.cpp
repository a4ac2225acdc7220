#include "kernels/cpu/Product.h"

#include <numeric>

namespace shoal::runtime {
namespace {

/// Drops loops that do not loop, and orders the rest as `operand` lies in memory.
void tidy(Nest &nest, Operand operand) {
  std::erase_if(nest, [](const Loop &loop) { return loop.extent == 1; });
  std::ranges::stable_sort(nest, std::greater<>(),
                           [&](const Loop &loop) { return loop.strides[operand]; });
}

void addUnlessEmpty(std::vector<Product> &products, Product product) {
  if (extentOf(product.batch) == 0 || extentOf(product.m) == 0 || extentOf(product.n) == 0)
    return;
  tidy(product.batch, Out);
  tidy(product.m, Lhs);
  tidy(product.n, Rhs);
  tidy(product.k, Lhs);
  products.push_back(std::move(product));
}

/// The loops over groups, batch and features.
Product withoutSpace(const Convolution &op) {
  const StridedTensor &input = op.input, &filter = op.filter, &result = op.result;
  int64_t groups = op.featureGroups * op.batchGroups, outputs = filter.shape[0] / groups;
  int64_t groupStride =
      op.batchGroups > 1 ? result.shape[0] * input.strides[0] : filter.shape[1] * input.strides[1];
  Product product;
  product.inputType = op.inputType;
  product.batch = {
      {groups, {groupStride, outputs * filter.strides[0], outputs * result.strides[1]}}};
  product.m = {{result.shape[0], {input.strides[0], 0, result.strides[0]}}};
  product.n = {{outputs, {0, filter.strides[0], result.strides[1]}}};
  product.k = {{filter.shape[1], {input.strides[1], filter.strides[1], 0}}};
  return product;
}

/// Output p and tap t read the dilated input at p * stride + t * filterDilation - padding, which
/// holds data only at multiples of the input's dilation. Which taps hit one repeats with p.
class SpatialDimension {
public:
  SpatialDimension(const Convolution &op, size_t index)
      : op(op), dim(index + 2), stride(op.windowStrides[index]), padding(op.lowPadding[index]),
        inputDilation(op.inputDilations[index]), filterDilation(op.filterDilations[index]),
        outputPeriod(inputDilation / std::gcd(stride, inputDilation)),
        tapPeriod(inputDilation / std::gcd(filterDilation, inputDilation)) {}

  int64_t phases() const { return std::min(outputPeriod, op.result.shape[dim]); }

  /// Adds the loops over outputs phase, phase + period, ... and the taps that they use.
  void addLoops(Product &product, int64_t phase) const {
    int64_t tap = firstTap(phase), inputStride = op.input.strides[dim];
    Window window{readAt(phase, tap) / inputDilation, op.input.shape[dim]};

    Loop outputs{ceilDiv(op.result.shape[dim] - phase, outputPeriod)};
    outputs.step = outputPeriod * stride / inputDilation;
    outputs.strides = {outputs.step * inputStride, 0, outputPeriod * op.result.strides[dim]};
    Loop taps{window.size == 0 ? 0 : ceilDiv(op.filter.shape[dim] - tap, tapPeriod)};
    taps.step = tapPeriod * filterDilation / inputDilation;
    taps.strides = {taps.step * inputStride, tapPeriod * op.filter.strides[dim], 0};

    int64_t reach = (outputs.extent - 1) * outputs.step + (taps.extent - 1) * taps.step;
    if (window.start < 0 || window.start + reach >= window.size) {
      outputs.window = taps.window = static_cast<int>(product.windows.size());
      product.windows.push_back(window);
    }
    product.m.push_back(outputs);
    product.k.push_back(taps);
    product.offsets[Lhs] += window.start * inputStride;
    product.offsets[Rhs] += tap * op.filter.strides[dim];
    product.offsets[Out] += phase * op.result.strides[dim];
  }

private:
  int64_t readAt(int64_t output, int64_t tap) const {
    return output * stride + tap * filterDilation - padding;
  }

  /// The filter's size if no tap meets data.
  int64_t firstTap(int64_t phase) const {
    for (int64_t tap = 0; tap < std::min(tapPeriod, op.filter.shape[dim]); ++tap)
      if (readAt(phase, tap) % inputDilation == 0)
        return tap;
    return op.filter.shape[dim];
  }

  const Convolution &op;
  size_t dim;
  int64_t stride, padding, inputDilation, filterDilation, outputPeriod, tapPeriod;
};

void addPhases(const Convolution &op, size_t index, const Product &partial,
               std::vector<Product> &products) {
  if (index == op.windowStrides.size())
    return addUnlessEmpty(products, partial);
  SpatialDimension dimension(op, index);
  for (int64_t phase = 0; phase < dimension.phases(); ++phase) {
    Product product = partial;
    dimension.addLoops(product, phase);
    addPhases(op, index + 1, product, products);
  }
}

} // namespace

std::vector<Product> productsOf(const Matmul &matmul) {
  const Matrix &lhs = matmul.lhs, &rhs = matmul.rhs, &result = matmul.result;
  Product product;
  product.inputType = matmul.inputType;
  product.accumulate = matmul.accumulate;
  product.m = {{matmul.m, {lhs.rowStride, 0, result.rowStride}}};
  product.n = {{matmul.n, {0, rhs.columnStride, result.columnStride}}};
  product.k = {{matmul.k, {lhs.columnStride, rhs.rowStride, 0}}};
  for (size_t dim = 0; dim < matmul.batchShape.size(); ++dim) {
    Loop loop{matmul.batchShape[dim],
              {lhs.batchStrides[dim], rhs.batchStrides[dim], result.batchStrides[dim]}};
    // Batch indices that add to one result are part of the sum, and must not run side by side.
    (loop.strides[Out] == 0 && matmul.accumulate ? product.k : product.batch).push_back(loop);
  }
  std::vector<Product> products;
  addUnlessEmpty(products, std::move(product));
  return products;
}

std::vector<Product> productsOf(const Convolution &convolution) {
  std::vector<Product> products;
  addPhases(convolution, 0, withoutSpace(convolution), products);
  return products;
}

// Each pass of one group is a forward convolution of its tensors in some order.
std::vector<Product> productsOf(const ConvolutionPass &pass) {
  using enum ConvolutionPass::Tensor;
  auto [image, filter, features] = pass.tensors;
  int64_t channels = filter.shape[1], outputs = filter.shape[0] / pass.groups;
  std::array<int64_t, 3> groupStrides{channels * image.strides[1], outputs * filter.strides[0],
                                      outputs * features.strides[1]};
  image.shape[1] = channels, filter.shape[0] = features.shape[1] = outputs;
  auto exchanged = [](StridedTensor tensor) {
    std::swap(tensor.shape[0], tensor.shape[1]);
    std::swap(tensor.strides[0], tensor.strides[1]);
    return tensor;
  };
  Shape ones(pass.strides.size(), 1);
  Convolution op{pass.type,    image,           filter, features,
                 pass.strides, pass.lowPadding, ones,   pass.dilations};
  int64_t lastTap = 0;
  if (pass.sought == Filter) {
    op.input = exchanged(image), op.filter = exchanged(features), op.result = exchanged(filter);
    std::swap(op.windowStrides, op.filterDilations);
    std::swap(groupStrides[Filter], groupStrides[Features]);
  } else if (pass.sought == Image) {
    op.input = features, op.filter = exchanged(filter), op.result = image;
    std::swap(op.windowStrides, op.inputDilations);
    std::swap(groupStrides[Image], groupStrides[Features]);
    for (size_t at = 0; at < ones.size(); ++at) {
      int64_t steps = filter.shape[at + 2] - 1;
      op.lowPadding[at] = steps * pass.dilations[at] - pass.lowPadding[at];
      lastTap += steps * filter.strides[at + 2];
      op.filter.strides[at + 2] *= -1;
    }
  }
  std::vector<Product> products = productsOf(op);
  for (Product &product : products) {
    product.offsets[Rhs] += lastTap;
    if (pass.groups > 1)
      product.batch = {{pass.groups, groupStrides}};
  }
  return products;
}

} // namespace shoal::runtime
