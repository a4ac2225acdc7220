#include "Schedule/Packing.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <map>

namespace shoal::codegen {
namespace {

/// Ranges of offsets, merged where they touch.
class RangeSet {
public:
  void add(int64_t begin, int64_t end) {
    auto next = endOf.upper_bound(begin);
    auto range = next != endOf.begin() && std::prev(next)->second >= begin
                     ? std::prev(next)
                     : endOf.emplace_hint(next, begin, end);
    for (; next != endOf.end() && next->first <= end; next = endOf.erase(next))
      end = std::max(end, next->second);
    range->second = std::max(range->second, end);
  }

  /// The lowest offset from `offset` on at which `size` bytes are free.
  int64_t findGap(int64_t offset, int64_t size) const {
    auto next = endOf.upper_bound(offset);
    if (next != endOf.begin())
      offset = std::max(offset, std::prev(next)->second);
    for (; next != endOf.end() && next->first < offset + size; ++next)
      offset = next->second;
    return offset;
  }

private:
  std::map<int64_t, int64_t> endOf;
};

/// A segment tree over time that holds the offsets in use, so that placing a piece looks at a
/// logarithmic number of sets and not at every piece alive.
class Occupancy {
public:
  explicit Occupancy(int64_t timeCount)
      : leafCount(llvm::PowerOf2Ceil(timeCount)), throughout(2 * leafCount),
        sometime(2 * leafCount) {}

  int64_t place(int64_t first, int64_t last, int64_t size) {
    std::vector<int64_t> inside, crossed;
    cover(1, 0, leafCount - 1, first, last, inside, crossed);
    int64_t offset = 0;
    for (int64_t tried = -1; tried != offset;) {
      tried = offset;
      for (int64_t node : crossed)
        offset = throughout[node].findGap(offset, size);
      for (int64_t node : inside)
        offset = sometime[node].findGap(offset, size);
    }
    for (int64_t node : inside)
      throughout[node].add(offset, offset + size);
    for (int64_t node : llvm::concat<int64_t>(inside, crossed))
      sometime[node].add(offset, offset + size);
    return offset;
  }

private:
  /// Finds the nodes that make up [first, last], and their ancestors.
  static void cover(int64_t node, int64_t low, int64_t high, int64_t first, int64_t last,
                    std::vector<int64_t> &inside, std::vector<int64_t> &crossed) {
    if (high < first || last < low)
      return;
    if (first <= low && high <= last)
      return inside.push_back(node);
    crossed.push_back(node);
    int64_t middle = (low + high) / 2;
    cover(2 * node, low, middle, first, last, inside, crossed);
    cover(2 * node + 1, middle + 1, high, first, last, inside, crossed);
  }

  int64_t leafCount;
  std::vector<RangeSet> throughout, sometime;
};

} // namespace

// Pieces that live for the whole step go first, since they can share nothing. The others go from
// the largest down, each to the lowest offset that is free for its whole life.
int64_t pack(std::vector<Lifetime> &pieces, int64_t alignment) {
  std::vector<int64_t> begins;
  std::vector<Lifetime *> order;
  for (Lifetime &piece : pieces) {
    if (piece.sizeBytes == 0)
      continue;
    begins.push_back(piece.begin);
    order.push_back(&piece);
  }
  llvm::sort(begins);
  begins.erase(llvm::unique(begins), begins.end());
  auto priority = [&](const Lifetime *piece) {
    bool isPermanent = piece->begin == begins.front() && piece->end >= begins.back();
    return isPermanent ? std::numeric_limits<int64_t>::max() : piece->sizeBytes;
  };
  llvm::stable_sort(order, [&](Lifetime *a, Lifetime *b) { return priority(a) > priority(b); });
  Occupancy occupancy(begins.size());
  int64_t arenaBytes = 0;
  for (Lifetime *piece : order) {
    auto size = static_cast<int64_t>(llvm::alignTo(piece->sizeBytes, alignment));
    piece->offsetBytes =
        occupancy.place(llvm::lower_bound(begins, piece->begin) - begins.begin(),
                        llvm::upper_bound(begins, piece->end) - begins.begin() - 1, size);
    arenaBytes = std::max(arenaBytes, piece->offsetBytes + size);
  }
  return arenaBytes;
}

} // namespace shoal::codegen
