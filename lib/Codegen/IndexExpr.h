// Symbolic index arithmetic. It shows which accesses are contiguous, and which strides a chain of
// reshapes and transposes amounts to.
#ifndef SHOAL_LIB_CODEGEN_INDEXEXPR_H
#define SHOAL_LIB_CODEGEN_INDEXEXPR_H

#include "Support.h"

#include <deque>
#include <map>

namespace shoal::codegen {

/// A constant plus multiples of the atoms of an IndexSpace.
struct IndexExpr {
  struct Term {
    unsigned atom;
    int64_t scale;
    auto operator<=>(const Term &) const = default;
  };

  IndexExpr(int64_t constant = 0) : constant(constant) {}

  bool isConstant() const { return terms.empty(); }
  /// The factor on a variable; 0 for one whose only value is 0.
  int64_t scaleOf(const IndexExpr &variable) const;

  IndexExpr operator+(const IndexExpr &other) const;
  IndexExpr operator-(const IndexExpr &other) const { return *this + other * -1; }
  IndexExpr operator*(int64_t factor) const;
  bool operator==(const IndexExpr &other) const = default;
  bool operator<(const IndexExpr &other) const;

  /// In the order of their atoms, and none with scale 0.
  SmallVector<Term, 4> terms;
  int64_t constant;
};

/// One expression for each dimension of a tensor.
using Index = SmallVector<IndexExpr, 4>;

/// Both ends are included.
struct Interval {
  int64_t min = 0, max = 0;
};

/// Owns variables, and the quotients and remainders that do not simplify.
class IndexSpace {
public:
  struct Atom {
    enum class Kind : uint8_t { Variable, Quotient, Remainder };
    Kind kind = Kind::Variable;
    /// Never negative.
    IndexExpr dividend;
    int64_t divisor = 1;
    Interval range;
  };

  /// A new unknown in [0, extent), which is the constant 0 if that leaves no choice.
  IndexExpr variable(int64_t extent);
  IndexExpr floorDiv(const IndexExpr &dividend, int64_t divisor);
  IndexExpr mod(const IndexExpr &dividend, int64_t divisor);

  const Atom &getAtom(unsigned atom) const { return atoms[atom]; }
  Interval getRange(const IndexExpr &expr) const;
  /// Whether it has no quotients or remainders.
  bool isLinear(const IndexExpr &expr) const;

  /// The row-major position, with remainders written through quotients so that what `unflatten`
  /// took apart comes together again.
  IndexExpr flatten(ArrayRef<IndexExpr> index, ArrayRef<int64_t> shape);
  Index unflatten(const IndexExpr &position, ArrayRef<int64_t> shape);
  /// The same element under another shape.
  Index reshape(ArrayRef<IndexExpr> index, ArrayRef<int64_t> from, ArrayRef<int64_t> to);
  Index apply(AffineMap map, ArrayRef<IndexExpr> dims);

private:
  /// An expression as factor * high + low, with low in [0, factor).
  struct Split {
    int64_t factor;
    IndexExpr high, low;
  };

  std::optional<Split> split(const IndexExpr &expr, int64_t divisor) const;
  IndexExpr intern(Atom::Kind kind, const IndexExpr &dividend, int64_t divisor, Interval range);
  IndexExpr expandRemainders(const IndexExpr &expr);
  IndexExpr apply(AffineExpr expr, ArrayRef<IndexExpr> dims);

  std::deque<Atom> atoms;
  std::map<std::tuple<Atom::Kind, int64_t, IndexExpr>, unsigned> interned;
};

} // namespace shoal::codegen

#endif // SHOAL_LIB_CODEGEN_INDEXEXPR_H
