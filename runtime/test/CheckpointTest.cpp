// Saving from one layout and loading into another, with programs that only hold state.
#include "checkpoint/Index.h"
#include "shoal/runtime/Tensors.h"
#include "test/Testing.h"

#include <fstream>

namespace shoal::runtime {
namespace {

using enum ElementType;
using Splits = std::vector<Split>;

const std::vector<TensorInfo> tensors{{"short", I32, {5}},
                                      {"fused", I32, {12, 7}},
                                      {"big", I32, {701, 503}},
                                      {"count", I32, {}},
                                      {"none", I32, {0, 4}}};

/// A run whose arguments are the tensors above, the first three of them split.
struct Holder {
  Holder(Mesh mesh, const std::array<Splits, 3> &splits) {
    program.target = "cpu";
    program.signature.mesh = std::move(mesh);
    for (int64_t index = 0; index < std::ssize(tensors); ++index) {
      TensorInfo tensor = tensors[index];
      tensor.splits = index < 3 ? splits[index] : Splits();
      tensor.offsetBytes = program.arenaBytes;
      program.arenaBytes += localBytes(tensor, program.signature.mesh);
      program.signature.arguments.push_back(
          {tensor, Role::Parameter, std::nullopt, index, 1 << 30});
      program.signature.results.push_back(tensor);
    }
    executor = take(createCpuExecutor(program, *job, {.poison = true}));
  }

  void fill(uint64_t seed) {
    std::vector<TensorSource> sources;
    for (size_t index = 0; index < tensors.size(); ++index)
      sources.push_back(randomArgument(program.signature, index, seed));
    ASSERT_TRUE(succeeds(setArguments(*executor, sources)));
  }

  Status load(const std::string &folder) {
    SHOAL_LET(checkpoint, Checkpoint::open(folder));
    SHOAL_LET(matches, checkpoint.match(program.signature));
    std::vector<TensorSource> sources;
    for (int64_t tensor : matches)
      sources.push_back(checkpoint.sourceOf(tensor));
    return setArguments(*executor, sources);
  }

  /// On every rank, replicas included.
  bool holds(uint64_t seed) {
    for (size_t index = 0; index < tensors.size(); ++index) {
      const TensorInfo &tensor = program.signature.results[index];
      for (int64_t rank = 0; rank < executor->localRanks().count; ++rank) {
        for (const Region &part : regionsOf(tensor, program.signature.mesh, rank)) {
          Region dense = Region::dense(part.box, I32);
          std::vector<std::byte> got(dense.sizeBytes()), wanted(got);
          if (!readShard(*executor, tensor, rank, got.data(), dense).ok() ||
              !randomArgument(program.signature, index, seed)(wanted.data(), dense).ok() ||
              got != wanted)
            return false;
        }
      }
    }
    return true;
  }

  std::unique_ptr<CheckpointSaver> saverFor(const std::string &folder) {
    return take(CheckpointSaver::open(folder, *executor, *job));
  }

  Program program;
  std::unique_ptr<Job> job = startLocalJob();
  std::unique_ptr<Executor> executor;
};

std::unique_ptr<Holder> byRows(int64_t ranks) {
  Splits rows{{0, 1, 1, {0}}};
  return std::make_unique<Holder>(Mesh{{"data", ranks}}, std::array{rows, rows, rows});
}

std::vector<std::unique_ptr<Holder>> everyLayout() {
  std::vector<std::unique_ptr<Holder>> holders;
  for (int64_t ranks : {1, 3, 4, 7})
    holders.push_back(byRows(ranks));
  holders.push_back(std::make_unique<Holder>(Mesh{{"data", 2}}, std::array<Splits, 3>{}));
  holders.push_back(
      std::make_unique<Holder>(Mesh{{"data", 2}, {"tensor", 3}},
                               std::array{Splits{{0, 1, 1, {0, 1}}}, Splits{{0, 3, 2, {1}}},
                                          Splits{{0, 1, 1, {0}}, {1, 1, 1, {1}}}}));
  return holders;
}

TEST(Checkpoint, AnyLayoutLoadsWhatAnyOtherSaved) {
  TemporaryFolder folder;
  uint64_t seed = 0;
  for (const std::unique_ptr<Holder> &saving : everyLayout()) {
    saving->fill(++seed);
    ASSERT_TRUE(succeeds(saving->saverFor(folder.path)->save({3, 2})));
    Checkpoint saved = take(Checkpoint::open(folder.path));
    EXPECT_TRUE(succeeds(saved.verify()));
    EXPECT_EQ(std::pair(saved.index().position.step, saved.index().position.batch),
              std::pair(3L, 2L));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path), {}),
              saving->executor->localRanks().count + 1);
    for (const std::unique_ptr<Holder> &loading : everyLayout()) {
      ASSERT_TRUE(succeeds(loading->load(folder.path)));
      EXPECT_TRUE(loading->holds(seed));
    }
  }
}

TEST(Checkpoint, ASaveHoldsTheValuesFromWhenItStarted) {
  TemporaryFolder folder;
  std::unique_ptr<Holder> holder = byRows(3);
  std::unique_ptr<CheckpointSaver> saver = holder->saverFor(folder.path);
  for (uint64_t seed = 1; seed < 4; ++seed) {
    holder->fill(seed);
    ASSERT_TRUE(succeeds(saver->start({1, 0})));
    holder->fill(0);
    ASSERT_TRUE(succeeds(saver->finish()));
    ASSERT_TRUE(succeeds(holder->load(folder.path)));
    EXPECT_TRUE(holder->holds(seed));
  }
}

TEST(Checkpoint, ARankReadsOnlyTheBlocksThatItNeeds) {
  TemporaryFolder folder;
  std::unique_ptr<Holder> holder = byRows(2);
  holder->fill(1);
  ASSERT_TRUE(succeeds(holder->saverFor(folder.path)->save({})));
  std::filesystem::remove(folder / take(Checkpoint::open(folder.path)).index().files[1]);
  Checkpoint saved = take(Checkpoint::open(folder.path));
  std::string first = folder / saved.index().files[0];
  int64_t start = take(SafetensorsReader::open(first)).find("big")->offsetBytes;
  std::fstream(first).seekp(start + checksumBlockBytes + 9).write("damage", 6);

  auto readRows = [&](int64_t row) {
    Region rows = Region::dense({{row, 0}, {100, 503}}, I32);
    std::vector<std::byte> bytes(rows.sizeBytes());
    return saved.sourceOf(2)(bytes.data(), rows);
  };
  EXPECT_TRUE(succeeds(readRows(0)));
  EXPECT_TRUE(failsWith(readRows(100), first, "'big'", "checksum"));
  EXPECT_TRUE(failsWith(readRows(600), saved.index().files[1], "'big'", "No such file"));
}

TEST(Checkpoint, ReshardingKeepsValuesAndTheTensorDimension) {
  TemporaryFolder folder;
  std::unique_ptr<Holder> holder = std::move(everyLayout().back());
  holder->fill(1);
  ASSERT_TRUE(succeeds(holder->saverFor(folder.path)->save({})));
  for (GridPoint degrees : {GridPoint{1, 1, 1}, {2, 3, 4}, {1, 5, 1}, {1, 1, 2}}) {
    WholeTensors whole = take(WholeTensors::of(take(Checkpoint::open(folder.path))));
    ASSERT_TRUE(succeeds(writeCheckpoint(whole, folder.path, take(RankGrid::create(degrees)))));
    holder->fill(0);
    ASSERT_TRUE(succeeds(holder->load(folder.path)));
    EXPECT_TRUE(holder->holds(1));
  }
  Checkpoint last = take(Checkpoint::open(folder.path));
  EXPECT_EQ(last.index().tensors[2].slices[1].box, (Box{{0, 252}, {701, 251}}));
  EXPECT_EQ(last.index().tensors[1].slices.size(), 6U);
}

TEST(Checkpoint, OnlyOneRunSavesToAFolder) {
  TemporaryFolder folder;
  std::unique_ptr<Holder> holder = byRows(1);
  std::unique_ptr<CheckpointSaver> first = holder->saverFor(folder.path);
  EXPECT_TRUE(failsWith(CheckpointSaver::open(folder.path, *holder->executor, *holder->job),
                        "another run"));
}

TEST(Checkpoint, AnIndexMustCoverEachElementOnce) {
  auto indexWith = [](const std::vector<Box> &boxes) {
    CheckpointIndex index{.files = {"f"}, .tensors = {{.name = "w", .shape = {2, 2}}}};
    for (const Box &box : boxes)
      index.tensors[0].slices.push_back({0, "w", box, {1}});
    return parseIndex(printIndex(index));
  };
  Box top{{0, 0}, {1, 2}}, bottom{{1, 0}, {1, 2}};
  EXPECT_TRUE(succeeds(indexWith({top, bottom})));
  EXPECT_TRUE(failsWith(indexWith({top}), "'w'", "gap or overlap"));
  EXPECT_TRUE(failsWith(indexWith({top, top, bottom}), "gap or overlap"));
  EXPECT_TRUE(failsWith(indexWith({{{0, 0}, {1, 1}}, {{1, 1}, {1, 1}}}), "gap or overlap"));
  EXPECT_TRUE(failsWith(indexWith({top, {{1, 0}, {2, 2}}}), "outside"));
}

} // namespace
} // namespace shoal::runtime
