#include "shoal/runtime/Shards.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace shoal::runtime {

std::optional<Box> intersect(const Box &a, const Box &b) {
  Box shared = a;
  for (size_t dim = 0; dim < a.start.size(); ++dim) {
    shared.start[dim] = std::max(a.start[dim], b.start[dim]);
    shared.size[dim] =
        std::min(a.start[dim] + a.size[dim], b.start[dim] + b.size[dim]) - shared.start[dim];
    if (shared.size[dim] <= 0)
      return std::nullopt;
  }
  return shared;
}

Region Region::dense(Box box, ElementType type, int64_t offsetBytes, const Shape &order) {
  Shape strides(box.size.size());
  int64_t stride = runtime::elementBytes(type);
  for (size_t place = strides.size(); place-- > 0;) {
    size_t dim = order.empty() ? place : order[place];
    strides[dim] = stride;
    stride *= box.size[dim];
  }
  return {std::move(box), runtime::elementBytes(type), offsetBytes, std::move(strides)};
}

Region Region::narrow(const Box &part) const {
  Region region{part, elementBytes, offsetBytes, strideBytes};
  for (size_t dim = 0; dim < strideBytes.size(); ++dim)
    region.offsetBytes += (part.start[dim] - box.start[dim]) * strideBytes[dim];
  return region;
}

Region Region::packed() const {
  Region region = dense(box, ElementType::U8, 0, order());
  region.elementBytes = elementBytes;
  for (int64_t &stride : region.strideBytes)
    stride *= elementBytes;
  return region;
}

Shape Region::order() const {
  Shape dims(strideBytes.size());
  std::iota(dims.begin(), dims.end(), 0);
  std::ranges::stable_sort(dims, std::greater<>(), [&](int64_t dim) { return strideBytes[dim]; });
  return dims;
}

Region Region::permuted(const Shape &dims) const {
  Region region{{}, elementBytes, offsetBytes, {}};
  for (int64_t dim : dims) {
    region.box.start.push_back(box.start[dim]);
    region.box.size.push_back(box.size[dim]);
    region.strideBytes.push_back(strideBytes[dim]);
  }
  return region;
}

int64_t Region::spanBytes() const {
  int64_t span = elementBytes;
  for (size_t dim = 0; dim < strideBytes.size(); ++dim)
    span += (box.size[dim] - 1) * strideBytes[dim];
  return sizeBytes() == 0 ? 0 : span;
}

/// Moves to the next row-major index, and returns false after the last.
static bool advance(Shape &index, const Shape &size) {
  for (size_t dim = index.size(); dim-- > 0; index[dim] = 0)
    if (++index[dim] < size[dim])
      return true;
  return false;
}

Status forEachRun(const Region &a, const Region &b,
                  const std::function<Status(int64_t, int64_t, int64_t)> &visit) {
  if (a.sizeBytes() == 0)
    return {};
  const Shape &size = a.box.size;
  int64_t runBytes = a.elementBytes;
  size_t outer = size.size();
  while (outer > 0 && (size[outer - 1] == 1 || (a.strideBytes[outer - 1] == runBytes &&
                                                b.strideBytes[outer - 1] == runBytes)))
    runBytes *= size[--outer];

  Shape index(outer, 0);
  do {
    int64_t inA = a.offsetBytes, inB = b.offsetBytes;
    for (size_t dim = 0; dim < outer; ++dim) {
      inA += index[dim] * a.strideBytes[dim];
      inB += index[dim] * b.strideBytes[dim];
    }
    SHOAL_TRY(visit(inA, inB, runBytes));
  } while (advance(index, size));
  return {};
}

void copyShared(const std::byte *source, const Region &from, std::byte *target, const Region &to) {
  std::optional<Box> shared = intersect(from.box, to.box);
  if (!shared)
    return;
  Shape order = to.order();
  (void)forEachRun(from.narrow(*shared).permuted(order), to.narrow(*shared).permuted(order),
                   [&](int64_t inSource, int64_t inTarget, int64_t bytes) {
                     std::memcpy(target + inTarget, source + inSource, bytes);
                     return Status();
                   });
}

Status forEachSlab(const Box &box, int64_t maxElements,
                   const std::function<Status(const Box &)> &visit) {
  if (elementCount(box.size) == 0)
    return {};
  size_t whole = box.size.size();
  int64_t inner = 1;
  while (whole > 0 && box.size[whole - 1] <= maxElements / inner)
    inner *= box.size[--whole];
  if (whole == 0)
    return visit(box);

  size_t cut = whole - 1;
  int64_t thickness = maxElements / inner;
  Shape counts = box.size, index(whole, 0);
  counts[cut] = ceilDiv(box.size[cut], thickness);
  Box slab = box;
  do {
    for (size_t dim = 0; dim < cut; ++dim) {
      slab.start[dim] = box.start[dim] + index[dim];
      slab.size[dim] = 1;
    }
    slab.start[cut] = box.start[cut] + index[cut] * thickness;
    slab.size[cut] = std::min(thickness, box.size[cut] - index[cut] * thickness);
    SHOAL_TRY(visit(slab));
  } while (advance(index, counts));
  return {};
}

namespace {
/// Elements that follow each other along a dimension, both in the tensor and in a shard.
struct Stretch {
  int64_t start = 0, length = 0, localStart = 0, localLength = 0;
};
} // namespace

static std::vector<Stretch> stretchesOf(const TensorInfo &tensor, int64_t dim, int64_t localLength,
                                        const Mesh &mesh, int64_t rank) {
  int64_t length = tensor.globalShape[dim];
  std::vector<Stretch> stretches{{0, length, 0, localLength}};
  for (const Split &split : tensor.splits) {
    if (split.dim != dim)
      continue;
    int64_t size = length / split.outer / split.inner;
    int64_t piece = ceilDiv(size, groupSize(mesh, split.axes));
    int64_t first = indexInGroup(mesh, split.axes, rank) * piece;
    if (first >= size)
      return {};
    if (piece == size)
      continue;
    int64_t count = std::min(piece, size - first), period = size * split.inner;
    int64_t localInner = stretches[0].localLength / (stretches[0].length / period) / piece;
    std::vector<Stretch> finer;
    for (const Stretch &stretch : stretches)
      for (int64_t outer = 0; outer < stretch.length / period; ++outer)
        finer.push_back({stretch.start + outer * period + first * split.inner, count * split.inner,
                         stretch.localStart + outer * piece * localInner, count * localInner});
    stretches = std::move(finer);
  }
  return stretches;
}

std::vector<Region> regionsOf(const TensorInfo &tensor, const Mesh &mesh, int64_t rank) {
  if (elementCount(tensor.globalShape) == 0)
    return {};
  Shape local = localShape(tensor, mesh);
  std::vector<Region> regions{Region::dense(Box::whole(local), tensor.type, 0, tensor.order)};
  for (int64_t dim = 0; dim < std::ssize(local); ++dim) {
    std::vector<Stretch> stretches = stretchesOf(tensor, dim, local[dim], mesh, rank);
    std::vector<Region> finer;
    for (const Region &region : regions) {
      for (const Stretch &stretch : stretches) {
        Region &part = finer.emplace_back(region);
        part.box.start[dim] = stretch.start;
        part.box.size[dim] = stretch.length;
        part.offsetBytes += stretch.localStart * part.strideBytes[dim];
      }
    }
    regions = std::move(finer);
  }
  return regions;
}

std::vector<int64_t> replicaAxes(const TensorInfo &tensor, const Mesh &mesh) {
  std::vector<int64_t> axes;
  for (int64_t axis = 0; axis < std::ssize(mesh); ++axis)
    if (std::ranges::none_of(tensor.splits, [&](const Split &split) {
          return std::ranges::count(split.axes, axis) > 0;
        }))
      axes.push_back(axis);
  return axes;
}

} // namespace shoal::runtime
