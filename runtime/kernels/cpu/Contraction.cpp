#include "kernels/cpu/Contraction.h"

#include "support/Elements.h"

namespace shoal::runtime {
namespace {

/// The largest tile when some operand must be copied: its copies stay near the second-level cache.
constexpr GemmSizes copiedTile{512, 512, 640};
/// Less work than this is not worth sharing among threads.
constexpr double minSharedMultiplies = 1 << 19;
constexpr int64_t maxLanes = 256;

double multiplies(const GemmSizes &sizes) {
  return static_cast<double>(sizes.m) * static_cast<double>(sizes.n) * static_cast<double>(sizes.k);
}

/// Tiny matrices cost the library more to set up than to multiply, and a depthwise convolution
/// with its features innermost has nothing but the batch to vectorize across.
bool suitsLanes(const Product &product, const GemmSizes &sizes) {
  // Such as the places that a strided convolution's gradient skips, which tiles clear faster.
  if (sizes.k == 0)
    return sizes.m * sizes.n <= 128;
  if (multiplies(sizes) <= 128)
    return true;
  return !product.batch.empty() && product.batch.back().strides[Lhs] == 1 &&
         product.batch.back().extent >= 4 && sizes.n <= 2;
}

bool needsWidening(const Product &product, GemmLibrary library) {
  if (product.inputType == ElementType::BF16)
    return library != GemmLibrary::OneDnn || !hasBf16Gemm();
  return product.inputType == ElementType::F16;
}

/// Computes one element of the result for each of several neighbouring batch indices.
template <typename Element>
class Lanes {
public:
  using T = Wide<Element>;

  Lanes(const Product &product, const GemmSizes &sizes, const Operands &operands)
      : product(product), sizes(sizes), operands(operands),
        lanes(product.batch.empty() ? Loop{} : product.batch.back()),
        depth(product.k.empty() ? Loop{} : product.k.back()) {}

  int64_t tasks() const {
    return extentOf(product.batch) / lanes.extent * ceilDiv(lanes.extent, maxLanes) * sizes.m;
  }

  void run(int64_t task) const {
    int64_t row = task % sizes.m, blocks = ceilDiv(lanes.extent, maxLanes);
    int64_t first = task / sizes.m % blocks * maxLanes;
    int64_t batch = task / sizes.m / blocks * lanes.extent + first;
    int64_t count = std::min(maxLanes, lanes.extent - first);
    auto origin = [&](Operand operand, int64_t column) {
      return product.offsets[operand] + positionAt(product.batch, operand, batch).offset +
             positionAt(product.n, operand, column).offset;
    };
    for (int64_t column = 0; column < sizes.n; ++column) {
      T *out = static_cast<T *>(operands.out) + origin(Out, column) +
               positionAt(product.m, Out, row).offset;
      std::array<T, maxLanes> sums;
      for (int64_t lane = 0; lane < count; ++lane)
        sums[lane] = product.accumulate ? out[lane * lanes.strides[Out]] : T{};
      addUp(positionAt(product.m, Lhs, row), origin(Lhs, column), origin(Rhs, column), sums.data(),
            count);
      for (int64_t lane = 0; lane < count; ++lane)
        out[lane * lanes.strides[Out]] = sums[lane];
    }
  }

private:
  void addUp(const Position &row, int64_t lhsOrigin, int64_t rhsOrigin, T *sums,
             int64_t count) const {
    for (int64_t index = 0; index < sizes.k; index += depth.extent) {
      Position start = positionAt(product.k, Lhs, index);
      int64_t lhs = lhsOrigin + row.offset + start.offset;
      int64_t rhs = rhsOrigin + positionAt(product.k, Rhs, index).offset;
      Interval inside = clip(product.windows, row, start, depth, depth.extent);
      for (int64_t at = inside.begin; at < inside.end; ++at)
        multiplyAdd(static_cast<const Element *>(operands.lhs) + (lhs + at * depth.strides[Lhs]),
                    static_cast<const Element *>(operands.rhs) + (rhs + at * depth.strides[Rhs]),
                    sums, count);
    }
  }

  void multiplyAdd(const Element *lhs, const Element *rhs, T *__restrict sums,
                   int64_t count) const {
    int64_t lhsStride = lanes.strides[Lhs], rhsStride = lanes.strides[Rhs];
    if (lhsStride == 1 && rhsStride == 1)
      for (int64_t i = 0; i < count; ++i)
        sums[i] += static_cast<T>(lhs[i]) * static_cast<T>(rhs[i]);
    else
      for (int64_t i = 0; i < count; ++i)
        sums[i] += static_cast<T>(lhs[i * lhsStride]) * static_cast<T>(rhs[i * rhsStride]);
  }

  const Product &product;
  GemmSizes sizes;
  Operands operands;
  Loop lanes, depth;
};

/// The size of `parts` nearly equal tiles that suit the library's vectors.
int64_t tileFor(int64_t extent, int64_t parts) {
  return std::min(extent, roundUp(ceilDiv(extent, parts), 16));
}

} // namespace

Contraction::Contraction(Product described, int64_t threads, GemmLibrary library)
    : product(std::move(described)), library(library), widens(needsWidening(product, library)),
      lhs(product, Lhs, widens), rhs(product, Rhs, widens), out(product, Out),
      sizes{extentOf(product.m), extentOf(product.n), extentOf(product.k)},
      usesLanes(!product.keepsFinite && suitsLanes(product, sizes)) {
  if (!usesLanes)
    chooseTiles(threads);
}

void Contraction::chooseTiles(int64_t threads) {
  auto partsOf = [](int64_t extent, bool isDirect, int64_t copied) {
    return ceilDiv(extent, isDirect ? maxGemmExtent : copied);
  };
  bool allDirect = lhs.isDirect() && rhs.isDirect() && out.isDirect();
  int64_t mParts = partsOf(sizes.m, allDirect, copiedTile.m);
  int64_t nParts = partsOf(sizes.n, rhs.isDirect() && out.isDirect(), copiedTile.n);
  int64_t kParts = partsOf(sizes.k, lhs.isDirect() && rhs.isDirect(), copiedTile.k);

  // Threads share the result, never the sum, so its order does not depend on timing.
  int64_t batch = extentOf(product.batch);
  auto isBalanced = [&] {
    int64_t tasks = batch * mParts * nParts;
    return tasks % threads == 0 || tasks >= 4 * threads;
  };
  auto tiles = [&] {
    return GemmSizes{tileFor(sizes.m, mParts), tileFor(sizes.n, nParts), sizes.k};
  };
  while (!isBalanced() && multiplies(tiles()) >= minSharedMultiplies &&
         std::max(tiles().m, tiles().n) > 16)
    ++(tiles().m >= tiles().n ? mParts : nParts);
  tile = {tiles().m, tiles().n, tileFor(sizes.k, std::max<int64_t>(kParts, 1))};
}

int64_t Contraction::workspaceBytes() const {
  if (usesLanes)
    return 0;
  auto storage = [](const Panel &panel, int64_t rows, int64_t columns) {
    return panel.isDirect() ? 0 : roundUp(Panel::storageFor(rows, columns), 16);
  };
  return std::max<int64_t>(elementBytes(product.inputType), 4) *
         (storage(lhs, tile.m, tile.k) + storage(rhs, tile.k, tile.n) +
          storage(out, tile.m, tile.n));
}

template <typename Element, typename Input>
bool Contraction::runTile(const Operands &operands, int64_t task, std::byte *workspace) const {
  using T = Wide<Element>;
  int64_t mTiles = ceilDiv(sizes.m, tile.m), nTiles = ceilDiv(sizes.n, tile.n);
  Interval rows = blockAt(task % mTiles, tile.m, sizes.m);
  Interval columns = blockAt(task / mTiles % nTiles, tile.n, sizes.n);
  auto origin = [&](Operand operand) {
    return product.offsets[operand] +
           positionAt(product.batch, operand, task / mTiles / nTiles).offset;
  };

  T *unused = reinterpret_cast<T *>(workspace);
  auto reserve = [&](const Panel &panel, int64_t height, int64_t width) {
    int64_t size = panel.isDirect() ? 0 : roundUp(Panel::storageFor(height, width), 16);
    return std::exchange(unused, unused + size);
  };
  auto *lhsCopy = reinterpret_cast<Input *>(reserve(lhs, tile.m, tile.k));
  auto *rhsCopy = reinterpret_cast<Input *>(reserve(rhs, tile.k, tile.n));
  T *outCopy = reserve(out, tile.m, tile.n), *outData = static_cast<T *>(operands.out);

  auto fetch = [&](const Panel &panel, const void *data, int64_t start, Interval down,
                   Interval across, Input *copy) {
    if (panel.isDirect())
      return panel.inPlace(static_cast<const Input *>(data), start, down.begin, across.begin);
    panel.load(static_cast<const Element *>(data), start, down, across, copy);
    return panel.copyIn<const Input>(copy, down, across);
  };
  GemmMatrix<T> result = out.isDirect()
                             ? out.inPlace(outData, origin(Out), rows.begin, columns.begin)
                             : out.copyIn(outCopy, rows, columns);
  auto multiply = [&](const auto &...arguments) {
    if constexpr (std::is_same_v<Input, T>)
      return gemm<T>(library, arguments...);
    else
      return gemm(arguments...);
  };
  if (sizes.k == 0 && !(product.accumulate && out.isDirect()))
    for (int64_t line = 0; line < (result.transposed ? columns : rows).size(); ++line)
      std::fill_n(result.data + line * result.leading, (result.transposed ? rows : columns).size(),
                  T{});
  for (int64_t block = 0; block * tile.k < sizes.k; ++block) {
    Interval depth = blockAt(block, tile.k, sizes.k);
    if (!multiply(GemmSizes{rows.size(), columns.size(), depth.size()},
                  fetch(lhs, operands.lhs, origin(Lhs), rows, depth, lhsCopy),
                  fetch(rhs, operands.rhs, origin(Rhs), depth, columns, rhsCopy), result,
                  block > 0 || (product.accumulate && out.isDirect())))
      return false;
  }
  if (!out.isDirect())
    out.store(outData, origin(Out), rows, columns, outCopy, product.accumulate);
  return true;
}

template <typename Element>
bool Contraction::runAs(const Operands &operands, ThreadPool &pool,
                        const Workspace &workspace) const {
  int64_t batch = extentOf(product.batch);
  auto share = [&](int64_t tasks, const auto &work) {
    if (multiplies(sizes) * static_cast<double>(batch) >= minSharedMultiplies)
      return pool.forEach(tasks, work);
    for (int64_t task = 0; task < tasks; ++task)
      work(task, 0);
  };
  if (usesLanes) {
    Lanes<Element> lanes(product, sizes, operands);
    share(lanes.tasks(), [&](int64_t task, int64_t) { lanes.run(task); });
    return true;
  }
  std::atomic<bool> succeeded = true;
  share(batch * ceilDiv(sizes.m, tile.m) * ceilDiv(sizes.n, tile.n), [&](int64_t task,
                                                                         int64_t member) {
    using Narrow = std::conditional_t<std::is_same_v<Element, BFloat16>, Element, Wide<Element>>;
    if (!(widens ? runTile<Element, Wide<Element>>(operands, task, workspace.of(member))
                 : runTile<Element, Narrow>(operands, task, workspace.of(member))))
      succeeded = false;
  });
  return succeeded;
}

Status Contraction::run(const Operands &operands, ThreadPool &pool,
                        const Workspace &workspace) const {
  bool succeeded = withType(product.inputType, [&]<typename Element>(Element) {
    if constexpr (std::is_floating_point_v<Wide<Element>>)
      return runAs<Element>(operands, pool, workspace);
    else
      return false;
  });
  return succeeded ? Status() : makeError("the matrix library ran out of memory");
}

} // namespace shoal::runtime
