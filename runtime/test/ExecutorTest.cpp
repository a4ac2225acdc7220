// Programs put together by hand: their plans, their files, and their runs.
#include "shoal/runtime/File.h"
#include "shoal/runtime/Library.h"
#include "shoal/runtime/Plan.h"
#include "shoal/runtime/ProgramFile.h"
#include "shoal/runtime/Tensors.h"
#include "support/Checksum.h"
#include "test/Testing.h"

#include <atomic>
#include <cmath>
#include <cstring>

static std::atomic<int64_t> allocations = 0;

void *operator new(size_t size, const std::nothrow_t &) noexcept {
  ++allocations;
  return std::malloc(size);
}
void *operator new(size_t size) {
  if (void *memory = operator new(size, std::nothrow))
    return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void *memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void *memory, size_t) noexcept { std::free(memory); }

namespace shoal::runtime {
namespace {

using enum CollectiveKind;
using Floats = std::vector<float>;
constexpr int64_t addOne = 0, isLess = 1, addMany = 2, many = 100003;

Address at(int64_t offsetBytes) { return {.offsetBytes = offsetBytes}; }
/// The constant at index i is the float 10^i.
Address power(int64_t index) { return {Address::Space::Constants, 4 * index}; }
Instruction add(Address total, Address value) { return {Launch{addOne, {total, value}}}; }

Program programOf(int64_t ranks, Block step) {
  Program program{.signature = {{{"data", ranks}}}, .target = "cpu", .strategy = "ddp"};
  program.arenaBytes = 1 << 20;
  Floats powers{1, 10, 100, 1000};
  program.constants.resize(16);
  std::memcpy(program.constants.data(), powers.data(), 16);
  program.kernels = {{"addFloats", 1, 4}, {"isLess"}, {"addFloats", many, 4, 12 * many}};
  std::string code = take(readFile(SHOAL_TEST_KERNELS));
  program.code.assign(code.begin(), code.end());
  program.step = std::move(step);
  return program;
}

class Runner {
public:
  explicit Runner(Program given, const ExecutorOptions &options = {})
      : program(std::move(given)), executor(take(createCpuExecutor(program, *job, options))) {}

  Floats read(int64_t rank, int64_t offsetBytes, int64_t count = 1) {
    Floats values(count);
    EXPECT_TRUE(succeeds(executor->read({rank, offsetBytes, 4 * count}, [&](const std::byte *data) {
      std::memcpy(values.data(), data, 4 * count);
      return Status();
    })));
    return values;
  }

  void write(int64_t rank, int64_t offsetBytes, const Floats &values) {
    EXPECT_TRUE(
        succeeds(executor->write({rank, offsetBytes, 4 * std::ssize(values)}, [&](std::byte *data) {
          std::memcpy(data, values.data(), 4 * values.size());
          return Status();
        })));
  }

  Program program;
  std::unique_ptr<Job> job = startLocalJob();
  std::unique_ptr<Executor> executor;
};

/// Rank r adds 10^r to the float at 0, through the Case. All then gather those at 64, and multiply
/// them, as a row, by the column of constants into 128.
Block everyKindOfInstruction() {
  Collective gather{AllGather, Reduction::Sum, {0}, {{at(0), at(64), ElementType::F32, 1, 1}}};
  gather.ticket = 7;
  Matmul product{ElementType::F32, {}, 1, 1, 3, {at(64), 3, 1}, {power(0), 1, 1}, {at(128), 1, 1}};
  Convolution twice{ElementType::F32,
                    {at(64), {1, 1, 3}, {3, 3, 1}},
                    {power(1), {1, 1, 1}, {1, 1, 1}},
                    {at(192), {1, 1, 3}, {3, 3, 1}},
                    {1},
                    {0},
                    {1},
                    {1}};
  Address indexed{Address::Space::Constants, 0, 16, 4};
  return {{RankIndex{{0}, at(8)}},
          {Case{at(8), {{add(at(0), power(0))}, {add(at(0), power(1))}}}, "step.mlir:1:2"},
          {gather},
          {For{1, 4, 2, at(16), {add(at(24), indexed)}}},
          {While{{{Launch{isLess, {at(32), at(40), power(2)}}}}, at(32), {add(at(40), power(1))}}},
          {Wait{7}},
          {product.toCall()},
          {twice.toCall()},
          {Copy{at(128), at(256), 4}}};
}

void expectEveryKindRan(Runner &runner) {
  ASSERT_TRUE(succeeds(runner.executor->step(1)));
  for (int64_t rank = 0; rank < 3; ++rank) {
    EXPECT_EQ(runner.read(rank, 64, 3), (Floats{1, 10, 10}));
    EXPECT_EQ(runner.read(rank, 24), Floats{1010});
    EXPECT_EQ(runner.read(rank, 40), Floats{100});
    EXPECT_EQ(runner.read(rank, 192, 3), (Floats{10, 100, 100}));
    EXPECT_EQ(runner.read(rank, 256), Floats{1101});
  }
}

TEST(Executor, RunsEveryKindOfInstruction) {
  Runner runner(programOf(3, everyKindOfInstruction()));
  expectEveryKindRan(runner);
}

TEST(Executor, AStepAllocatesNothing) {
  Block step = everyKindOfInstruction();
  step.push_back({Launch{addMany, {at(1024), at(500000)}}});
  Runner runner(programOf(3, step), {.threads = 2});
  int64_t before = allocations;
  bool succeeded = runner.executor->step(1).ok() && runner.executor->step(2).ok();
  EXPECT_EQ(allocations - before, 0);
  EXPECT_TRUE(succeeded);
}

TEST(Executor, ThreadsDoEachItemOnce) {
  Runner runner(
      programOf(2, {{Launch{addMany, {at(0), at(500000)}}}, {Copy{at(0), at(500000), 4 * many}}}),
      {.threads = 3});
  runner.write(1, 500000, Floats(many + 1, 1));
  for (int64_t step = 1; step <= 4; ++step)
    ASSERT_TRUE(succeeds(runner.executor->step(step)));
  Floats wanted(many, 8);
  wanted.push_back(0);
  EXPECT_TRUE(runner.read(1, 0, many + 1) == wanted);
}

TEST(Executor, PoisonFillsTheArenaWithNan) {
  EXPECT_TRUE(std::isnan(Runner(programOf(1, {}), {.poison = true}).read(0, 512)[0]));
}

TEST(Executor, ARankThatSkipsACollectiveEndsTheRun) {
  Collective sum{AllReduce, Reduction::Sum, {0}, {{at(0), at(0), ElementType::F32, 1, 1}}};
  Runner runner(programOf(2, {{RankIndex{{0}, at(8)}}, {Case{at(8), {{{sum}}, {}}}}}));
  EXPECT_TRUE(failsWith(runner.executor->step(5), " of 2: step 5: ", "out of step"));
}

TEST(Executor, ARankThatNeverArrivesIsNamedAndStopped) {
  Collective sum{AllReduce, Reduction::Sum, {0}, {{at(0), at(0), ElementType::F32, 1, 1}}};
  While forever{{{Launch{isLess, {at(32), power(0), power(1)}}}}, at(32), {}};
  Runner runner(
      programOf(
          2, {{RankIndex{{0}, at(8)}}, {Case{at(8), {{}, {{forever}}}}}, {sum, "step.mlir:4:9"}}),
      {.timeoutSeconds = 0.1});
  EXPECT_TRUE(failsWith(runner.executor->step(3),
                        "rank 0 of 2: step 3: all_reduce at step.mlir:4:9: no word from rank 1"));
}

TEST(Executor, RefusesWhatItCannotRun) {
  auto create = [](const std::function<void(Program &)> &change) {
    Program program = programOf(2, {});
    change(program);
    return createCpuExecutor(program, *startLocalJob(), {}).status();
  };
  EXPECT_TRUE(failsWith(create([](Program &p) { p.arenaBytes = int64_t{1} << 50; }), "2 PiB"));
  EXPECT_TRUE(failsWith(create([](Program &p) { p.code.clear(); }), "only a plan"));
  EXPECT_TRUE(failsWith(create([](Program &p) { p.code.resize(9); }), "cannot load"));
  EXPECT_TRUE(failsWith(create([](Program &p) { p.kernels[0].symbol = "gone"; }), "'gone'"));
  EXPECT_TRUE(failsWith(create([](Program &p) { p.target = "sm_90"; }), "'sm_90'"));
  EXPECT_TRUE(failsWith(create([](Program &p) { p.cpuFeatures = {"avx2048"}; }), "avx2048"));
}

TEST(Validate, RefusesBadInstructions) {
  Collective started{.axes = {0}, .ticket = 1};
  LibraryCall withNewAttribute = Matmul{}.toCall();
  withNewAttribute.attributes["scale"] = 0.5;
  Transfer pastTheEnd{at(0), at((1 << 20) - 4), ElementType::F32, 1, 1};
  std::vector<std::pair<Block, std::string>> cases{
      {{{Launch{9}}}, "no such kernel"},
      {{{Launch{0, {at(1 << 21)}}}}, "out of range"},
      {{{Copy{at(0), at(1 << 20), 1}}}, "outside the arena"},
      {{{Copy{at(0), power(0), 4}}}, "constants"},
      {{{Matmul{ElementType::F32, {}, 2, 2, 2, {at(0), 1 << 18, 1}}.toCall()}},
       "outside the arena"},
      {{{Convolution{}.toCall()}}, "dimensions disagree"},
      {{{LibraryCall{"fft"}}}, "no library call 'fft'; upgrade"},
      {{{withNewAttribute}}, "attribute that this release does not know"},
      {{{Collective{AllGather, Reduction::Sum, {0}, {pastTheEnd}}}}, "outside the arena"},
      {{{Collective{.axes = {1}}}}, "mesh axes"},
      {{{started}}, "never waited for"},
      {{{started}, {For{0, 1, 1, at(0), {{Wait{1}}}}}}, "waits for nothing"},
      {{{For{0, 1, 0}}}, "bounds"},
      {{{Case{}, "a.mlir:1:2"}}, "from a.mlir:1:2: a case has no branches"}};
  for (const auto &[step, words] : cases)
    EXPECT_TRUE(failsWith(validate(programOf(2, step)), words));
}

TEST(Plan, CountsTripsAndTheCostliestBranch) {
  auto collective = [](CollectiveKind kind, int64_t columns, std::vector<int64_t> axes = {0}) {
    return Instruction{Collective{kind, Reduction::Sum, std::move(axes), {{.columns = columns}}}};
  };
  Instruction product{Matmul{ElementType::F32, {2}, 3, 5, 7}.toCall()};
  Program program = programOf(
      4, {{For{0, 5, 2, {}, {collective(AllGather, 10), product}}},
          {While{{}, {}, {collective(AllReduce, 100)}}},
          {Case{{}, {{collective(ReduceScatter, 1), product}, {collective(ReduceScatter, 2)}}}},
          {For{0, 0, 1, {}, {product}}},
          collective(AllReduce, 1000, {})});
  Plan plan = computePlan(program);
  ASSERT_EQ(plan.collectives.size(), 3U);
  EXPECT_EQ(std::pair(plan.collectives[0].bytes, plan.collectives[0].count), std::pair(160L, 3L));
  EXPECT_EQ(plan.sentBytes, 3 * 120 + 2 * 300 + 24);
  EXPECT_EQ(plan.matmulFlops, 4 * 2 * 2 * 3 * 5 * 7);
  EXPECT_EQ(plan.peakBytes, (1 << 20) + 16);
}

TEST(Plan, CountsAStridedConvolutionAndItsGradientAlike) {
  StridedTensor image{{}, {2, 5, 8}}, filter{{}, {5, 5, 4}}, halved{{}, {2, 5, 4}};
  Convolution forward{ElementType::F32, image, filter, halved, {2}, {1}, {1}, {1}};
  Convolution backward{ElementType::F32, halved, filter, image, {1}, {2}, {2}, {1}};
  EXPECT_EQ(forward.toCall().flops, 2 * (2 * 5 * 4) * (5 * 4));
  EXPECT_EQ(backward.toCall().flops, forward.toCall().flops);
}

TEST(ProgramFile, KeepsAllOfAProgram) {
  Program program = programOf(3, everyKindOfInstruction());
  TensorInfo tensor{"w", ElementType::BF16, {4, 6}, {{1, 2, 1, {0}}}, 512, {1, 0}};
  program.signature.arguments = {{tensor, Role::Parameter, std::nullopt, 0, 50257}};
  program.signature.results = {tensor};
  std::string bytes = encodeProgram(program);
  Runner runner(take(decodeProgram(bytes)));
  EXPECT_EQ(encodeProgram(runner.program), bytes);
  EXPECT_EQ(runner.program.signature.arguments[0].indexLimit, 50257);
  EXPECT_EQ(runner.program.step[1].location, "step.mlir:1:2");
  expectEveryKindRan(runner);
}

TEST(ProgramFile, NamesAMemberOfALaterRelease) {
  constexpr size_t headerBytes = 32;
  std::string bytes = encodeProgram(programOf(3, everyKindOfInstruction()));
  bytes.replace(bytes.find("predicate"), 9, "precision");
  uint64_t checksum = checksumOf(bytes.substr(headerBytes));
  std::memcpy(&bytes[headerBytes - 8], &checksum, 8);
  EXPECT_TRUE(failsWith(decodeProgram(bytes), "'precision', which this release lacks; upgrade"));
}

TEST(ProgramFile, RefusesDamage) {
  Program program = programOf(3, everyKindOfInstruction());
  program.code.resize(8);
  std::string bytes = encodeProgram(program);
  for (size_t place = 0; place < bytes.size(); ++place) {
    std::string altered = bytes;
    altered[place] ^= 4;
    EXPECT_TRUE(failsWith(decodeProgram(altered), place / 4 == 2 ? "format version" : "program"));
    EXPECT_TRUE(place == 0 || failsWith(decodeProgram(bytes.substr(0, place)), "truncated"));
  }
  EXPECT_TRUE(failsWith(decodeProgram(bytes + "x"), "damaged"));
}

TEST(ProgramFile, ABadPayloadWithAGoodChecksumIsRefusedOrValid) {
  constexpr size_t headerBytes = 32;
  Program program = programOf(3, everyKindOfInstruction());
  program.code.clear();
  std::string bytes = encodeProgram(program);
  size_t refused = 0;
  for (size_t place = headerBytes; place < bytes.size(); ++place) {
    for (char value : {'\x01', '\x7e', '\xff'}) {
      std::string altered = bytes;
      altered[place] = value;
      uint64_t checksum = checksumOf(altered.substr(headerBytes));
      std::memcpy(&altered[headerBytes - 8], &checksum, 8);
      refused += failsWith(decodeProgram(altered), "program is") ? 1 : 0;
    }
  }
  EXPECT_GT(refused, bytes.size());
}

TEST(ProgramFile, TheFingerprintCoversAllButLocations) {
  Program program = programOf(3, everyKindOfInstruction());
  uint64_t original = fingerprintOf(program);
  program.step[1].location = "/elsewhere/step.mlir:1:2";
  EXPECT_EQ(fingerprintOf(program), original);
  program.code.back() ^= 1;
  EXPECT_NE(fingerprintOf(program), original);
}

} // namespace
} // namespace shoal::runtime
