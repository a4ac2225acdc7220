#include "Runner.h"

#include <algorithm>

namespace shoal::runtime::python {

/// What a GPU's kernels and libraries take for granted.
constexpr int64_t gpuAlignment = 256;

static bool overlap(const Piece &a, const Piece &b) {
  return a.device == b.device && a.data < b.data + b.region.spanBytes() &&
         b.data < a.data + a.region.spanBytes();
}

Runner::Runner(std::shared_ptr<Pool> shared, std::shared_ptr<const Program> given)
    : pool(std::move(shared)), program(std::move(given)), signature(program->signature),
      team(*pool->team), workspace(pool->shareWorkspace()),
      memory(team.ranks.count, {std::vector<std::byte *>(signature.arguments.size())}) {
  for (const Argument &argument : signature.arguments) {
    std::vector<Share> &ranks = shares.emplace_back(team.ranks.count);
    for (int64_t rank : pool->holdersOf(argument.tensor, pool->job->processIndex()))
      ranks[rank - team.ranks.first].isFirst = true;
    for (int64_t rank = team.ranks.first; Share &share : ranks) {
      std::vector<Region> regions = regionsOf(argument.tensor, team.mesh, rank++);
      if (regions.size() == 1 && regions[0].sizeBytes() == localBytes(argument.tensor, team.mesh))
        share.region = regions[0];
    }
  }
}

Result<std::unique_ptr<Runner>> Runner::create(std::shared_ptr<Pool> pool,
                                               std::shared_ptr<const Program> program,
                                               std::span<const size_t> unchanged) {
  SHOAL_TRY(pool->job->agree(validate(*program)));
  SHOAL_LET(loaded, pool->team->load(*program, pool->allocator));
  std::unique_ptr<Runner> runner(new Runner(std::move(pool), std::move(program)));
  runner->loaded = std::move(loaded);
  for (const Argument &argument : runner->signature.arguments)
    runner->isWritten.push_back(argument.stateResult &&
                                !std::ranges::binary_search(unchanged, runner->isWritten.size()));
  return runner;
}

Runner::~Runner() {
  if (pool->isForked())
    abandon(std::pair(std::move(loaded), std::move(workspace)));
}

std::optional<std::byte *> Runner::findShard(size_t argument, int64_t own,
                                             const Piece &array) const {
  const std::optional<Region> &shard = shares[argument][own].region;
  const Region &given = array.region;
  if (!shard || array.device != team.deviceOf(team.ranks.first + own) ||
      given.elementBytes != shard->elementBytes || given.box.size.size() != shard->box.size.size())
    return std::nullopt;
  int64_t offsetBytes = 0;
  for (size_t dim = 0; dim < given.box.size.size(); ++dim) {
    int64_t start = shard->box.start[dim] - given.box.start[dim], size = shard->box.size[dim];
    if (start < 0 || start + size > given.box.size[dim] ||
        (size > 1 && given.strideBytes[dim] != shard->strideBytes[dim]))
      return std::nullopt;
    offsetBytes += start * given.strideBytes[dim];
  }
  int64_t alignment = array.device == hostMemory ? given.elementBytes : gpuAlignment;
  if ((reinterpret_cast<int64_t>(array.data) + offsetBytes) % alignment != 0)
    return std::nullopt;
  return array.data + offsetBytes;
}

bool Runner::updatesInPlace(size_t argument) const {
  const TensorInfo &layout = signature.arguments[argument].tensor;
  alignas(gpuAlignment) static std::byte anywhere;
  Piece whole{team.deviceOf(team.ranks.first), &anywhere,
              Region::dense(Box::whole(layout.globalShape), layout.type, 0, layout.order)};
  for (int64_t own = 0; own < team.ranks.count; ++own)
    if (shares[argument][own].isFirst && !findShard(argument, own, whole))
      return false;
  return pool->isLocal(layout);
}

bool Runner::mayWorkOn(size_t number, std::span<const Operand> arguments) const {
  const Argument &argument = signature.arguments[number];
  if (isWritten[number])
    return true;
  // A CUDA graph holds addresses, and only weights keep theirs from call to call.
  constexpr int64_t leastWeightBytes = 64 << 10;
  const View &array = *arrayOf(arguments[number]);
  if (array.device != hostMemory && !argument.stateResult &&
      (argument.role != Role::FrozenWeight || array.region.sizeBytes() < leastWeightBytes))
    return false;
  for (size_t other = 0; other < arguments.size(); ++other)
    if (const View *state = arrayOf(arguments[other]);
        state && isWritten[other] && overlap(*state, array))
      return false;
  return true;
}

Result<std::vector<Runner::Staged>> Runner::place(std::span<const Operand> arguments) {
  std::vector<Staged> staged;
  std::vector<int64_t> ends(team.ranks.count, loaded->arena.workspaceBytes());
  for (size_t number = 0; number < arguments.size(); ++number) {
    const Argument &argument = signature.arguments[number];
    const View *array = arrayOf(arguments[number]);
    bool isUsable = array && mayWorkOn(number, arguments);
    for (int64_t own = 0; own < team.ranks.count; ++own) {
      std::optional<std::byte *> found;
      if (!array)
        found = std::get<const Shards *>(arguments[number])->blocks[own].get();
      else if (isUsable && (!isWritten[number] || shares[number][own].isFirst))
        found = findShard(number, own, *array);
      memory[own].arguments[number] = found.value_or(nullptr);
      if (!found) {
        staged.push_back({number, own, roundUp(ends[own], gpuAlignment)});
        ends[own] = staged.back().offsetBytes + localBytes(argument.tensor, team.mesh);
      }
    }
  }
  SHOAL_TRY(pool->reserve(*workspace, ends));
  for (int64_t own = 0; own < team.ranks.count; ++own)
    memory[own].workspace = workspace->blocks[own].get();
  for (auto [number, own, offsetBytes] : staged)
    memory[own].arguments[number] = memory[own].workspace + offsetBytes;
  return staged;
}

Status Runner::run(std::span<const Operand> arguments,
                   const std::map<size_t, const View *> &results, int64_t number) {
  SHOAL_TRY(team.failure());
  if (arguments.size() != signature.arguments.size() ||
      (!results.empty() && results.rbegin()->first >= signature.results.size()))
    return makeError("the program takes or gives another number of tensors");
  SHOAL_LET(staged, place(arguments));
  if (!std::exchange(isWarm, true))
    SHOAL_TRY(pool->job->agree(loaded->warmUp(memory)));
  std::vector<PieceCopy> copies;
  for (auto [argument, own, offsetBytes] : staged)
    SHOAL_TRY(pool->plan(Pool::Direction::ToShard, *arrayOf(arguments[argument]),
                         signature.arguments[argument].tensor, team.ranks.first + own,
                         memory[own].arguments[argument], copies));
  SHOAL_TRY(team.copy(copies));
  SHOAL_TRY(loaded->run(memory, number));
  return collect(arguments, staged, results);
}

Status Runner::collect(std::span<const Operand> arguments, std::span<const Staged> staged,
                       const std::map<size_t, const View *> &results) {
  std::vector<PieceCopy> copies;
  for (auto [number, own, offsetBytes] : staged)
    if (isWritten[number] && shares[number][own].isFirst)
      SHOAL_TRY(pool->plan(Pool::Direction::FromShard, *arrayOf(arguments[number]),
                           signature.arguments[number].tensor, team.ranks.first + own,
                           memory[own].arguments[number], copies));
  for (auto [number, array] : results) {
    const TensorInfo &layout = signature.results[number];
    if (array->region.sizeBytes() > 0)
      for (int64_t rank : pool->holdersOf(layout, pool->job->processIndex()))
        SHOAL_TRY(pool->plan(
            Pool::Direction::FromShard, *array, layout, rank,
            loaded->arena.locate(memory[rank - team.ranks.first], layout.offsetBytes), copies));
  }
  SHOAL_TRY(team.copy(copies));
  for (size_t number = 0; number < arguments.size(); ++number) {
    const Argument &argument = signature.arguments[number];
    const View *array = arrayOf(arguments[number]);
    if (array && isWritten[number] && !argument.tensor.splits.empty())
      SHOAL_TRY(pool->complete(*array, argument.tensor));
  }
  for (auto [number, array] : results)
    SHOAL_TRY(pool->complete(*array, signature.results[number]));
  return {};
}

} // namespace shoal::runtime::python
