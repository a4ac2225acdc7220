#include "Pool.h"

#include "shoal/runtime/Tensors.h"

#include <algorithm>
#include <set>

namespace shoal::runtime::python {

static Piece narrowed(const Piece &piece, const Box &box) {
  return {piece.device, piece.data, piece.region.narrow(box)};
}

Result<std::shared_ptr<Pool>> Pool::create(std::shared_ptr<Job> job, const Mesh &mesh,
                                           const ExecutorOptions &options,
                                           const std::optional<GpuTeamOptions> &gpuOptions,
                                           Allocator allocator) {
  const GpuModule *module = nullptr;
  if (gpuOptions) {
    SHOAL_LET(loaded, loadGpuModule());
    module = loaded;
  }
  SHOAL_LET(team, gpuOptions ? module->createTeam(*job, mesh, options, *gpuOptions)
                             : createCpuTeam(*job, mesh, options));
  std::shared_ptr<Pool> pool(new Pool);
  pool->job = std::move(job);
  pool->team = std::move(team);
  pool->allocator = std::move(allocator);
  return pool;
}

Pool::~Pool() {
  if (isForked())
    abandon(std::move(team));
}

Status Pool::checkNotForked() const {
  if (isForked())
    return makeError("the state lives in the process that this one was forked from; read it "
                     "there before the fork");
  return {};
}

/// On a CPU, each rank's thread then is the first to touch its pages, so that they lie near it.
Status Pool::prime(std::span<const Memory> blocks, int64_t sizeBytes) {
  if (!team->options.poison && team->deviceOf(team->ranks.first) != hostMemory)
    return {};
  return team->fill(blocks, sizeBytes, team->options.poison ? 0xff : 0);
}

Result<View> Pool::allocateWhole(const TensorInfo &layout) {
  SHOAL_LET(memory, team->allocate(team->ranks.first, globalBytes(layout), allocator));
  return View{{team->deviceOf(team->ranks.first), memory.get(),
               Region::dense(Box::whole(layout.globalShape), layout.type, 0, layout.order)},
              memory};
}

Result<Shards> Pool::allocateShards(const TensorInfo &layout, bool isZero) {
  int64_t sizeBytes = localBytes(layout, team->mesh);
  SHOAL_LET(blocks, team->allocateEach(sizeBytes, allocator));
  SHOAL_TRY(isZero ? team->fill(blocks, sizeBytes, 0) : prime(blocks, sizeBytes));
  return Shards{shared_from_this(), layout, std::move(blocks)};
}

std::shared_ptr<Workspace> Pool::shareWorkspace() {
  std::shared_ptr<Workspace> shared = workspace.lock();
  if (!shared) {
    workspace = shared = std::make_shared<Workspace>();
    shared->blocks.resize(team->ranks.count);
    shared->sizesBytes.resize(team->ranks.count, -1);
  }
  return shared;
}

Status Pool::reserve(Workspace &shared, std::span<const int64_t> sizesBytes) {
  for (int64_t own = 0; own < team->ranks.count; ++own) {
    if (sizesBytes[own] <= shared.sizesBytes[own])
      continue;
    // The old block goes first, and an allocator may give it to the caller's stream at once.
    SHOAL_TRY(team->synchronize());
    shared.blocks[own].reset();
    shared.sizesBytes[own] = -1;
    SHOAL_LET(block, team->allocate(team->ranks.first + own, sizesBytes[own], allocator));
    std::vector<Memory> only(team->ranks.count);
    only[own] = shared.blocks[own] = std::move(block);
    shared.sizesBytes[own] = sizesBytes[own];
    SHOAL_TRY(prime(only, sizesBytes[own]));
  }
  return {};
}

Status Pool::plan(Direction direction, const View &array, const TensorInfo &layout, int64_t rank,
                  std::byte *shard, std::vector<PieceCopy> &copies) const {
  bool isReachable = array.device == hostMemory || team->deviceOf(rank) != hostMemory;
  if (!isReachable || array.region.elementBytes != elementBytes(layout.type) ||
      array.region.box.size.size() != layout.globalShape.size())
    return makeError("an array does not suit a ", describe(layout.type, layout.globalShape));
  for (const Region &region : regionsOf(layout, team->mesh, rank)) {
    std::optional<Box> box = intersect(region.box, array.region.box);
    if (direction == Direction::ToShard && !array.isShort && region.sizeBytes() > 0 &&
        box != region.box)
      return makeError("an array holds too little of a ",
                       describe(layout.type, layout.globalShape));
    if (!box)
      continue;
    Piece theirs = narrowed(array, *box), ours{team->deviceOf(rank), shard, region.narrow(*box)};
    copies.push_back(direction == Direction::ToShard ? PieceCopy{rank, theirs, ours}
                                                     : PieceCopy{rank, ours, theirs});
  }
  return {};
}

Status Pool::copy(const Piece &source, const Piece &target) {
  std::optional<Box> box = intersect(source.region.box, target.region.box);
  if (!box)
    return {};
  PieceCopy one{team->ranks.first, narrowed(source, *box), narrowed(target, *box)};
  return team->copy({&one, 1});
}

Status Pool::write(const Shards &shards, const View &source) {
  std::vector<PieceCopy> copies;
  for (int64_t rank = team->ranks.first; const Memory &block : shards.blocks)
    SHOAL_TRY(plan(Direction::ToShard, source, shards.layout, rank++, block.get(), copies));
  return team->copy(copies);
}

Status Pool::write(const Shards &shards, const TensorSource &source) {
  int64_t sizeBytes = localBytes(shards.layout, team->mesh);
  Region bytes = Region::dense(Box::whole({sizeBytes}), ElementType::U8);
  for (int64_t own = 0; own < team->ranks.count && sizeBytes > 0; ++own) {
    int64_t rank = team->ranks.first + own, device = team->deviceOf(rank);
    std::vector<std::byte> staged(device == hostMemory ? 0 : sizeBytes);
    std::byte *block = shards.blocks[own].get();
    SHOAL_TRY(
        fillShard(staged.empty() ? block : staged.data(), shards.layout, team->mesh, rank, source));
    if (PieceCopy one{rank, {hostMemory, staged.data(), bytes}, {device, block, bytes}};
        !staged.empty())
      SHOAL_TRY(team->copy({&one, 1}));
  }
  return {};
}

Status Pool::read(const Shards &shards, const View &whole) {
  std::vector<PieceCopy> copies;
  for (int64_t rank : holdersOf(shards.layout, job->processIndex()))
    SHOAL_TRY(plan(Direction::FromShard, whole, shards.layout, rank,
                   shards.blocks[rank - team->ranks.first].get(), copies));
  SHOAL_TRY(team->copy(copies));
  return complete(whole, shards.layout);
}

Status Pool::complete(const View &whole, const TensorInfo &layout) {
  if (isLocal(layout))
    return {};
  std::vector<std::vector<Box>> boxes(job->processCount());
  std::vector<Box> seen;
  for (int64_t process = 0; process < job->processCount(); ++process)
    for (const Box &box : boxesOf(layout, process))
      if (std::ranges::count(seen, box) == 0)
        boxes[process].push_back(seen.emplace_back(box));
  return complete(whole, boxes);
}

// The bytes travel in the array's own order of dimensions, which a GPU copies fastest.
Status Pool::complete(const View &whole, const std::vector<std::vector<Box>> &boxesByProcess) {
  Shape order = whole.region.order();
  SHOAL_LET(leaders, job->broadcast({order.begin(), order.end()}));
  order.assign(leaders.begin(), leaders.end());
  for (int64_t process = 0; process < std::ssize(boxesByProcess); ++process) {
    std::vector<Region> regions;
    int64_t sizeBytes = 0;
    for (const Box &given : boxesByProcess[process]) {
      // A result of a padded program is wanted without its padding.
      std::optional<Box> within = intersect(given, whole.region.box);
      if (!within)
        continue;
      const Box &box = *within;
      Region region = whole.region.narrow(box);
      region.offsetBytes = sizeBytes;
      int64_t stride = region.elementBytes;
      for (size_t at = order.size(); at-- > 0; stride *= box.size[order[at]])
        region.strideBytes[order[at]] = stride;
      sizeBytes += regions.emplace_back(region).sizeBytes();
    }
    if (sizeBytes == 0)
      continue;
    SHOAL_LET(blocks, team->allocateEach(sizeBytes, allocator));
    bool isOurs = process == job->processIndex();
    std::vector<PieceCopy> copies;
    for (const Region &region : regions) {
      Piece packed{team->deviceOf(team->ranks.first), blocks.front().get(), region};
      Piece part = narrowed(whole, region.box);
      if (region.sizeBytes() > 0)
        copies.push_back({team->ranks.first, isOurs ? part : packed, isOurs ? packed : part});
    }
    SHOAL_TRY(isOurs ? team->copy(copies) : Status());
    int64_t root = job->ranksOf(process, rankCount(team->mesh)).first;
    SHOAL_TRY(team->broadcast(root, blocks, sizeBytes));
    SHOAL_TRY(isOurs ? Status() : team->copy(copies));
    // The blocks go back to an allocator that knows nothing of the ranks' streams.
    SHOAL_TRY(team->synchronize());
  }
  return {};
}

std::vector<int64_t> Pool::holdersOf(const TensorInfo &layout, int64_t process) const {
  std::vector<int64_t> splitAxes, holders;
  for (const Split &split : layout.splits)
    splitAxes.insert(splitAxes.end(), split.axes.begin(), split.axes.end());
  std::ranges::sort(splitAxes);
  std::set<int64_t> shards;
  RankRange ranks = job->ranksOf(process, rankCount(team->mesh));
  for (int64_t rank = ranks.first; rank < ranks.end(); ++rank)
    if (shards.insert(indexInGroup(team->mesh, splitAxes, rank)).second)
      holders.push_back(rank);
  return holders;
}

std::vector<Box> Pool::boxesOf(const TensorInfo &layout, int64_t process) const {
  std::vector<Box> boxes;
  for (int64_t rank : holdersOf(layout, process))
    for (Region &region : regionsOf(layout, team->mesh, rank))
      boxes.push_back(std::move(region.box));
  return boxes;
}

bool Pool::isLocal(const TensorInfo &layout) const {
  for (int64_t process = 0; job->processCount() > 1 && process < job->processCount(); ++process) {
    int64_t elements = 0;
    for (const Box &box : boxesOf(layout, process))
      elements += elementCount(box.size);
    if (elements < elementCount(layout.globalShape))
      return false;
  }
  return true;
}

} // namespace shoal::runtime::python
