#include "test/gpu/TestPrograms.h"

#include "shoal/runtime/Library.h"
#include "support/Elements.h"

#include <numeric>
#include <random>

namespace shoal::runtime {
namespace {

using enum ElementType;
using enum CollectiveKind;

class Builder {
public:
  explicit Builder(unsigned seed, Mesh mesh = {{"data", 1}}) : random(seed) {
    test.program.signature.mesh = std::move(mesh);
  }

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  }
  /// Mostly 1.
  int64_t step() { return std::max<int64_t>(1, between(-1, 3)); }
  ElementType floatType() { return std::array{F32, F32, F16, BF16, F64}[between(0, 4)]; }

  Address place(ElementType type, const std::vector<int64_t> &values) {
    int64_t offset = roundUp(std::ssize(test.arena), elementBytes(type));
    test.arena.resize(offset + values.size() * elementBytes(type));
    withType(type, [&]<typename T>(T) {
      for (size_t i = 0; i < values.size(); ++i)
        reinterpret_cast<T *>(test.arena.data() + offset)[i] =
            static_cast<T>(static_cast<Wide<T>>(values[i]));
    });
    return {.offsetBytes = offset};
  }

  Address fill(ElementType type, int64_t count) {
    std::vector<int64_t> values(count);
    std::ranges::generate(values, [&] { return between(-3, 3); });
    return place(type, values);
  }

  /// With its dimensions in any order in memory, and now and then a gap.
  StridedTensor tensor(ElementType type, const Shape &shape) {
    std::vector<size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    std::shuffle(order.begin(), between(0, 2) == 0 ? order.end() : order.begin() + 2, random);
    Shape strides(shape.size());
    int64_t stride = 1;
    for (size_t dim : order) {
      strides[dim] = stride;
      stride = stride * std::max<int64_t>(shape[dim], 1) + (between(0, 5) == 0 ? 1 : 0);
    }
    return {fill(type, stride), shape, strides};
  }

  Matrix matrix(ElementType type, Shape shape, int64_t rows, int64_t columns) {
    shape.insert(shape.end(), {rows, columns});
    StridedTensor all = tensor(type, shape);
    return {all.address,
            all.strides.end()[-2],
            all.strides.back(),
            {all.strides.begin(), all.strides.end() - 2}};
  }

  TestProgram finish(Block step, int64_t ownFloats = 0) {
    test.program.step = std::move(step);
    test.program.arenaBytes = std::ssize(test.arena);
    test.ownFloats = ownFloats;
    return std::move(test);
  }

private:
  std::mt19937 random;
  TestProgram test;
};

Convolution randomConvolution(Builder &b) {
  Convolution op{.inputType = b.floatType()};
  (b.between(0, 1) ? op.featureGroups : op.batchGroups) = b.step();
  int64_t batch = b.between(1, 2), features = b.between(1, 3),
          outputs = b.between(1, 2) * op.featureGroups * op.batchGroups;
  Shape input{batch * op.batchGroups, features * op.featureGroups}, filter{outputs, features},
      result{batch, outputs};
  bool dilatesInput = b.between(0, 2) == 0, hasStrides = !dilatesInput || b.between(0, 3) == 0;
  for (int64_t dims = std::array{0, 1, 1, 2, 2, 2, 2, 3, 4}[b.between(0, 8)],
               most = dims > 2 ? 3 : 6;
       dims > 0; --dims) {
    op.windowStrides.push_back(hasStrides ? b.step() : 1);
    op.inputDilations.push_back(dilatesInput ? b.between(1, 3) : 1);
    op.filterDilations.push_back(b.step());
    op.lowPadding.push_back(b.between(-1, 3));
    for (Shape *shape : {&input, &filter, &result})
      shape->push_back(b.between(1, most));
  }
  op.input = b.tensor(op.inputType, input);
  op.filter = b.tensor(op.inputType, filter);
  op.result = b.tensor(sumTypeOf(op.inputType), result);
  return op;
}

Address indexed(Address base, const Address &index, int64_t scaleBytes) {
  base.indexOffsetBytes = index.offsetBytes;
  base.indexScaleBytes = scaleBytes;
  return base;
}

Status runSteps(Executor &executor, const TestProgram &test, int64_t steps) {
  for (int64_t rank = executor.localRanks().first; rank < executor.localRanks().end(); ++rank)
    SHOAL_TRY(executor.write({rank, 0, std::ssize(test.arena)}, [&](std::byte *arena) {
      std::ranges::copy(test.arena, arena);
      for (int64_t i = 0; i < test.ownFloats; ++i)
        reinterpret_cast<float *>(arena)[i] += static_cast<float>(rank);
      return Status();
    }));
  for (int64_t step = 1; step <= steps; ++step)
    SHOAL_TRY(executor.step(step));
  return {};
}

/// The sign of a zero depends on how a sum starts, so the top bit of a lone sign byte is dropped.
Result<std::vector<uint8_t>> arenaOf(Executor &executor, int64_t rank) {
  std::vector<uint8_t> bytes(executor.program().arenaBytes);
  SHOAL_TRY(executor.read({rank, 0, std::ssize(bytes)}, [&](const std::byte *arena) {
    std::copy_n(reinterpret_cast<const uint8_t *>(arena), bytes.size(), bytes.begin());
    return Status();
  }));
  for (size_t i = 3; i < bytes.size(); i += 4)
    if (bytes[i] == 0x80 && bytes[i - 1] == 0)
      bytes[i] = 0;
  return bytes;
}

} // namespace

TestProgram randomMatmuls(unsigned seed, int count) {
  Builder b(seed);
  Block step;
  for (int index = 0; index < count; ++index) {
    Matmul op{.inputType = b.floatType(),
              .m = b.between(1, 9),
              .n = b.between(1, 9),
              .k = index % 10 == 9 ? 300 : b.between(0, 9),
              .accumulate = b.between(0, 1) == 1};
    for (int64_t dims = b.between(0, 2); dims > 0; --dims)
      op.batchShape.push_back(b.between(1, 3));
    op.lhs = b.matrix(op.inputType, op.batchShape, op.m, op.k);
    op.rhs = b.matrix(op.inputType, op.batchShape, op.k, op.n);
    op.result = b.matrix(sumTypeOf(op.inputType), op.batchShape, op.m, op.n);
    if (!op.batchShape.empty() && index % 3 == 0)
      (op.accumulate ? op.result : op.rhs).batchStrides[0] = 0;
    step.push_back({op.toCall()});
  }
  return b.finish(step);
}

TestProgram randomConvolutions(unsigned seed, int count) {
  Builder b(seed);
  Block step;
  for (int index = 0; index < count; ++index)
    step.push_back({randomConvolution(b).toCall()});
  return b.finish(step);
}

TestProgram layerLoop(const Mesh &mesh) {
  constexpr int64_t layers = 40, rows = 3, columns = 2;
  int64_t inner = std::ssize(mesh) - 1, width = columns * mesh.back().size,
          shardBytes = rows * columns * 4;
  Builder b(1, mesh);
  Address shards = b.fill(F32, layers * rows * columns),
          gradients = b.fill(F32, layers * rows * columns);
  Address input = b.fill(F32, rows * rows), weight = b.fill(F32, rows * width),
          product = b.fill(F32, rows * width);
  Address total = b.fill(F32, rows * width), counter = b.fill(I64, 1), own = b.fill(I64, 1);
  Address lastGradient{.offsetBytes = gradients.offsetBytes + (layers - 1) * shardBytes};
  Matmul multiply{
      F32, {}, rows, width, rows, {input, rows, 1}, {weight, width, 1}, {product, width, 1}};
  Matmul accumulate = multiply;
  accumulate.result.address = total, accumulate.accumulate = true;
  Block body{{Collective{AllGather,
                         Reduction::Sum,
                         {inner},
                         {{indexed(shards, counter, shardBytes), weight, F32, rows, columns}}},
              "step.mlir:7:3"},
             {multiply.toCall()},
             {Collective{.kind = ReduceScatter,
                         .axes = {inner},
                         .transfers = {{product, indexed(lastGradient, counter, -shardBytes), F32,
                                        rows, columns}},
                         .ticket = 0}},
             {accumulate.toCall()},
             {Wait{0}}};
  return b.finish(
      {{RankIndex{{0}, own}},
       {For{0, layers, 1, counter, body}},
       {Collective{AllReduce, Reduction::Max, {0}, {{total, total, F32, 1, rows * width}}}}},
      layers * rows * columns);
}

TestProgram dataDependentSteps(int64_t ranks) {
  Builder b(2, {{"data", ranks}});
  Address table = b.fill(F32, 4 * ranks), picked = b.fill(F32, 4), sums = b.fill(F32, 4),
          own = b.fill(I64, 1);
  Address next = b.place(I64, {3, -1, 1, 2}), cursor = b.place(I64, {0}), spare = b.place(I64, {0});
  Address goesOn = b.place(Bool, {1, 0, 1, 1}), predicate = b.place(Bool, {0}),
          negative = b.place(I64, {-5});
  Instruction sum{Collective{AllReduce, Reduction::Sum, {0}, {{sums, sums, F32, 1, 4}}}};
  Instruction pick{Copy{indexed(table, own, 16), picked, 16}}, restart{Copy{picked, sums, 16}};
  // The cursor goes 0, 3, 2, 1 and stops.
  While chase{{{Copy{indexed(goesOn, cursor, 1), predicate, 1}}},
              predicate,
              {{Copy{indexed(next, cursor, 8), spare, 8}}, {Copy{spare, cursor, 8}}, sum}};
  return b.finish({{RankIndex{{0}, own}},
                   pick,
                   {Case{negative, {{}, {restart}}}},
                   {chase},
                   {Case{cursor, {{restart}, {sum}, {}}}}},
                  4 * ranks);
}

Status runAsOnCpu(TestProgram test, Job &job, GpuRun &run) {
  Program onCpu = test.program;
  onCpu.target = "cpu";
  test.program.target = "sm_80";
  std::unique_ptr<Job> alone = startLocalJob();
  SHOAL_LET(reference, createCpuExecutor(onCpu, *alone, {}));
  SHOAL_TRY(runSteps(*reference, test, run.steps));
  SHOAL_LET(executor, gpus().createExecutor(
                          test.program, job, {.timeoutSeconds = run.timeoutSeconds, .poison = true},
                          [&](const std::string &line) { run.remarks.push_back(line); }));
  SHOAL_TRY(runSteps(*executor, test, run.steps));
  for (int64_t rank = executor->localRanks().first; rank < executor->localRanks().end(); ++rank) {
    SHOAL_LET(got, arenaOf(*executor, rank));
    SHOAL_LET(wanted, arenaOf(*reference, rank));
    if (got != wanted)
      return makeError("rank ", rank, " differs from the CPU at byte ",
                       std::ranges::mismatch(got, wanted).in1 - got.begin());
  }
  return {};
}

} // namespace shoal::runtime
