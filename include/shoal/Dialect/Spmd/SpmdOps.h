#ifndef SHOAL_DIALECT_SPMD_SPMDOPS_H
#define SHOAL_DIALECT_SPMD_SPMDOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "shoal/Dialect/Spmd/Placement.h"

#include "shoal/Dialect/Spmd/SpmdDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "shoal/Dialect/Spmd/SpmdAttrs.h.inc"

#include "shoal/Dialect/Spmd/CollectiveInterface.h.inc"

namespace shoal::spmd {

constexpr llvm::StringLiteral meshAttrName = "spmd.mesh";
constexpr llvm::StringLiteral placementAttrName = "spmd.placement";
constexpr llvm::StringLiteral placementsAttrName = "spmd.placements";
constexpr llvm::StringLiteral globalTypeAttrName = "spmd.global_type";
constexpr llvm::StringLiteral partitionedAttrName = "spmd.partitioned";
/// On a module whose results must not depend on its layout: the number of its virtual shards.
constexpr llvm::StringLiteral reproducibleAttrName = "shoal.reproducible";

/// Of the module that is or holds `op`, or 0.
int64_t getVirtualShards(mlir::Operation *op);

struct Network : mlir::SideEffects::Resource::Base<Network> {
  llvm::StringRef getName() final { return "Network"; }
};

/// The mesh of the module around `op`, or null.
MeshAttr getMesh(mlir::Operation *op);

/// The positions in the mesh of a verified op's axes.
llvm::SmallVector<unsigned> getAxisIndices(MeshAttr mesh, mlir::ArrayAttr names);
mlir::ArrayAttr getAxisNames(MeshAttr mesh, llvm::ArrayRef<unsigned> axes);

/// The number of ranks in each group of a verified op with these axes.
int64_t getGroupSize(mlir::Operation *op, mlir::ArrayAttr axisNames);

/// The runs into which `spmd.tree_reduce` cuts the chunks.
inline int64_t countSubtrees(MeshAttr mesh) {
  return mesh.getSizes().back() >> llvm::countr_zero<uint64_t>(mesh.getSizes().back());
}

namespace detail {
llvm::LogicalResult canonicalizeCollective(CollectiveOpInterface op,
                                           mlir::PatternRewriter &rewriter);
} // namespace detail

} // namespace shoal::spmd

#define GET_OP_CLASSES
#include "shoal/Dialect/Spmd/SpmdOps.h.inc"

#endif // SHOAL_DIALECT_SPMD_SPMDOPS_H
