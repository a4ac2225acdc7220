#include "shoal/runtime/Tensors.h"

#include "shoal/runtime/Safetensors.h"
#include "support/Threads.h"

namespace shoal::runtime {
namespace {

/// The first of the ranks that hold each shard.
std::vector<int64_t> ownersOf(const TensorInfo &tensor, const Mesh &mesh, RankRange among) {
  std::vector<int64_t> owners, axes = replicaAxes(tensor, mesh);
  for (int64_t rank = among.first; rank < among.end(); ++rank)
    if (indexInGroup(mesh, axes, rank) == 0)
      owners.push_back(rank);
  return owners;
}

Status setArgument(Executor &executor, const TensorInfo &tensor, int64_t rank,
                   const TensorSource &source) {
  const Mesh &mesh = executor.program().signature.mesh;
  int64_t sizeBytes = localBytes(tensor, mesh);
  if (sizeBytes == 0)
    return {};
  return executor.write({rank, tensor.offsetBytes, sizeBytes}, [&](std::byte *shard) {
    return fillShard(shard, tensor, mesh, rank, source);
  });
}

/// Streams the results to the leader, a slab at a time.
class ResultWriter {
public:
  ResultWriter(Executor &executor, Job &job)
      : executor(executor), job(job), mesh(executor.program().signature.mesh) {}

  Status write(const std::string &path) {
    std::span<const TensorInfo> results = ownResults(executor.program().signature);
    std::vector<StoredTensor> stored;
    stored.reserve(results.size());
    for (size_t index = 0; index < results.size(); ++index)
      stored.push_back({concat("result", index), results[index].type, results[index].globalShape});
    if (job.isLeader())
      open(path, stored);
    for (size_t index : storageOrder(stored)) {
      const TensorInfo &tensor = results[index];
      SHOAL_TRY(forEachSlab(Box::whole(tensor.globalShape), slabBytes / elementBytes(tensor.type),
                            [&](const Box &slab) { return writeSlab(tensor, slab); }));
    }
    if (file && problem.ok())
      problem = file->commit();
    return job.agree(problem);
  }

private:
  static constexpr int64_t slabBytes = 4 << 20;

  void open(const std::string &path, std::span<const StoredTensor> stored) {
    Result<AtomicFile> started = startSafetensors(path, stored);
    problem = started.status();
    if (started.ok())
      file.emplace(std::move(*started));
    buffer.resize(slabBytes);
  }

  /// The parts of a slab that a process owns, each with its rank, laid end to end.
  std::vector<std::pair<int64_t, Region>> partsOf(const TensorInfo &tensor, const Box &slab,
                                                  int64_t process) const {
    std::vector<std::pair<int64_t, Region>> parts;
    int64_t end = 0;
    for (int64_t rank : ownersOf(tensor, mesh, job.ranksOf(process, rankCount(mesh)))) {
      for (const Region &region : regionsOf(tensor, mesh, rank)) {
        if (std::optional<Box> shared = intersect(region.box, slab)) {
          parts.emplace_back(rank, Region::dense(*shared, tensor.type, end));
          end += parts.back().second.sizeBytes();
        }
      }
    }
    return parts;
  }

  Status writeSlab(const TensorInfo &tensor, const Box &slab) {
    std::string packed;
    if (!job.isLeader()) {
      for (const auto &[rank, part] : partsOf(tensor, slab, job.processIndex())) {
        packed.resize(part.offsetBytes + part.sizeBytes());
        SHOAL_TRY(
            readShard(executor, tensor, rank, reinterpret_cast<std::byte *>(packed.data()), part));
      }
    }
    SHOAL_LET(packs, job.gather(std::move(packed)));
    // After a failed write the leader goes on listening, so that the others are not left waiting.
    if (!file || !problem.ok())
      return {};

    Region whole = Region::dense(slab, tensor.type);
    SHOAL_TRY(readTensor(executor, tensor, buffer.data(), whole));
    for (int64_t process = 1; process < job.processCount(); ++process)
      for (const auto &[rank, part] : partsOf(tensor, slab, process))
        copyShared(reinterpret_cast<std::byte *>(packs[process].data()), part, buffer.data(),
                   whole);
    problem = file->append(std::span(buffer).first(whole.sizeBytes()));
    return {};
  }

  Executor &executor;
  Job &job;
  const Mesh &mesh;
  std::optional<AtomicFile> file;
  std::vector<std::byte> buffer;
  Status problem;
};

} // namespace

Status fillShard(std::byte *shard, const TensorInfo &tensor, const Mesh &mesh, int64_t rank,
                 const TensorSource &source) {
  for (const Region &region : regionsOf(tensor, mesh, rank))
    SHOAL_TRY(source(shard, region));
  // In a file, any byte but 0 is true.
  if (tensor.type == ElementType::Bool)
    for (std::byte &value : std::span(shard, localBytes(tensor, mesh)))
      value = std::byte{value != std::byte{}};
  return {};
}

Status setArguments(Executor &executor, std::span<const TensorSource> sources) {
  const std::vector<Argument> &arguments = executor.program().signature.arguments;
  RankRange ranks = executor.localRanks();
  return runSideBySide(ranks.count, [&](int64_t local) -> Status {
    for (size_t index = 0; index < std::min(sources.size(), arguments.size()); ++index)
      if (sources[index])
        SHOAL_TRY(
            setArgument(executor, arguments[index].tensor, ranks.first + local, sources[index]));
    return {};
  });
}

Status readShard(Executor &executor, const TensorInfo &tensor, int64_t rank, std::byte *target,
                 const Region &region) {
  for (const Region &held : regionsOf(tensor, executor.program().signature.mesh, rank)) {
    std::optional<Box> shared = intersect(held.box, region.box);
    if (!shared)
      continue;
    Region part = held.narrow(*shared);
    ArenaRange range{rank, tensor.offsetBytes + std::exchange(part.offsetBytes, 0),
                     part.spanBytes()};
    SHOAL_TRY(executor.read(range, [&](const std::byte *data) {
      copyShared(data, part, target, region);
      return Status();
    }));
  }
  return {};
}

Status readTensor(Executor &executor, const TensorInfo &tensor, std::byte *target,
                  const Region &region) {
  for (int64_t rank : ownersOf(tensor, executor.program().signature.mesh, executor.localRanks()))
    SHOAL_TRY(readShard(executor, tensor, rank, target, region));
  return {};
}

Status writeResults(Executor &executor, Job &job, const std::string &path) {
  return ResultWriter(executor, job).write(path);
}

} // namespace shoal::runtime
