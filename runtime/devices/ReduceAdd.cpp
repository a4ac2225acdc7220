#include "devices/Buckets.h"
#include "support/Text.h"

#include <algorithm>

namespace shoal::runtime {
namespace {

const Shape &wholeShape(const DeviceTensor &tensor) {
  return tensor.sparse ? tensor.sparse->shape : tensor.shape;
}

bool allSparse(const DeviceTensors &tensors) {
  return std::ranges::all_of(tensors,
                             [](const DeviceTensor &tensor) { return tensor.sparse != nullptr; });
}

Status checkAlike(const DeviceTensors &inputs) {
  const DeviceTensor &first = inputs.front();
  for (size_t index = 1; index < inputs.size(); ++index)
    if (inputs[index].type != first.type || wholeShape(inputs[index]) != wholeShape(first))
      return makeError("input ", index, " is ",
                       describe(inputs[index].type, wholeShape(inputs[index])), ", but input 0 is ",
                       describe(first.type, wholeShape(first)));
  return {};
}

Result<DeviceTensors> allDense(DeviceTensors tensors) {
  for (DeviceTensor &tensor : tensors) {
    SHOAL_LET(dense, toDense(tensor));
    tensor = dense;
  }
  return tensors;
}

/// The input that starts the sum, and then the rest.
DeviceTensors rootFirst(DeviceTensors inputs, size_t root) {
  std::rotate(inputs.begin(), inputs.begin() + root, inputs.begin() + root + 1);
  return inputs;
}

} // namespace

Result<DeviceTensor> DeviceGroup::addDense(const DeviceTensors &inputs, size_t root) {
  const DeviceTensor &own = inputs[root];
  SHOAL_LET(sum, DeviceTensor::allocate(own.device, own.type, own.shape));
  if (suitsNccl(inputs)) {
    DeviceTensors targets(inputs.size());
    targets[root] = sum;
    SHOAL_TRY(runOnNccl(CollectiveKind::Reduce, inputs, targets, root));
    return std::move(sum);
  }
  // Aligned, so that the kernel can move whole vectors.
  int64_t stride = roundUp(own.elements(), 16), peers = 0;
  SHOAL_LET(parts, DeviceTensor::allocate(own.device, own.type, {std::ssize(inputs), stride}));
  for (const DeviceTensor &input : rootFirst(inputs, root))
    if (Status status = startCopy(input, parts.viewAt(peers++ * stride, own.shape)); !status.ok())
      return finish(status);
  Segment segment{.source = parts.data.get(),
                  .target = sum.data.get(),
                  .columns = own.elements(),
                  .peerStride = stride};
  SHOAL_TRY(finish(own.device->transform({own.type, own.type, peers}, {&segment, 1})));
  return std::move(sum);
}

/// Entries with equal coordinates add up, so the sum is all the entries.
Result<DeviceTensor> DeviceGroup::addSparse(const DeviceTensors &inputs, size_t root) {
  DeviceTensors values = rootFirst(inputs, root), indices;
  for (DeviceTensor &tensor : values) {
    indices.push_back(std::exchange(tensor.sparse, nullptr)->indices);
    if (indices.back().shape[0] != indices.front().shape[0])
      return makeError("the inputs differ in how many of their dimensions are sparse");
  }
  SHOAL_LET(sum, gather(values, 0, inputs[root].device->index()));
  SHOAL_LET(coordinates, gather(indices, 1, inputs[root].device->index()));
  sum.sparse = std::make_shared<SparseIndex>(SparseIndex{wholeShape(inputs[root]), coordinates});
  return std::move(sum);
}

Result<DeviceTensor> DeviceGroup::reduceAdd(const DeviceTensors &inputs,
                                            std::optional<int64_t> destination) {
  SHOAL_TRY(checkOnDevices(inputs, "input"));
  SHOAL_TRY(checkAlike(inputs));
  SHOAL_LET(index, orCurrent(destination));
  SHOAL_LET(home, device(index));
  auto last = std::ranges::find(inputs.rbegin(), inputs.rend(), home, &DeviceTensor::device);
  if (last == inputs.rend())
    return makeError("no input is on the destination, ", home->name());
  size_t root = inputs.rend() - last - 1;
  if (inputs.size() == 1)
    return inputs.front();
  if (allSparse(inputs))
    return addSparse(inputs, root);
  SHOAL_LET(dense, allDense(inputs));
  return addDense(dense, root);
}

Result<DeviceTensors> DeviceGroup::reduceAddCoalesced(const std::vector<DeviceTensors> &inputs,
                                                      std::optional<int64_t> destination,
                                                      int64_t bucketBytes) {
  if (inputs.empty())
    return makeError("at least one list of tensors is needed");
  size_t count = inputs.front().size();
  for (size_t row = 0; row < inputs.size(); ++row)
    if (inputs[row].size() != count)
      return makeError("list ", row, " has ", countOf(std::ssize(inputs[row]), "tensor"),
                       ", but list 0 has ", count);

  DeviceTensors sums(count);
  std::vector<DeviceTensors> dense(inputs.size());
  std::vector<size_t> densePositions;
  for (size_t position = 0; position < count; ++position) {
    DeviceTensors column;
    for (const DeviceTensors &list : inputs)
      column.push_back(list[position]);
    SHOAL_TRY(checkOnDevices(column, "input").within("tensor ", position));
    SHOAL_TRY(checkAlike(column).within("tensor ", position));
    for (size_t row = 0; row < inputs.size(); ++row)
      if (column[row].device != inputs[row].front().device)
        return makeError("the tensors of list ", row, " are not all on one device");
    if (allSparse(column)) {
      SHOAL_LET(sum, reduceAdd(column, destination));
      sums[position] = sum;
      continue;
    }
    SHOAL_LET(filled, allDense(column));
    for (size_t row = 0; row < inputs.size(); ++row)
      dense[row].push_back(filled[row]);
    densePositions.push_back(position);
  }

  for (const std::vector<size_t> &bucket :
       planBuckets(dense.front(), bucketBytes, BucketRule::CloseBeforeOverflow)) {
    DeviceTensors flats;
    for (const DeviceTensors &list : dense) {
      SHOAL_LET(flat, flatten(pick(list, bucket)));
      flats.push_back(flat);
    }
    SHOAL_LET(sum, reduceAdd(flats, destination));
    DeviceTensors views = unflatten(sum, pick(dense.front(), bucket));
    for (size_t index = 0; index < bucket.size(); ++index)
      sums[densePositions[bucket[index]]] = views[index];
  }
  return sums;
}

} // namespace shoal::runtime
