// The interface that every collectives back end implements.
#ifndef SHOAL_RUNTIME_COLLECTIVES_H
#define SHOAL_RUNTIME_COLLECTIVES_H

#include "shoal/runtime/Shapes.h"
#include "shoal/runtime/Status.h"

#include <memory>

namespace shoal::runtime {

constexpr double defaultTimeoutSeconds = 600;

/// A Transfer whose addresses are known.
struct Buffer {
  const void *source = nullptr;
  void *target = nullptr;
  ElementType type = ElementType::F32;
  int64_t rows = 1, columns = 0;
};

/// One rank's part in a Collective, which see. On Bool, Sum and Max are `or`, Prod and Min are
/// `and`, and there is no Avg. On integers, Avg divides the wrapped sum and truncates.
struct Call {
  CollectiveKind kind = CollectiveKind::AllReduce;
  Reduction reduction = Reduction::Sum;
  /// An index into Topology::groups.
  int64_t group = 0;
  std::vector<Buffer> buffers;
  int64_t root = 0;
  std::vector<int64_t> sources;
  /// A hint: the rank has other work to do before it waits.
  bool overlapped = false;
};

struct Topology {
  Mesh mesh;
  /// Each set of mesh axes that a collective may run along.
  std::vector<std::vector<int64_t>> groups;
  /// How long a rank waits for another before it gives up.
  double timeoutSeconds = defaultTimeoutSeconds;
};

struct RankRange {
  int64_t first = 0, count = 0;

  int64_t end() const { return first + count; }
  bool contains(int64_t rank) const { return rank >= first && rank < end(); }
};

/// Serves the ranks of this process, each of which calls from a thread of its own. All ranks of
/// the mesh start the same calls in the same order, and may wait for them in any order. Any error
/// is final, and reaches every rank.
class Collectives {
public:
  virtual ~Collectives() = default;

  virtual RankRange localRanks() const = 0;

  /// Never blocks. The call and its buffers must stay as they are until `wait` returns; after an
  /// error, until no rank of this process is inside a call.
  virtual Status start(int64_t rank, const Call &call) = 0;
  virtual Status wait(int64_t rank, const Call &call) = 0;

  /// Makes all calls on all ranks fail with `reason`, unless an error came first. Any thread may
  /// call it.
  virtual void abort(const Status &reason) = 0;

  Status run(int64_t rank, const Call &call) {
    SHOAL_TRY(start(rank, call));
    return wait(rank, call);
  }
};

/// The back end whose ranks are all threads of this process.
std::unique_ptr<Collectives> connectLocal(const Topology &topology);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_H
