#include "shoal/runtime/DeviceGroup.h"
#include "support/Text.h"

#include <algorithm>

namespace shoal::runtime {
namespace {

Result<int64_t> dimensionOf(const DeviceTensor &tensor, int64_t dim) {
  int64_t dims = std::ssize(tensor.shape);
  if (tensor.sparse)
    return makeError("a sparse tensor cannot be cut or joined");
  if (dim < -dims || dim >= dims)
    return makeError(describe(tensor.type, tensor.shape), " has no dimension ", dim);
  return dim < 0 ? dim + dims : dim;
}

/// The shape of the pieces joined along `dim`, if they are like `model` in all else.
Result<Shape> joinedShape(const DeviceTensors &pieces, std::string_view role,
                          const DeviceTensor &model, int64_t dim) {
  Shape joined = model.shape;
  joined[dim] = 0;
  for (size_t index = 0; index < pieces.size(); ++index) {
    const DeviceTensor &piece = pieces[index];
    Shape expected = model.shape;
    if (piece.shape.size() == expected.size())
      expected[dim] = piece.shape[dim];
    if (piece.sparse || piece.shape != expected || piece.type != model.type)
      return makeError(
          role, " ", index, " is ", piece.sparse ? "sparse" : describe(piece.type, piece.shape),
          ", but may differ from ", describe(model.type, model.shape), " only in dimension ", dim);
    joined[dim] += piece.shape[dim];
  }
  return joined;
}

Result<Shape> chunkSizesOf(int64_t length, int64_t devices, const Shape &given) {
  if (given.empty()) {
    Shape sizes(length == 0 ? devices : 0);
    for (int64_t start = 0, chunk = ceilDiv(length, devices); start < length; start += chunk)
      sizes.push_back(std::min(chunk, length - start));
    return sizes;
  }
  if (std::ssize(given) != devices)
    return makeError("there are ", countOf(std::ssize(given), "chunk size"), " for ",
                     countOf(devices, "device"));
  int64_t left = length;
  for (int64_t size : given)
    left = size < 0 || size > left ? -1 : left - size;
  if (left != 0)
    return makeError("the chunk sizes must not be negative, and must add up to ", length);
  return given;
}

} // namespace

Result<DeviceTensors> DeviceGroup::scatter(const DeviceTensor &source, const DeviceList &targets,
                                           const ScatterOptions &options) {
  SHOAL_TRY(checkSource(source));
  SHOAL_LET(dim, dimensionOf(source, options.dim));
  if (targets.empty())
    return makeError("at least one device is needed");
  for (int64_t index : targets)
    SHOAL_TRY(target(index));
  SHOAL_LET(sizes, chunkSizesOf(source.shape[dim], std::ssize(targets), options.chunkSizes));
  DeviceTensors pieces;
  int64_t start = 0;
  for (size_t index = 0; index < sizes.size(); start += sizes[index++]) {
    const std::shared_ptr<Device> &home = devices[targets[index]];
    DeviceTensor view = source.slice(dim, start, sizes[index]);
    SHOAL_LET(piece, home == source.device
                         ? view
                         : DeviceTensor::allocate(home, view.type, view.shape, source.order()));
    pieces.push_back(piece);
  }
  SHOAL_TRY(scatterInto(source, pieces, dim, options.streams));
  return pieces;
}

Status DeviceGroup::scatterInto(const DeviceTensor &source, const DeviceTensors &outputs,
                                int64_t dim, const std::vector<void *> &streams) {
  SHOAL_TRY(checkSource(source));
  SHOAL_TRY(checkOnDevices(outputs, "output"));
  SHOAL_LET(along, dimensionOf(source, dim));
  SHOAL_LET(joined, joinedShape(outputs, "output", source, along));
  if (joined != source.shape)
    return makeError("the outputs' lengths add up to ", joined[along], ", but the source's is ",
                     source.shape[along]);
  std::vector<void *> carriers = streams;
  carriers.resize(outputs.size());
  for (size_t index = 0; index < outputs.size(); ++index)
    SHOAL_TRY(outputs[index].device->checkStream(carriers[index]).within("stream ", index));

  Status status;
  int64_t start = 0;
  for (size_t index = 0; index < outputs.size() && status.ok();
       start += outputs[index++].shape[along])
    status = startCopy(source.slice(along, start, outputs[index].shape[along]), outputs[index],
                       carriers[index]);
  return finish(status);
}

Result<DeviceTensor> DeviceGroup::gather(const DeviceTensors &inputs, int64_t dim,
                                         std::optional<int64_t> destination) {
  SHOAL_TRY(checkOnDevices(inputs, "input"));
  const DeviceTensor &first = inputs.front();
  SHOAL_LET(along, dimensionOf(first, dim));
  SHOAL_LET(shape, joinedShape(inputs, "input", first, along));
  SHOAL_LET(index, orCurrent(destination));
  SHOAL_LET(home, device(index));
  bool shareOrder = std::ranges::all_of(
      inputs, [&](const DeviceTensor &input) { return input.order() == first.order(); });
  SHOAL_LET(result,
            DeviceTensor::allocate(home, first.type, shape, shareOrder ? first.order() : Shape()));
  SHOAL_TRY(gatherInto(inputs, result, along));
  return std::move(result);
}

Status DeviceGroup::gatherInto(const DeviceTensors &inputs, const DeviceTensor &output,
                               int64_t dim) {
  SHOAL_TRY(checkOnDevices(inputs, "input"));
  SHOAL_TRY(checkSource(output).within("the output"));
  const DeviceTensor &first = inputs.front();
  SHOAL_LET(along, dimensionOf(first, dim));
  SHOAL_LET(shape, joinedShape(inputs, "input", first, along));
  if (output.sparse || output.shape != shape || output.type != first.type)
    return makeError("the output is ",
                     output.sparse ? "sparse" : describe(output.type, output.shape),
                     ", but the inputs make ", describe(first.type, shape));
  Status status;
  int64_t start = 0;
  for (size_t index = 0; index < inputs.size() && status.ok();
       start += inputs[index++].shape[along])
    status = startCopy(inputs[index], output.slice(along, start, inputs[index].shape[along]));
  return finish(status);
}

} // namespace shoal::runtime
