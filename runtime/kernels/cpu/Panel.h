// One operand of a Product as a matrix, and copies of its tiles to and from dense storage.
#ifndef SHOAL_RUNTIME_KERNELS_CPU_PANEL_H
#define SHOAL_RUNTIME_KERNELS_CPU_PANEL_H

#include "kernels/cpu/Gemm.h"
#include "kernels/cpu/Product.h"

namespace shoal::runtime {

class Panel {
public:
  Panel(const Product &product, Operand operand, bool needsWidening = false);

  /// Whether the library can use the operand where it lies, with no copy.
  bool isDirect() const { return direct; }

  /// The tile of a direct operand that starts at a row and column. `origin` is the offset in
  /// `data` of the matrix; with padding it may be negative.
  template <typename T>
  GemmMatrix<T> inPlace(T *data, int64_t origin, int64_t row, int64_t column) const {
    int64_t offset = transposed ? column * leading + row : row * leading + column;
    return {data + origin + offset, leading, transposed};
  }

  /// How a copy of a tile lies in `storage`.
  template <typename T>
  GemmMatrix<T> copyIn(T *storage, Interval rows, Interval columns) const {
    return {storage, copyLeading(transposed ? rows : columns), transposed};
  }

  /// Copies or widens a tile into `storage`, with zeros for padding.
  template <typename Element, typename T>
  void load(const Element *data, int64_t origin, Interval rows, Interval columns, T *storage) const;

  template <typename T>
  void store(T *data, int64_t origin, Interval rows, Interval columns, const T *storage,
             bool accumulate) const;

  /// The elements that a copy of a tile may take.
  static constexpr int64_t storageFor(int64_t rows, int64_t columns) {
    return (rows + 32) * (columns + 32);
  }

private:
  /// Lines start on cache lines, and are never a large power of two apart.
  static int64_t copyLeading(Interval line) { return roundUp(line.size(), 16) | 16; }

  template <typename Visitor>
  void forEachRun(Interval rows, Interval columns, const Visitor &visit) const;

  Operand operand;
  /// The matrix is lines along `inner`, one for each index of `outer`. They are its rows, unless
  /// it is transposed. Neither nest is empty.
  Nest outer, inner;
  std::vector<Window> windows;
  bool transposed = false, direct = false, keepsFinite;
  int64_t leading = 1;
};

} // namespace shoal::runtime

#endif // SHOAL_RUNTIME_KERNELS_CPU_PANEL_H
