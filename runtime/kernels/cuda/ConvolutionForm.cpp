#include "kernels/cuda/ConvolutionForm.h"

namespace shoal::runtime::cuda {
namespace {

/// Element i of the copy's dimension is element `start + i` of the source's, or zero if that is
/// not in [0, size).
struct CopyDimension {
  int64_t extent, sourceStride, start, size;
};

using CopyDimensions = std::vector<CopyDimension>;

CopyDimensions whole(const StridedTensor &tensor) {
  CopyDimensions dims;
  for (size_t dim = 0; dim < tensor.shape.size(); ++dim)
    dims.push_back({tensor.shape[dim], tensor.strides[dim], 0, tensor.shape[dim]});
  return dims;
}

Shape extentsOf(const CopyDimensions &dims) {
  Shape shape;
  for (const CopyDimension &dim : dims)
    shape.push_back(dim.extent);
  return shape;
}

Product copyOf(ElementType type, const CopyDimensions &dims, const Shape &targetStrides) {
  Product copy;
  copy.inputType = type;
  for (size_t index = 0; index < dims.size(); ++index) {
    const CopyDimension &dim = dims[index];
    Loop loop{dim.extent, {dim.sourceStride, 0, targetStrides[index]}, -1, 1};
    if (dim.start < 0 || dim.start + dim.extent > dim.size) {
      loop.window = static_cast<int>(copy.windows.size());
      copy.windows.push_back({dim.start, dim.size});
    }
    copy.offsets[Lhs] += dim.start * dim.sourceStride;
    if (dim.extent != 1)
      copy.m.push_back(loop);
  }
  return copy;
}

bool allOnes(const Shape &values) {
  return std::ranges::all_of(values, [](int64_t value) { return value == 1; });
}

int64_t spatialElements(const StridedTensor &tensor) {
  return elementCount(std::span(tensor.shape).subspan(2));
}

/// How many elements `count` windows cover, each of `taps` elements.
int64_t reach(int64_t count, int64_t stride, int64_t taps, int64_t dilation) {
  return (count - 1) * stride + (taps - 1) * dilation + 1;
}

class FormBuilder {
public:
  explicit FormBuilder(const Convolution &op)
      : op(op), spatial(op.lowPadding.size()), input(whole(op.input)), filter(whole(op.filter)) {
    form.shapes[Out] = op.result.shape;
    form.groups = op.featureGroups * op.batchGroups;
  }

  ConvolutionForm forward() {
    form.strides = op.windowStrides;
    form.dilations = op.filterDilations;
    padInput();
    return finish(unpackedResult());
  }

  /// A filter's gradient sums over what the instruction calls features, which cuDNN calls the
  /// batch; strides and dilations trade places too.
  ConvolutionForm backwardFilter() {
    form.pass = ConvolutionPass::BackwardFilter;
    form.strides = op.filterDilations;
    form.dilations = op.windowStrides;
    padInput();
    std::swap(input[0], input[1]);
    std::swap(filter[0], filter[1]);
    std::swap(form.shapes[Out][0], form.shapes[Out][1]);
    CopyDimensions result = unpackedResult();
    std::swap(result[0], result[1]);
    return finish(result);
  }

  /// Input y and tap t reach output y * dilation - t * filterDilation + padding. With the taps
  /// reversed, that is cuDNN's gradient of an image, which the result is a window of.
  ConvolutionForm backwardData() {
    form.pass = ConvolutionPass::BackwardData;
    form.strides = op.inputDilations;
    form.dilations = op.filterDilations;
    int64_t lastTap = 0;
    for (size_t index = 0; index < spatial; ++index) {
      CopyDimension &taps = filter[index + 2];
      form.shapes[Out][index + 2] =
          reach(input[index + 2].extent, form.strides[index], taps.extent, form.dilations[index]);
      lastTap += (taps.extent - 1) * taps.sourceStride;
      taps.sourceStride = -taps.sourceStride;
    }
    CopyDimensions result = unpackedResult();
    for (size_t index = 0; index < spatial; ++index) {
      result[index + 2].extent = op.result.shape[index + 2];
      result[index + 2].start =
          (filter[index + 2].extent - 1) * form.dilations[index] - op.lowPadding[index];
    }
    // From [group x output, input] to [group, input, output].
    int64_t outputs = filter[0].extent / form.groups, outputStride = filter[0].sourceStride;
    filter[0] = {form.groups, outputs * outputStride, 0, form.groups};
    filter.insert(filter.begin() + 2, {outputs, outputStride, 0, outputs});
    finish(result);
    form.copies[Rhs].offsets[Lhs] += lastTap;
    form.shapes[Rhs][1] *= form.groups;
    form.shapes[Rhs].erase(form.shapes[Rhs].begin());
    return form;
  }

private:
  void padInput() {
    for (size_t index = 0; index < spatial; ++index) {
      input[index + 2].start = -op.lowPadding[index];
      input[index + 2].extent = reach(op.result.shape[index + 2], op.windowStrides[index],
                                      op.filter.shape[index + 2], op.filterDilations[index]);
    }
  }

  CopyDimensions unpackedResult() const {
    return whole({{}, form.shapes[Out], packedStrides(form.shapes[Out])});
  }

  ConvolutionForm finish(const CopyDimensions &result) {
    form.shapes[Lhs] = extentsOf(input);
    form.shapes[Rhs] = extentsOf(filter);
    form.copies[Lhs] = copyOf(op.inputType, input, packedStrides(form.shapes[Lhs]));
    form.copies[Rhs] = copyOf(op.inputType, filter, packedStrides(form.shapes[Rhs]));
    ElementType resultType = op.inputType == ElementType::F64 ? op.inputType : ElementType::F32;
    form.copies[Out] = copyOf(resultType, result, op.result.strides);
    return form;
  }

  const Convolution &op;
  size_t spatial;
  CopyDimensions input, filter;
  ConvolutionForm form;
};

Result<ConvolutionForm> choosePass(const Convolution &op) {
  FormBuilder builder(op);
  if (!allOnes(op.inputDilations)) {
    if (!allOnes(op.windowStrides) || op.batchGroups > 1)
      return makeError("it has input dilation together with strides or batch groups");
    return builder.backwardData();
  }
  bool hasWideFilter = spatialElements(op.filter) > spatialElements(op.result);
  if (op.batchGroups > 1 || (op.featureGroups == 1 && hasWideFilter))
    return builder.backwardFilter();
  return builder.forward();
}

} // namespace

Shape packedStrides(const Shape &shape) {
  Shape strides(shape.size(), 1);
  for (size_t dim = shape.size(); dim-- > 1;)
    strides[dim - 1] = strides[dim] * shape[dim];
  return strides;
}

Result<ConvolutionForm> formOf(const Convolution &op) {
  if (op.lowPadding.size() > 3)
    return makeError("it has more than three spatial dimensions");
  for (const StridedTensor *tensor : {&op.input, &op.filter, &op.result})
    if (elementCount(tensor->shape) == 0)
      return makeError("an operand is empty");
  SHOAL_LET(form, choosePass(op));
  for (Shape &shape : form.shapes) {
    if (checkedBytes(ElementType::U8, shape).value_or(INT64_MAX) > INT32_MAX)
      return makeError("an operand has 2^31 elements or more");
    shape.resize(std::max<size_t>(shape.size(), 4), 1);
  }
  form.strides.resize(form.shapes[Out].size() - 2, 1);
  form.dilations.resize(form.strides.size(), 1);
  return std::move(form);
}

} // namespace shoal::runtime::cuda
