#include "Fusion/Groups.h"

#include "Fusion/KernelPlan.h"

#include <deque>
#include <numeric>

namespace shoal::codegen {
namespace {

/// These keep a kernel quick to compile, and each merge a bounded piece of work.
constexpr size_t maxRoots = 96;
constexpr size_t maxReads = 128;
constexpr size_t rememberedReaders = 4;
/// A longer row would not stay in cache from one pass over it to the next.
constexpr int64_t maxRowLength = 1 << 18;

struct Cluster {
  SmallVector<Operation *> roots;
  KernelKind kind = KernelKind::Rows;
  /// The results of each row reduction, or 0 while there is none.
  int64_t rows = 0;
  int64_t maxPointCount = 0;
  /// The gcd of the roots' point counts and of the `sharedRows` between them.
  int64_t sharedRows = 0;
  RowSharing reads;
  Operation *place = nullptr;
  int64_t position = 0, phase = 0;
  SmallVector<Cluster *> consumers;
  int64_t firstAnchorUse = std::numeric_limits<int64_t>::max();
  Cluster *mergedInto = nullptr;
};

Cluster *resolve(Cluster *cluster) {
  while (cluster && cluster->mergedInto)
    cluster = cluster->mergedInto;
  return cluster;
}

class Grouper {
public:
  explicit Grouper(const Roles &roles) : roles(roles) {}

  std::vector<Group> run() {
    for (Operation *op : roles.ops) {
      Role role = roles.entries.lookup(op).role;
      if (role == Role::Root)
        addRoot(op);
      else if (role == Role::Anchor)
        for (Value operand : op->getOperands())
          addAnchorUse(op, operand);
    }
    return collectGroups();
  }

private:
  int64_t positionOf(Operation *op) const { return roles.entries.lookup(op).position; }
  Cluster *producerOf(Value value) const {
    return resolve(clusterOf.lookup(value.getDefiningOp()));
  }

  void addAnchorUse(Operation *op, Value value) {
    if (Cluster *producer = producerOf(value)) {
      producer->firstAnchorUse = std::min(producer->firstAnchorUse, positionOf(op));
      escaping.insert(value);
    }
  }

  void addRoot(Operation *op) {
    Cluster *cluster = &clusters.emplace_back();
    cluster->roots = {op};
    cluster->kind = getKernelKind(op);
    if (cluster->kind == KernelKind::Rows && classify(op) == OpKind::Reduce)
      cluster->rows = countOf(op->getResult(0));
    cluster->sharedRows = cluster->maxPointCount = getPointCount(op);
    cluster->reads = collectReads(op, [&](Operation *other) { return roles.isInlined(other); });
    cluster->place = op;
    cluster->position = positionOf(op);
    cluster->phase = roles.entries.lookup(op).phase;
    clusterOf[op] = cluster;
    for (OpOperand &operand : getTiedOperands(op))
      addAnchorUse(op, operand.get());
    for (Cluster *candidate : connect(*cluster))
      if (resolve(candidate) != resolve(cluster))
        tryToMerge(*resolve(candidate), *resolve(cluster));
  }

  /// Records what a new cluster reads. Returns those with which it would save memory traffic: its
  /// producers, and those that pass over the same tensor. The latest come first.
  SmallVector<Cluster *> connect(Cluster &cluster) {
    SmallVector<Cluster *> candidates;
    for (auto [value, sharedRows] : cluster.reads) {
      if (Cluster *producer = producerOf(value)) {
        producer->consumers.push_back(&cluster);
        candidates.push_back(producer);
      }
      if (!isPointwise(cluster.maxPointCount, value, sharedRows))
        continue;
      SmallVector<Cluster *> &siblings = readers[value];
      candidates.append(siblings);
      if (siblings.size() == rememberedReaders)
        siblings.erase(siblings.begin());
      siblings.push_back(&cluster);
    }
    llvm::stable_sort(candidates, [](Cluster *a, Cluster *b) {
      return resolve(a)->position > resolve(b)->position;
    });
    return candidates;
  }

  void tryToMerge(Cluster &first, Cluster &second) {
    Cluster &early = first.position < second.position ? first : second;
    Cluster &late = first.position < second.position ? second : first;
    if (early.phase != late.phase || early.kind != late.kind ||
        early.roots.size() + late.roots.size() > maxRoots ||
        early.reads.size() + late.reads.size() > maxReads || !canShareLoops(early, late))
      return;
    if (canSink(early, late))
      merge(early, late, late);
    else if (canHoist(early, late))
      merge(early, late, early);
  }

  bool canShareLoops(Cluster &early, Cluster &late) {
    if (early.kind == KernelKind::Fold)
      return classify(early.place) == OpKind::Reduce && classify(late.place) == OpKind::Reduce &&
             shapeOf(early.place->getOperand(0)) == shapeOf(late.place->getOperand(0)) &&
             llvm::none_of(late.reads, [&](auto read) { return producerOf(read.first) == &early; });
    if (early.kind != KernelKind::Rows || (early.rows && late.rows && early.rows != late.rows))
      return false;
    int64_t sharedRows = getSharedRows(early, late), rows = std::max(early.rows, late.rows);
    int64_t pointCount = std::max(early.maxPointCount, late.maxPointCount);
    // Anything at all shares one row, so there only roots that can share one pass are merged.
    if (rows <= 1 && sharedRows != pointCount)
      return false;
    return rows == 0 || (sharedRows % rows == 0 && pointCount / rows <= maxRowLength);
  }

  int64_t getSharedRows(Cluster &early, Cluster &late) {
    int64_t sharedRows = std::gcd(early.sharedRows, late.sharedRows);
    for (auto [value, rows] : late.reads)
      if (producerOf(value) == &early)
        sharedRows = std::gcd(sharedRows, rows);
    return sharedRows;
  }

  static bool canSink(Cluster &early, Cluster &late) {
    return early.firstAnchorUse > late.position &&
           llvm::all_of(early.consumers, [&](Cluster *consumer) {
             return resolve(consumer) == &early || resolve(consumer)->position >= late.position;
           });
  }

  bool canHoist(Cluster &early, Cluster &late) {
    return llvm::all_of(late.reads, [&](auto read) {
      if (Cluster *producer = producerOf(read.first))
        return producer->position <= early.position;
      Operation *anchor = read.first.getDefiningOp();
      return !anchor || positionOf(anchor) < early.position;
    });
  }

  void merge(Cluster &early, Cluster &late, const Cluster &where) {
    early.sharedRows = getSharedRows(early, late);
    early.rows = std::max(early.rows, late.rows);
    early.maxPointCount = std::max(early.maxPointCount, late.maxPointCount);
    early.firstAnchorUse = std::min(early.firstAnchorUse, late.firstAnchorUse);
    early.place = where.place;
    early.position = where.position;
    early.roots.append(late.roots);
    early.consumers.append(late.consumers);
    for (auto [value, rows] : late.reads)
      if (producerOf(value) != &early)
        addRead(early.reads, value, rows);
    late.mergedInto = &early;
  }

  std::vector<Group> collectGroups() {
    SmallVector<Cluster *> merged;
    for (Cluster &cluster : clusters) {
      if (cluster.mergedInto)
        continue;
      merged.push_back(&cluster);
      escaping.insert_range(llvm::make_first_range(cluster.reads));
    }
    llvm::sort(merged, [](Cluster *a, Cluster *b) { return a->position < b->position; });
    std::vector<Group> groups;
    for (Cluster *cluster : merged) {
      Group &group = groups.emplace_back(Group{cluster->roots, {}, cluster->place});
      llvm::sort(group.roots,
                 [&](Operation *a, Operation *b) { return positionOf(a) < positionOf(b); });
      for (Operation *root : group.roots)
        for (Value result : root->getResults())
          if (escaping.contains(result) || classify(root) == OpKind::Standalone)
            group.results.push_back(result);
    }
    return groups;
  }

  const Roles &roles;
  std::deque<Cluster> clusters;
  DenseMap<Operation *, Cluster *> clusterOf;
  DenseMap<Value, SmallVector<Cluster *>> readers;
  DenseSet<Value> escaping;
};

} // namespace

std::vector<Group> groupRoots(const Roles &roles) { return Grouper(roles).run(); }

} // namespace shoal::codegen
