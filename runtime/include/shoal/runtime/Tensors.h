// Moves whole tensors into and out of an executor's shards.
#ifndef SHOAL_RUNTIME_TENSORS_H
#define SHOAL_RUNTIME_TENSORS_H

#include "shoal/runtime/Executor.h"
#include "shoal/runtime/Shards.h"

namespace shoal::runtime {

/// Sets all of a rank's shard in host memory but its padding.
Status fillShard(std::byte *shard, const TensorInfo &tensor, const Mesh &mesh, int64_t rank,
                 const TensorSource &source);

/// Has each local rank take its own shard of each argument whose source is not empty.
Status setArguments(Executor &executor, std::span<const TensorSource> sources);

/// Copies to `target` whatever part of a region lies in one local rank's shard.
Status readShard(Executor &executor, const TensorInfo &tensor, int64_t rank, std::byte *target,
                 const Region &region);

/// Fills a region from the local ranks, which must hold all of it between them.
Status readTensor(Executor &executor, const TensorInfo &tensor, std::byte *target,
                  const Region &region);

/// Writes the whole results, as result0, result1, ... Every process calls this, and the leader
/// writes the file.
Status writeResults(Executor &executor, Job &job, const std::string &path);

/// Values that suit the argument's role, and depend only on the seed, the argument's number and
/// each element's place in the whole tensor.
TensorSource randomArgument(const Signature &signature, size_t index, uint64_t seed);

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_TENSORS_H
