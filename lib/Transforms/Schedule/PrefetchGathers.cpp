#include "BlockOrder.h"
#include "Bucket.h"

#include "shoal/Analysis/Carries.h"

#include <map>

using namespace mlir;

namespace shoal {
namespace {

/// Positions count the ops of the block as it was.
class Prefetcher {
public:
  Prefetcher(Block &block, BucketOptions options)
      : ops(llvm::make_pointer_range(block)), options(options) {}

  void run() {
    findEarliest();
    fillBuckets();
    reorder();
    for (Prefetch &prefetch : prefetches)
      for (Operation *member : prefetch.bucket.getMembers())
        member->erase();
  }

private:
  struct Prefetch {
    Bucket bucket;
    /// Where all its inputs could exist, and where its first result is needed.
    int64_t earliest = 0, needed = 0;
    /// Where the bucket before it is needed.
    int64_t wanted = 0;
  };

  /// An op can move up if it is cheap and all that it uses can. A barrier holds back what it gives.
  void findEarliest() {
    for (auto [position, op] : llvm::enumerate(ops)) {
      positions[op] = position;
      int64_t earliest = 0;
      bool isFromWeights = true;
      for (Operation *producer : getProducers(op)) {
        earliest = std::max(earliest, usableAt[producer]);
        isFromWeights &= fromWeights.contains(producer);
      }
      bool isCheap = isPure(op) && !hasCarries(op) && !isHeavy(op);
      usableAt[op] = isCheap ? earliest : position + 1;
      if ((isCheap && isFromWeights) || (hasCarries(op) && op->getNumRegions() == 0))
        fromWeights.insert(op);
      if (isa<spmd::AllGatherOp>(op) && isFromWeights && Bucket::getKey(op)) {
        gathers.push_back({op, earliest});
        fromWeights.insert(op);
      }
    }
  }

  void fillBuckets() {
    DenseMap<Bucket::Key, size_t> open;
    for (auto [gather, earliest] : gathers) {
      auto [entry, isNew] = open.try_emplace(*Bucket::getKey(gather), prefetches.size());
      int64_t position = positions[gather], wanted = position;
      if (!isNew) {
        Prefetch &last = prefetches[entry->second];
        isNew = last.bucket.getSizeBytes() >= options.sizeBytes || earliest > last.needed;
        wanted = options.overlap ? last.needed + 1 : position;
      }
      if (isNew) {
        entry->second = prefetches.size();
        prefetches.push_back({Bucket(), earliest, position, wanted});
      }
      Prefetch &prefetch = prefetches[entry->second];
      prefetch.bucket.add(gather);
      prefetch.earliest = std::max(prefetch.earliest, earliest);
    }
  }

  /// Lays the block out anew, with each bucket's start and wait at their positions.
  void reorder() {
    std::multimap<int64_t, Bucket *> starts;
    DenseMap<int64_t, Bucket *> waits;
    for (Prefetch &prefetch : prefetches) {
      starts.emplace(std::max(prefetch.earliest, prefetch.wanted), &prefetch.bucket);
      waits[prefetch.needed] = &prefetch.bucket;
    }
    Operation *end = ops.back();
    DenseSet<Operation *> done;
    auto emit = [&](ArrayRef<Operation *> roots) {
      emitWithProducers(
          roots, [&](Operation *op) { return !positions.contains(op) || done.contains(op); },
          [&](Operation *op) {
            done.insert(op);
            op->moveBefore(end);
          });
    };
    auto next = starts.begin();
    for (auto [position, op] : llvm::enumerate(llvm::drop_end(ops))) {
      for (; next != starts.end() && next->first == int64_t(position); ++next) {
        for (Operation *member : next->second->getMembers())
          emit(getProducers(member));
        next->second->startBefore(end);
      }
      if (Bucket *bucket = waits.lookup(position))
        bucket->waitBefore(end);
      emit(op);
    }
  }

  SmallVector<Operation *> ops;
  BucketOptions options;
  DenseMap<Operation *, int64_t> positions, usableAt;
  DenseSet<Operation *> fromWeights;
  SmallVector<std::pair<Operation *, int64_t>> gathers;
  std::vector<Prefetch> prefetches;
};

} // namespace

void prefetchGathers(Block &block, BucketOptions options) { Prefetcher(block, options).run(); }

} // namespace shoal
