#include "kernels/cpu/Panel.h"

#include "support/Elements.h"

#include <cmath>

namespace shoal::runtime {
namespace {

/// The nest as one operand sees it, with loops joined where it is contiguous across them.
Nest merged(const Nest &nest, Operand operand) {
  Nest result;
  for (Loop loop : nest) {
    if (operand != Lhs)
      loop.window = -1;
    if (!result.empty() && result.back().window < 0 && loop.window < 0 &&
        result.back().strides[operand] == loop.extent * loop.strides[operand]) {
      loop.extent *= result.back().extent;
      result.pop_back();
    }
    result.push_back(loop);
  }
  if (result.empty())
    result.push_back({1, {1, 1, 1}});
  return result;
}

/// Roughly the nanoseconds that an element takes if copies run along this nest.
double copyCost(const Nest &nest, Operand operand) {
  int64_t stride = nest.back().strides[operand];
  double perElement = stride <= 16 ? 0.6 : 2.0;
  return (stride == 1 ? 0.15 : perElement) + 5.0 / static_cast<double>(nest.back().extent);
}

/// The distance between lines, if the two nests make a matrix that the library takes.
std::optional<int64_t> leadingOf(const Nest &outer, const Nest &inner, Operand operand) {
  if (outer.size() > 1 || inner.size() > 1 || inner[0].strides[operand] != 1)
    return std::nullopt;
  int64_t leading = outer[0].extent == 1 ? inner[0].extent : outer[0].strides[operand];
  if (leading < inner[0].extent || leading > maxGemmExtent)
    return std::nullopt;
  return leading;
}

template <typename Element, typename T>
void widen(const Element *__restrict from, int64_t stride, T *__restrict to, int64_t count) {
  if (stride == 1)
    for (int64_t i = 0; i < count; ++i)
      to[i] = static_cast<T>(from[i]);
  else if (stride == 2) // Vectorizes only as a constant.
    for (int64_t i = 0; i < count; ++i)
      to[i] = static_cast<T>(from[i * 2]);
  else
    for (int64_t i = 0; i < count; ++i)
      to[i] = static_cast<T>(from[i * stride]);
}

} // namespace

Panel::Panel(const Product &product, Operand operand, bool needsWidening)
    : operand(operand), outer(merged(operand == Rhs ? product.k : product.m, operand)),
      inner(merged(operand == Lhs ? product.k : product.n, operand)),
      keepsFinite(operand == Out && product.keepsFinite) {
  if (operand == Lhs)
    windows = product.windows;
  auto byRows = leadingOf(outer, inner, operand), byColumns = leadingOf(inner, outer, operand);
  direct = !needsWidening && !keepsFinite && windows.empty() && (byRows || byColumns);
  if (direct) {
    transposed = !byRows;
    leading = byRows.value_or(byColumns.value_or(1));
  } else {
    transposed = copyCost(outer, operand) < copyCost(inner, operand);
  }
  if (transposed)
    std::swap(outer, inner);
}

/// Calls `visit(offset in the operand, offset in the copy, length, part inside the windows)` for
/// each stretch of the tile along the innermost loop.
template <typename Visitor>
void Panel::forEachRun(Interval rows, Interval columns, const Visitor &visit) const {
  Interval lines = transposed ? columns : rows, along = transposed ? rows : columns;
  const Loop &loop = inner.back();
  int64_t lineStride = copyLeading(along);

  // All lines break at the same places, so those are worked out once, a batch at a time.
  struct Run {
    Position position;
    int64_t column = 0, length = 0;
  };
  std::array<Run, 64> runs;
  for (int64_t index = along.begin; index < along.end;) {
    size_t count = 0;
    for (; count < runs.size() && index < along.end; index += runs[count++].length)
      runs[count] = {positionAt(inner, operand, index), index - along.begin,
                     std::min(along.end - index, loop.extent - index % loop.extent)};
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      Position start = positionAt(outer, operand, line);
      for (const Run &run : std::span(runs).first(count))
        visit(start.offset + run.position.offset, (line - lines.begin) * lineStride + run.column,
              run.length, clip(windows, start, run.position, loop, run.length));
    }
  }
}

template <typename Element, typename T>
void Panel::load(const Element *data, int64_t origin, Interval rows, Interval columns,
                 T *storage) const {
  int64_t stride = inner.back().strides[operand];
  forEachRun(rows, columns, [&](int64_t from, int64_t to, int64_t length, Interval inside) {
    T *line = storage + to;
    if (inside.size() < length)
      std::fill_n(line, length, T{});
    if (inside.size() > 0)
      widen(data + (origin + from + inside.begin * stride), stride, line + inside.begin,
            inside.size());
  });
}

template <typename T>
void Panel::store(T *data, int64_t origin, Interval rows, Interval columns, const T *storage,
                  bool accumulate) const {
  int64_t stride = inner.back().strides[operand];
  forEachRun(rows, columns, [&](int64_t to, int64_t from, int64_t length, Interval) {
    T *line = data + origin + to;
    if (stride == 1 && !accumulate && !keepsFinite) {
      std::copy_n(storage + from, length, line);
      return;
    }
    for (int64_t i = 0; i < length; ++i)
      if (!keepsFinite || !std::isfinite(line[i * stride]))
        line[i * stride] = accumulate ? line[i * stride] + storage[from + i] : storage[from + i];
  });
}

template void Panel::load(const Float16 *, int64_t, Interval, Interval, float *) const;
template void Panel::load(const BFloat16 *, int64_t, Interval, Interval, float *) const;
template void Panel::load(const BFloat16 *, int64_t, Interval, Interval, BFloat16 *) const;
template void Panel::load(const float *, int64_t, Interval, Interval, float *) const;
template void Panel::load(const double *, int64_t, Interval, Interval, double *) const;
template void Panel::store(float *, int64_t, Interval, Interval, const float *, bool) const;
template void Panel::store(double *, int64_t, Interval, Interval, const double *, bool) const;

} // namespace shoal::runtime
