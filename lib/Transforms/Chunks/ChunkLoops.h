#ifndef SHOAL_LIB_TRANSFORMS_CHUNKS_CHUNKLOOPS_H
#define SHOAL_LIB_TRANSFORMS_CHUNKS_CHUNKLOOPS_H

#include "Phases.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"

namespace shoal {

/// Lays a block out in its phases, with no op along the chunk axis left.
void buildChunkLoops(mlir::Block &block, const Phases &phases, const Values &varying,
                     spmd::MeshAttr mesh);

} // namespace shoal

#endif // SHOAL_LIB_TRANSFORMS_CHUNKS_CHUNKLOOPS_H
