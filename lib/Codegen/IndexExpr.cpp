#include "IndexExpr.h"

#include <numeric>

namespace shoal::codegen {

using Kind = IndexSpace::Atom::Kind;
using llvm::divideFloorSigned;

static IndexExpr fromTerm(unsigned atom, int64_t scale) {
  IndexExpr expr;
  expr.terms.push_back({atom, scale});
  return expr;
}

int64_t IndexExpr::scaleOf(const IndexExpr &variable) const {
  for (const Term &term : terms)
    if (!variable.isConstant() && term.atom == variable.terms.front().atom)
      return term.scale;
  return 0;
}

IndexExpr IndexExpr::operator+(const IndexExpr &other) const {
  IndexExpr sum = *this;
  sum.constant += other.constant;
  for (const Term &term : other.terms) {
    auto *place = llvm::partition_point(sum.terms, [&](Term t) { return t.atom < term.atom; });
    if (place == sum.terms.end() || place->atom != term.atom)
      sum.terms.insert(place, term);
    else if (place->scale == -term.scale)
      sum.terms.erase(place);
    else
      place->scale += term.scale;
  }
  return sum;
}

IndexExpr IndexExpr::operator*(int64_t factor) const {
  if (factor == 0)
    return 0;
  IndexExpr scaled = *this;
  scaled.constant *= factor;
  for (Term &term : scaled.terms)
    term.scale *= factor;
  return scaled;
}

bool IndexExpr::operator<(const IndexExpr &other) const {
  return constant != other.constant ? constant < other.constant : terms < other.terms;
}

IndexExpr IndexSpace::variable(int64_t extent) {
  if (extent <= 1)
    return 0;
  atoms.push_back({Kind::Variable, 0, 1, {0, extent - 1}});
  return fromTerm(atoms.size() - 1, 1);
}

IndexExpr IndexSpace::intern(Kind kind, const IndexExpr &dividend, int64_t divisor,
                             Interval range) {
  auto [entry, isNew] = interned.try_emplace({kind, divisor, dividend}, atoms.size());
  if (isNew)
    atoms.push_back({kind, dividend, divisor, range});
  return fromTerm(entry->second, 1);
}

Interval IndexSpace::getRange(const IndexExpr &expr) const {
  Interval range{expr.constant, expr.constant};
  for (auto [atom, scale] : expr.terms) {
    int64_t first = atoms[atom].range.min * scale, last = atoms[atom].range.max * scale;
    range.min += std::min(first, last);
    range.max += std::max(first, last);
  }
  return range;
}

bool IndexSpace::isLinear(const IndexExpr &expr) const {
  return llvm::all_of(expr.terms,
                      [&](IndexExpr::Term t) { return atoms[t.atom].kind == Kind::Variable; });
}

/// Moves the terms that `factor` divides out of `expr`, and returns them divided.
static IndexExpr takeMultiples(IndexExpr &expr, int64_t factor) {
  IndexExpr taken;
  llvm::erase_if(expr.terms, [&](IndexExpr::Term term) {
    if (term.scale % factor == 0)
      taken.terms.push_back({term.atom, term.scale / factor});
    return term.scale % factor == 0;
  });
  return taken;
}

// Finds the largest factor of the divisor below which the small terms cannot carry.
std::optional<IndexSpace::Split> IndexSpace::split(const IndexExpr &expr, int64_t divisor) const {
  SmallVector<int64_t> scales;
  for (IndexExpr::Term term : expr.terms)
    scales.push_back(std::abs(term.scale));
  llvm::sort(scales, std::greater<>());
  int64_t factor = divisor;
  for (int64_t scale : scales) {
    factor = std::gcd(factor, scale);
    if (factor == 1)
      break;
    IndexExpr low = expr;
    IndexExpr high = takeMultiples(low, factor);
    Interval range = getRange(low);
    int64_t carry = divideFloorSigned(range.min, factor);
    if (carry == divideFloorSigned(range.max, factor))
      return Split{factor, high + carry, low - carry * factor};
  }
  return std::nullopt;
}

IndexExpr IndexSpace::floorDiv(const IndexExpr &dividend, int64_t divisor) {
  IndexExpr rest = dividend;
  IndexExpr whole = takeMultiples(rest, divisor);
  Interval range = getRange(rest);
  int64_t first = divideFloorSigned(range.min, divisor);
  int64_t last = divideFloorSigned(range.max, divisor);
  if (first == last)
    return whole + first;
  if (std::optional<Split> parts = split(rest, divisor))
    return whole + floorDiv(parts->high, divisor / parts->factor);
  for (auto [id, scale] : rest.terms) {
    const Atom &atom = atoms[id];
    if (scale == 1 && atom.kind == Kind::Quotient) {
      IndexExpr others = rest - fromTerm(id, 1);
      return whole + floorDiv(others * atom.divisor + atom.dividend, atom.divisor * divisor);
    }
  }
  return whole + first + intern(Kind::Quotient, rest - first * divisor, divisor, {0, last - first});
}

IndexExpr IndexSpace::mod(const IndexExpr &dividend, int64_t divisor) {
  IndexExpr rest = dividend;
  takeMultiples(rest, divisor);
  Interval range = getRange(rest);
  int64_t first = divideFloorSigned(range.min, divisor);
  rest = rest - first * divisor;
  if (first == divideFloorSigned(range.max, divisor))
    return rest;
  if (std::optional<Split> parts = split(rest, divisor))
    return mod(parts->high, divisor / parts->factor) * parts->factor + parts->low;
  for (auto [id, scale] : rest.terms) {
    const Atom &atom = atoms[id];
    if (atom.kind == Kind::Remainder && atom.divisor * scale % divisor == 0)
      return mod(rest - fromTerm(id, scale) + atom.dividend * scale, divisor);
  }
  return intern(Kind::Remainder, rest, divisor, {0, divisor - 1});
}

IndexExpr IndexSpace::expandRemainders(const IndexExpr &expr) {
  IndexExpr sum = expr.constant;
  for (auto [id, scale] : expr.terms) {
    const Atom &atom = atoms[id];
    if (atom.kind != Kind::Remainder) {
      sum = sum + fromTerm(id, scale);
      continue;
    }
    IndexExpr quotient = floorDiv(atom.dividend, atom.divisor);
    sum = sum + expandRemainders(atom.dividend - quotient * atom.divisor) * scale;
  }
  return sum;
}

static IndexExpr positionOf(ArrayRef<IndexExpr> index, ArrayRef<int64_t> shape) {
  IndexExpr position;
  for (auto [coordinate, size] : llvm::zip_equal(index, shape))
    if (size != 1)
      position = position * size + coordinate;
  return position;
}

IndexExpr IndexSpace::flatten(ArrayRef<IndexExpr> index, ArrayRef<int64_t> shape) {
  return expandRemainders(positionOf(index, shape));
}

Index IndexSpace::unflatten(const IndexExpr &position, ArrayRef<int64_t> shape) {
  Index index;
  bool isOutermost = true;
  for (auto [size, stride] : llvm::zip(shape, rowMajorStrides(shape))) {
    if (size == 1) {
      index.push_back(0);
      continue;
    }
    IndexExpr quotient = floorDiv(position, stride);
    index.push_back(isOutermost ? quotient : mod(quotient, size));
    isOutermost = false;
  }
  return index;
}

// Works on the shortest runs of dimensions that hold equally many elements, so that a dimension
// that the reshape leaves alone keeps its expression.
Index IndexSpace::reshape(ArrayRef<IndexExpr> index, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  Index result;
  while (!from.empty() && !to.empty()) {
    size_t taken = 1, given = 1;
    for (int64_t have = from[0], need = to[0]; have != need;) {
      if (have < need)
        have *= from[taken++];
      else
        need *= to[given++];
    }
    IndexExpr position = positionOf(index.take_front(taken), from.take_front(taken));
    IndexExpr rejoined = expandRemainders(position);
    if (rejoined.terms.size() < position.terms.size())
      position = rejoined;
    result.append(unflatten(position, to.take_front(given)));
    index = index.drop_front(taken);
    from = from.drop_front(taken);
    to = to.drop_front(given);
  }
  result.append(to.size(), 0);
  return result;
}

IndexExpr IndexSpace::apply(AffineExpr expr, ArrayRef<IndexExpr> dims) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(expr);
  IndexExpr lhs = apply(binary.getLHS(), dims), rhs = apply(binary.getRHS(), dims);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return rhs.isConstant() ? lhs * rhs.constant : rhs * lhs.constant;
  case AffineExprKind::Mod:
    return mod(lhs, rhs.constant);
  case AffineExprKind::FloorDiv:
    return floorDiv(lhs, rhs.constant);
  default:
    return floorDiv(lhs + (rhs.constant - 1), rhs.constant);
  }
}

Index IndexSpace::apply(AffineMap map, ArrayRef<IndexExpr> dims) {
  Index index;
  for (AffineExpr expr : map.getResults())
    index.push_back(apply(expr, dims));
  return index;
}

} // namespace shoal::codegen
