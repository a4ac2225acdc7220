// Where each value of a fused step lies, and the copies that this takes.
#ifndef SHOAL_LIB_CODEGEN_SCHEDULE_BUFFERPLAN_H
#define SHOAL_LIB_CODEGEN_SCHEDULE_BUFFERPLAN_H

#include "Schedule/Kernels.h"
#include "Schedule/Packing.h"
#include "shoal/runtime/Program.h"

namespace shoal::codegen {

struct Place {
  static constexpr int64_t constants = -1;

  /// An index into BufferPlan::buffers, or `constants`.
  int64_t buffer = constants;
  int64_t offsetBytes = 0;
  /// If set, this scalar times `indexScaleBytes` is added at run time.
  Value index = {};
  int64_t indexScaleBytes = 0;

  bool operator==(const Place &) const = default;
};

struct Move {
  Place source, target;
  int64_t sizeBytes = 0;
};

struct BufferPlan {
  runtime::Address getAddress(const Place &place) const;
  runtime::Address getAddress(Value value) const { return getAddress(places.at(value)); }

  std::vector<Lifetime> buffers;
  int64_t arenaBytes = 0;
  std::vector<uint8_t> constants;
  DenseMap<Value, Place> places;
  DenseMap<int64_t, Value> firstOccupants;
  /// The copies to make, in order, just before an op or the end of a block.
  DenseMap<Operation *, SmallVector<Move>> movesBefore;
  /// The buffer that a library call has to itself while it runs.
  DenseMap<Operation *, int64_t> workspaces;
  /// Where the step leaves each of its results.
  SmallVector<Place> results;
};

/// `stateResults` has, for each argument, the result that replaces it.
BufferPlan planBuffers(func::FuncOp step, const Kernels &kernels,
                       ArrayRef<std::optional<int64_t>> stateResults, bool isForGpu);

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_SCHEDULE_BUFFERPLAN_H
