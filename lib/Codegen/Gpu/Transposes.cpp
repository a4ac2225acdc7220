#include "Gpu/Transposes.h"

#include "Gpu/Thread.h"

namespace shoal::codegen::gpu {
namespace {

using Kind = IndexSpace::Atom::Kind;

/// Looks at where the elements of one point were loaded from.
class Probe : public Elements {
public:
  Probe(Frame &frame, IndexExpr point) : Elements(frame, 1), point(std::move(point)) {}

  std::optional<TransposedRead> inspect(Value tensor, int64_t count) const {
    for (const auto &[value, condition, position] : llvm::make_first_range(emitted.elements)) {
      if (value != tensor.getAsOpaquePointer())
        continue;
      auto distance = [&](int64_t at) {
        return std::abs(evaluate(position, at) - evaluate(position, 0));
      };
      for (auto [atom, scale] : position.terms)
        if (int64_t length = frame.space.getAtom(atom).divisor;
            length >= warpThreads && count % length == 0 && distance(length) == 1 &&
            distance(1) > 1)
          return TransposedRead{length, elementBytes(elementTypeOf(tensor))};
    }
    return std::nullopt;
  }

private:
  /// Any variable but the point counts as 0.
  int64_t evaluate(const IndexExpr &expr, int64_t at) const {
    int64_t sum = expr.constant + expr.scaleOf(point) * at;
    for (auto [number, scale] : expr.terms) {
      const IndexSpace::Atom &atom = frame.space.getAtom(number);
      if (atom.kind == Kind::Variable)
        continue;
      int64_t dividend = evaluate(atom.dividend, at);
      sum +=
          scale * (atom.kind == Kind::Quotient ? dividend / atom.divisor : dividend % atom.divisor);
    }
    return sum;
  }

  IndexExpr point;
};

} // namespace

std::optional<TransposedRead> findTransposedRead(Frame &frame, func::FuncOp function, int64_t count,
                                                 PointBody body) {
  Builder &b = frame.builder;
  llvm::IRBuilderBase::InsertPointGuard guard(b);
  auto *trial =
      llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), {b.getInt64Ty()}, false),
                             llvm::Function::PrivateLinkage, "", b.GetInsertBlock()->getModule());
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", trial));
  IndexExpr point = frame.bind(trial->getArg(0), count);
  Probe probe(frame, point);
  body(probe, point);
  trial->eraseFromParent();
  for (Value tensor : function.getArguments())
    if (4 * countOf(tensor) >= count)
      if (std::optional<TransposedRead> read = probe.inspect(tensor, count))
        return read;
  return std::nullopt;
}

} // namespace shoal::codegen::gpu
