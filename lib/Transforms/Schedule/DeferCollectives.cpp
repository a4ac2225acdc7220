#include "BlockOrder.h"
#include "Bucket.h"

#include "shoal/Analysis/Carries.h"

#include <list>
#include <queue>

using namespace mlir;

namespace shoal {
namespace {

/// Lays a block out anew. An op is held back while it depends on a collective that has not been
/// awaited, unless it is heavy or has effects: then what it needs is completed first.
class Deferrer {
public:
  Deferrer(Block &block, BucketOptions options)
      : ops(llvm::make_pointer_range(block)), options(options) {}

  void run() {
    for (auto [position, op] : llvm::enumerate(ops))
      positions[op] = position;
    for (Operation *op : llvm::drop_end(ops)) {
      hold(op);
      release();
      bool mayWait = Bucket::getKey(op) || (isPure(op) && !isHeavy(op) && !hasCarries(op));
      while (!mayWait && unfinished.contains(op))
        completeOneFor(op);
    }
    // The smallest goes last, so that a scalar waits for the scalars that others lead to.
    while (!buckets.empty()) {
      complete(llvm::max_element(buckets, [](const Entry &a, const Entry &b) {
        return std::pair(a.isStarted, a.bucket.getSizeBytes()) <
               std::pair(b.isStarted, b.bucket.getSizeBytes());
      }));
      release();
    }
    for (Operation *op : replaced)
      op->erase();
  }

private:
  struct Entry {
    Bucket::Key key;
    Bucket bucket;
    bool isStarted = false;
  };
  using EntryRef = std::list<Entry>::iterator;

  void hold(Operation *op) {
    unfinished.insert(op);
    for (Operation *producer : getProducers(op))
      if (unfinished.contains(producer)) {
        waiters[producer].push_back(op);
        ++missing[op];
      }
    if (missing[op] == 0)
      ready.push(positions[op]);
  }

  void finish(Operation *op) {
    unfinished.erase(op);
    for (Operation *waiter : waiters.lookup(op))
      if (--missing[waiter] == 0)
        ready.push(positions[waiter]);
  }

  /// Places every op that can be, in the block's old order.
  void release() {
    while (!ready.empty()) {
      Operation *op = ops[ready.top()];
      ready.pop();
      if (std::optional<Bucket::Key> key = Bucket::getKey(op)) {
        enqueue(op, *key);
      } else {
        op->moveBefore(ops.back());
        finish(op);
      }
    }
  }

  EntryRef find(const Bucket::Key &key, bool isStarted) {
    return llvm::find_if(buckets, [&](const Entry &entry) {
      return entry.key == key && entry.isStarted == isStarted;
    });
  }

  void enqueue(Operation *op, const Bucket::Key &key) {
    auto entry = find(key, /*isStarted=*/false);
    if (entry == buckets.end())
      entry = buckets.insert(buckets.end(), {key, Bucket()});
    entry->bucket.add(op);
    entries[op] = entry;
    if (entry->bucket.getSizeBytes() < options.sizeBytes)
      return;
    if (!options.overlap)
      return complete(entry);
    if (auto previous = find(key, /*isStarted=*/true); previous != buckets.end())
      complete(previous);
    entry->bucket.startBefore(ops.back());
    entry->isStarted = true;
  }

  void complete(EntryRef entry) {
    if (!entry->isStarted)
      entry->bucket.startBefore(ops.back());
    entry->bucket.waitBefore(ops.back());
    for (Operation *member : entry->bucket.getMembers()) {
      finish(member);
      replaced.push_back(member);
    }
    buckets.erase(entry);
  }

  /// Completes one of the collectives that hold `op` back.
  void completeOneFor(Operation *op) {
    while (!entries.contains(op)) {
      SmallVector<Operation *> producers = getProducers(op);
      op = *llvm::find_if(producers, [&](Operation *other) { return unfinished.contains(other); });
    }
    complete(entries[op]);
    release();
  }

  SmallVector<Operation *> ops;
  BucketOptions options;
  DenseMap<Operation *, int64_t> positions;
  /// Ops that have been met, but whose results do not exist yet.
  DenseSet<Operation *> unfinished;
  DenseMap<Operation *, SmallVector<Operation *, 2>> waiters;
  DenseMap<Operation *, int64_t> missing;
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> ready;
  /// Those that are open or in flight, oldest first.
  std::list<Entry> buckets;
  DenseMap<Operation *, EntryRef> entries;
  SmallVector<Operation *> replaced;
};

} // namespace

void deferCollectives(Block &block, BucketOptions options) { Deferrer(block, options).run(); }

} // namespace shoal
