// Shards of tensors, and their way into and out of files.
#include "shoal/runtime/Tensors.h"
#include "shoal/runtime/Safetensors.h"
#include "test/Testing.h"

#include <cstring>
#include <numeric>

namespace shoal::runtime {
namespace {

using Ints = std::vector<int32_t>;

template <typename T>
std::byte *bytesOf(std::vector<T> &values) {
  return reinterpret_cast<std::byte *>(values.data());
}

/// Each element is its row-major index.
TensorSource counting(const Shape &shape) {
  return [shape](std::byte *target, const Region &region) {
    Ints whole(elementCount(shape));
    std::iota(whole.begin(), whole.end(), 0);
    copyShared(bytesOf(whole), Region::dense(Box::whole(shape), ElementType::I32), target, region);
    return Status();
  };
}

/// Padding is -1.
Ints shardOf(const TensorSource &source, const TensorInfo &tensor, const Mesh &mesh, int64_t rank) {
  Ints shard(elementCount(localShape(tensor, mesh)), -1);
  for (const Region &region : regionsOf(tensor, mesh, rank))
    EXPECT_TRUE(succeeds(source(bytesOf(shard), region)));
  return shard;
}

TEST(Shards, UnevenSplitsArePaddedAndMayBeEmpty) {
  TensorInfo tensor{"", ElementType::I32, {5}, {{0, 1, 1, {0}}}};
  std::vector<Ints> wanted{{0, 1}, {2, 3}, {4, -1}, {-1, -1}};
  for (int64_t rank = 0; rank < 4; ++rank)
    EXPECT_EQ(shardOf(counting({5}), tensor, {{"data", 4}}, rank), wanted[rank]);
}

TEST(Shards, OnlyTheMiddleFactorIsSplit) {
  TensorInfo tensor{"", ElementType::I32, {12}, {{0, 2, 2, {0}}}};
  EXPECT_EQ(shardOf(counting({12}), tensor, {{"data", 2}}, 0), (Ints{0, 1, 2, 3, 6, 7, 8, 9}));
  EXPECT_EQ(shardOf(counting({12}), tensor, {{"data", 2}}, 1),
            (Ints{4, 5, -1, -1, 10, 11, -1, -1}));
}

TEST(Shards, TwoDimensionsAlongTwoAxes) {
  TensorInfo tensor{"", ElementType::I32, {3, 4}, {{0, 1, 1, {1}}, {1, 1, 1, {0}}}};
  Mesh mesh{{"outer", 2}, {"inner", 2}};
  EXPECT_EQ(shardOf(counting({3, 4}), tensor, mesh, 1), (Ints{8, 9, -1, -1}));
  EXPECT_EQ(shardOf(counting({3, 4}), tensor, mesh, 2), (Ints{2, 3, 6, 7}));
}

TEST(Shards, SlabsFollowEachOtherInRowMajorOrder) {
  Box box = Box::whole({2, 3, 5});
  Region whole = Region::dense(box, ElementType::U8);
  for (int64_t limit = 1; limit <= 31; ++limit) {
    int64_t next = 0;
    EXPECT_TRUE(succeeds(forEachSlab(box, limit, [&](const Box &slab) {
      Region part = whole.narrow(slab);
      EXPECT_EQ(part.offsetBytes, next);
      EXPECT_EQ(part.spanBytes(), part.sizeBytes());
      EXPECT_LE(part.sizeBytes(), limit);
      next += part.sizeBytes();
      return Status();
    })));
    EXPECT_EQ(next, 30);
  }
}

TEST(Safetensors, ReadsAnyShardOfWhatItWrote) {
  TemporaryFolder folder;
  for (const Shape &shape : {Shape{7, 5000}, {30000, 5}}) {
    std::vector<StoredTensor> tensors{{"odd", ElementType::U8, {3}},
                                      {"none", ElementType::F64, {0, 4}},
                                      {"w", ElementType::I32, shape}};
    TensorSource zeros = [](std::byte *target, const Region &region) {
      std::memset(target, 0, region.sizeBytes());
      return Status();
    };
    std::vector<TensorSource> sources{zeros, zeros, counting(shape)};
    ASSERT_TRUE(succeeds(writeSafetensors(folder / "t", tensors, sources, {{"a", "b"}})));
    SafetensorsReader reader = take(SafetensorsReader::open(folder / "t"));
    EXPECT_EQ(reader.metadata().at("a"), "b");
    EXPECT_EQ(reader.find("w")->offsetBytes % 8, 0);
    TensorSource stored = [&](std::byte *target, const Region &region) {
      return reader.read(*reader.find("w"), target, region);
    };
    for (int64_t dim : {0, 1}) {
      TensorInfo tensor{"", ElementType::I32, shape, {{dim, 1, 1, {0}}}};
      for (int64_t rank = 0; rank < 3; ++rank)
        EXPECT_TRUE(shardOf(stored, tensor, {{"data", 3}}, rank) ==
                    shardOf(counting(shape), tensor, {{"data", 3}}, rank));
    }
  }
}

TEST(Safetensors, RefusesWhatTheFormatForbids) {
  TemporaryFolder folder;
  auto entry = [](const char *name, const char *shape, const char *offsets) {
    return concat('"', name, R"(":{"dtype":"I16","shape":)", shape, R"(,"data_offsets":)", offsets,
                  "}");
  };
  std::string first = entry("a", "[2]", "[0,4]");
  std::vector<std::pair<std::string, std::string>> cases{
      {first, "4 bytes after its last tensor"},
      {concat(first, ",", entry("b", "[1]", "[6,8]")), "'b' follows a hole"},
      {concat(first, ",", entry("b", "[3]", "[2,8]")), "'b' overlaps"},
      {concat(first, ",", entry("a", "[2]", "[4,8]")), "'a' appears twice"},
      {entry("a", "[5]", "[0,10]"), "truncated: tensor 'a'"},
      {entry("a", "[3]", "[0,8]"), "do not fit"},
      {entry("a", "[4611686018427387908,2]", "[0,16]"), "do not fit"},
      {entry("a", "[-4]", "[0,8]"), "'shape'"},
      {entry("a", "[4.0]", "[0,8]"), "'shape'"},
      {entry("a", "[4]", "[0,18446744073709551615]"), "'data_offsets'"},
      {R"("a":{"dtype":"F8_E4M3","shape":[8],"data_offsets":[0,8]})", "'F8_E4M3'"},
      {R"("a":7)", "'dtype'"},
      {R"("__metadata__":{"n":1})", "strings to strings"},
      {"\"a\":" + std::string(100000, '['), "nested too deeply"},
      {"\"\xff\":1", "not valid JSON"}};
  for (const auto &[members, words] : cases) {
    uint64_t length = members.size() + 2;
    std::string file = concat(std::string_view(reinterpret_cast<char *>(&length), 8), "{", members,
                              "}", std::string(8, '\0'));
    ASSERT_TRUE(succeeds(writeFile(folder / "bad", file)));
    EXPECT_TRUE(failsWith(SafetensorsReader::open(folder / "bad"), folder / "bad", words));
  }
  EXPECT_TRUE(failsWith(SafetensorsReader::open(folder.path), "a folder"));
}

TEST(Safetensors, AFailedWriteKeepsTheOldFileAndLeavesNoOther) {
  TemporaryFolder folder;
  ASSERT_TRUE(succeeds(writeFile(folder / "t", "old")));
  std::vector<StoredTensor> tensors{{"w", ElementType::I32, {4}}};
  std::vector<TensorSource> sources{[](std::byte *, const Region &) { return makeError("lost"); }};
  EXPECT_TRUE(failsWith(writeSafetensors(folder / "t", tensors, sources), "lost"));
  EXPECT_EQ(take(readFile(folder / "t")), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path), {}), 1);
}

TEST(File, WritingThroughALinkKeepsTheLink) {
  TemporaryFolder folder;
  ASSERT_TRUE(succeeds(writeFile(folder / "real", "old")));
  std::filesystem::create_symlink("real", folder / "link");
  ASSERT_TRUE(succeeds(writeFile(folder / "link", "new")));
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "link"));
  EXPECT_EQ(take(readFile(folder / "real")), "new");
}

TEST(RandomArguments, DependOnThePlaceInTheWholeTensor) {
  Signature signature;
  signature.arguments = {{{"", ElementType::I32, {40, 6}}, Role::Batch, 0, std::nullopt, 11}};
  TensorInfo whole = signature.arguments[0].tensor, split = whole;
  split.splits = {{1, 1, 1, {0}}};
  Ints all = shardOf(randomArgument(signature, 0, 5), whole, {}, 0);
  Ints part = shardOf(randomArgument(signature, 0, 5), split, {{"data", 3}}, 2);
  for (size_t at = 0; at < part.size(); ++at)
    ASSERT_EQ(part[at], all[at / 2 * 6 + 4 + at % 2]);
  EXPECT_EQ(std::ranges::min(all), 0);
  EXPECT_EQ(std::ranges::max(all), 10);
  EXPECT_NE(shardOf(randomArgument(signature, 0, 6), whole, {}, 0), all);
}

} // namespace
} // namespace shoal::runtime
