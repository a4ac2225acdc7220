// Which part of a tensor a rank holds, and copies between parts.
#ifndef SHOAL_RUNTIME_SHARDS_H
#define SHOAL_RUNTIME_SHARDS_H

#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Status.h"

#include <cstddef>
#include <functional>

namespace shoal::runtime {

/// A block of a whole tensor's elements.
struct Box {
  Shape start, size;

  static Box whole(const Shape &shape) { return {Shape(shape.size(), 0), shape}; }
  bool operator==(const Box &) const = default;
};

/// What two boxes share, unless that is nothing.
std::optional<Box> intersect(const Box &a, const Box &b);

/// Where the elements of a box lie in some run of bytes.
struct Region {
  Box box;
  int64_t elementBytes = 1;
  /// Of the box's first element.
  int64_t offsetBytes = 0;
  Shape strideBytes;

  /// With no gaps; row-major, unless `order` lists the dimensions from the slowest.
  static Region dense(Box box, ElementType type, int64_t offsetBytes = 0, const Shape &order = {});
  /// The same box in the same order, from offset 0 and with no gaps.
  Region packed() const;
  /// The dimensions, from the slowest.
  Shape order() const;
  /// The same bytes, with dimension `dims[i]` in place i.
  Region permuted(const Shape &dims) const;
  /// The same layout, for a box inside this one.
  Region narrow(const Box &part) const;
  int64_t sizeBytes() const { return elementCount(box.size) * elementBytes; }
  /// From the first byte to the last, gaps included.
  int64_t spanBytes() const;
};

/// Calls `visit(offset in a, offset in b, bytes)` for each run that is contiguous in two regions
/// of one box, in row-major order.
Status forEachRun(const Region &a, const Region &b,
                  const std::function<Status(int64_t, int64_t, int64_t)> &visit);

/// Copies the elements that both regions hold.
void copyShared(const std::byte *source, const Region &from, std::byte *target, const Region &to);

/// Cuts a box into parts of at most `maxElements` that follow each other in row-major order.
Status forEachSlab(const Box &box, int64_t maxElements,
                   const std::function<Status(const Box &)> &visit);

/// The parts of the tensor in a rank's shard, with offsets from the shard's start. There is one
/// for each outer index of the splits, or none if the shard is all padding.
std::vector<Region> regionsOf(const TensorInfo &tensor, const Mesh &mesh, int64_t rank);

/// The mesh axes along which ranks hold the same shard.
std::vector<int64_t> replicaAxes(const TensorInfo &tensor, const Mesh &mesh);

/// Fills a region of `target` with the values of some tensor. Several threads may call at once.
using TensorSource = std::function<Status(std::byte *target, const Region &region)>;

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_SHARDS_H
