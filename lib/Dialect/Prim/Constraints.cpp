#include "shoal/Dialect/Prim/Constraints.h"

#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace shoal::prim {
namespace {

using Dims = ArrayRef<int64_t>;
using Shape = SmallVector<int64_t>;

Dims shapeOf(Value value) { return cast<ShapedType>(value.getType()).getShape(); }
int64_t rankOf(Value value) { return std::ssize(shapeOf(value)); }
std::string show(Dims dims) { return formatv("[{0}]", llvm::make_range(dims.begin(), dims.end())); }
Shape join(Dims first, Dims second) {
  return llvm::to_vector(llvm::concat<const int64_t>(first, second));
}

SmallVector<Type> elementTypes(ValueRange values) {
  return llvm::map_to_vector(values, [](Value value) { return getElementTypeOrSelf(value); });
}

/// Keeps the first violation of a list of checks.
class Checks {
public:
  bool add(Violation violation) {
    if (!first)
      first = std::move(violation);
    return !first;
  }

  template <typename... Args>
  bool require(bool holds, const char *format, const Args &...args) {
    return add(holds ? Violation() : formatv(format, args...).str());
  }

  bool length(Dims values, int64_t count, StringRef what) {
    return require(std::ssize(values) == count, "needs {0} values for {1}, but has {2}", count,
                   what, values.size());
  }

  bool atLeast(Dims values, int64_t count, int64_t least, StringRef what) {
    return length(values, count, what) &&
           require(llvm::all_of(values, [&](int64_t value) { return value >= least; }),
                   "needs {0} of at least {1}, but has {2}", what, least, show(values));
  }

  bool ascending(Dims dims, int64_t tensorRank, StringRef what) {
    return add(checkDims(dims, tensorRank, what)) &&
           require(llvm::is_sorted(dims), "needs {0} in ascending order, but has {1}", what,
                   show(dims));
  }

  bool shapes(ValueRange values, Dims expected, StringRef what) {
    for (Value value : values)
      add(checkShape(shapeOf(value), expected, what));
    return !first;
  }

  bool sameElements(ValueRange values, ValueRange inputs, StringRef what) {
    return require(elementTypes(values) == elementTypes(inputs),
                   "needs one {0} for each input, of the same element type", what);
  }

  bool region(Region &region, TypeRange arguments, TypeRange results) {
    Block &block = region.front();
    auto yield = block.empty() ? YieldOp() : dyn_cast<YieldOp>(block.back());
    return require(llvm::equal(block.getArgumentTypes(), arguments),
                   "needs a region that takes ({0})",
                   llvm::make_range(arguments.begin(), arguments.end())) &&
           require(yield && llvm::equal(yield.getOperandTypes(), results),
                   "needs a region that yields ({0})",
                   llvm::make_range(results.begin(), results.end()));
  }

  /// A region that combines two elements of each of `values` into one.
  bool combiner(Region &body, ValueRange values) {
    SmallVector<Type> types = elementTypes(values), arguments = types;
    arguments.append(types);
    return region(body, arguments, types);
  }

  Violation first;
};

/// Wide enough that no attribute value makes a size wrap around.
using Wide = __int128;

int64_t narrow(Wide size) {
  return static_cast<int64_t>(std::clamp<Wide>(size, -INT64_MAX, INT64_MAX));
}

Wide dilated(int64_t size, Wide dilation) { return size == 0 ? 0 : ((size - 1) * dilation) + 1; }

struct Window {
  Dims sizes, strides, low, high, inputDilations, dilations;

  bool check(Checks &checks, int64_t count) const {
    return checks.length(sizes, count, "window sizes") &&
           checks.atLeast(strides, count, 1, "strides") &&
           checks.length(low, count, "low padding") && checks.length(high, count, "high padding") &&
           checks.atLeast(inputDilations, count, 1, "input dilations") &&
           checks.atLeast(dilations, count, 1, "window dilations");
  }

  /// How many windows fit along each dimension.
  Shape positions(Dims inputShape) const {
    Shape counts;
    for (auto [i, size] : llvm::enumerate(inputShape)) {
      Wide padded = dilated(size, inputDilations[i]) + low[i] + high[i];
      Wide span = dilated(sizes[i], dilations[i]);
      counts.push_back(padded == 0 || span > padded ? 0
                                                    : narrow(((padded - span) / strides[i]) + 1));
    }
    return counts;
  }
};

/// What gather and scatter share. The windowed tensor is a gather's result or a scatter's updates.
struct Indexing {
  Value input, indices;
  Dims windowDims, droppedDims, inputBatchingDims, indicesBatchingDims, indexedDims;

  Dims batchShape() const { return shapeOf(indices).drop_back(); }

  bool keeps(int64_t inputDim) const {
    return !llvm::is_contained(droppedDims, inputDim) &&
           !llvm::is_contained(inputBatchingDims, inputDim);
  }

  bool check(Checks &checks) const {
    int64_t rank = rankOf(input);
    if (!checks.require(rankOf(indices) > 0 && getElementTypeOrSelf(indices).isSignlessInteger(),
                        "needs integer indices whose last dimension is the index vector") ||
        !checks.length(indexedDims, shapeOf(indices).back(), "the indexed dimensions") ||
        !checks.add(checkDims(join(indexedDims, inputBatchingDims), rank,
                              "indexed and batching dimensions")) ||
        !checks.add(checkDims(join(droppedDims, inputBatchingDims), rank,
                              "collapsed and batching dimensions")) ||
        !checks.length(indicesBatchingDims, std::ssize(inputBatchingDims),
                       "the batching dimensions of the indices") ||
        !checks.add(checkDims(indicesBatchingDims, std::ssize(batchShape()),
                              "batching dimensions of the indices")))
      return false;
    for (auto [inputDim, indicesDim] : llvm::zip_equal(inputBatchingDims, indicesBatchingDims))
      checks.require(shapeOf(input)[inputDim] == batchShape()[indicesDim],
                     "pairs batching dimensions of sizes {0} and {1}", shapeOf(input)[inputDim],
                     batchShape()[indicesDim]);
    int64_t kept = rank - std::ssize(droppedDims) - std::ssize(inputBatchingDims);
    return checks.length(windowDims, kept, "the window dimensions") &&
           checks.ascending(windowDims, kept + std::ssize(batchShape()), "window dimensions");
  }

  /// Checks that the kept dimensions' `sizes` fit the input, and returns the windowed shape.
  Shape windowedShape(Checks &checks, Dims sizes) const {
    Shape shape(batchShape());
    size_t next = 0;
    for (auto [dim, limit] : llvm::enumerate(shapeOf(input))) {
      if (!keeps(static_cast<int64_t>(dim)))
        continue;
      checks.require(sizes[next] <= limit, "takes {0} elements of dimension {1}, which has {2}",
                     sizes[next], dim, limit);
      shape.insert(shape.begin() + windowDims[next], sizes[next]);
      ++next;
    }
    return shape;
  }
};

void check(ReshapeOp op, Checks &checks) {
  int64_t before = op.getInput().getType().getNumElements(), after = op.getType().getNumElements();
  checks.require(before == after, "turns {0} elements into {1}", before, after);
}

void check(ReverseOp op, Checks &checks) {
  checks.add(checkDims(op.getDims(), rankOf(op.getInput()), "dimensions"));
}

void check(PadOp op, Checks &checks) {
  int64_t rank = rankOf(op.getInput());
  if (!checks.shapes(op.getValue(), {}, "padding value") ||
      !checks.length(op.getLow(), rank, "low padding") ||
      !checks.length(op.getHigh(), rank, "high padding") ||
      !checks.atLeast(op.getInterior(), rank, 0, "interior padding"))
    return;
  Shape shape;
  for (auto [size, low, high, interior] :
       llvm::zip_equal(shapeOf(op.getInput()), op.getLow(), op.getHigh(), op.getInterior()))
    shape.push_back(narrow(dilated(size, Wide(interior) + 1) + low + high));
  checks.shapes(op.getResult(), shape, "result");
}

void check(GatherOp op, Checks &checks) {
  Indexing indexing{op.getInput(),         op.getIndices(),           op.getOffsetDims(),
                    op.getCollapsedDims(), op.getInputBatchingDims(), op.getIndicesBatchingDims(),
                    op.getIndexedDims()};
  if (!indexing.check(checks) ||
      !checks.atLeast(op.getSliceSizes(), rankOf(op.getInput()), 0, "slice sizes"))
    return;
  Shape sizes;
  bool isEmpty = op.getType().getNumElements() == 0;
  for (auto [dim, size] : llvm::enumerate(op.getSliceSizes())) {
    if (indexing.keeps(static_cast<int64_t>(dim)))
      sizes.push_back(size);
    else
      checks.require(isEmpty ? size <= 1 : size == 1 && shapeOf(op.getInput())[dim] > 0,
                     "must take one element of dimension {0}, which it collapses", dim);
  }
  checks.shapes(op.getResult(), indexing.windowedShape(checks, sizes), "result");
}

void check(ScatterOp op, Checks &checks) {
  if (!checks.require(!op.getInputs().empty(), "needs an input") ||
      !checks.sameElements(op.getUpdates(), op.getInputs(), "update") ||
      !checks.sameElements(op.getResults(), op.getInputs(), "result"))
    return;
  Value input = op.getInputs().front(), update = op.getUpdates().front();
  Indexing indexing{input,
                    op.getIndices(),
                    op.getWindowDims(),
                    op.getInsertedDims(),
                    op.getInputBatchingDims(),
                    op.getIndicesBatchingDims(),
                    op.getIndexedDims()};
  if (!checks.shapes(op.getInputs(), shapeOf(input), "input") ||
      !checks.shapes(op.getResults(), shapeOf(input), "result") || !indexing.check(checks) ||
      !checks.add(checkDims(op.getWindowDims(), rankOf(update), "window dimensions")))
    return;
  Shape sizes;
  for (int64_t dim : op.getWindowDims())
    sizes.push_back(shapeOf(update)[dim]);
  checks.shapes(op.getUpdates(), indexing.windowedShape(checks, sizes), "update");
  checks.combiner(op.getBody(), op.getInputs());
}

/// The sizes of `value` in the order of `dims`, or nothing if those are no permutation.
std::optional<Shape> inOrder(Checks &checks, Value value, Dims dims, int64_t rank, StringRef what) {
  if (!checks.require(
          rankOf(value) == rank && rank >= 2,
          "needs operands and a result with the same number of dimensions, two or more") ||
      !checks.length(dims, rank, what) || !checks.add(checkDims(dims, rank, what)))
    return std::nullopt;
  return llvm::map_to_vector(dims, [&](int64_t dim) { return shapeOf(value)[dim]; });
}

void check(ConvolutionOp op, Checks &checks) {
  int64_t rank = rankOf(op.getInput());
  auto input = inOrder(checks, op.getInput(), op.getInputDims(), rank, "input dimensions");
  auto filter = inOrder(checks, op.getFilter(), op.getFilterDims(), rank, "filter dimensions");
  auto result = inOrder(checks, op.getResult(), op.getResultDims(), rank, "result dimensions");
  if (!input || !filter || !result)
    return;
  int64_t featureGroups = op.getFeatureGroupsAttr().getInt();
  int64_t batchGroups = op.getBatchGroupsAttr().getInt();
  Window window{Dims(*filter).drop_front(2), op.getStrides(),        op.getLow(), op.getHigh(),
                op.getInputDilations(),      op.getFilterDilations()};
  if (!window.check(checks, rank - 2) ||
      !checks.require(std::min(featureGroups, batchGroups) == 1,
                      "needs positive group counts, of which one is 1"))
    return;
  int64_t batch = (*input)[0], features = (*input)[1], outputs = (*filter)[0];
  checks.require(features == Wide((*filter)[1]) * featureGroups,
                 "has {0} input features, but its filter takes {1} in each of {2} groups", features,
                 (*filter)[1], featureGroups);
  checks.require(batch % batchGroups == 0 && outputs % (featureGroups * batchGroups) == 0,
                 "needs group counts that divide the batch and the output features");
  Shape sizes = join({batch / batchGroups, outputs}, window.positions(Dims(*input).drop_front(2)));
  Shape shape(rank);
  for (auto [dim, size] : llvm::zip_equal(op.getResultDims(), sizes))
    shape[dim] = size;
  checks.shapes(op.getResult(), shape, "result");
  Type element = getElementTypeOrSelf(op.getInput());
  Type sum = element.isF16() || element.isBF16() ? Float32Type::get(op.getContext()) : element;
  checks.require(getElementTypeOrSelf(op.getFilter()) == element &&
                     op.getType().getElementType() == sum,
                 "needs a filter of {0} and a result of {1}", element, sum);
}

void check(ReduceWindowOp op, Checks &checks) {
  if (!checks.require(!op.getInputs().empty(), "needs an input"))
    return;
  Dims shape = shapeOf(op.getInputs().front());
  Window window{op.getWindow(), op.getStrides(),        op.getLow(),
                op.getHigh(),   op.getInputDilations(), op.getWindowDilations()};
  if (!checks.atLeast(window.sizes, std::ssize(shape), 1, "window sizes") ||
      !window.check(checks, std::ssize(shape)))
    return;
  checks.sameElements(op.getInits(), op.getInputs(), "initial value");
  checks.sameElements(op.getResults(), op.getInputs(), "result");
  checks.shapes(op.getInputs(), shape, "input");
  checks.shapes(op.getInits(), {}, "initial value");
  checks.shapes(op.getResults(), window.positions(shape), "result");
  checks.combiner(op.getBody(), op.getInputs());
}

void check(SelectAndScatterOp op, Checks &checks) {
  Dims shape = shapeOf(op.getInput());
  Shape ones(shape.size(), 1);
  Window window{op.getWindow(), op.getStrides(), op.getLow(), op.getHigh(), ones, ones};
  if (!checks.atLeast(window.sizes, std::ssize(shape), 1, "window sizes") ||
      !window.check(checks, std::ssize(shape)))
    return;
  checks.shapes(op.getSource(), window.positions(shape), "source");
  checks.shapes(op.getInit(), {}, "initial value");
  checks.shapes(op.getResult(), shape, "result");
  checks.require(llvm::all_equal(elementTypes({op.getSource(), op.getInit(), op.getResult()})),
                 "needs a source, an initial value and a result of the same element type");
  Type element = getElementTypeOrSelf(op.getInput());
  checks.region(op.getSelect(), {element, element}, IntegerType::get(op.getContext(), 1));
  checks.combiner(op.getScatter(), op.getSource());
}

void check(SortOp op, Checks &checks) {
  if (!checks.require(!op.getInputs().empty(), "needs an input"))
    return;
  Dims shape = shapeOf(op.getInputs().front());
  checks.add(checkDims(op.getDimAttr().getInt(), std::ssize(shape), "dimensions"));
  checks.sameElements(op.getResults(), op.getInputs(), "result");
  checks.shapes(op.getInputs(), shape, "input");
  checks.shapes(op.getResults(), shape, "result");
  SmallVector<Type> pairs;
  for (Type type : elementTypes(op.getInputs()))
    pairs.append(2, type);
  checks.region(op.getComparator(), pairs, IntegerType::get(op.getContext(), 1));
}

void check(ScanOp op, Checks &checks) {
  checks.add(checkDims(op.getDimAttr().getInt(), rankOf(op.getInput()), "dimensions"));
  checks.combiner(op.getBody(), op.getInput());
}

template <typename Op>
void checkAttention(Op op, Checks &checks) {
  for (Value tensor : {op.getQuery(), op.getKey(), op.getValue()})
    if (!checks.atLeast(shapeOf(tensor), 4, 1, "the shapes of queries, keys and values"))
      return;
  Dims query = shapeOf(op.getQuery());
  int64_t shared = shapeOf(op.getKey())[1], keys = shapeOf(op.getKey())[2];
  int64_t features = shapeOf(op.getValue())[3];
  Type type = getElementTypeOrSelf(op.getQuery());
  Builder builder(op);
  auto require = [&](Value tensor, Dims shape, Type element, StringRef what) {
    if (tensor && checks.add(checkShape(shapeOf(tensor), shape, what)))
      checks.require(getElementTypeOrSelf(tensor) == element, "needs its {0} to hold {1}", what,
                     element);
  };
  checks.require(isa<FloatType>(type), "needs floats");
  checks.require(query[1] % shared == 0, "needs key heads that divide its {0} heads", query[1]);
  require(op.getKey(), {query[0], shared, keys, query[3]}, type, "keys");
  require(op.getValue(), {query[0], shared, keys, features}, type, "values");
  require(op.getBias(), join(query.drop_back(), keys), type, "bias");
  require(op.getSeeds(), query[0], builder.getI64Type(), "seeds");
  require(op.getOutput(), join(query.drop_back(), features), type, "output");
  require(op.getLogarithms(), query.drop_back(), type.isF64() ? type : builder.getF32Type(),
          "logarithms");
  double dropout = op.getDropout().convertToDouble();
  checks.require(dropout >= 0 && dropout < 1, "needs a dropout from 0 up to 1");
  auto window = static_cast<int64_t>(op.getWindow());
  checks.require(
      window == 0 || (window > 0 && window <= keys && op.getCausal() && query[2] <= keys),
      "needs its window to be causal, and neither it nor the queries to outnumber the keys");
}

void check(AttentionOp op, Checks &checks) { checkAttention(op, checks); }

void check(AttentionGradOp op, Checks &checks) {
  checkAttention(op, checks);
  checks.require(op.getOutputGrad().getType() == op.getOutput().getType() &&
                     llvm::equal(op.getResultTypes(), op.getOperands().take_front(3).getTypes()),
                 "needs each gradient to have the type of its tensor");
}

void check(BarrierOp op, Checks &checks) {
  checks.require(llvm::equal(op.getOperandTypes(), op.getResultTypes()),
                 "needs results of the same types as its operands");
}

} // namespace

Violation checkDims(ArrayRef<int64_t> dims, int64_t tensorRank, StringRef what) {
  SmallVector<bool> seen(tensorRank);
  for (int64_t dim : dims)
    if (dim < 0 || dim >= tensorRank || std::exchange(seen[dim], true))
      return formatv("needs distinct {0} in the range [0, {1}), but has {2}", what, tensorRank,
                     show(dims));
  return std::nullopt;
}

Violation checkShape(ArrayRef<int64_t> actual, ArrayRef<int64_t> expected, StringRef what) {
  if (actual == expected)
    return std::nullopt;
  return formatv("needs its {0} to have shape {1}, but it has {2}", what, show(expected),
                 show(actual));
}

Violation findViolation(Operation *op) {
  Checks checks;
  llvm::TypeSwitch<Operation *>(op)
      .Case<ReshapeOp, ReverseOp, PadOp, GatherOp, ScatterOp, ConvolutionOp, ReduceWindowOp,
            SelectAndScatterOp, SortOp, ScanOp, AttentionOp, AttentionGradOp, BarrierOp>(
          [&](auto op) { check(op, checks); });
  return checks.first;
}

} // namespace shoal::prim
