#ifndef SHOAL_LIB_TRANSFORMS_SCHEDULE_BUCKET_H
#define SHOAL_LIB_TRANSFORMS_SCHEDULE_BUCKET_H

#include "shoal/Dialect/Spmd/SpmdOps.h"

namespace shoal {

/// Collectives that become one.
class Bucket {
public:
  /// Collectives may share a bucket if they have the same key.
  using Key = std::tuple<mlir::OperationName, mlir::Attribute, mlir::Attribute, mlir::Type>;

  /// Only an all-reduce, reduce-scatter, all-gather or all-to-all of one element type has one.
  static std::optional<Key> getKey(mlir::Operation *op);

  void add(mlir::Operation *collective);
  llvm::ArrayRef<mlir::Operation *> getMembers() const { return members; }
  /// Of the whole buffers.
  int64_t getSizeBytes() const { return sizeBytes; }

  /// Builds the started collective before `position`, where its inputs must exist.
  void startBefore(mlir::Operation *position);
  /// Builds the wait, and replaces the members with its results. They are left without uses.
  void waitBefore(mlir::Operation *position);

private:
  llvm::SmallVector<mlir::Operation *> members;
  /// For each result of each member, the result of `started` that it is.
  llvm::SmallVector<unsigned> results;
  mlir::Operation *started = nullptr;
  int64_t sizeBytes = 0;
};

struct BucketOptions {
  int64_t sizeBytes = 0;
  bool overlap = true;
};

/// Whether an op takes long enough to hide a collective behind, and so should keep its place.
bool isHeavy(mlir::Operation *op);

/// Buckets the gathers whose inputs are there long before, and starts them early.
void prefetchGathers(mlir::Block &block, BucketOptions options);

/// Buckets the collectives that are not started yet, and puts off what depends on them.
void deferCollectives(mlir::Block &block, BucketOptions options);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_SCHEDULE_BUCKET_H
