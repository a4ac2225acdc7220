// The batch normalization ops, written out as sums and maps so that they split like any others.
#include "StableHlo/Lowerings.h"

using namespace mlir;

namespace shoal::importer {
namespace {

using Args = ArrayRef<Scalar>;
using Formula = function_ref<Scalar(Args)>;

/// Computes in f32 or wider, on tensors of the operand's shape and on one value per feature.
class Features {
public:
  /// The operands before `vectorsEnd`, all but the first, hold one value per feature.
  Features(SourceOp &op, unsigned vectorsEnd)
      : op(op), b(op.b), shape(shapeOf(op.inputs[0])), dim(op.integer("feature_index")),
        element(accumulatorOf(op.element(0))) {
    auto written = dyn_cast_if_present<FloatAttr>(op.attribute("epsilon"));
    if (!op.requireFloats() || !op.requireDims(dim, std::ssize(shape), "dimensions") ||
        !op.require(written != nullptr, "needs a float for 'epsilon'"))
      return;
    epsilon = written.getValueAsDouble();
    for (unsigned i = 1; i < op.inputs.size(); ++i)
      op.requireShape(op.inputs[i], i < vectorsEnd ? shape.slice(dim, 1) : shape, "operand");
  }

  Value input(unsigned i) const { return buildConvert(b, op.inputs[i], op.element(0), element); }
  Value output(Value value) const { return buildConvert(b, value, element, op.element(0)); }

  Scalar inverseDeviation(Scalar variance) const { return 1 / sqrt(variance + epsilon); }

  /// How many elements each feature has.
  double count() const {
    return static_cast<double>(
        ShapedType::getNumElements(pick(shape, otherDims(std::ssize(shape), dim))));
  }

  Value map(ValueRange inputs, Formula formula) const {
    return apply(inputs, b.empty(shape, element), formula);
  }

  Value sum(ValueRange inputs, Formula term) const {
    return apply(inputs, b.zeros(shape[dim], element), [&](Args x) { return x.back() + term(x); });
  }

  /// `scale * (input - mean) / deviation + offset`, from the first three operands.
  Value normalize(Value mean, Value variance) const {
    return output(map({input(0), input(1), input(2), mean, variance}, [&](Args x) {
      return (x[1] * (x[0] - x[3]) * inverseDeviation(x[4])) + x[2];
    }));
  }

private:
  Value apply(ValueRange inputs, Value output, Formula formula) const {
    Values operands = inputs;
    operands.push_back(output);
    auto maps = llvm::map_to_vector(operands, [&](Value operand) {
      return rankOf(operand) == 1 ? b.project(std::ssize(shape), dim)
                                  : b.getMultiDimIdentityMap(shape.size());
    });
    return b
        .generic(inputs, output, maps,
                 [&](ValueRange x) {
                   return Values{
                       formula(llvm::map_to_vector(x, [&](Value v) { return Scalar(b, v); }))};
                 })
        .getResult(0);
  }

  SourceOp &op;
  TensorBuilder &b;
  Dims shape;
  int64_t dim;
  Type element;
  double epsilon = 0;
};

Values lowerInference(SourceOp &op) {
  Features features(op, 5);
  return op.ok() ? Values{features.normalize(features.input(3), features.input(4))} : Values();
}

Values lowerTraining(SourceOp &op) {
  Features features(op, 3);
  if (!op.ok())
    return {};
  Value input = features.input(0);
  Value mean = features.sum(input, [&](Args x) { return x[0] / features.count(); });
  Value variance = features.sum({input, mean}, [&](Args x) {
    Scalar centered = x[0] - x[1];
    return centered * centered / features.count();
  });
  return {features.normalize(mean, variance), features.output(mean), features.output(variance)};
}

Values lowerGradient(SourceOp &op) {
  Features features(op, 4);
  if (!op.ok())
    return {};
  Value variance = features.input(3), gradient = features.input(4);
  Value normalized = features.map({features.input(0), features.input(2), variance}, [&](Args x) {
    return (x[0] - x[1]) * features.inverseDeviation(x[2]);
  });
  Value ofOffset = features.sum(gradient, [](Args x) { return x[0]; });
  Value ofScale = features.sum({gradient, normalized}, [](Args x) { return x[0] * x[1]; });
  Value ofInput = features.map(
      {features.input(1), variance, gradient, ofOffset, normalized, ofScale}, [&](Args x) {
        return x[0] * features.inverseDeviation(x[1]) *
               (x[2] - ((x[3] + (x[4] * x[5])) / features.count()));
      });
  return {features.output(ofInput), features.output(ofScale), features.output(ofOffset)};
}

constexpr Lowering lowerings[] = {
    {"batch_norm_grad", lowerGradient, 5, 3},
    {"batch_norm_inference", lowerInference, 5},
    {"batch_norm_training", lowerTraining, 3, 3},
};

} // namespace

ArrayRef<Lowering> batchNormLowerings() { return lowerings; }

} // namespace shoal::importer
