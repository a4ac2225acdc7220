#include "driver/RunOptions.h"
#include "test/Testing.h"

namespace shoal::runtime {
namespace {

Result<RunOptions> parse(std::vector<const char *> words) {
  words.insert(words.begin(), "step.mlir");
  return parseRunOptions(words);
}

TEST(RunOptions, TakesBothSpellingsAndAnyCaseOfAStrategy) {
  CompileRequest request =
      take(parse({"--ranks=6", "--mesh", "2x3", "--strategy", "HSDP", "--batch-args=3:0,4:1",
                  "--state", "none", "--compile-only"}))
          .request;
  EXPECT_EQ(request.plan.ranks, "6");
  EXPECT_EQ(request.plan.mesh, "2x3");
  EXPECT_EQ(request.plan.strategy, "hsdp");
  EXPECT_EQ(request.analysis.batchArguments, "3:0,4:1");
  EXPECT_EQ(request.analysis.state, "none");
  EXPECT_FALSE(request.wantCode);
}

TEST(RunOptions, SizesAreDecimalOnlyWithAPlainB) {
  for (auto [text, bytes] : {std::pair("2GB", 2'000'000'000L),
                             {"2G", 1L << 31},
                             {"2GiB", 1L << 31},
                             {"1.5mib", 3L << 19},
                             {"4096", 4096L}})
    EXPECT_EQ(take(parse({"--memory-budget", text})).request.plan.memoryBudget, concat(bytes));
}

TEST(RunOptions, MistakesAreExplained) {
  std::vector<std::pair<std::vector<const char *>, std::string>> cases{
      {{"--stratgy", "ddp"}, "did you mean --strategy?"},
      {{"--strategy", "fdsp"}, "did you mean fsdp?"},
      {{"--ranks"}, "needs a value"},
      {{"--inputs", "--check"}, "needs a value"},
      {{"--check=1"}, "takes no value"},
      {{"--ranks", "99999999999999999999"}, "at most"},
      {{"--ranks", "4", "--mesh", "2x3"}, "--mesh has 6 ranks"},
      {{"--mesh", "data=2,data=2"}, "two axes are named"},
      {{"--mesh", "data=2,4"}, "data=4,model=2"},
      {{"--memory-budget", "2 potatoes"}, "a size"},
      {{"--batch-args", "1:0,1:1"}, "named twice"},
      {{"--timeout", "0"}, "positive"},
      {{"--rtol", "nan", "--check"}, "--rtol"},
      {{"--rtol", "1"}, "need --check"},
      {{"--save-every", "2"}, "needs --save"},
      {{"--compile-only", "--save", "d"}, "needs a run"},
      {{"--outputs", "step.mlir"}, "would overwrite"},
      {{"other.mlir"}, "one step"}};
  for (const auto &[words, message] : cases)
    EXPECT_TRUE(failsWith(parse(words), message));
}

} // namespace
} // namespace shoal::runtime
