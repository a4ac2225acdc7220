// Matmul and Convolution in one form: a matrix product whose indices are nests of loops.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_PRODUCT_H
#define SHOAL_RUNTIME_KERNELS_CPU_PRODUCT_H

#include "shoal/runtime/Library.h"

#include <algorithm>
#include <array>

namespace shoal::runtime {

enum Operand : uint8_t { Lhs, Rhs, Out };

/// A spatial dimension of the left operand. Where the coordinate in it, which begins at `start`
/// and is moved by loops, falls outside [0, size), the operand reads as zero.
struct Window {
  int64_t start = 0, size = 0;
};

struct Loop {
  int64_t extent = 1;
  /// In elements, by operand.
  std::array<int64_t, 3> strides{};
  /// The window whose coordinate this loop moves by `step`, or -1.
  int window = -1;
  int64_t step = 0;
};

/// Outermost first. No loop has an extent of 1.
using Nest = std::vector<Loop>;

/// out[batch, m, n] (+)= lhs[batch, m, k] x rhs[batch, k, n].
struct Product {
  ElementType inputType = ElementType::F32;
  Nest batch, m, n, k;
  std::vector<Window> windows;
  /// In elements, by operand.
  std::array<int64_t, 3> offsets{};
  bool accumulate = false;
  /// Writes only over elements that hold an infinity or NaN.
  bool keepsFinite = false;
};

std::vector<Product> productsOf(const Matmul &matmul);
/// Input dilation gives one product for each phase, over only the taps that meet data.
std::vector<Product> productsOf(const Convolution &convolution);
/// The left operand is the features for an image's gradient, and else the image.
std::vector<Product> productsOf(const ConvolutionPass &pass);

inline int64_t extentOf(const Nest &nest) {
  int64_t extent = 1;
  for (const Loop &loop : nest)
    extent *= loop.extent;
  return extent;
}

/// How far some indices have moved one operand.
struct Position {
  int64_t offset = 0;
  std::array<int64_t, maxWindows> coordinates{};
};

inline Position positionAt(std::span<const Loop> nest, Operand operand, int64_t index) {
  Position position;
  for (size_t depth = nest.size(); depth-- > 0;) {
    const Loop &loop = nest[depth];
    int64_t own = depth == 0 ? index : index % loop.extent;
    index = depth == 0 ? 0 : index / loop.extent;
    position.offset += own * loop.strides[operand];
    if (loop.window >= 0)
      position.coordinates[loop.window] += own * loop.step;
  }
  return position;
}

struct Interval {
  int64_t begin = 0, end = 0;

  int64_t size() const { return end - begin; }
};

/// One of the blocks of `size` that cover `extent`; the last may be shorter.
inline Interval blockAt(int64_t index, int64_t size, int64_t extent) {
  return {index * size, std::min(extent, (index + 1) * size)};
}

/// Of `length` steps of a loop from the sum of two positions, those inside all windows.
inline Interval clip(std::span<const Window> windows, const Position &a, const Position &b,
                     const Loop &loop, int64_t length) {
  Interval inside{0, length};
  for (int index = 0; index < std::ssize(windows); ++index) {
    int64_t first = windows[index].start + a.coordinates[index] + b.coordinates[index];
    int64_t room = windows[index].size - first;
    if (room <= 0 || (first < 0 && index != loop.window))
      return {};
    if (index != loop.window)
      continue;
    if (first < 0)
      inside.begin = std::min(length, ceilDiv(-first, loop.step));
    if ((length - 1) * loop.step >= room)
      inside.end = ceilDiv(room, loop.step);
  }
  return inside;
}

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_PRODUCT_H
