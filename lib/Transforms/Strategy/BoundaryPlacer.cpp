#include "BoundaryPlacer.h"

#include "../PassSupport.h"
#include "ModelAxis.h"
#include "shoal/Analysis/StateGroups.h"
#include "shoal/runtime/Units.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using shoal::spmd::LayoutAttr, shoal::spmd::Placement;

namespace shoal {
namespace {

using Placements = SmallVector<Placement, 2>;

/// Counters and random keys: gathering one would cost more than keeping it.
constexpr int64_t maxReplicatedIntegers = 1024;

class BoundaryPlacer {
public:
  BoundaryPlacer(func::FuncOp step, spmd::MeshAttr mesh, BoundaryOptions options)
      : step(step), mesh(mesh), options(options), builder(step),
        arguments(BoundaryAttributes::ofArguments(step)),
        results(BoundaryAttributes::ofResults(step)) {}

  LogicalResult run() {
    for (unsigned argument : llvm::seq(step.getNumArguments()))
      if (failed(readPin(argument)))
        return failure();
    findAxes();
    for (const StateGroup &group : findStateGroups(step)) {
      FailureOr<Strategy> own = readStrategy(group);
      if (failed(own))
        return failure();
      placeGroup(group, *own);
    }
    for (BlockArgument argument : step.getArguments())
      if (isTensor(argument))
        finish(argument);
    arguments.apply();
    results.apply();
    step->setAttr(dataAxesAttrName, getAxisNames(mesh, dropTrivial(dataAxes)));
    return success();
  }

private:
  /// Sets the open placements of an argument along `axes`, where the others allow it.
  void fill(unsigned argument, ArrayRef<unsigned> axes, Placement placement) {
    Placements &own = placements[argument];
    if (!llvm::all_of(own, [&](Placement other) {
          return areCompatible(other, placement, getShape(step.getArgument(argument)));
        }))
      return;
    for (unsigned axis : axes)
      if (own[axis].isOpen())
        own[axis] = placement;
  }

  /// A pin on a state's result is a pin on its argument, since the two share a buffer.
  LogicalResult readPin(unsigned argument) {
    Placements &pin = placements.emplace_back(mesh.getNumAxes(), Placement::open());
    SmallVector<Attribute, 2> layouts = {step.getArgAttr(argument, spmd::placementAttrName)};
    if (std::optional<unsigned> result = getStateResult(step, argument))
      layouts.push_back(step.getResultAttr(*result, spmd::placementAttrName));
    for (Attribute attribute : layouts) {
      auto layout = dyn_cast_or_null<LayoutAttr>(attribute);
      for (unsigned axis = 0; layout && axis < pin.size(); ++axis) {
        fill(argument, axis, layout[axis]);
        if (!layout[axis].isOpen() && pin[axis] != layout[axis])
          return emitError(step.getArgument(argument).getLoc())
                 << describeArgument(step, argument) << " is pinned to " << layouts.front()
                 << ", but the result that replaces it to " << layout << "; they must agree";
      }
    }
    if (llvm::none_of(pin, std::mem_fn(&Placement::isOpen)))
      explain(argument, "pinned by the user");
    return success();
  }

  void findAxes() {
    for (unsigned axis : llvm::seq(mesh.getNumAxes())) {
      bool isNamed = runtime::isModelAxis(mesh.getNames()[axis].strref());
      auto splitsWeight = [&](BlockArgument argument) {
        const Placements &pin = placements[argument.getArgNumber()];
        return isWeight(getRole(argument)) && pin[axis].isShard() &&
               (isNamed || llvm::any_of(pin, std::mem_fn(&Placement::isOpen)));
      };
      bool isPinned = llvm::any_of(step.getArguments(), splitsWeight);
      if (mesh.getSizes()[axis] > 1 && (isNamed || isPinned))
        placeAlongModelAxis(axis, isNamed);
      // An axis with no weight to split is of more use to the batch.
      if (!isPinned && llvm::none_of(step.getArguments(), splitsWeight))
        dataAxes.push_back(axis);
    }
  }

  void placeAlongModelAxis(unsigned axis, bool choosesFreely) {
    auto along = llvm::map_to_vector(placements, [&](const Placements &pin) { return pin[axis]; });
    splitModel(step, mesh.getSizes()[axis], choosesFreely, along);
    for (auto [argument, placement] : llvm::enumerate(along)) {
      Placement pin = placements[argument][axis];
      if (placement == pin)
        continue;
      placements[argument][axis] = Placement::open();
      fill(argument, axis, placement);
      if (placements[argument][axis].isOpen())
        placements[argument][axis] = pin;
    }
  }

  /// The axes along which a strategy shards state.
  SmallVector<unsigned> getShardAxes(Strategy strategy) const {
    bool replicatesOuter = strategy == Strategy::Hsdp && dataAxes.size() > 1;
    return dropTrivial(ArrayRef(dataAxes).drop_front(replicatesOuter ? 1 : 0));
  }

  SmallVector<unsigned> dropTrivial(ArrayRef<unsigned> axes) const {
    return llvm::filter_to_vector(axes, [&](unsigned axis) { return mesh.getSizes()[axis] > 1; });
  }

  /// Gives a whole group the placements that any of it has along the other axes.
  void sharePins(const StateGroup &group) {
    for (unsigned axis : llvm::seq(mesh.getNumAxes())) {
      const auto *pinned = llvm::find_if(
          group.arguments, [&](unsigned argument) { return placements[argument][axis].isShard(); });
      if (pinned != group.arguments.end())
        for (unsigned argument : group.arguments)
          fill(argument, axis, placements[*pinned][axis]);
    }
  }

  /// An argument may name a strategy for its group.
  FailureOr<Strategy> readStrategy(const StateGroup &group) {
    for (unsigned argument : group.arguments) {
      Attribute name = step.getArgAttr(argument, strategyAttrName);
      if (!name)
        continue;
      if (auto own = parseStrategy(isa<StringAttr>(name) ? cast<StringAttr>(name).strref() : ""))
        return *own;
      return emitError(step.getArgument(argument).getLoc())
             << describeArgument(step, argument) << " has the unknown strategy " << name
             << "; the strategies are " << listStrategies();
    }
    return options.strategy;
  }

  struct Choice {
    std::optional<int64_t> dim;
    std::string reason;
  };

  Choice chooseDim(const StateGroup &group, Strategy strategy, ArrayRef<unsigned> axes) const {
    Value first = step.getArgument(group.arguments.front());
    ArrayRef<int64_t> shape = getShape(first);
    int64_t ranks = mesh.getGroupSize(axes), elements = ShapedType::getNumElements(shape);
    if (ranks == 1)
      return {{}, "there is only one rank to shard it over"};
    if (strategy == Strategy::Ddp)
      return {{}, "ddp keeps it whole on every rank"};
    if (elements <= 1 ||
        (!isa<FloatType>(getElementTypeOrSelf(first)) && elements <= maxReplicatedIntegers))
      return {{}, "too small to shard"};

    auto isPinned = [&](int64_t dim) {
      return llvm::any_of(placements[group.arguments.front()], [&](Placement placement) {
        return placement.isShard() && placement.getShard().dim == dim;
      });
    };
    // Padding a long dimension costs less than copying shards into and out of the array.
    bool prefersFirst =
        (options.shardsRows || step.getArgAttr(group.arguments.front(), slicedAttrName)) &&
        strategy != Strategy::Default && shape[0] >= 8 * ranks;
    auto getMerit = [&](int64_t dim) {
      bool isEven = shape[dim] % ranks == 0;
      return std::tuple(shape[dim] > 1, !group.indexedDims[dim], !isPinned(dim),
                        prefersFirst && dim == 0, isEven, isEven ? 0 : shape[dim], -dim);
    };
    int64_t dim = 0;
    for (int64_t other : llvm::seq<int64_t>(shape.size()))
      if (getMerit(other) > getMerit(dim))
        dim = other;
    if (llvm::any_of(llvm::seq(mesh.getNumAxes()), [&](unsigned axis) {
          Placement placement = placements[group.arguments.front()][axis];
          return !llvm::is_contained(dataAxes, axis) && placement.isShard() &&
                 placement.getShard().dim == dim;
        }))
      return {{}, "the model axis splits its only long dimension"};
    if (shape[dim] % ranks == 0)
      return {dim, llvm::formatv("{0} ranks divide dimension {1} evenly", ranks, dim)};
    if (strategy == Strategy::Default)
      return {{}, llvm::formatv("{0} ranks divide no usable dimension evenly", ranks)};
    return {dim, llvm::formatv("dimension {0} is padded from {1} to {2}", dim, shape[dim],
                               llvm::alignTo(shape[dim], ranks))};
  }

  /// Shards a group on one dimension within the host, which is the last axis, and on another across
  /// hosts. Its weights cross hosts once, into a copy from which all gathers are within the host.
  void addSecondaryShards(const StateGroup &group, Strategy strategy, ArrayRef<unsigned> axes) {
    std::optional<int64_t> within = chooseDim(group, strategy, axes.take_back()).dim;
    if (!within)
      return;
    for (unsigned argument : group.arguments)
      fill(argument, axes.take_back(), Placement::shard({*within}));
    int64_t across = chooseDim(group, Strategy::Fsdp, axes.drop_back()).dim.value_or(*within);
    for (unsigned argument : group.arguments) {
      Placements secondary = placements[argument];
      fill(argument, axes.drop_back(), Placement::shard({across}));
      if (across == *within || !isWeight(getRole(step.getArgument(argument))))
        continue;
      pinForPasses(step.getArgument(argument), close(secondary));
      explain(argument, "sharded over all ranks, with a copy that is sharded within each host");
    }
  }

  /// Lets the forward and backward passes, but not the update, use a weight in another layout.
  static void pinForPasses(Value weight, LayoutAttr layout) {
    OpBuilder builder = OpBuilder::atBlockBegin(weight.getParentBlock());
    auto pin = spmd::PinOp::create(builder, weight.getLoc(), weight, layout);
    pin->setAttr(roleAttrName, builder.getStringAttr(getRoleName(Role::Parameter)));
    weight.replaceUsesWithIf(pin, [&](OpOperand &use) {
      Operation *user = use.getOwner();
      return user != pin && user->getNumResults() > 0 && !isLoop(user) &&
             getRole(user->getResult(0)) != Role::OptimizerState;
    });
  }

  void placeGroup(const StateGroup &group, Strategy strategy) {
    sharePins(group);
    SmallVector<unsigned> shardAxes = getShardAxes(strategy);
    bool keepsWeightsWhole = strategy == Strategy::Zero1 || strategy == Strategy::Zero2;
    if (options.secondaryShards && !keepsWeightsWhole && shardAxes.size() > 1)
      addSecondaryShards(group, strategy, shardAxes);
    auto [dim, reason] = chooseDim(group, strategy, shardAxes);
    for (unsigned argument : group.arguments) {
      Role role = getRole(step.getArgument(argument));
      if (!dim) {
        explain(argument, reason);
      } else if (!keepsWeightsWhole || !isWeight(role)) {
        fill(argument, shardAxes, Placement::shard({*dim}));
        explain(argument, reason);
      } else if (role == Role::Parameter) {
        Placements update = placements[argument];
        fill(argument, shardAxes, Placement::shard({*dim}));
        std::swap(update, placements[argument]);
        arguments[argument].set(updateAttrName, close(update));
        explain(argument, "kept whole, but each rank updates only its shard: " + reason);
      } else {
        explain(argument, "kept whole, like the parameters");
      }
    }
  }

  void finish(BlockArgument argument) {
    unsigned index = argument.getArgNumber();
    for (spmd::Shard shard : getBatchShards(argument)) {
      fill(index, dropTrivial(dataAxes), Placement::shard(shard));
      explain(index, llvm::formatv("dimension {0} carries the batch", shard.dim));
    }
    explain(index, "neither batch, weight nor state");
    LayoutAttr layout = close(placements[index]);
    arguments[index].set(spmd::placementAttrName, layout);
    if (std::optional<unsigned> result = getStateResult(step, index))
      results[*result].set(spmd::placementAttrName, layout);
  }

  LayoutAttr close(Placements layout) {
    llvm::replace(layout, Placement::open(), Placement::replicate());
    return builder.getAttr<LayoutAttr>(layout);
  }

  /// The first reason given for an argument stands.
  void explain(unsigned argument, const Twine &reason) {
    if (!arguments[argument].get(reasonAttrName))
      arguments[argument].set(reasonAttrName, builder.getStringAttr(reason));
  }

  mutable func::FuncOp step;
  spmd::MeshAttr mesh;
  BoundaryOptions options;
  Builder builder;
  BoundaryAttributes arguments, results;
  std::vector<Placements> placements;
  /// The axes along which the batch is split.
  SmallVector<unsigned> dataAxes;
};

} // namespace

LogicalResult placeBoundary(func::FuncOp step, spmd::MeshAttr mesh, BoundaryOptions options) {
  return BoundaryPlacer(step, mesh, options).run();
}

} // namespace shoal
