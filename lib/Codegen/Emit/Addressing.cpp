#include "Emit/Addressing.h"

#include "Emit/Formats.h"

#include <bit>
#include <numeric>

namespace shoal::codegen {

using Kind = IndexSpace::Atom::Kind;

IndexExpr Frame::bind(Register value, int64_t extent) {
  IndexExpr variable = space.variable(extent);
  if (!variable.isConstant())
    bindings[variable.terms.front().atom] = value;
  return variable;
}

Addressing::Addressing(Frame &frame, unsigned lanes)
    : frame(frame), b(frame.builder), lanes(lanes) {
  auto numbers = llvm::to_vector(llvm::seq<uint64_t>(lanes));
  lane = frame.bind(llvm::ConstantDataVector::get(b.getContext(), numbers), lanes);
}

bool Addressing::varies(unsigned atom) const {
  const IndexSpace::Atom &info = frame.space.getAtom(atom);
  return info.kind == Kind::Variable ? Builder::lanesOf(frame.bindings.at(atom)) > 1
                                     : varies(info.dividend);
}

bool Addressing::varies(const IndexExpr &expr) const {
  return llvm::any_of(expr.terms, [&](IndexExpr::Term term) { return varies(term.atom); });
}

IndexExpr Addressing::takeVarying(IndexExpr &expr) const {
  IndexExpr varying;
  for (IndexExpr::Term term : expr.terms)
    if (varies(term.atom))
      varying.terms.push_back(term);
  expr = expr - varying;
  return varying;
}

// Vectors of i32 are twice as wide, and processors can multiply and divide them.
llvm::Type *Addressing::getNarrowestType(const IndexExpr &expr) const {
  Interval range = frame.space.getRange(expr);
  bool fits = (varies(expr) || frame.narrowsScalars) && llvm::isInt<32>(range.min) &&
              llvm::isInt<32>(range.max);
  return b.getIntNTy(fits ? 32 : 64);
}

Register Addressing::emitAtom(unsigned atom) {
  const IndexSpace::Atom &info = frame.space.getAtom(atom);
  if (info.kind == Kind::Variable)
    return frame.bindings.at(atom);
  if (Register known = emitted.atoms.lookup(atom))
    return known;
  if (varies(atom)) {
    laneDivisors.insert(info.divisor);
    extraCost += llvm::isPowerOf2_64(info.divisor) ? 0 : 6;
  }
  Register dividend = emitSum(info.dividend, getNarrowestType(info.dividend));
  Register divisor = Builder::integerLike(dividend, info.divisor);
  return emitted.atoms[atom] = info.kind == Kind::Quotient ? b.CreateUDiv(dividend, divisor)
                                                           : b.CreateURem(dividend, divisor);
}

// Atoms are numbered from the outer loops inwards, so the leading partial sums leave inner loops.
Register Addressing::emitSum(const IndexExpr &expr, llvm::Type *type) {
  Register sum = nullptr;
  auto add = [&](Register term) {
    Register both[] = {sum ? sum : term, term};
    b.unify(both);
    sum = sum ? b.CreateAdd(both[0], both[1]) : term;
  };
  if (expr.constant != 0 || expr.isConstant())
    add(b.CreateTrunc(b.getInt64(expr.constant), type));
  for (bool wantsVarying : {false, true})
    for (auto [atom, scale] : expr.terms) {
      if (varies(atom) != wantsVarying)
        continue;
      Register value = emitAtom(atom);
      value = b.CreateZExtOrTrunc(value, Builder::typeLike(value, type));
      add(scale == 1 ? value : b.CreateMul(value, Builder::integerLike(value, scale)));
    }
  return sum;
}

Register Addressing::emitIndex(const IndexExpr &expr) {
  Register sum = emitSum(expr, getNarrowestType(expr));
  return b.CreateSExt(sum, Builder::typeLike(sum, b.getInt64Ty()));
}

IndexExpr Addressing::bindClamped(Register value, int64_t max) {
  auto [entry, isNew] = emitted.clamped.try_emplace({value, max});
  if (isNew) {
    Register wide = b.CreateSExt(value, Builder::typeLike(value, b.getInt64Ty()));
    entry->second = frame.bind(b.clamp(wide, max), max + 1);
  }
  return entry->second;
}

Register Addressing::isWithin(const IndexExpr &expr, int64_t size) {
  Interval range = frame.space.getRange(expr);
  if (range.min >= 0 && range.max < size)
    return nullptr;
  if (range.max < 0 || range.min >= size)
    return b.getFalse();
  // If both ends fall between vectors, one answer serves all lanes.
  if (varies(expr) && (size % lanes == 0 || range.max < size)) {
    IndexExpr vector = frame.space.floorDiv(expr, lanes);
    if (!varies(vector))
      return isWithin(vector, llvm::divideCeilSigned(size, int64_t{lanes}));
  }
  Register &condition = emitted.conditions[{expr, size}];
  if (!condition) {
    Register value = emitSum(expr, getNarrowestType(expr));
    condition = b.CreateICmpULE(value, Builder::integerLike(value, std::min(size - 1, range.max)));
  }
  return condition;
}

Register Addressing::emitPointers(const Storage &storage, IndexExpr offset, bool clamps) {
  llvm::Type *type = getMemoryType(b, storage.elementType);
  if (clamps) {
    int64_t last = std::min(storage.count - 1, frame.space.getRange(offset).max);
    Register any = emitSum(offset, getNarrowestType(offset));
    return b.CreateGEP(type, storage.pointer, b.clamp(any, std::max<int64_t>(last, 0)));
  }
  IndexExpr varying = takeVarying(offset);
  Register base = b.CreateGEP(type, storage.pointer, emitIndex(offset));
  return varying.isConstant()
             ? base
             : b.CreateGEP(type, base, emitSum(varying, getNarrowestType(varying)));
}

static llvm::Align getAlignment(const Storage &storage, const IndexExpr &offset) {
  int64_t step = offset.constant, width = elementBytes(storage.elementType);
  for (IndexExpr::Term term : offset.terms)
    step = std::gcd(step, term.scale);
  return llvm::Align(std::max(width, std::gcd(storage.alignmentBytes, step * width)));
}

Register Addressing::loadConsecutive(const Storage &storage, const IndexExpr &first, unsigned count,
                                     Register condition) {
  llvm::Type *scalar = getMemoryType(b, storage.elementType);
  llvm::Type *type = llvm::FixedVectorType::get(scalar, count);
  llvm::Align alignment = getAlignment(storage, first);
  Register offset = emitIndex(first);
  if (condition && Builder::lanesOf(condition) == 1 && storage.count >= count) {
    offset = b.clamp(offset, storage.count - count);
    alignment = std::min(alignment, getAlignment(storage, storage.count - count));
    condition = nullptr;
  }
  Register pointer = b.CreateGEP(scalar, storage.pointer, offset);
  if (!condition)
    return b.CreateAlignedLoad(type, pointer, alignment);
  return b.CreateMaskedLoad(type, pointer, alignment, b.splat(condition, count),
                            llvm::Constant::getNullValue(type));
}

/// The offset of each lane that is not switched off, if all of that is known now.
static std::optional<std::map<int, int64_t>> getKnownOffsets(Register offsets, Register condition) {
  bool isMask = condition && Builder::lanesOf(condition) > 1;
  if (!isa<llvm::Constant>(offsets) || (isMask && !isa<llvm::Constant>(condition)))
    return std::nullopt;
  std::map<int, int64_t> known;
  for (unsigned lane = 0; lane < Builder::lanesOf(offsets); ++lane)
    if (!isMask || cast<llvm::Constant>(condition)->getAggregateElement(lane)->isOneValue())
      known[static_cast<int>(lane)] =
          cast<llvm::ConstantInt>(cast<llvm::Constant>(offsets)->getAggregateElement(lane))
              ->getSExtValue();
  return known;
}

// No load reaches past the lowest or the highest offset, since only those are known to exist.
Register Addressing::loadNearby(const Storage &storage, const IndexExpr &shared,
                                const IndexExpr &varying, Register condition) {
  constexpr int64_t maxPieces = 4;
  auto offsets = getKnownOffsets(emitSum(varying, getNarrowestType(varying)), condition);
  if (!offsets)
    return nullptr;
  Register result = llvm::Constant::getNullValue(
      Builder::withLanes(getMemoryType(b, storage.elementType), lanes));
  if (offsets->empty())
    return result;
  auto values = llvm::make_second_range(*offsets);
  int64_t lowest = *llvm::min_element(values), span = *llvm::max_element(values) - lowest + 1;
  if (span > maxPieces * lanes)
    return nullptr;
  auto count = static_cast<unsigned>(std::min<uint64_t>(lanes, std::bit_floor<uint64_t>(span)));
  Register sharedCondition = condition && Builder::lanesOf(condition) == 1 ? condition : nullptr;
  for (int64_t done = 0; done < span; done += count) {
    int64_t first = lowest + std::min(done, span - count);
    SmallVector<int> picks(lanes, llvm::PoisonMaskElem);
    auto merged = llvm::to_vector(llvm::seq<int>(static_cast<int>(lanes)));
    for (auto [lane, offset] : *offsets)
      if (offset >= first && offset < first + count) {
        picks[lane] = static_cast<int>(offset - first);
        merged[lane] = static_cast<int>(lanes) + lane;
      }
    Register piece = loadConsecutive(storage, shared + first, count, sharedCondition);
    result = b.CreateShuffleVector(result, b.CreateShuffleVector(piece, picks), merged);
  }
  return result;
}

Register Addressing::load(const Storage &storage, const IndexExpr &position, Register condition) {
  IndexExpr offset = position - storage.first, shared = offset;
  IndexExpr varying = takeVarying(shared);
  Interval range = frame.space.getRange(offset);
  if (range.min >= 0 && range.max < storage.count)
    condition = nullptr;
  llvm::Type *scalar = getMemoryType(b, storage.elementType);
  llvm::Align alignment(elementBytes(storage.elementType));
  Register stored = nullptr;
  if (varying.isConstant()) {
    llvm::LoadInst *load =
        b.CreateAlignedLoad(scalar, emitPointers(storage, offset, condition), alignment);
    load->setMetadata(llvm::LLVMContext::MD_noalias, aliasScope);
    stored = load;
  } else if (varying == lane) {
    stored = loadConsecutive(storage, shared, lanes, condition);
  } else if (Register nearby = loadNearby(storage, shared, varying, condition)) {
    stored = nearby;
  } else {
    extraCost += 2 * lanes;
    stored = b.CreateMaskedGather(Builder::withLanes(scalar, lanes),
                                  emitPointers(storage, offset, condition), alignment);
  }
  return fromMemory(b, stored, storage.elementType);
}

void Addressing::store(const Storage &storage, const IndexExpr &position, Register value) {
  IndexExpr offset = position - storage.first, shared = offset;
  IndexExpr varying = takeVarying(shared);
  Register stored = b.splat(toMemory(b, value, storage.elementType), lanes);
  llvm::Align alignment(elementBytes(storage.elementType));
  if (varying == lane) {
    b.CreateAlignedStore(stored, emitPointers(storage, shared, false),
                         getAlignment(storage, shared))
        ->setMetadata(llvm::LLVMContext::MD_alias_scope, aliasScope);
    return;
  }
  extraCost += 4 * lanes;
  b.CreateMaskedScatter(stored, emitPointers(storage, offset, false), alignment);
}

} // namespace shoal::codegen
