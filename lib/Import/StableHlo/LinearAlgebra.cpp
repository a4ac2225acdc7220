// Cholesky factors and triangular solves of stacks of matrices, as loops of rank-one updates.
#include "StableHlo/Lowerings.h"

#include "shoal/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

using namespace mlir;

namespace shoal::importer {
namespace {

int64_t rowDim(Value matrices) { return rankOf(matrices) - 2; }
int64_t columnDim(Value matrices) { return rankOf(matrices) - 1; }

Value transpose(TensorBuilder &b, Value matrices) {
  Shape permutation = otherDims(rankOf(matrices), {});
  std::swap(permutation[rowDim(matrices)], permutation[columnDim(matrices)]);
  return b.transpose(matrices, permutation);
}

/// The slice at `index` along each of `dims`.
Value take(TensorBuilder &b, Value matrices, Dims dims, OpFoldResult index) {
  Shape sizes(shapeOf(matrices));
  SmallVector<OpFoldResult> offsets = b.indices(Shape(sizes.size(), 0));
  for (int64_t dim : dims) {
    offsets[dim] = index;
    sizes[dim] = 1;
  }
  return b.extract(matrices, offsets, sizes);
}

/// Updates `matrices` once for each row.
Value forEachRow(TensorBuilder &b, Value matrices, function_ref<Value(Value, Value)> update) {
  Value zero = arith::ConstantIndexOp::create(b, 0), one = arith::ConstantIndexOp::create(b, 1);
  Value rows = arith::ConstantIndexOp::create(b, shapeOf(matrices)[rowDim(matrices)]);
  auto loop = scf::ForOp::create(b, zero, rows, one, matrices);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(b, update(loop.getRegionIterArg(0), loop.getInductionVar()));
  return loop.getResult(0);
}

Value lastElement(TensorBuilder &b, Value matrices) {
  return take(b, matrices, {rowDim(matrices), columnDim(matrices)},
              b.getIndexAttr(shapeOf(matrices).back() - 1));
}

/// Reads only the lower triangle. A matrix that is not positive definite gives NaN throughout.
Value factorLower(TensorBuilder &b, Value input) {
  int64_t rows = rowDim(input), columns = columnDim(input);
  Value factor = forEachRow(b, input, [&](Value matrices, Value step) {
    Value column = take(b, matrices, columns, step);
    Values inputs = {matrices, column, transpose(b, column),
                     take(b, matrices, {rows, columns}, step), buildBox(b, step)};
    return b.map(inputs, shapeOf(input), elementOf(input), [&](ValueRange x) -> Value {
      Scalar element(b, x[0]), root = sqrt(Scalar(b, x[3])), k(b, x[4]);
      Scalar inRow = Scalar(b, x[1]) / root, inColumn = Scalar(b, x[2]) / root;
      Scalar i(b, buildIndex(b, rows, k.type())), j(b, buildIndex(b, columns, k.type()));
      return select(j < k, element,
                    select(j > k, element - (inRow * inColumn), select(i < k, 0, inRow)));
    });
  });
  // A failed pivot spoils all that come after it.
  return b.map(
      {factor, lastElement(b, factor)}, shapeOf(input), elementOf(input),
      [&](ValueRange x) -> Value { return select(Scalar(b, x[1]).isNaN(), NAN, Scalar(b, x[0])); });
}

/// Solves `lower * result = input` by forward substitution.
Value solveLower(TensorBuilder &b, Value lower, Value input, bool hasUnitDiagonal) {
  int64_t rows = rowDim(input), columns = columnDim(input);
  return forEachRow(b, input, [&](Value matrices, Value step) {
    Values inputs = {matrices, take(b, matrices, rows, step), take(b, lower, columns, step),
                     take(b, lower, {rows, columns}, step), buildBox(b, step)};
    return b.map(inputs, shapeOf(input), elementOf(input), [&](ValueRange x) -> Value {
      Scalar element(b, x[0]), solved(b, x[1]), weight(b, x[2]), pivot(b, x[3]), k(b, x[4]);
      Scalar i(b, buildIndex(b, rows, k.type()));
      if (!hasUnitDiagonal)
        solved = solved / pivot;
      return select(i < k, element, select(i > k, element - (weight * solved), solved));
    });
  });
}

bool requireSquare(SourceOp &op) {
  Dims shape = shapeOf(op.inputs[0]);
  return op.requireFloats() &&
         op.require(shape.size() >= 2 && llvm::all_equal(shape.take_back(2)) && shape.back() > 0,
                    "needs square matrices that are not empty");
}

Value widen(SourceOp &op, unsigned operand) {
  return buildConvert(op.b, op.inputs[operand], op.element(0), accumulatorOf(op.element(0)));
}

Values narrow(SourceOp &op, Value result) {
  return {buildConvert(op.b, result, elementOf(result), op.element(0))};
}

/// LAPACK's options are letters.
bool hasLetter(SourceOp &op, StringRef name, char letter) { return op.integer(name, 0) == letter; }

bool isLower(SourceOp &op) { return op.integer("lower", 0) != 0 || hasLetter(op, "uplo", 'L'); }

Values lowerCholesky(SourceOp &op) {
  if (!requireSquare(op))
    return {};
  Value input = widen(op, 0);
  return narrow(op, isLower(op) ? factorLower(op.b, input)
                                : transpose(op.b, factorLower(op.b, transpose(op.b, input))));
}

/// The libraries also give a status for each matrix, which is 0 on success.
Values lowerCholeskyWithStatus(SourceOp &op) {
  TensorBuilder &b = op.b;
  Values results = lowerCholesky(op);
  if (!op.ok())
    return {};
  Value factor = results[0];
  Dims stack = shapeOf(factor).drop_back(2);
  return {factor,
          b.map(b.reshape(lastElement(b, factor), stack), stack, b.getI32Type(),
                [&](ValueRange x) -> Value { return Scalar(b, x[0]).isNaN().to(b.getI32Type()); })};
}

/// Transposes and reverses its way to a lower triangle on the left.
Values lowerTriangularSolve(SourceOp &op) {
  TensorBuilder &b = op.b;
  if (!requireSquare(op) || !op.require(rankOf(op.inputs[1]) == rankOf(op.inputs[0]),
                                        "needs operands with the same number of dimensions"))
    return {};
  bool isOnLeft = op.integer("left_side", 0) != 0 || hasLetter(op, "side", 'L');
  bool isTransposed = llvm::is_contained({"TRANSPOSE", "ADJOINT"}, op.word("transpose_a")) ||
                      hasLetter(op, "trans_x", 'T') || hasLetter(op, "trans_x", 'C');
  bool hasUnitDiagonal = op.integer("unit_diagonal", 0) != 0 || hasLetter(op, "diag", 'U');
  bool flips = isTransposed == isOnLeft, endsLower = isLower(op) != flips;

  Value triangle = flips ? transpose(b, widen(op, 0)) : widen(op, 0);
  Value values = isOnLeft ? widen(op, 1) : transpose(b, widen(op, 1));
  if (!op.require(shapeOf(values).drop_back() == shapeOf(triangle).drop_back(),
                  "needs right-hand sides that match its matrices"))
    return {};
  auto orient = [&](Value matrices, Dims dims) -> Value {
    return endsLower ? matrices : prim::ReverseOp::create(b, matrices, dims);
  };
  int64_t rows = rowDim(values);
  triangle = orient(triangle, {rows, columnDim(values)});
  values = orient(solveLower(b, triangle, orient(values, rows), hasUnitDiagonal), rows);
  return narrow(op, isOnLeft ? values : transpose(b, values));
}

constexpr Lowering lowerings[] = {
    {"@cusolver_potrf_ffi", lowerCholeskyWithStatus, 1, 2},
    {"@lapack_dpotrf_ffi", lowerCholeskyWithStatus, 1, 2},
    {"@lapack_dtrsm_ffi", lowerTriangularSolve, 2},
    {"@lapack_spotrf_ffi", lowerCholeskyWithStatus, 1, 2},
    {"@lapack_strsm_ffi", lowerTriangularSolve, 2},
    {"cholesky", lowerCholesky},
    {"triangular_solve", lowerTriangularSolve, 2},
};

} // namespace

ArrayRef<Lowering> linearAlgebraLowerings() { return lowerings; }

} // namespace shoal::importer
