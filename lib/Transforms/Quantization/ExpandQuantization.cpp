#include "../PassSupport.h"
#include "AddedState.h"
#include "Codec.h"

#include <cfloat>

using namespace mlir;
using namespace shoal::spmd;

namespace shoal {
#define GEN_PASS_DEF_EXPANDQUANTIZATIONPASS
#include "shoal/Transforms/Passes.h.inc"

namespace {

/// How one rank's piece of a tensor is cut into groups, of which the last is padded.
struct Piece {
  Piece(ArrayRef<int64_t> shape, int64_t dim)
      : rows(ShapedType::getNumElements(shape.take_front(dim))),
        columns(ShapedType::getNumElements(shape.drop_front(dim))),
        groupLength(std::clamp<int64_t>(llvm::alignTo(getElements(), 32), 32,
                                        runtime::CodeFormat().groupSize)),
        groups(llvm::divideCeil(getElements(), groupLength)) {}

  int64_t getElements() const { return rows * columns; }

  /// From `count` pieces, one after another, to their groups in f32.
  Value toGroups(TensorBuilder &builder, Value pieces, int64_t count) const {
    Value flat =
        builder.reshape(builder.convert(pieces, builder.getF32Type()), {count, getElements()});
    return builder.reshape(builder.resize(flat, 1, groups * groupLength),
                           {count * groups, groupLength});
  }

  Value fromGroups(TensorBuilder &builder, Value matrix, int64_t count) const {
    Value flat =
        builder.resize(builder.reshape(matrix, {count, groups * groupLength}), 1, getElements());
    return builder.reshape(flat, {count, rows, columns});
  }

  int64_t rows, columns, groupLength, groups;
};

Value castTo(TensorBuilder &builder, Value value, RankedTensorType type) {
  return builder.convert(builder.reshape(value, type.getShape()), type.getElementType());
}

/// Sends codes and peaks alike along their first dimension, which grows by `growth`.
template <typename Collective>
Encoded send(TensorBuilder &builder, Encoded encoded, ArrayAttr axes, int64_t growth) {
  for (Value *part : {&encoded.codes, &encoded.peaks}) {
    SmallVector<int64_t> shape(getShape(*part));
    shape[0] *= growth;
    Type type = cast<RankedTensorType>(part->getType()).clone(shape);
    *part = Collective::create(builder, type, *part, axes, ArrayRef<int64_t>{0}).getResult(0);
  }
  return encoded;
}

Value expandGather(TensorBuilder &builder, QuantizedAllGatherOp op) {
  Piece piece(getShape(op.getInput()), op.getDim());
  int64_t ranks = getGroupSize(op, op.getAxes());
  Encoded own = encode(builder, piece.toGroups(builder, op.getInput(), 1), op.getBits());
  // A rank decodes its own piece too, so that all get the same bits.
  Value all = decode(builder, send<AllGatherOp>(builder, own, op.getAxes(), ranks));
  return castTo(builder, builder.reorder(piece.fromGroups(builder, all, ranks), {1, 0, 2}),
                op.getType());
}

Value sumPeers(TensorBuilder &builder, const Encoded &received, int64_t peers) {
  // A few terms are added in line, which lets the sum share a kernel with what comes next.
  constexpr int64_t mostInLine = 8;
  auto add = [&](ValueRange x) -> Value { return arith::AddFOp::create(builder, x[0], x[1]); };
  int64_t groups = getShape(received.peaks)[0] / peers;
  if (peers > mostInLine) {
    Value all = decode(builder, received);
    return builder.reduce(builder.reshape(all, {peers, groups, getShape(all)[1]}), 0, add);
  }
  Value sum;
  for (int64_t peer : llvm::seq(peers)) {
    Value term =
        decode(builder, {builder.slice(received.codes, 0, peer * groups, groups),
                         builder.slice(received.peaks, 0, peer * groups, groups), received.bits});
    sum = sum ? builder.compute({sum, term}, builder.getF32Type(), add) : term;
  }
  return sum;
}

struct ExpandQuantizationPass : impl::ExpandQuantizationPassBase<ExpandQuantizationPass> {
  using Base::Base;

  /// An `i1` without dimensions that is false in the steps that start from no error.
  Value buildKeepsErrors(func::FuncOp step, AddedState &state) {
    Operation *first = &step.front().front();
    TensorBuilder builder(step.getLoc(), first);
    Type i64 = builder.getI64Type();
    auto number = [&](int64_t value) -> Value {
      return arith::ConstantIntOp::create(builder, i64, value);
    };
    Value keeps;
    state.add(first, RankedTensorType::get({}, i64), [&](ValueRange steps) -> SmallVector<Value> {
      keeps = builder.compute(steps, builder.getI1Type(), [&](ValueRange x) {
        Value phase = arith::RemUIOp::create(builder, x[0], number(resetPeriod));
        return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, phase, number(0));
      });
      return {builder.compute(steps, i64, [&](ValueRange x) {
        return arith::AddIOp::create(builder, x[0], number(1));
      })};
    });
    return keeps;
  }

  /// Encodes the groups plus the error that earlier steps left, and keeps what is missed now.
  Encoded encodeWithFeedback(TensorBuilder &builder, QuantizedReduceScatterOp op, Value groups,
                             AddedState &state, Value keepsErrors) {
    Type f32 = builder.getF32Type();
    auto type = cast<RankedTensorType>(groups.getType());
    Type stored[] = {type.clone(builder.getI8Type()), type.clone(type.getDimSize(0))};
    Encoded sent;
    state.add(op, stored, [&](ValueRange old) -> SmallVector<Value> {
      // The loops around the op have been rebuilt.
      builder.setInsertionPoint(op);
      Value error =
          builder.compute({decode(builder, {old[0], old[1]}), keepsErrors}, f32, [&](ValueRange x) {
            return arith::SelectOp::create(builder, x[1], x[0], builder.makeFloat(0));
          });
      Value wanted = builder.compute({groups, error}, f32, [&](ValueRange x) {
        return arith::AddFOp::create(builder, x[0], x[1]);
      });
      sent = encode(builder, wanted, op.getBits());
      Value blended =
          builder.compute({error, wanted, decode(builder, sent)}, f32, [&](ValueRange x) {
            Value missed = arith::SubFOp::create(builder, x[1], x[2]);
            Value faded = arith::MulFOp::create(builder, x[0], builder.makeFloat(decay));
            Value next = arith::AddFOp::create(
                builder, faded,
                arith::MulFOp::create(builder, missed, builder.makeFloat(1 - decay)));
            Value size = math::AbsFOp::create(builder, next);
            Value isFinite = arith::CmpFOp::create(builder, arith::CmpFPredicate::OLE, size,
                                                   builder.makeFloat(FLT_MAX));
            return arith::SelectOp::create(builder, isFinite, next, x[0]);
          });
      Encoded kept = encode(builder, blended, runtime::CodeFormat::errorBits);
      return {kept.codes, kept.peaks};
    });
    return sent;
  }

  /// The last axis is the host. Pieces are first summed within it, so that each crosses once.
  Value expandScatter(TensorBuilder &builder, QuantizedReduceScatterOp op, AddedState &state,
                      Value keepsErrors) {
    Piece piece(getShape(op), op.getDim());
    ArrayRef<Attribute> axes = op.getAxes().getValue();
    ArrayAttr hostAxis = builder.getArrayAttr(axes.take_back()),
              otherAxes = builder.getArrayAttr(axes.drop_back());
    int64_t perHost = getGroupSize(op, hostAxis), hosts = getGroupSize(op, otherAxes);
    Value pieces = builder.reshape(op.getInput(), {piece.rows, hosts, perHost, piece.columns});
    Value groups = piece.toGroups(builder, builder.reorder(pieces, {2, 1, 0, 3}), hosts * perHost);
    for (auto [hopAxes, peers] : {std::pair(hostAxis, perHost), std::pair(otherAxes, hosts)}) {
      if (peers == 1)
        continue;
      Encoded sent = keepsErrors ? encodeWithFeedback(builder, op, groups, state, keepsErrors)
                                 : encode(builder, groups, op.getBits());
      groups = sumPeers(builder, send<AllToAllOp>(builder, sent, hopAxes, 1), peers);
    }
    return castTo(builder, piece.fromGroups(builder, groups, 1), op.getType());
  }

  LogicalResult run(func::FuncOp step) {
    if (!(decay >= 0 && decay < 1) || resetPeriod < 1)
      return emitError(step.getLoc())
             << "error feedback needs a decay from 0 up to 1, and a reset period of 1 or more";
    SmallVector<Operation *> ops;
    step.walk([&](Operation *op) {
      if (isa<QuantizedAllGatherOp, QuantizedReduceScatterOp>(op))
        ops.push_back(op);
    });
    if (!ops.empty() && !isPartitioned(step))
      return emitError(step.getLoc()) << "the step is not partitioned; run shoal-partition first";
    AddedState state(step);
    Value keepsErrors;
    for (Operation *op : ops) {
      auto scatter = dyn_cast<QuantizedReduceScatterOp>(op);
      bool hasFeedback = scatter && scatter.getFeedback() && AddedState::canServe(op);
      if (scatter && scatter.getFeedback() && !hasFeedback)
        emitRemark(op->getLoc()) << "this gradient is reduced in a branch or a while loop, and so "
                                    "gets no error feedback";
      if (hasFeedback && !keepsErrors)
        keepsErrors = buildKeepsErrors(step, state);
      TensorBuilder builder(op->getLoc(), op);
      op->getResult(0).replaceAllUsesWith(
          scatter ? expandScatter(builder, scatter, state, hasFeedback ? keepsErrors : Value())
                  : expandGather(builder, cast<QuantizedAllGatherOp>(op)));
      op->erase();
    }
    state.finish();
    return success();
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace shoal
