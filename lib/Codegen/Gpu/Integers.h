#ifndef SHOAL_LIB_CODEGEN_GPU_INTEGERS_H
#define SHOAL_LIB_CODEGEN_GPU_INTEGERS_H

#include "Rewrite/Rewriting.h"

namespace shoal::codegen::gpu {

/// A signed integer in the body of a generic, with operators that create ops.
struct Integer {
  TensorBuilder *rewriter;
  Value value;

  /// The coordinate along one of the generic's loops.
  static Integer loop(TensorBuilder &rewriter, int64_t dim) {
    return {&rewriter, linalg::IndexOp::create(rewriter, dim)};
  }

  Integer like(int64_t number) const {
    return {rewriter, rewriter->integer(number, value.getType())};
  }
  /// Between `index` and another integer type.
  Integer castTo(Type type) const {
    return {rewriter, arith::IndexCastOp::create(*rewriter, type, value)};
  }
  template <typename Op>
  Integer apply(Integer other) const {
    return {rewriter, Op::create(*rewriter, value, other.value)};
  }
  Integer compare(arith::CmpIPredicate predicate, Integer other) const {
    return {rewriter, arith::CmpIOp::create(*rewriter, predicate, value, other.value)};
  }
  /// For an i1.
  Integer choose(Integer ifTrue, Integer ifFalse) const {
    return {rewriter, arith::SelectOp::create(*rewriter, value, ifTrue.value, ifFalse.value)};
  }

  Integer operator+(Integer other) const { return apply<arith::AddIOp>(other); }
  Integer operator-(Integer other) const { return apply<arith::SubIOp>(other); }
  Integer operator&(Integer other) const { return apply<arith::AndIOp>(other); }
  Integer operator*(int64_t factor) const { return apply<arith::MulIOp>(like(factor)); }
  Integer operator<(Integer other) const { return compare(arith::CmpIPredicate::slt, other); }
};

} // namespace shoal::codegen::gpu

#endif // SHOAL_LIB_CODEGEN_GPU_INTEGERS_H
