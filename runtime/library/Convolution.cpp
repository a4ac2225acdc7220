#include "library/CallReader.h"

#include <algorithm>

namespace shoal::runtime {
namespace {

constexpr int64_t maxStep = int64_t{1} << 31;
/// By ConvolutionPass::Tensor.
constexpr std::array tensorNames{"image", "filter", "features"};
constexpr std::array<std::string_view, 3> passNames{
    "convolution.input_gradient", "convolution.filter_gradient", "convolution.forward"};

CallOperand operandOf(const char *name, ElementType type, const StridedTensor &tensor,
                      bool isWritten) {
  return {name, type, tensor.address, tensor.shape, tensor.strides, !isWritten, isWritten};
}

StridedTensor readTensor(CallReader &reader, const char *name, ElementType type, bool isWritten,
                         size_t spatial) {
  const CallOperand &operand = reader.operand(name, isWritten);
  reader.require(operand.shape.size() == spatial + 2, "its dimensions disagree");
  reader.require(operand.type == type && isFloat(type) && operand.isRead != isWritten,
                 "its types disagree");
  return {operand.address, operand.shape, operand.strides};
}

/// One number for each spatial dimension, none of them below `least`.
Shape readSteps(CallReader &reader, const char *name, size_t spatial, int64_t least) {
  auto steps = reader.attribute<Shape>(name);
  auto isValid = [&](int64_t step) { return step >= least && step < maxStep; };
  reader.require(spatial <= maxWindows,
                 concat("it has more than ", maxWindows, " spatial dimensions"));
  reader.require(steps.size() == spatial && std::ranges::all_of(steps, isValid),
                 concat("its ", name, " are not valid"));
  return steps;
}

int64_t readGroups(CallReader &reader, const char *name) {
  auto groups = reader.attribute<int64_t>(name, 1);
  reader.require(groups > 0 && groups < maxStep, "its group counts are not valid");
  return groups;
}

/// Two for each term of each element of the features.
int64_t flopsOf(const Shape &features, const Shape &filter) {
  int64_t flops = 2;
  for (int64_t size : features)
    flops = saturatingProduct({flops, size});
  for (size_t dim = 1; dim < filter.size(); ++dim)
    flops = saturatingProduct({flops, filter[dim]});
  return flops;
}

ElementType firstTypeOf(const LibraryCall &call) {
  return call.operands.empty() ? ElementType::F32 : call.operands.front().type;
}

size_t spatialCountOf(const LibraryCall &call) {
  return call.operands.empty() ? 0 : std::max<size_t>(call.operands.front().shape.size(), 2) - 2;
}

} // namespace

LibraryCall Convolution::toCall() const {
  LibraryCall call{.name = "convolution",
                   .attributes = {{"strides", windowStrides},
                                  {"low_paddings", lowPadding},
                                  {"input_dilations", inputDilations},
                                  {"filter_dilations", filterDilations},
                                  {"feature_groups", featureGroups},
                                  {"batch_groups", batchGroups}},
                   .operands = {operandOf("input", inputType, input, false),
                                operandOf("filter", inputType, filter, false),
                                operandOf("result", sumTypeOf(inputType), result, true)},
                   .flops = flopsOf(result.shape, filter.shape)};
  // The zeros between a dilated input's elements are no work.
  for (int64_t dilation : inputDilations)
    call.flops /= std::max<int64_t>(dilation, 1);
  return call;
}

Result<Convolution> Convolution::of(const LibraryCall &call) {
  CallReader reader(call);
  ElementType type = firstTypeOf(call);
  size_t spatial = spatialCountOf(call);
  Convolution op{type,
                 readTensor(reader, "input", type, false, spatial),
                 readTensor(reader, "filter", type, false, spatial),
                 readTensor(reader, "result", sumTypeOf(type), true, spatial),
                 readSteps(reader, "strides", spatial, 1),
                 readSteps(reader, "low_paddings", spatial, -maxStep),
                 readSteps(reader, "input_dilations", spatial, 1),
                 readSteps(reader, "filter_dilations", spatial, 1),
                 readGroups(reader, "feature_groups"),
                 readGroups(reader, "batch_groups")};
  SHOAL_TRY(reader.finish());
  const Shape &input = op.input.shape, &filter = op.filter.shape, &result = op.result.shape;
  reader.require(op.featureGroups == 1 || op.batchGroups == 1, "its group counts are not valid");
  reader.require(input[0] == saturatingProduct({result[0], op.batchGroups}) &&
                     input[1] == saturatingProduct({filter[1], op.featureGroups}) &&
                     filter[0] == result[1] && filter[0] % (op.featureGroups * op.batchGroups) == 0,
                 "its batch or feature sizes disagree");
  SHOAL_TRY(reader.finish());
  return op;
}

LibraryCall ConvolutionPass::toCall() const {
  LibraryCall call{.name = std::string(passNames[sought]),
                   .attributes = {{"strides", strides},
                                  {"low_paddings", lowPadding},
                                  {"high_paddings", highPadding},
                                  {"dilations", dilations},
                                  {"groups", groups}},
                   .flops = flopsOf(tensors[Features].shape, tensors[Filter].shape)};
  for (Tensor tensor : {Image, Filter, Features})
    call.operands.push_back(
        operandOf(tensorNames[tensor], type, tensors[tensor], tensor == sought));
  if (allowsTf32)
    call.attributes[tf32Attribute] = int64_t{1};
  return call;
}

Result<ConvolutionPass> ConvolutionPass::of(const LibraryCall &call) {
  CallReader reader(call);
  size_t spatial = spatialCountOf(call);
  size_t sought = std::ranges::find(passNames, call.name) - passNames.begin();
  reader.require(sought < passNames.size(), "this release has no such call; upgrade Shoal");
  ConvolutionPass op{static_cast<Tensor>(sought), firstTypeOf(call)};
  for (Tensor tensor : {Image, Filter, Features})
    op.tensors[tensor] =
        readTensor(reader, tensorNames[tensor], op.type, tensor == sought, spatial);
  op.strides = readSteps(reader, "strides", spatial, 1);
  op.lowPadding = readSteps(reader, "low_paddings", spatial, 0);
  op.highPadding = readSteps(reader, "high_paddings", spatial, 0);
  op.dilations = readSteps(reader, "dilations", spatial, 1);
  op.groups = readGroups(reader, "groups");
  op.allowsTf32 = reader.attribute<int64_t>(tf32Attribute) != 0;
  SHOAL_TRY(reader.finish());

  const Shape &image = op.tensors[Image].shape, &filter = op.tensors[Filter].shape,
              &features = op.tensors[Features].shape;
  reader.require(image[0] == features[0] && filter[0] == features[1] &&
                     image[1] == saturatingProduct({filter[1], op.groups}) &&
                     filter[0] % op.groups == 0,
                 "its batch or feature sizes disagree");
  for (size_t at = 0; at < spatial; ++at) {
    int64_t room = image[at + 2] + op.lowPadding[at] + op.highPadding[at] - 1 -
                   saturatingProduct({std::max<int64_t>(filter[at + 2] - 1, 0), op.dilations[at]});
    reader.require(room >= 0 && features[at + 2] == room / op.strides[at] + 1,
                   "its spatial sizes disagree");
  }
  SHOAL_TRY(reader.finish());
  return op;
}

} // namespace shoal::runtime
