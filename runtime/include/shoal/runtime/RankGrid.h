// The ranks of a job with data, tensor and pipeline parallelism.
#ifndef SHOAL_RUNTIME_RANKGRID_H
#define SHOAL_RUNTIME_RANKGRID_H

#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Status.h"

namespace shoal::runtime {

/// A rank's index along each axis, or a grid's degrees.
struct GridPoint {
  int64_t pipeline = 0, data = 0, tensor = 0;

  bool operator==(const GridPoint &) const = default;
};

/// What varies within a group. A model group is one whole replica: pipeline and tensor.
enum class GroupKind : uint8_t { Tensor, Data, Pipeline, Model };

/// A mesh of the axes pipeline, data and tensor, so rank = (p * D + d) * T + t.
class RankGrid {
public:
  static constexpr int64_t pipelineAxis = 0, dataAxis = 1, tensorAxis = 2;

  static Result<RankGrid> create(GridPoint degrees);
  /// The data degree, if it is not given, is what the others leave of the world.
  static Result<RankGrid> forWorld(int64_t world, int64_t pipeline, std::optional<int64_t> data,
                                   int64_t tensor);

  GridPoint degrees() const { return sizes; }
  int64_t size() const { return sizes.pipeline * sizes.data * sizes.tensor; }
  Result<int64_t> rankAt(GridPoint point) const;
  Result<GridPoint> pointOf(int64_t rank) const;

  /// These two make a Topology, from which a back end builds its communicators.
  Mesh mesh() const;
  static std::vector<int64_t> axesOf(GroupKind kind);

  /// Each is ascending, and they are ordered by their first ranks.
  std::vector<std::vector<int64_t>> groups(GroupKind kind) const;

private:
  explicit RankGrid(GridPoint sizes) : sizes(sizes) {}

  GridPoint sizes;
};

/// The stretch from begin / of to end / of, in lowest terms.
struct Fraction {
  int64_t begin = 0, end = 1, of = 1;

  bool operator==(const Fraction &) const = default;
};

/// A part of what one rank of the old grid holds.
struct GridSource {
  GridPoint point;
  /// Of its layers, and of its piece of each tensor.
  Fraction layers, piece;
  /// Of its flat partition of the state that belongs to those layers and that piece.
  Fraction partition;
};

/// What a rank of the new grid takes from the old one, in the order in which to join it. Any axis
/// may grow or shrink, by any ratio. This is for state that each rank keeps as one flat partition:
/// those of the old stages and pieces that the rank covers are laid end to end, data index
/// fastest, and cut evenly among the new data ranks.
Result<std::vector<GridSource>> sourcesOf(const RankGrid &from, const RankGrid &to,
                                          GridPoint point);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_RANKGRID_H
