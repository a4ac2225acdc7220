#include "Fusion/Groups.h"

#include "Fusion/KernelPlan.h"

#include <deque>
#include <numeric>

namespace shoal::codegen {
namespace {

/// These keep a kernel quick to compile, and each merge a bounded piece of work.
constexpr size_t maxRoots = 96;
constexpr size_t maxReads = 128;
constexpr size_t rememberedReaders = 4, maxScalarReaders = 8;
/// A longer row would not stay in cache from one pass over it to the next.
constexpr int64_t maxRowLength = 1 << 18;

struct Cluster {
  SmallVector<Operation *> roots;
  KernelKind kind = KernelKind::Rows;
  /// The results of each row reduction, or 0 while there is none.
  int64_t rows = 0;
  /// If not 0, the length of those rows, which decides how many threads share one.
  int64_t rowLength = 0;
  /// If its roots may be of both kinds: the shape of what it sums down columns, and how often.
  ArrayRef<int64_t> columns;
  int64_t columnSums = 0;
  int64_t maxPointCount = 0;
  /// The gcd of the roots' point counts and of the `sharedRows` between them.
  int64_t sharedRows = 0;
  RowSharing reads;
  Operation *place = nullptr;
  int64_t position = 0, section = 0, phase = 0;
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
  Grouper(const Roles &roles, bool isForGpu) : roles(roles), isForGpu(isForGpu) {}

  std::vector<Group> run() {
    findReads();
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

  void findReads() {
    for (Operation *op : roles.ops) {
      Role role = roles.entries.lookup(op).role;
      if (role == Role::Root)
        readsOf[op] = collectReads(op, [&](Operation *other) { return roles.isInlined(other); });
      for (Value value : llvm::make_first_range(readsOf[op]))
        readAt[value].push_back(positionOf(op));
      for (Value value : role == Role::Anchor ? op->getOperands() : ValueRange())
        readAt[value].push_back(positionOf(op));
    }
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
    if (isForGpu && cluster->rows > 0 && keepsOrder(op))
      cluster->rowLength = getPointCount(op) / cluster->rows;
    cluster->sharedRows = cluster->maxPointCount = getPointCount(op);
    if (isForGpu && isColumnSum(op) && !keepsOrder(op)) {
      cluster->kind = KernelKind::Rows;
      cluster->columns = shapeOf(op->getOperand(0));
      cluster->columnSums = 1;
    }
    cluster->reads = std::move(readsOf[op]);
    cluster->place = op;
    cluster->position = positionOf(op);
    cluster->section = roles.entries.lookup(op).section;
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
      Cluster *producer = producerOf(value);
      if (producer)
        producer->consumers.push_back(&cluster);
      // One thread would do all that a scalar's many readers do, which a bundle does side by side.
      if (isForGpu && countOf(value) == 1 && readAt[value].size() > maxScalarReaders)
        continue;
      if (producer)
        candidates.push_back(producer);
      if (!isPointwise(cluster.maxPointCount, value,
                       cluster.columnSums ? countOf(value) : sharedRows))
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
    if (early.section != late.section || early.kind != late.kind ||
        early.roots.size() + late.roots.size() > maxRoots ||
        early.reads.size() + late.reads.size() > maxReads || !canShareLoops(early, late))
      return;
    if (early.phase == late.phase && canSink(early, late))
      merge(early, late, late);
    else if ((early.phase == late.phase || freesAsMuchAsItTakes(early, late)) &&
             canHoist(early, late))
      merge(early, late, early);
  }

  /// If it runs with the early one. State is not written while a library call may yet read it.
  bool freesAsMuchAsItTakes(Cluster &early, Cluster &late) {
    if (late.roots.size() > 1)
      return false;
    int64_t takenBytes = bytesOf(late.place->getResult(0)), freedBytes = late.maxPointCount / 4;
    for (Value value : llvm::make_first_range(late.reads)) {
      ArrayRef<int64_t> times = readAt[value];
      if (isa<BlockArgument>(value) && bytesOf(value) == takenBytes)
        return false;
      if (isa<OpResult>(value) && times.back() == late.position &&
          (times.size() == 1 || times.end()[-2] <= early.position))
        freedBytes += bytesOf(value);
    }
    return takenBytes <= freedBytes;
  }

  /// Each thread keeps the sums of its columns while it steps through the rows of a piece.
  bool canSumColumns(Cluster &early, Cluster &late, int64_t rows, int64_t sharedRows) {
    if (early.columnSums && late.columnSums && early.columns != late.columns)
      return false;
    ArrayRef<int64_t> shape = early.columnSums ? early.columns : late.columns;
    auto readsSum = [&](auto read) {
      return producerOf(read.first) == &early && isColumnSum(read.first.getDefiningOp());
    };
    if (llvm::any_of(late.reads, readsSum) ||
        std::max(early.maxPointCount, late.maxPointCount) != product(shape))
      return false;
    if (rows == 0)
      return sharedRows == product(shape);
    return rows == shape[0] * shape[1] && shape[1] <= maxPieceRows && shape[2] % 8 == 0 &&
           shape[2] * (early.columnSums + late.columnSums) <= maxColumnSums;
  }

  bool canShareLoops(Cluster &early, Cluster &late) {
    if (early.kind == KernelKind::Fold)
      return classify(early.place) == OpKind::Reduce && classify(late.place) == OpKind::Reduce &&
             shapeOf(early.place->getOperand(0)) == shapeOf(late.place->getOperand(0)) &&
             llvm::none_of(late.reads, [&](auto read) { return producerOf(read.first) == &early; });
    if (early.kind != KernelKind::Rows ||
        (early.rows && late.rows && (early.rows != late.rows || early.rowLength != late.rowLength)))
      return false;
    int64_t sharedRows = getSharedRows(early, late), rows = std::max(early.rows, late.rows);
    int64_t pointCount = std::max(early.maxPointCount, late.maxPointCount);
    if ((early.columnSums || late.columnSums) && !canSumColumns(early, late, rows, sharedRows))
      return false;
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
    early.rowLength = std::max(early.rowLength, late.rowLength);
    early.columns = early.columnSums ? early.columns : late.columns;
    early.columnSums += late.columnSums;
    early.maxPointCount = std::max(early.maxPointCount, late.maxPointCount);
    early.firstAnchorUse = std::min(early.firstAnchorUse, late.firstAnchorUse);
    early.place = where.place;
    early.position = where.position;
    early.phase = where.phase;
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
  bool isForGpu;
  DenseMap<Operation *, RowSharing> readsOf;
  /// The positions of the roots and anchors that read each value.
  DenseMap<Value, SmallVector<int64_t>> readAt;
  std::deque<Cluster> clusters;
  DenseMap<Operation *, Cluster *> clusterOf;
  DenseMap<Value, SmallVector<Cluster *>> readers;
  DenseSet<Value> escaping;
};

} // namespace

std::vector<Group> groupRoots(const Roles &roles, bool isForGpu) {
  return Grouper(roles, isForGpu).run();
}

} // namespace shoal::codegen
