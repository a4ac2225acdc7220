#include "shoal/runtime/RankGrid.h"

#include <algorithm>
#include <numeric>

namespace shoal::runtime {
namespace {

constexpr int64_t maxRanks = 1 << 20;

struct Overlap {
  int64_t index;
  Fraction part;
};

/// A line is cut into `from` equal parts, and again into `to`. Returns the parts of the first cut
/// that lie in part `index` of the second.
std::vector<Overlap> overlaps(int64_t from, int64_t to, int64_t index) {
  std::vector<Overlap> found;
  for (int64_t old = index * from / to; old * to < (index + 1) * from; ++old) {
    int64_t begin = std::max<int64_t>(0, index * from - old * to);
    int64_t end = std::min(to, (index + 1) * from - old * to);
    int64_t common = std::gcd(std::gcd(begin, end), to);
    found.push_back({old, {begin / common, end / common, to / common}});
  }
  return found;
}

} // namespace

Result<RankGrid> RankGrid::create(GridPoint degrees) {
  int64_t ranks = 1;
  for (auto [name, degree] : {std::pair("pipeline", degrees.pipeline),
                              {"data", degrees.data},
                              {"tensor", degrees.tensor}}) {
    if (degree < 1)
      return makeError("the ", name, " degree must be at least 1, not ", degree);
    if (degree > maxRanks / ranks)
      return makeError("a grid may have at most ", maxRanks, " ranks");
    ranks *= degree;
  }
  return RankGrid(degrees);
}

Result<RankGrid> RankGrid::forWorld(int64_t world, int64_t pipeline, std::optional<int64_t> data,
                                    int64_t tensor) {
  SHOAL_LET(grid, create({pipeline, data.value_or(1), tensor}));
  if (data && grid.size() != world)
    return makeError("data ", *data, " x tensor ", tensor, " x pipeline ", pipeline, " is ",
                     grid.size(), " ranks, but the world has ", world);
  if (world < 1 || world % grid.size() != 0)
    return makeError("tensor ", tensor, " x pipeline ", pipeline, " is ", grid.size(),
                     " ranks, which does not divide a world of ", world);
  return create({pipeline, world / pipeline / tensor, tensor});
}

Result<int64_t> RankGrid::rankAt(GridPoint point) const {
  std::string problems;
  auto check = [&](const char *name, int64_t index, int64_t degree) {
    if (index < 0 || index >= degree)
      problems += concat(problems.empty() ? "" : "; ", name, " index ", index, " is not from 0 to ",
                         degree - 1);
  };
  check("pipeline", point.pipeline, sizes.pipeline);
  check("data", point.data, sizes.data);
  check("tensor", point.tensor, sizes.tensor);
  if (!problems.empty())
    return Status::error(problems);
  return (point.pipeline * sizes.data + point.data) * sizes.tensor + point.tensor;
}

Result<GridPoint> RankGrid::pointOf(int64_t rank) const {
  if (rank < 0 || rank >= size())
    return makeError("rank ", rank, " is not from 0 to ", size() - 1);
  return GridPoint{rank / sizes.tensor / sizes.data, rank / sizes.tensor % sizes.data,
                   rank % sizes.tensor};
}

Mesh RankGrid::mesh() const {
  return {{"pipeline", sizes.pipeline}, {"data", sizes.data}, {"tensor", sizes.tensor}};
}

std::vector<int64_t> RankGrid::axesOf(GroupKind kind) {
  switch (kind) {
  case GroupKind::Tensor:
    return {tensorAxis};
  case GroupKind::Data:
    return {dataAxis};
  case GroupKind::Pipeline:
    return {pipelineAxis};
  case GroupKind::Model:
    break;
  }
  return {pipelineAxis, tensorAxis};
}

std::vector<std::vector<int64_t>> RankGrid::groups(GroupKind kind) const {
  return groupsAlong(mesh(), axesOf(kind));
}

Result<std::vector<GridSource>> sourcesOf(const RankGrid &from, const RankGrid &to,
                                          GridPoint point) {
  SHOAL_TRY(to.rankAt(point));
  GridPoint old = from.degrees(), wanted = to.degrees();
  std::vector<GridSource> covered, sources;
  for (const Overlap &stage : overlaps(old.pipeline, wanted.pipeline, point.pipeline))
    for (const Overlap &piece : overlaps(old.tensor, wanted.tensor, point.tensor))
      for (int64_t data = 0; data < old.data; ++data)
        covered.push_back({{stage.index, data, piece.index}, stage.part, piece.part, {}});
  for (const Overlap &share : overlaps(std::ssize(covered), wanted.data, point.data)) {
    sources.push_back(covered[share.index]);
    sources.back().partition = share.part;
  }
  return sources;
}

} // namespace shoal::runtime
