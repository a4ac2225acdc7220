#include "shoal/runtime/DeviceTensor.h"

#include "collectives/Combine.h"
#include "kernels/cpu/Product.h"

#include <cstring>
#include <numeric>

namespace shoal::runtime {
namespace {

std::vector<int64_t> rowMajorOrder(size_t dims) {
  std::vector<int64_t> order(dims);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Shape stridesOf(const Shape &shape, const std::vector<int64_t> &order) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    strides[*dim] = stride;
    stride *= std::max<int64_t>(shape[*dim], 1);
  }
  return strides;
}

/// The copy's loops over bytes, outermost first, with those that continue each other merged.
Nest loopsOf(const DeviceTensor &source, const DeviceTensor &target) {
  int64_t bytes = elementBytes(source.type);
  Nest loops{{bytes, {1, 0, 1}}};
  std::vector<int64_t> order = target.order();
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    Loop loop{source.shape[*dim], {source.strides[*dim] * bytes, 0, target.strides[*dim] * bytes}};
    Loop &inner = loops.front();
    if (loop.extent == 1 || (loop.strides[Lhs] == inner.strides[Lhs] * inner.extent &&
                             loop.strides[Out] == inner.strides[Out] * inner.extent))
      inner.extent *= loop.extent;
    else
      loops.insert(loops.begin(), loop);
  }
  return loops;
}

Status checkSparse(const DeviceTensor &values, const SparseIndex &index) {
  const DeviceTensor &indices = index.indices;
  SHOAL_TRY(checkTensor(indices));
  if (indices.type != ElementType::I64 || indices.shape.size() != 2 || indices.sparse ||
      indices.device != values.device)
    return makeError("a sparse tensor's indices must be an i64 matrix on the device of its values");
  if (!checkedBytes(values.type, index.shape) || indices.shape[0] > std::ssize(index.shape))
    return makeError("a sparse tensor's shape is not valid");
  Shape expected(index.shape.begin() + indices.shape[0], index.shape.end());
  expected.insert(expected.begin(), indices.shape[1]);
  if (values.shape != expected)
    return makeError("a sparse tensor's values are ", describe(values.type, values.shape),
                     ", but its indices call for ", describe(values.type, expected));
  return {};
}

} // namespace

Result<DeviceTensor> DeviceTensor::allocate(std::shared_ptr<Device> device, ElementType type,
                                            Shape shape, const std::vector<int64_t> &order) {
  std::optional<int64_t> bytes = checkedBytes(type, shape);
  std::vector<int64_t> rowMajor = rowMajorOrder(shape.size());
  if (!device || !bytes || (!order.empty() && !std::ranges::is_permutation(order, rowMajor)))
    return makeError("cannot allocate ", describe(type, shape),
                     ": its device, shape or order is not valid");
  SHOAL_LET(data, device->allocate(*bytes));
  Shape strides = stridesOf(shape, order.empty() ? rowMajor : order);
  return DeviceTensor{std::move(device), type, std::move(shape), std::move(strides),
                      std::move(data)};
}

bool DeviceTensor::isContiguous() const {
  Shape packed = stridesOf(shape, rowMajorOrder(shape.size()));
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (shape[dim] > 1 && strides[dim] != packed[dim])
      return elements() == 0;
  return true;
}

std::vector<int64_t> DeviceTensor::order() const {
  std::vector<int64_t> dims = rowMajorOrder(shape.size());
  std::ranges::stable_sort(dims, std::greater<>(),
                           [&](int64_t dim) { return std::pair(strides[dim], shape[dim] > 1); });
  return dims;
}

DeviceTensor DeviceTensor::slice(int64_t dim, int64_t start, int64_t length) const {
  DeviceTensor view = *this;
  view.shape[dim] = length;
  if (view.elements() > 0)
    view.data = {data, data.get() + start * strides[dim] * elementBytes(type)};
  return view;
}

DeviceTensor DeviceTensor::viewAt(int64_t offset, Shape viewShape) const {
  Shape viewStrides = stridesOf(viewShape, rowMajorOrder(viewShape.size()));
  return {device,
          type,
          std::move(viewShape),
          std::move(viewStrides),
          {data, data.get() + offset * elementBytes(type)}};
}

Status checkTensor(const DeviceTensor &tensor) {
  if (!tensor.device || !checkedBytes(tensor.type, tensor.shape) ||
      tensor.strides.size() != tensor.shape.size() ||
      std::ranges::any_of(tensor.strides, [](int64_t stride) { return stride < 0; }) ||
      (!tensor.data && tensor.elements() > 0))
    return makeError("a tensor lacks a device or memory, or its shape or strides are not valid");
  return tensor.sparse ? checkSparse(tensor, *tensor.sparse) : Status();
}

Status startCopy(const DeviceTensor &source, const DeviceTensor &target, void *stream) {
  SHOAL_TRY(checkTensor(source));
  SHOAL_TRY(checkTensor(target));
  if (source.type != target.type || source.shape != target.shape)
    return makeError("cannot copy ", describe(source.type, source.shape), " into ",
                     describe(target.type, target.shape));
  if (source.elements() == 0 || (source.data == target.data && source.strides == target.strides))
    return {};
  Nest loops = loopsOf(source, target);
  if (loops.size() == 1)
    loops.insert(loops.begin(), Loop{});
  Loop run = loops.back(), rows = loops[loops.size() - 2];
  loops.resize(loops.size() - 2);
  bool sourceCarries = source.device->isGpu() && !target.device->isGpu();
  Device &carrier = sourceCarries ? *source.device : *target.device;
  for (int64_t index = 0; index < extentOf(loops); ++index)
    SHOAL_TRY(carrier.copy({source.data.get() + positionAt(loops, Lhs, index).offset,
                            target.data.get() + positionAt(loops, Out, index).offset, run.extent,
                            rows.extent, rows.strides[Lhs], rows.strides[Out]},
                           sourceCarries ? *target.device : *source.device, stream));
  return {};
}

Result<DeviceTensor> copyTo(const std::shared_ptr<Device> &device, const DeviceTensor &source,
                            bool keepOrder) {
  SHOAL_TRY(checkTensor(source));
  SHOAL_LET(copy, DeviceTensor::allocate(device, source.type, source.shape,
                                         keepOrder ? source.order() : Shape()));
  SHOAL_TRY(startCopy(source, copy));
  SHOAL_TRY(source.device->synchronize());
  SHOAL_TRY(device->synchronize());
  if (source.sparse) {
    SHOAL_LET(indices, copyTo(device, source.sparse->indices, keepOrder));
    copy.sparse = std::make_shared<SparseIndex>(
        SparseIndex{source.sparse->shape, indices, source.sparse->isCoalesced});
  }
  return std::move(copy);
}

Result<DeviceTensor> toDense(const DeviceTensor &tensor) {
  if (!tensor.sparse)
    return tensor;
  SHOAL_LET(values, copyTo(makeHostDevice(), tensor, /*keepOrder=*/false));
  SHOAL_LET(dense, DeviceTensor::allocate(values.device, values.type, values.sparse->shape));
  std::memset(dense.data.get(), 0, dense.sizeBytes());
  const DeviceTensor &indices = values.sparse->indices;
  int64_t entries = indices.shape[1], width = elementCount(std::span(values.shape).subspan(1));
  for (int64_t entry = 0; entry < entries; ++entry) {
    int64_t offset = 0;
    for (int64_t dim = 0; dim < indices.shape[0]; ++dim) {
      int64_t index = reinterpret_cast<const int64_t *>(indices.data.get())[dim * entries + entry];
      if (index < 0 || index >= dense.shape[dim])
        return makeError("sparse entry ", entry, " has index ", index, " in a dimension of ",
                         dense.shape[dim]);
      offset += index * dense.strides[dim];
    }
    int64_t bytes = elementBytes(dense.type);
    std::array<Rows, 2> terms{
        {{dense.data.get() + offset * bytes}, {values.data.get() + entry * width * bytes}}};
    combine({Reduction::Sum, dense.type, dense.type, 1, width}, terms, {terms.data(), 1});
  }
  return copyTo(tensor.device, dense);
}

} // namespace shoal::runtime
