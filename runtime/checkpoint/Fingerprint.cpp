// Each element is hashed with its place, and the hashes are added, so any layout gives one total.
#include "shoal/runtime/Checkpoint.h"
#include "shoal/runtime/Tensors.h"
#include "support/Checksum.h"
#include "support/Text.h"
#include "support/Threads.h"

#include <algorithm>
#include <cstring>

namespace shoal::runtime {
namespace {

using Hashes = std::vector<uint64_t>;

/// One to one, so a single element that differs always shows.
uint64_t scramble(uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

template <typename Bits>
uint64_t hashRun(const std::byte *elements, uint64_t first, uint64_t count) {
  uint64_t sum = 0;
  for (uint64_t index = 0; index < count; ++index) {
    Bits bits;
    std::memcpy(&bits, elements + index * sizeof bits, sizeof bits);
    sum += scramble(bits + (first + index + 1) * 0x9e3779b97f4a7c15);
  }
  return sum;
}

Result<uint64_t> hashShard(const TensorInfo &tensor, const Mesh &mesh, int64_t rank,
                           const TensorSource &source) {
  constexpr int64_t slabElements = 1 << 20;
  int64_t width = elementBytes(tensor.type);
  auto *hash = width == 1   ? hashRun<uint8_t>
               : width == 2 ? hashRun<uint16_t>
               : width == 4 ? hashRun<uint32_t>
                            : hashRun<uint64_t>;
  Region whole = Region::dense(Box::whole(tensor.globalShape), tensor.type);
  std::vector<std::byte> bytes;
  uint64_t sum = 0;
  for (const Region &region : regionsOf(tensor, mesh, rank))
    SHOAL_TRY(forEachSlab(region.box, slabElements, [&](const Box &slab) -> Status {
      Region copy = Region::dense(slab, tensor.type);
      bytes.resize(copy.sizeBytes());
      SHOAL_TRY(source(bytes.data(), copy));
      return forEachRun(copy, whole.narrow(slab), [&](int64_t at, int64_t place, int64_t length) {
        sum += hash(bytes.data() + at, place / width, length / width);
        return Status();
      });
    }));
  return sum;
}

std::vector<int64_t> listState(const Signature &signature) {
  std::vector<int64_t> state;
  for (int64_t number = 0; const Argument &argument : signature.arguments) {
    if (argument.stateResult && argument.role != Role::ErrorFeedback)
      state.push_back(number);
    ++number;
  }
  return state;
}

/// `hashes` has that of each state tensor on rank 0, then on rank 1, and so on.
Result<std::string> combine(const Signature &signature, const Hashes &hashes) {
  std::vector<int64_t> state = listState(signature);
  uint64_t total = 0;
  for (size_t index = 0; index < state.size(); ++index) {
    const TensorInfo &tensor = signature.arguments[state[index]].tensor;
    std::string name = uniqueNameOf(signature, state[index]);
    uint64_t sum = checksumOf(concat(name, " ", describe(tensor.type, tensor.globalShape)));
    auto hashOn = [&](int64_t rank) { return hashes[rank * state.size() + index]; };
    for (const auto &peers : groupsAlong(signature.mesh, replicaAxes(tensor, signature.mesh))) {
      std::map<uint64_t, int64_t> votes;
      for (int64_t rank : peers)
        ++votes[hashOn(rank)];
      auto [odd, usual] =
          std::ranges::minmax_element(peers, {}, [&](int64_t rank) { return votes[hashOn(rank)]; });
      if (votes.size() > 1)
        return makeError("rank ", *odd, " holds other bits of ", quote(name), " than rank ", *usual,
                         ", so a device may be faulty");
      sum += hashOn(peers.front());
    }
    total += scramble(sum);
  }
  return toHex(total);
}

} // namespace

Result<std::string> fingerprintState(const Signature &signature,
                                     const CheckpointSaver::ShardReader &reader, Job &job) {
  std::vector<int64_t> state = listState(signature);
  RankRange local = job.ranksOf(job.processIndex(), rankCount(signature.mesh));
  Hashes hashes(local.count * state.size());
  SHOAL_TRY(job.agree(runSideBySide(local.count, [&](int64_t own) -> Status {
    for (size_t index = 0; index < state.size(); ++index) {
      int64_t rank = local.first + own;
      SHOAL_LET(hash, hashShard(signature.arguments[state[index]].tensor, signature.mesh, rank,
                                std::bind_front(std::cref(reader), state[index], rank)));
      hashes[own * state.size() + index] = hash;
    }
    return {};
  })));
  SHOAL_LET(parts, job.gather(std::string(reinterpret_cast<const char *>(hashes.data()),
                                          hashes.size() * sizeof(uint64_t))));
  std::string all = join(parts, "");
  hashes.resize(all.size() / sizeof(uint64_t));
  std::ranges::copy(all, reinterpret_cast<char *>(hashes.data()));
  Result<std::string> digits = job.isLeader() ? combine(signature, hashes) : std::string();
  SHOAL_TRY(job.agree(digits.status()));
  return job.broadcast(*digits);
}

Result<std::string> fingerprintState(Executor &executor, Job &job) {
  const Signature &signature = executor.program().signature;
  auto read = [&](int64_t argument, int64_t rank, std::byte *target, const Region &region) {
    return readShard(executor, signature.arguments[argument].tensor, rank, target, region);
  };
  return fingerprintState(signature, read, job);
}

} // namespace shoal::runtime
