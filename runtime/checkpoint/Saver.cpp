#include "checkpoint/Writing.h"
#include "shoal/runtime/Tensors.h"
#include "shoal/runtime/Units.h"
#include "support/Memory.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <cstring>
#include <utility>

namespace shoal::runtime {
namespace {

bool isTensorParallel(const Split &split, const Mesh &mesh) {
  return std::ranges::any_of(split.axes,
                             [&](int64_t axis) { return isModelAxis(mesh[axis].name); });
}

/// With slices, but no files or checksums yet.
CheckpointIndex planIndex(const Signature &signature) {
  CheckpointIndex index{.mesh = signature.mesh};
  int64_t ranks = rankCount(signature.mesh);
  std::vector<int64_t> bytesByRank(ranks);
  for (int64_t number = 0; number < std::ssize(signature.arguments); ++number) {
    const Argument &argument = signature.arguments[number];
    if (!argument.stateResult && argument.role != Role::FrozenWeight)
      continue;
    const TensorInfo &layout = argument.tensor;
    SavedTensor tensor{uniqueNameOf(signature, number), number, argument.role, layout.type,
                       layout.globalShape};
    for (const Split &split : layout.splits)
      (isTensorParallel(split, signature.mesh) ? tensor.tensorSplit : tensor.dataSplit) =
          Split{split.dim, split.outer, split.inner};
    assignSlices(tensor, layout, signature.mesh, {0, ranks}, bytesByRank);
    index.tensors.push_back(std::move(tensor));
  }
  return index;
}

/// Work on a thread of its own.
class Errand {
public:
  ~Errand() { (void)finish(); }

  void start(std::function<Status()> work) {
    isOver = false;
    Result<std::thread> started = startThread([this, task = std::move(work)] {
      outcome = runSideBySide(1, [&](int64_t) { return task(); });
      isOver = true;
    });
    if (started.ok()) {
      thread = std::move(*started);
    } else {
      outcome = started.status();
      isOver = true;
    }
  }

  bool isDone() const { return isOver; }

  Status finish() {
    if (thread.joinable())
      thread.join();
    return std::exchange(outcome, {});
  }

private:
  std::thread thread;
  std::atomic<bool> isOver = true;
  Status outcome;
};

class Saver final : public CheckpointSaver {
public:
  Saver(std::string path, const Program &program, ShardReader reader, Job &job)
      : path(std::move(path)), signature(program.signature), reader(std::move(reader)), job(job),
        local(job.ranksOf(job.processIndex(), rankCount(signature.mesh))),
        index(planIndex(signature)), slices(slicesByFile(index)),
        virtualShards(program.virtualShards) {
    index.strategy = program.strategy;
  }

  Status claim(bool byWeights, const Runs &own) {
    matchesByWeights = byWeights;
    SHOAL_TRY(job.agree(job.isLeader() ? claimAsLeader(own) : Status()));
    SHOAL_LET(number, job.broadcast(concat(folder ? folder->firstFreeGeneration() : 0)));
    generation = std::stoll(number);
    return {};
  }

  Status start(TrainingPosition position) override {
    SHOAL_TRY(begin(position));
    SHOAL_TRY(job.agree(takeCopy()));
    errand.start([this] { return writeFiles(true); });
    phase = Phase::Writing;
    return {};
  }

  Status save(TrainingPosition position) override {
    SHOAL_TRY(begin(position));
    errand.start([this] { return writeFiles(false); });
    phase = Phase::Writing;
    return finish();
  }

  Status poll() override {
    if (phase == Phase::Idle)
      return {};
    SHOAL_LET(states, job.gather(errand.isDone() ? "" : "busy"));
    SHOAL_LET(state, job.broadcast(job.isLeader() ? std::ranges::max(states) : ""));
    return state.empty() ? advance() : Status();
  }

  Status finish() override {
    // Between processes, polling shows that each is alive however long its disk takes.
    while (phase != Phase::Idle) {
      SHOAL_TRY(job.processCount() == 1 ? advance() : poll());
      if (job.processCount() > 1 && !errand.isDone())
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return {};
  }

  bool isBusy() const override { return phase != Phase::Idle; }

private:
  enum class Phase : uint8_t { Idle, Writing, Committing };

  bool hasOurWeights(const Checkpoint &old) const {
    auto weightsOf = [](const CheckpointIndex &saved) {
      std::map<std::string, Shape> weights;
      for (const SavedTensor &tensor : saved.tensors)
        if (tensor.role == Role::Parameter)
          weights[tensor.name] = tensor.shape;
      return weights;
    };
    return !weightsOf(index).empty() && weightsOf(index) == weightsOf(old.index());
  }

  Status mayReplace(const Checkpoint &old, const Runs &own) const {
    if (!matchesByWeights || !hasOurWeights(old))
      SHOAL_TRY(old.match(signature).status());
    const TrainingPosition &theirs = old.index().position;
    if (!own.empty() && std::ranges::count(own, theirs.run) == 0)
      return makeError(printable(path), ": it holds step ", theirs.step,
                       " of another run, which this one has not resumed");
    return {};
  }

  Status claimAsLeader(const Runs &own) {
    if (index.tensors.empty())
      return makeError("the step has no state to save; name it with --state");
    SHOAL_LET(claimed, CheckpointFolder::claim(
                           path, [&](const Checkpoint &old) { return mayReplace(old, own); }));
    folder = std::move(claimed);
    return {};
  }

  Status begin(TrainingPosition position) {
    SHOAL_TRY(finish());
    index.position = std::move(position);
    index.position.virtualShards = virtualShards;
    index.files = fileNamesFor(generation++, std::ssize(slices));
    return {};
  }

  /// Ends the phase that is under way, and starts the next.
  Status advance() {
    Phase ended = std::exchange(phase, Phase::Idle);
    if (Status status = job.agree(errand.finish()); !status.ok()) {
      if (folder && job.hasAgreedToFail())
        folder->sweep();
      return status.within("saving step ", index.position.step);
    }
    if (ended == Phase::Committing)
      return {};
    SHOAL_TRY(collectChecksums());
    if (folder)
      errand.start([this] { return folder->commit(index); });
    phase = Phase::Committing;
    return {};
  }

  int64_t bytesOf(const SliceInFile &entry) const {
    return elementCount(entry.slice->box.size) * elementBytes(index.tensors[entry.tensor].type);
  }

  TensorSource liveSource(int64_t rank, const SliceInFile &entry) const {
    return std::bind_front(std::cref(reader), *index.tensors[entry.tensor].argument, rank);
  }

  /// Where each of a rank's slices lies in its copy, and then the copy's size.
  std::pair<std::vector<Region>, int64_t> layOutCopy(int64_t rank) const {
    std::vector<Region> regions;
    int64_t end = 0;
    for (const SliceInFile &entry : slices[rank]) {
      regions.push_back(Region::dense(entry.slice->box, index.tensors[entry.tensor].type, end));
      end += bytesOf(entry);
    }
    return {regions, end};
  }

  Status takeCopy() {
    copies.resize(local.count);
    return runSideBySide(local.count, [&](int64_t own) -> Status {
      int64_t rank = local.first + own;
      auto [regions, sizeBytes] = layOutCopy(rank);
      if (!copies[own].data()) {
        SHOAL_LET(pages, Pages::allocate(sizeBytes));
        copies[own] = std::move(pages);
      }
      for (size_t slice = 0; slice < regions.size(); ++slice)
        SHOAL_TRY(liveSource(rank, slices[rank][slice])(copies[own].data(), regions[slice]));
      return {};
    });
  }

  Status writeFiles(bool fromCopy) {
    return runSideBySide(local.count, [&](int64_t own) {
      int64_t rank = local.first + own;
      std::vector<Region> regions = layOutCopy(rank).first;
      std::vector<TensorSource> sources;
      for (size_t slice = 0; slice < regions.size(); ++slice) {
        TensorSource copied = [&, slice](std::byte *target, const Region &region) {
          copyShared(copies[own].data(), regions[slice], target, region);
          return Status();
        };
        sources.push_back(fromCopy ? copied : liveSource(rank, slices[rank][slice]));
      }
      return writeShard(concat(path, "/", index.files[rank]), index, slices[rank], sources);
    });
  }

  Status collectChecksums() {
    std::string own;
    for (int64_t rank = local.first; rank < local.end(); ++rank)
      for (const SliceInFile &entry : slices[rank])
        own.append(reinterpret_cast<const char *>(entry.slice->checksums.data()),
                   entry.slice->checksums.size() * sizeof(uint64_t));
    SHOAL_LET(all, job.gather(std::move(own)));
    for (int64_t process = 1; process < std::ssize(all); ++process) {
      RankRange ranks = job.ranksOf(process, std::ssize(slices));
      const char *next = all[process].data();
      for (int64_t rank = ranks.first; rank < ranks.end(); ++rank) {
        for (const SliceInFile &entry : slices[rank]) {
          std::vector<uint64_t> &checksums = entry.slice->checksums;
          checksums.resize(ceilDiv(bytesOf(entry), checksumBlockBytes));
          std::memcpy(checksums.data(), next, checksums.size() * sizeof(uint64_t));
          next += checksums.size() * sizeof(uint64_t);
        }
      }
    }
    return {};
  }

  std::string path;
  const Signature &signature;
  ShardReader reader;
  Job &job;
  RankRange local;
  CheckpointIndex index;
  /// By rank; they point into the index.
  std::vector<std::vector<SliceInFile>> slices;
  int64_t virtualShards;
  /// Only the leader has it.
  std::optional<CheckpointFolder> folder;
  bool matchesByWeights = false;
  int64_t generation = 0;
  std::vector<Pages> copies;
  Phase phase = Phase::Idle;
  /// Last, so that its thread ends before what it uses.
  Errand errand;
};

} // namespace

Result<std::unique_ptr<CheckpointSaver>>
CheckpointSaver::open(const std::string &folder, Executor &executor, Job &job, const Runs &own) {
  auto read = [&executor](int64_t argument, int64_t rank, std::byte *target, const Region &region) {
    const TensorInfo &layout = executor.program().signature.arguments[argument].tensor;
    return readShard(executor, layout, rank, target, region);
  };
  auto saver = std::make_unique<Saver>(folder, executor.program(), read, job);
  SHOAL_TRY(saver->claim(/*byWeights=*/false, own));
  return saver;
}

Result<std::unique_ptr<CheckpointSaver>> CheckpointSaver::open(const std::string &folder,
                                                               const Program &program,
                                                               ShardReader reader, Job &job,
                                                               const Runs &own) {
  auto saver = std::make_unique<Saver>(folder, program, std::move(reader), job);
  SHOAL_TRY(saver->claim(/*byWeights=*/true, own));
  return saver;
}

int64_t CheckpointSaver::copyBytes(const Signature &signature, RankRange ranks) {
  int64_t bytes = 0;
  for (const SavedTensor &tensor : planIndex(signature).tensors)
    for (const SavedSlice &slice : tensor.slices)
      if (ranks.contains(slice.file))
        bytes += elementCount(slice.box.size) * elementBytes(tensor.type);
  return bytes;
}

} // namespace shoal::runtime
