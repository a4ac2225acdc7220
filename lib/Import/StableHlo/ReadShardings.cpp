#include "shoal/Import/Import.h"

#include "StableHlo/Syntax.h"
#include "shoal/Dialect/Spmd/SpmdOps.h"
#include "shoal/runtime/Units.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using shoal::spmd::LayoutAttr, shoal::spmd::Placement;

namespace shoal {
#define GEN_PASS_DEF_READSHARDINGSPASS
#include "shoal/Import/Passes.h.inc"
} // namespace shoal

namespace shoal::importer {
namespace {

class ShardingReader {
public:
  ShardingReader(ModuleOp module, ArrayRef<runtime::MeshAxis> axes) {
    for (const runtime::MeshAxis &axis : axes)
      names.push_back('"' + axis.name + '"');
    for (Operation &op : module.getOps())
      if (auto mesh = dyn_cast_if_present<StringAttr>(isSourceOp(&op) ? findAttribute(&op, "mesh")
                                                                      : Attribute()))
        theirMeshes += mesh.str();
  }

  /// Of text such as `<@mesh, [{"data"}, {"model", ?}]>`. Null if it says nothing that can be kept.
  LayoutAttr read(Attribute sharding, Type type) const {
    auto text = dyn_cast_if_present<StringAttr>(sharding);
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!text || !tensor || !tensor.hasStaticShape() || tensor.getNumElements() == 0 ||
        tensor.getElementType().isUnsignedInteger() || text.strref().contains(":("))
      return {};
    bool isClosed = !text.strref().contains('?');
    auto placements = llvm::map_to_vector(names, [&](StringRef name) {
      return isClosed && StringRef(theirMeshes).contains(name) ? Placement::replicate()
                                                               : Placement::open();
    });
    StringRef rest = text;
    for (int64_t dim : llvm::seq(tensor.getRank())) {
      auto [axes, after] = rest.split('{').second.split('}');
      for (auto [placement, name] : llvm::zip(placements, names))
        if (axes.contains(name))
          placement = Placement::shard({dim});
      rest = after;
    }
    if (llvm::all_of(placements, std::mem_fn(&Placement::isOpen)))
      return {};
    return LayoutAttr::get(type.getContext(), placements);
  }

private:
  /// With their quotes.
  SmallVector<std::string> names;
  std::string theirMeshes;
};

struct ReadShardings : impl::ReadShardingsPassBase<ReadShardings> {
  using Base::Base;

  void runOnOperation() override {
    runtime::Result<std::vector<runtime::MeshAxis>> axes = runtime::parseMesh(mesh);
    // A bad mesh is shoal-select-strategy's to report.
    if (!axes.ok())
      return;
    ShardingReader reader(getOperation(), *axes);
    getOperation().walk([&](Operation *op) {
      if (auto function = dyn_cast<func::FuncOp>(op); function && function.isPublic())
        for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
          if (LayoutAttr layout = reader.read(function.getArgAttr(index, "sdy.sharding"), type);
              layout && !function.getArgAttr(index, spmd::placementAttrName))
            function.setArgAttr(index, spmd::placementAttrName, layout);
      if (!isSourceOp(op) || op->getName().getDialectNamespace() != "sdy" ||
          op->getNumOperands() != 1 || op->getNumResults() != 1 ||
          op->getOperand(0).getType() != op->getResult(0).getType())
        return;
      if (LayoutAttr layout =
              reader.read(findAttribute(op, "sharding"), op->getResult(0).getType())) {
        OpBuilder builder(op);
        op->replaceAllUsesWith(
            spmd::PinOp::create(builder, op->getLoc(), op->getOperand(0), layout));
        op->erase();
      }
    });
  }
};

} // namespace
} // namespace shoal::importer
