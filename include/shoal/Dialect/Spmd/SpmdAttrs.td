#ifndef SHOAL_DIALECT_SPMD_SPMDATTRS_TD
#define SHOAL_DIALECT_SPMD_SPMDATTRS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Spmd_Dialect : Dialect {
  let name = "spmd";
  let cppNamespace = "::shoal::spmd";
  let summary = "Where tensors lie on a mesh of ranks, and how they move";
  let description = [{
    The dialect models distribution and nothing else. A module names its mesh in the attribute
    `spmd.mesh`.

    Before partitioning, types are those of whole tensors. Arguments and results carry their layout
    in `spmd.placement`, other ops those of their results in `spmd.placements`, and
    `spmd.redistribute` stands wherever a value changes its layout.

    After partitioning, the function has the attribute `spmd.partitioned`, types are those of one
    rank's shards, and collectives move the data. Arguments and results keep their layout, and have
    the whole tensor's type in `spmd.global_type`.

    A collective runs in each group of ranks that differ only along its axes, and numbers a group's
    ranks row-major. It may carry several tensors at once. With `start` it only begins, and its
    results may be used by nothing but one `spmd.wait`.
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = "void registerAttributes();";
}

def Spmd_Reduction : I32EnumAttr<"Reduction", "how the ranks' values combine", [
    I32EnumAttrCase<"Sum", 0, "sum">, I32EnumAttrCase<"Avg", 1, "avg">,
    I32EnumAttrCase<"Max", 2, "max">, I32EnumAttrCase<"Min", 3, "min">,
    I32EnumAttrCase<"Prod", 4, "prod">, I32EnumAttrCase<"UnsignedMax", 5, "umax">,
    I32EnumAttrCase<"UnsignedMin", 6, "umin">]> {
  let cppNamespace = "::shoal::spmd";
}

class Spmd_Attr<string name, string attrMnemonic> : AttrDef<Spmd_Dialect, name> {
  let mnemonic = attrMnemonic;
  let hasCustomAssemblyFormat = 1;
}

def Spmd_MeshAttr : Spmd_Attr<"Mesh", "mesh"> {
  let summary = "A grid of ranks with named axes";
  let description = [{
    `#spmd.mesh<outer = 2, inner = 4>` is eight ranks, numbered row-major.

    The last axis may be `shoal.chunk`, whose places each rank takes one after another. Then
    `#spmd.mesh<data = 3, shoal.chunk = 3, 8 shards>` cuts whatever that axis
    splits into 8 pieces, and sums along it follow one fixed tree.

    Constraints: there is at least one axis; names differ; sizes are positive; there are at most
    2^20 ranks; shards need chunks, and do not outnumber the places.
  }];
  let parameters = (ins ArrayRefParameter<"::mlir::StringAttr">:$names,
                        ArrayRefParameter<"int64_t">:$sizes, "int64_t":$virtualShards);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t maxRanks = 1 << 20;
    static constexpr ::llvm::StringLiteral chunkAxisName = "shoal.chunk";
    std::optional<unsigned> getChunkAxis() const;
    unsigned getNumAxes() const { return getSizes().size(); }
    int64_t getNumRanks() const;
    std::optional<unsigned> findAxis(::mlir::Attribute name) const;
    /// The number of ranks that differ only along `axes`.
    int64_t getGroupSize(::llvm::ArrayRef<unsigned> axes) const;
  }];
}

def Spmd_ShardAttr : Spmd_Attr<"Shard", "shard"> {
  let summary = "The part of one dimension that is, or may be, split";
  let description = [{
    A dimension is outer x size x inner, and only `size` is split. `#spmd.shard<0>` is all of
    dimension 0. In a dimension of 24, `#spmd.shard<0, outer 3>` is the 8 of 3 x 8, and
    `#spmd.shard<0, inner 4>` the 6 of 6 x 4.
  }];
  let parameters = (ins "::shoal::spmd::Shard":$value);
}

def Spmd_LayoutAttr : Spmd_Attr<"Layout", "layout"> {
  let summary = "One placement for each mesh axis";
  let description = [{
    | Placement | Along this axis |
    |---|---|
    | `replicate` | Every rank holds the same bits. |
    | `shard(d)`, `shard(d, outer 3, inner 4)` | Each of n ranks holds ceil(size / n) of dimension `d`. What lies past the end is padding, and may hold anything. |
    | `partial(sum)`, or `avg`, `max`, `min`, `prod`, `umax`, `umin` | The value is that reduction of what the ranks hold. |
    | `?` | Left to the compiler. Only in a user's pin. |

    Axes with the same shard split it together, as one axis of their joint size would. Axes may
    also split separate factors of one dimension, as `<shard(0, inner 8), shard(0, outer 4)>` does
    the rows and tokens of 4 x 8.

    Constraints: there is one placement for each mesh axis; a sharded dimension exists, is not
    empty, and is a multiple of outer x inner; axes that shard one dimension take the same factor or
    separate ones; all partial axes have one reduction, which suits the element type.
  }];
  let parameters = (ins ArrayRefParameter<"::shoal::spmd::Placement">:$placements);
  let extraClassDeclaration = [{
    static LayoutAttr getReplicated(MeshAttr mesh);
    size_t size() const { return getPlacements().size(); }
    Placement operator[](size_t axis) const { return getPlacements()[axis]; }
    bool isReplicated() const;
    bool hasPartial() const;
    bool hasOpen() const;
  }];
}

#endif // SHOAL_DIALECT_SPMD_SPMDATTRS_TD
