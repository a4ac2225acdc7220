#include "shoal/runtime/RankGrid.h"
#include "io/Json.h"
#include "shoal/runtime/File.h"
#include "test/Testing.h"

#include <map>

namespace shoal::runtime {
namespace {

/// Recorded from DeepSpeed's reshaping code.
Json vectors(const char *name) {
  return take(parseJsonObject(take(readFile(SHOAL_TEST_DATA "/rank-grids.json"))))[name];
}

RankGrid gridOf(const Json &degrees) {
  return take(
      RankGrid::create({degrees[0], degrees.size() > 2 ? degrees[2] : Json(1), degrees[1]}));
}

/// As DeepSpeed numbers its files: by data index, stage and tensor index.
Json mapOf(const RankGrid &from, const RankGrid &to) {
  Json map;
  for (int64_t rank = 0; rank < to.size(); ++rank) {
    GridPoint point = take(to.pointOf(rank)), old = from.degrees();
    for (const GridSource &source : take(sourcesOf(from, to, point)))
      map[point.data][point.pipeline][point.tensor].push_back(
          (source.point.data * old.pipeline + source.point.pipeline) * old.tensor +
          source.point.tensor);
  }
  return map;
}

TEST(RankGrid, GroupsAreThoseOfMegatron) {
  for (const Json &known : vectors("groups")) {
    RankGrid grid =
        take(RankGrid::forWorld(known["world"], known["pp"], std::nullopt, known["tp"]));
    EXPECT_EQ(grid.degrees().data, known["dp"]);
    EXPECT_EQ(Json(grid.groups(GroupKind::Tensor)), known["tensor_groups"]);
    EXPECT_EQ(Json(grid.groups(GroupKind::Data)), known["data_groups"]);
    EXPECT_EQ(Json(grid.groups(GroupKind::Model)), known["model_groups"]);
  }
  EXPECT_EQ(Json(take(RankGrid::create({4, 2, 2})).groups(GroupKind::Pipeline)).dump(),
            "[[0,4,8,12],[1,5,9,13],[2,6,10,14],[3,7,11,15]]");
}

TEST(RankGrid, ShrinksAsDeepSpeedDoes) {
  for (const Json &known : vectors("maps"))
    EXPECT_EQ(mapOf(gridOf(known["from"]), gridOf(known["to"])), known["map"]) << known;
}

TEST(RankGrid, AnUnevenCutKeepsTheHalvesOfAStageTogether) {
  RankGrid from = take(RankGrid::create({3, 1, 2})), to = take(RankGrid::create({2, 1, 1}));
  EXPECT_EQ(mapOf(from, to).dump(), "[[[[0,1,2,3]],[[2,3,4,5]]]]");
  EXPECT_EQ(take(sourcesOf(from, to, {1, 0, 0}))[0].layers, (Fraction{1, 2, 2}));
}

TEST(RankGrid, AnyTwoGridsHandEverythingOverOnce) {
  std::vector<RankGrid> grids;
  for (int64_t code = 0; code < 48; ++code)
    grids.push_back(take(RankGrid::create({code % 3 + 1, code / 3 % 4 + 1, code / 12 + 1})));
  auto length = [](Fraction part) {
    return static_cast<double>(part.end - part.begin) / static_cast<double>(part.of);
  };
  for (const RankGrid &from : grids) {
    for (const RankGrid &to : grids) {
      std::vector<double> taken(from.size());
      for (int64_t rank = 0; rank < to.size(); ++rank)
        for (const GridSource &source : take(sourcesOf(from, to, take(to.pointOf(rank)))))
          taken[take(from.rankAt(source.point))] +=
              length(source.layers) * length(source.piece) * length(source.partition);
      for (double share : taken)
        ASSERT_NEAR(share, 1, 1e-12);
    }
  }
}

TEST(RankGrid, RefusesWhatIsNoGrid) {
  EXPECT_TRUE(failsWith(RankGrid::create({1, 0, 1}), "data degree"));
  EXPECT_TRUE(failsWith(RankGrid::forWorld(16, 3, std::nullopt, 2), "does not divide", "16"));
  EXPECT_TRUE(failsWith(RankGrid::forWorld(16, 2, 2, 2), "8 ranks", "16"));
  EXPECT_TRUE(failsWith(take(RankGrid::create({2, 2, 2})).rankAt({-1, 0, 2}), "pipeline index -1",
                        "tensor index 2"));
}

} // namespace
} // namespace shoal::runtime
