#include "Rewrite/Rewriting.h"
#include "shoal/runtime/Library.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_GPULOWERCONVOLUTIONSPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

using enum runtime::ConvolutionPass::Tensor;

/// A tensor whose dimensions `dims` are (batch, channels, spatial...).
struct View {
  /// Looks through transposes and reversals.
  View(Value value, ArrayRef<int64_t> order) : tensor(value), dims(order), isReversed(dims.size()) {
    while (Operation *producer = tensor.getDefiningOp()) {
      auto generic = dyn_cast<linalg::GenericOp>(producer);
      OpOperand *copied = generic ? getCopiedOperand(generic) : nullptr;
      if (auto reverse = dyn_cast<prim::ReverseOp>(producer)) {
        for (int64_t dim : reverse.getDims())
          isReversed.flip(llvm::find(dims, dim) - dims.begin());
        tensor = reverse.getInput();
      } else if (copied && generic.getMatchingIndexingMap(copied).isPermutation() &&
                 !keepsOrder(producer)) {
        Shape sourceDims = getDims(inversePermutation(generic.getMatchingIndexingMap(copied)));
        for (int64_t &dim : dims)
          dim = sourceDims[dim];
        tensor = copied->get();
      } else {
        break;
      }
    }
  }

  int64_t size(size_t place) const { return shapeOf(tensor)[dims[place]]; }
  Shape spatialSizes() const {
    return llvm::map_to_vector<6>(ArrayRef(dims).drop_front(2),
                                  [&](int64_t dim) { return shapeOf(tensor)[dim]; });
  }
  bool isInnermost(size_t place) const {
    return product(shapeOf(tensor).drop_front(dims[place] + 1)) == 1 && size(place) > 1;
  }

  View exchanged() const {
    View view = *this;
    std::swap(view.dims[0], view.dims[1]);
    view.isReversed[0] = isReversed[1], view.isReversed[1] = isReversed[0];
    return view;
  }

  Value tensor;
  Shape dims;
  llvm::SmallBitVector isReversed;
};

/// From (batch, channels, spatial...) to (batch, spatial..., channels).
Shape channelsLast(ArrayRef<int64_t> items) {
  Shape moved(items);
  std::rotate(moved.begin() + 1, moved.begin() + 2, moved.end());
  return moved;
}

/// `middle` for the spatial dimensions, between the two others.
Shape around(int64_t first, ArrayRef<int64_t> middle, int64_t last) {
  Shape all{first};
  all.append(middle.begin(), middle.end());
  all.push_back(last);
  return all;
}

bool allOnes(ArrayRef<int64_t> values) {
  return llvm::all_of(values, [](int64_t each) { return each == 1; });
}

class ConvolutionLowering {
public:
  explicit ConvolutionLowering(prim::ConvolutionOp op)
      : op(op), rewriter(op), input(op.getInput(), op.getInputDims()),
        filter(op.getFilter(), op.getFilterDims()), resultDims(op.getResultDims()),
        type(elementTypeOf(op.getInput())), low(op.getLow()), strides(op.getStrides()),
        dilations(op.getFilterDilations()), groups(op.getFeatureGroups() * op.getBatchGroups()) {
    // The library rounds its sums to the operands' type. TF32 holds any 16-bit float exactly.
    allowsTf32 = type.isF32() == op.getRelaxed() && !type.isF64();
    if (!op.getRelaxed())
      type = elementTypeOf(op);
    for (int64_t dim : ArrayRef(resultDims).drop_front(2))
      resultSizes.push_back(shapeOf(op)[dim]);
  }

  void rewrite() {
    Value result = isInputGradient()    ? buildInputGradient()
                   : isFilterGradient() ? buildFilterGradient()
                                        : buildForward();
    result = transpose(result, invertPermutationVector(channelsLast(resultDims)));
    Operation *user = op->hasOneUse() ? *op->user_begin() : nullptr;
    if (getConvertedOperand<arith::TruncFOp>(user) && elementTypeOf(user->getResult(0)) == type) {
      replaceOp(user, result);
      op.erase();
    } else {
      replaceOp(op, convert(result, elementTypeOf(op)));
    }
  }

private:
  /// The padding in front of the image, if the op is the gradient of an image.
  Shape getImagePadding() {
    Shape padding;
    for (auto [taps, dilation, before] : llvm::zip(filter.spatialSizes(), dilations, low))
      padding.push_back((taps - 1) * dilation - before);
    return padding;
  }

  // With no dilated input either form gives the answer, and the filter's layout says which is
  // meant.
  bool isInputGradient() {
    if (!allOnes(strides) || op.getBatchGroups() > 1)
      return false;
    for (auto [taps, dilation, before, after, step] :
         llvm::zip(filter.spatialSizes(), dilations, low, op.getHigh(), op.getInputDilations()))
      if (before > (taps - 1) * dilation || after - step >= (taps - 1) * dilation)
        return false;
    return !allOnes(op.getInputDilations()) || filter.isReversed.any() ||
           (allOnes(filter.spatialSizes()) && filter.isInnermost(0) && !input.isInnermost(0));
  }

  bool isFilterGradient() {
    return op.getBatchGroups() > 1 ||
           (op.getFeatureGroups() == 1 &&
            (input.isInnermost(0) || product(filter.spatialSizes()) > product(resultSizes)));
  }

  Value buildForward() {
    Value image = buildImage(input, filter.spatialSizes(), resultSizes);
    return buildPass(Features, image, arrange(filter),
                     around(input.size(0), resultSizes, filter.size(0)));
  }

  // It sums over what the op calls features, and strides and dilations trade places.
  Value buildFilterGradient() {
    std::swap(strides, dilations);
    std::swap(resultDims[0], resultDims[1]);
    Value image = buildImage(input.exchanged(), resultSizes, filter.spatialSizes());
    return buildPass(Filter, image, arrange(filter.exchanged()),
                     around(filter.size(0), resultSizes, input.size(0) / groups));
  }

  Value buildInputGradient() {
    low = getImagePadding();
    strides = Shape(op.getInputDilations());
    chooseHigh(resultSizes, filter.spatialSizes(), input.spatialSizes());
    View own = filter.exchanged();
    own.isReversed.flip();
    own.isReversed[0] = !own.isReversed[0], own.isReversed[1] = !own.isReversed[1];
    Value weights = arrange(own);
    if (groups > 1) {
      int64_t outputs = filter.size(1), channels = filter.size(0) / groups;
      weights = rewriter.reshape(weights, {outputs, product(own.spatialSizes()), groups, channels});
      weights = rewriter.reshape(transpose(weights, {2, 0, 1, 3}),
                                 around(groups * outputs, own.spatialSizes(), channels));
    }
    return buildPass(Image, weights, arrange(input),
                     around(input.size(0), resultSizes, filter.size(0)));
  }

  /// Any amount within one stride gives the same features; libraries do best with `low`'s own.
  void chooseHigh(ArrayRef<int64_t> pixels, ArrayRef<int64_t> taps, ArrayRef<int64_t> features) {
    for (size_t at = 0; at < low.size(); ++at) {
      int64_t least = (features[at] - 1) * strides[at] + (taps[at] - 1) * dilations[at] + 1 -
                      pixels[at] - low[at];
      high.push_back(std::clamp(std::max<int64_t>(low[at], 0), least, least + strides[at] - 1));
    }
  }

  /// Writes out what the library cannot do to an image: dilating it, and cutting it.
  Value buildImage(const View &view, ArrayRef<int64_t> taps, ArrayRef<int64_t> features) {
    Shape pixels = view.spatialSizes(), between, before, after;
    for (auto [size, dilation] : llvm::zip(pixels, op.getInputDilations())) {
      size = (size - 1) * dilation + 1;
      between.push_back(dilation - 1);
    }
    chooseHigh(pixels, taps, features);
    // Cutting at one end may need the padding of the other.
    for (auto [first, last] : llvm::zip(low, high)) {
      bool cuts = first < 0 || last < 0;
      before.push_back(cuts ? std::exchange(first, 0) : 0);
      after.push_back(cuts ? std::exchange(last, 0) : 0);
    }
    return rewriter.pad(arrange(view), around(0, before, 0), around(0, after, 0),
                        around(0, between, 0));
  }

  Value convert(Value value, Type wanted) {
    return rewriter.copy(value, rewriter.getMultiDimIdentityMap(shapeOf(value).size()),
                         shapeOf(value), wanted);
  }

  /// Dimensions of size 1 move for free.
  Value transpose(Value value, ArrayRef<int64_t> order) {
    auto isLong = [&](int64_t dim) { return shapeOf(value)[dim] > 1; };
    if (llvm::is_sorted(llvm::filter_to_vector(order, isLong)))
      return rewriter.reshape(value, applyPermutation(shapeOf(value), order));
    return rewriter.transpose(value, order);
  }

  Value arrange(const View &view) {
    Shape reversed;
    for (unsigned place : view.isReversed.set_bits())
      if (view.size(place) > 1)
        reversed.push_back(view.dims[place]);
    llvm::sort(reversed);
    Value value =
        reversed.empty() ? view.tensor : prim::ReverseOp::create(rewriter, view.tensor, reversed);
    return convert(transpose(value, channelsLast(view.dims)), type);
  }

  /// The library wants at least two spatial dimensions, and for tensor cores 16 bytes of channels.
  Value buildPass(runtime::ConvolutionPass::Tensor sought, Value first, Value second,
                  const Shape &resultShape) {
    size_t missing = 2 - std::min<size_t>(low.size(), 2);
    auto lengthened = [&](Shape items, int64_t filler, size_t place) {
      items.insert(items.begin() + place, missing, filler);
      return items;
    };
    bool usesTensorCores = groups == 1 && (elementBytes(type) == 2 || allowsTf32);
    int64_t unit = usesTensorCores ? 16 / elementBytes(type) : 1;
    auto padded = [&](Shape shape, bool isFilter) {
      shape.back() = llvm::alignTo(shape.back(), unit);
      shape.front() = llvm::alignTo(shape.front(), isFilter ? unit : 1);
      return shape;
    };
    auto prepare = [&](Value value, bool isFilter) {
      Shape shape = padded(Shape(shapeOf(value)), isFilter);
      return rewriter.reshape(rewriter.resize(value, shape), lengthened(shape, 1, 1));
    };
    first = prepare(first, sought == Image), second = prepare(second, sought == Features);
    Shape shape = padded(resultShape, sought == Filter);
    Value result = kernel::ConvolutionPassOp::create(
        rewriter, RankedTensorType::get(lengthened(shape, 1, 1), type), first, second, sought,
        lengthened(strides, 1, 0), lengthened(low, 0, 0), lengthened(high, 0, 0),
        lengthened(dilations, 1, 0), groups, allowsTf32);
    return rewriter.resize(rewriter.reshape(result, shape), resultShape);
  }

  prim::ConvolutionOp op;
  TensorBuilder rewriter;
  View input, filter;
  Shape resultDims, resultSizes;
  Type type;
  Shape low, high, strides, dilations;
  int64_t groups;
  bool allowsTf32 = false;
};

struct GpuLowerConvolutionsPass : impl::GpuLowerConvolutionsPassBase<GpuLowerConvolutionsPass> {
  void runOnOperation() override {
    SmallVector<prim::ConvolutionOp> convolutions;
    walkStep(getOperation(), [&](Operation *op) {
      auto convolution = dyn_cast<prim::ConvolutionOp>(op);
      if (convolution && convolution.getLow().size() <= 3 && countOf(convolution) > 0 &&
          countOf(convolution.getInput()) > 0 && countOf(convolution.getFilter()) > 0)
        convolutions.push_back(convolution);
    });
    for (prim::ConvolutionOp op : convolutions)
      ConvolutionLowering(op).rewrite();
  }
};

} // namespace
} // namespace shoal::codegen
