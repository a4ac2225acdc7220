#include "Phases.h"

#include "../PassSupport.h"
#include "../Schedule/BlockOrder.h"
#include "../Schedule/Bucket.h"
#include "shoal/Analysis/Dataflow.h"

using namespace mlir;

namespace shoal {

static bool isAlongChunks(ArrayAttr axes) {
  return cast<StringAttr>(axes.getValue().back()) == spmd::MeshAttr::chunkAxisName;
}

bool entersChunks(Operation *op) {
  if (auto index = dyn_cast<spmd::RankIndexOp>(op))
    return isAlongChunks(index.getAxes());
  auto slice = dyn_cast<spmd::LocalSliceOp>(op);
  return slice && isAlongChunks(slice.getAxes());
}

bool leavesChunks(Operation *op) {
  auto collective = dyn_cast<spmd::CollectiveOpInterface>(op);
  return collective ? isAlongChunks(collective.getAxes()) : isa<spmd::TreeReduceOp>(op);
}

static bool holds(Operation *op, bool (*accept)(Operation *)) {
  return hasCarries(op) && op->walk([&](Operation *nested) {
                               return accept(nested) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
                             }).wasInterrupted();
}

bool holdsMeeting(Operation *op) { return holds(op, leavesChunks); }

Values findVarying(Operation *step) {
  SmallVector<Value> roots;
  step->walk([&](Operation *op) {
    if (entersChunks(op))
      roots.push_back(op->getResult(0));
  });
  return findDescendants(roots, [](Value value) {
    return !value.getDefiningOp() || !leavesChunks(value.getDefiningOp());
  });
}

namespace {

class PhaseFinder {
public:
  PhaseFinder(Block &block, const Values &varying, bool gathersInLoops) {
    DenseMap<Operation *, size_t> numbers;
    for (Operation &op : block.without_terminator()) {
      numbers[&op] = nodes.size();
      Node &node = nodes.emplace_back(Node{&op, {}});
      for (Operation *producer : getProducers(&op))
        node.producers.push_back(numbers.at(producer));
      node.isMeeting = leavesChunks(&op);
      node.holdsMeeting = holdsMeeting(&op);
      node.isInLoop =
          !node.holdsMeeting &&
          (node.isMeeting || entersChunks(&op) || holds(&op, entersChunks) ||
           llvm::any_of(getUsedValues(&op), [&](Value v) { return varying.contains(v); }));
    }
    addBetween();
    findRepeated(gathersInLoops);
  }

  Phases run() {
    for (Node &node : nodes)
      node.phase = getEarliest(node);
    // What starts from the inputs waits until it is needed. So a forward pass shares the loop of a
    // backward pass that has to wait for a count of the labels.
    std::vector<int64_t> latest = findLatest([](const Node &) { return true; });
    for (auto [node, last] : llvm::zip(nodes, latest))
      node.phase = isRun(node) && llvm::none_of(node.producers,
                                                [&](size_t producer) {
                                                  return isRun(nodes[producer]) &&
                                                         !nodes[producer].isMeeting;
                                                })
                       ? last
                       : getEarliest(node);
    latest = findLatest([](const Node &node) { return !isRun(node); });

    Phases phases;
    for (auto [node, phase] : llvm::zip(nodes, latest)) {
      phases.list.resize(std::max<size_t>(phases.list.size(), phase + 1));
      if (node.depth > 0)
        phases.repeated.insert(node.op);
      if (!node.isInLoop)
        phases.list[phase].before.push_back(node.op);
      else if (isRun(node))
        phases.list[phase].inLoop.push_back(node.op);
    }
    return phases;
  }

private:
  struct Node {
    Operation *op;
    SmallVector<size_t> producers;
    bool isInLoop = false, isMeeting = false, holdsMeeting = false;
    /// For an op that is repeated: the longest chain of such ops that ends in it.
    int64_t depth = 0;
    int64_t phase = 0;
  };

  /// Whether the op has a place of its own in one loop.
  static bool isRun(const Node &node) { return node.isInLoop && node.depth == 0; }

  /// An op that is the same in every chunk, as the gather of a weight behind a barrier, would end
  /// the loop if it stayed outside.
  void addBetween() {
    std::vector<bool> follows(nodes.size()), feeds(nodes.size());
    auto isWithin = [&](size_t index) { return nodes[index].isInLoop && !nodes[index].isMeeting; };
    for (auto [index, node] : llvm::enumerate(nodes))
      follows[index] = !node.isInLoop && !node.holdsMeeting &&
                       llvm::any_of(node.producers, [&](size_t producer) {
                         return follows[producer] || isWithin(producer);
                       });
    for (size_t index : llvm::reverse(llvm::seq(nodes.size()))) {
      Node &node = nodes[index];
      node.isInLoop |= follows[index] && feeds[index];
      for (size_t producer : node.producers)
        feeds[producer] = feeds[producer] || node.isInLoop;
    }
  }

  /// Cheap ops on a chunk of the inputs, and perhaps gathers with the cheap ops that follow them.
  void findRepeated(bool gathersInLoops) {
    constexpr int64_t maxDepth = 24;
    for (Node &node : nodes) {
      bool isGather = gathersInLoops && isa<spmd::AllGatherOp, spmd::QuantizedAllGatherOp>(node.op);
      if (node.isMeeting || hasCarries(node.op) || (!isGather && !isPure(node.op)) ||
          isHeavy(node.op))
        continue;
      int64_t depth = entersChunks(node.op) || (isGather && !node.isInLoop) ? 1 : 0;
      bool needsLoop = false;
      for (size_t index : node.producers) {
        const Node &producer = nodes[index];
        needsLoop |= isRun(producer) && !producer.isMeeting;
        depth = std::max(depth, producer.depth > 0 ? producer.depth + 1 : 0);
      }
      node.depth = needsLoop || depth > maxDepth || (isGather && node.isInLoop) ? 0 : depth;
    }
  }

  /// A result leaves a loop only when that has ended.
  static int64_t getDelay(const Node &producer, const Node &user) {
    return producer.isMeeting || (producer.isInLoop && !user.isInLoop) ? 1 : 0;
  }

  int64_t getEarliest(const Node &node) const {
    int64_t phase = 0;
    for (size_t producer : node.producers)
      phase = std::max(phase, nodes[producer].phase + getDelay(nodes[producer], node));
    return phase;
  }

  /// The phases if the ops that `mayWait` run as late as their users allow.
  std::vector<int64_t> findLatest(function_ref<bool(const Node &)> mayWait) const {
    int64_t lastLoop = 0, end = 0;
    for (const Node &node : nodes)
      lastLoop = std::max(lastLoop, node.isInLoop ? node.phase : 0),
      end = std::max(end, node.phase);
    std::vector<int64_t> latest(nodes.size(), std::max(end, lastLoop + 1));
    for (size_t index : llvm::reverse(llvm::seq(nodes.size()))) {
      const Node &node = nodes[index];
      int64_t &phase = latest[index];
      phase = !mayWait(node) ? node.phase : node.isInLoop ? std::min(phase, lastLoop) : phase;
      for (size_t producer : node.producers)
        latest[producer] = std::min(latest[producer], phase - getDelay(nodes[producer], node));
    }
    return latest;
  }

  std::vector<Node> nodes;
};

} // namespace

Phases findPhases(Block &block, const Values &varying, bool gathersInLoops) {
  return PhaseFinder(block, varying, gathersInLoops).run();
}

} // namespace shoal
