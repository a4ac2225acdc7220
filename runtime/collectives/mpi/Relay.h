// Carries out one collective's moves between processes.
//
// MPI's own reductions have no 16-bit floats, no fixed order and no rule for NaN, so only bytes
// travel. Each tile of a move has an owner. Every other process that holds sources combines them
// and sends the owner one share; the owner combines the shares in rank order, and sends the result
// once to each process that holds targets. That sends as many bytes as a ring would.
#ifndef SHOAL_RUNTIME_COLLECTIVES_MPI_RELAY_H
#define SHOAL_RUNTIME_COLLECTIVES_MPI_RELAY_H

#include "collectives/Moves.h"
#include "collectives/mpi/Network.h"

namespace shoal::runtime {

/// A group of ranks, and the processes that they are in.
struct SpreadGroup {
  /// The members that share a process.
  struct Party {
    int process = 0;
    Members members;
  };

  SpreadGroup(std::vector<int64_t> ranks, const Job &job, int64_t rankCount);

  std::vector<int64_t> ranks;
  std::vector<Party> parties;
  /// By member.
  std::vector<int64_t> partyOf;
  /// This process's, or -1.
  int64_t ownParty = -1;
};

class Relay {
public:
  Relay(Network &network, RankRange localRanks, double timeoutSeconds);

  /// The network's lock must be held.
  Status run(const Meeting &meeting, const SpreadGroup &group);

private:
  /// A tile of a move.
  struct Parcel {
    size_t buffer = 0;
    Move move;
    Tile tile;
    int64_t owner = 0;
    /// For the owner, the shares that it receives, end to end.
    std::byte *shares = nullptr;
    /// Where the result arrives, if it does.
    Rows result;
  };

  Status add(const Parcel &parcel);
  Status flush();
  void sendShare(Parcel &parcel);
  void reduce(const Parcel &parcel);
  void spread(Parcel &parcel);
  void deliver(const Parcel &parcel);

  const Buffer &bufferOf(const Parcel &parcel, int64_t member) const;
  Members localPart(const Members &members) const;
  std::span<const Rows> localSources(const Parcel &parcel);
  std::span<const Rows> localTargets(const Parcel &parcel);
  ElementType shareType(ElementType type) const;
  Combination copyOf(const Parcel &parcel) const;
  Rows ownShare(const Parcel &parcel, bool mustBeDense);
  Rows stage(const Tile &tile, ElementType type, int64_t copies = 1);

  Network &network;
  RankRange localRanks;
  double timeoutSeconds;
  int64_t stagingBytes;
  /// Not initialized, so that pages which are never needed are never touched.
  std::unique_ptr<std::byte[]> staging;
  std::vector<Rows> sources, targets, shares;

  const Meeting *meeting = nullptr;
  const Call *call = nullptr;
  const SpreadGroup *group = nullptr;
  int tag = 0;

  /// Parcels travel in rounds that fit the staging memory. Every process of the group must end a
  /// round at the same parcel, so each keeps count of what all of them may need.
  std::vector<Parcel> round;
  std::vector<int64_t> ownerNeeds;
  int64_t commonNeed = 0, stagedBytes = 0;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_COLLECTIVES_MPI_RELAY_H
