// Every kind of collective as a list of moves, so that a back end need carry out only those.
#ifndef SHOAL_RUNTIME_COLLECTIVES_MOVES_H
#define SHOAL_RUNTIME_COLLECTIVES_MOVES_H

#include "collectives/Combine.h"
#include "shoal/runtime/Collectives.h"

#include <algorithm>

namespace shoal::runtime {

/// Consecutive members of a group, and which block of their buffer is meant.
struct Members {
  static constexpr int64_t piece = -1;

  int64_t first = 0, count = 0;
  /// The middle index of a whole, or `piece`.
  int64_t block = piece;

  int64_t end() const { return first + count; }
};

/// Combines a block of the sources of some members, and stores it in the targets of some.
struct Move {
  /// None of them means zeros.
  Members from;
  Members to;
  /// Whether all other members' targets become zeros, once their sources have been read.
  bool zeroesOthers = false;
};

int64_t moveCount(const Call &call, int64_t members);
Move moveAt(const Call &call, int64_t members, int64_t index);

/// A part of a block.
struct Tile {
  int64_t row = 0, rows = 0, column = 0, columns = 0;

  int64_t elements() const { return rows * columns; }
};

/// One block of the buffer. Where no whole takes part, the rows touch, and it is one long row.
Tile blockOf(const Buffer &buffer, const Move &move);

Rows sourceRows(const Buffer &buffer, int64_t members, const Move &move, const Tile &tile);
Rows targetRows(const Buffer &buffer, int64_t members, const Move &move, const Tile &tile);

/// What turns the move's sources into its result.
Combination combinationOf(const Call &call, const Buffer &buffer, const Move &move,
                          const Tile &tile);

/// Cuts a block into tiles of at most `maxElements`.
class Tiling {
public:
  Tiling(const Tile &block, int64_t maxElements)
      : block(block), columns(std::clamp<int64_t>(block.columns, 1, maxElements)),
        rows(maxElements / columns), across(ceilDiv(block.columns, columns)) {}

  int64_t size() const { return across * ceilDiv(block.rows, rows); }
  Tile operator[](int64_t index) const {
    int64_t row = index / across * rows, column = index % across * columns;
    return {row, std::min(rows, block.rows - row), column,
            std::min(columns, block.columns - column)};
  }

private:
  Tile block;
  int64_t columns, rows, across;
};

/// For each of the topology's sets of axes, its groups, and for each group its ranks.
using GroupTable = std::vector<std::vector<std::vector<int64_t>>>;
GroupTable groupTableOf(const Topology &topology);

/// Refuses a call that makes no sense in this topology.
Status checkCall(const Call &call, const Topology &topology);

/// Equal for the calls that ranks make for one collective, and almost never otherwise.
uint64_t signatureOf(const Call &call);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_MOVES_H
