#include "Attention/Masks.h"
#include "Attention/WrittenOut.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace shoal::codegen {

#define GEN_PASS_DEF_MATCHATTENTIONPASS
#include "shoal/Codegen/Passes.h.inc"

namespace {

using Combiner = arith::AtomicRMWKind;
using Step = WrittenOut::Step;

/// The op gives zeros to a query that sees no key. Written out, such a query has equal weights on
/// all keys, or NaN if their scores are -inf. Much of this class keeps that answer.
class Replacement {
public:
  Replacement(AxisSpace &space, WrittenOut found)
      : space(space), it(std::move(found)), builder(space, it.forwardPlace),
        wide(it.type.isF64() ? it.type : builder.getF32Type()), shared(it.batch + it.heads),
        rows(shared + it.sharers + it.query), mask(it.query, it.key) {}

  void run() {
    if (!readSteps())
      return;
    addForward();
    if (it.backwardPlace)
      addBackward();
    for (const auto &[exit, element] : results) {
      if (!exit->product)
        continue;
      builder.setInsertionPointAfterValue(element.tensor);
      Value made = builder.arrange(element, {axesOf(exit->result)});
      exit->result.tensor.replaceAllUsesWith(builder.reshape(made, shapeOf(exit->result.tensor)));
    }
  }

private:
  Axes axesOf(const Element &element) { return space.axesOf(element).value_or(Axes()); }
  Layout ofQueries(const Axes &last) const {
    return {it.batch, it.heads + it.sharers, it.query, last};
  }
  Layout ofKeys(const Axes &last) const { return {it.batch, it.heads, it.key, last}; }

  /// A score this low leaves no trace of what was added to it, and its exponential is 0.
  bool hides(double score) const { return score <= (it.type.isF16() ? -6e4 : -1e9); }

  bool readSteps() {
    SmallVector<double> fills;
    for (Step &step : it.steps) {
      std::optional<Mask> own;
      if (step.selects) {
        own = findMask(space, step.element, step.wanted, it.query, it.key);
        if (!own || !hides(step.fill))
          return false;
      } else if (auto zeros = findZeros(space, step.element, it.query, it.key);
                 zeros && (zeros->first.isEmpty() || hides(zeros->second))) {
        std::tie(own, step.fill) = *zeros;
      }
      if (own && !own->isEmpty()) {
        mask.intersect(*own);
        fills.push_back(step.fill * step.factor);
        hidingAddends += !step.selects;
      }
      step.element = space.findSource(step.element);
      if (!own && !fitsBias(step))
        return false;
    }
    bool givesNaN = llvm::all_of(fills, [](double fill) { return fill == -INFINITY; });
    evenWeight = givesNaN ? NAN : 1.0 / static_cast<double>(space.sizeOf(it.key));
    hasEvenRows = addends == 0 && mask.mayHideWholeRows(space);
    if (addends > 0)
      return (givesNaN || hidingAddends == 0) && llvm::all_of(it.steps, [](const Step &step) {
               return step.element.tensor != nullptr;
             });
    return !hasEvenRows || givesNaN || fills.size() == 1 ||
           (hidingAddends == 0 && llvm::all_equal(fills));
  }

  /// The op's bias has the type of its queries, which must not cost it any bits.
  bool fitsBias(const Step &step) {
    ++addends;
    if (!step.element.tensor)
      return false;
    Type type = elementTypeOf(step.element.tensor);
    return it.type == wide ? elementBytes(type) <= elementBytes(wide)
                           : type == it.type && addends == 1 && step.factor == 1;
  }

  Value select(Value condition, Value first, Value second) {
    return arith::SelectOp::create(builder, condition, first, second);
  }
  Value times(Value value, double factor) {
    return arith::MulFOp::create(builder, builder.convert(value, wide),
                                 builder.number(factor, wide));
  }

  /// In the rows that `hidden` marks, the second tensor or else zeros.
  Element replaceHidden(const Element &tensor, const Element &other = {}) {
    std::vector<Element> inputs{hidden, tensor};
    if (other.tensor)
      inputs.push_back(other);
    Axes axes = (rows - axesOf(tensor)) + axesOf(tensor);
    return builder.compute(axes, it.type, inputs, [&](ValueRange given) {
      return select(given[0],
                    other.tensor ? builder.convert(given[2], it.type) : builder.number(0, it.type),
                    builder.convert(given[1], it.type));
    });
  }

  Element contract(const Element &first, const Element &second, const Axes &kept,
                   const Axes &summed) {
    auto flags =
        it.isRelaxed || it.type != wide ? arith::FastMathFlags::afn : arith::FastMathFlags::none;
    return builder.reduce(Combiner::addf, kept, summed, wide, {first, second},
                          [&](ValueRange given) -> Value {
                            Value left = builder.convert(given[0], wide);
                            Value right = builder.convert(given[1], wide);
                            return arith::MulFOp::create(builder, left, right, flags);
                          });
  }

  Element addScaled(const Element &tensor, const Element &other, double factor) {
    return builder.compute(axesOf(tensor), it.type, {tensor, other}, [&](ValueRange given) {
      Value own = builder.convert(given[0], wide);
      return builder.convert(arith::AddFOp::create(builder, own, times(given[1], factor)), it.type);
    });
  }

  Element makeMaskBias() {
    if (hasEvenRows) {
      Axes axes = mask.getAxes(space);
      Element seen =
          builder.compute(axes, builder.getI1Type(), mask.getInputs(),
                          [&](ValueRange given) { return mask.evaluate(builder, given); });
      hidden = builder.reduce(Combiner::andi, axes - it.key, it.key, builder.getI1Type(), seen,
                              [&](ValueRange given) -> Value {
                                return arith::XOrIOp::create(
                                    builder, given[0], builder.integer(1, given[0].getType()));
                              });
    }
    // What hides whole rows is then done.
    llvm::erase_if(mask.terms, [&](const Mask::Term &term) {
      return !llvm::is_contained(axesOf(term.element), it.key.front());
    });
    return mask.isEmpty() ? Element() : mask.toBias(space, builder, it.type);
  }

  /// The steps applied to scores of 0.
  Element applySteps(const Axes &axes, bool keepsFills) {
    auto inputs = llvm::map_to_vector<2>(it.steps, [](const Step &step) { return step.element; });
    return builder.compute(axes, wide, inputs, [&](ValueRange given) {
      Value logit = builder.number(0, wide);
      for (auto [step, element] : llvm::zip(it.steps, given)) {
        if (!step.selects) {
          logit = arith::AddFOp::create(builder, logit, times(element, step.factor));
          continue;
        }
        Value fill = builder.number(keepsFills ? step.fill * step.factor : -INFINITY, wide);
        logit = step.wanted ? select(element, logit, fill) : select(element, fill, logit);
      }
      return logit;
    });
  }

  /// A row's logarithm could not hold the log of its sum beside a huge bias, so that is taken out.
  /// A row in which a fill is the largest score does not depend on its query.
  Element makeGeneralBias() {
    Axes axes;
    for (const Step &step : it.steps)
      axes = axes + axesOf(step.element);
    axes = (rows - (rows - axes)) + it.key;
    auto findPeak = [&](const Element &logits) {
      return builder.reduce(Combiner::maximumf, axes - it.key, it.key, wide, logits,
                            [](ValueRange given) { return given[0]; });
    };
    auto isLess = [&](ValueRange given) -> Value {
      return arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT, given[0], given[1]);
    };
    Element logits = applySteps(axes, true), peak = findPeak(logits);
    if (llvm::any_of(it.steps, [](const Step &step) { return step.selects; })) {
      hidden = builder.compute(axes - it.key, builder.getI1Type(),
                               {findPeak(applySteps(axes, false)), peak}, isLess);
      it.queries = replaceHidden(it.queries);
    }
    return builder.compute(axes, it.type, {logits, peak}, [&](ValueRange given) {
      Value isHuge = isLess({given[1], builder.number(-1e3, wide)});
      Value shifted = arith::SubFOp::create(builder, given[0], given[1]);
      return builder.convert(select(isHuge, shifted, given[0]), it.type);
    });
  }

  Value arrange(Element tensor, const Layout &layout) {
    if (elementTypeOf(tensor.tensor) != it.type)
      tensor = builder.compute(axesOf(tensor), it.type, tensor, [&](ValueRange given) {
        return builder.convert(given[0], it.type);
      });
    return builder.arrange(tensor, layout);
  }

  void addForward() {
    Element bias = addends > 0 ? makeGeneralBias() : makeMaskBias();
    Value queries = arrange(it.queries, ofQueries(it.keyFeature));
    Value keys = arrange(it.keys, ofKeys(it.keyFeature));
    Value values = arrange(it.values, ofKeys(it.valueFeature));
    Value biases = bias.tensor ? builder.arrange(bias, ofQueries(it.key)) : Value();
    Shape shape(shapeOf(queries).drop_back());
    auto logarithms = RankedTensorType::get(shape, wide);
    shape.push_back(shapeOf(values).back());
    forward = prim::AttentionOp::create(builder, RankedTensorType::get(shape, it.type), logarithms,
                                        queries, keys, values, biases, Value(), APFloat(it.scale),
                                        APFloat(0.0), 0, false, it.isRelaxed && it.type.isF32());
    Element output = space.elementOf(forward.getOutput(), ofQueries(it.valueFeature));
    if (hasEvenRows) {
      meanValue = builder.reduce(Combiner::addf, shared + it.valueFeature, it.key, wide, it.values,
                                 [&](ValueRange given) { return times(given[0], evenWeight); });
      output = replaceHidden(output, meanValue);
    }
    results.push_back({&it.output, output});
  }

  void addBackward() {
    builder.setInsertionPoint(it.backwardPlace);
    Value grad = arrange(hasEvenRows ? replaceHidden(it.outputGrad) : it.outputGrad,
                         ofQueries(it.valueFeature));
    auto op = prim::AttentionGradOp::create(
        builder, TypeRange(forward.getOperands().take_front(3)), forward.getQuery(),
        forward.getKey(), forward.getValue(), forward.getBias(), Value(), forward.getOutput(),
        forward.getLogarithms(), grad, APFloat(it.scale), APFloat(0.0), 0, false,
        forward.getRelaxed());
    Element queryGrad = space.elementOf(op.getQueryGrad(), ofQueries(it.keyFeature));
    Element keyGrad = space.elementOf(op.getKeyGrad(), ofKeys(it.keyFeature));
    Element valueGrad = space.elementOf(op.getValueGrad(), ofKeys(it.valueFeature));
    if (hasEvenRows)
      addEvenGradients(queryGrad, keyGrad, valueGrad);
    else if (hidden.tensor)
      queryGrad = replaceHidden(queryGrad);
    results.insert(
        results.end(),
        {{&it.queryGrad, queryGrad}, {&it.keyGrad, keyGrad}, {&it.valueGrad, valueGrad}});
  }

  /// With equal weights, each is a product of low rank.
  void addEvenGradients(Element &queryGrad, Element &keyGrad, Element &valueGrad) {
    Element grad = builder.compute(
        rows + it.valueFeature, wide, {hidden, it.outputGrad}, [&](ValueRange given) {
          return select(given[0], times(given[1], evenWeight), builder.number(0, wide));
        });
    Element total = builder.reduce(Combiner::addf, shared + it.valueFeature, rows - shared, wide,
                                   grad, [](ValueRange given) { return given[0]; });
    valueGrad = addScaled(valueGrad, total, 1);
    // A select stops the scores' gradient, and an addition does not.
    if (hidingAddends == 0 || std::isnan(evenWeight))
      return;
    Element centered = builder.compute(shared + it.key + it.valueFeature, wide,
                                       {it.values, meanValue}, [&](ValueRange given) -> Value {
                                         return arith::SubFOp::create(
                                             builder, builder.convert(given[0], wide), given[1]);
                                       });
    Axes features = shared + it.keyFeature + it.valueFeature;
    Element byKey = contract(it.keys, centered, features, it.key);
    Element byQuery = contract(it.queries, grad, features, rows - shared);
    queryGrad =
        addScaled(queryGrad, contract(grad, byKey, axesOf(queryGrad), it.valueFeature), it.scale);
    keyGrad =
        addScaled(keyGrad, contract(centered, byQuery, axesOf(keyGrad), it.valueFeature), it.scale);
  }

  AxisSpace &space;
  WrittenOut it;
  AxisBuilder builder;
  Type wide;
  Axes shared, rows;
  Mask mask;
  /// Those that are masks, and the others.
  int64_t hidingAddends = 0, addends = 0;
  bool hasEvenRows = false;
  double evenWeight = 0;
  Element hidden, meanValue;
  prim::AttentionOp forward;
  std::vector<std::pair<WrittenOut::Exit *, Element>> results;
};

struct MatchAttentionPass : impl::MatchAttentionPassBase<MatchAttentionPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Value> exponentials;
    walkStep(getOperation(), [&](Operation *op) {
      auto generic = dyn_cast<linalg::GenericOp>(op);
      if (generic && !generic.getBody()->getOps<math::ExpOp>().empty() &&
          countOf(op->getResult(0)) > 0)
        exponentials.push_back(op->getResult(0));
    });
    for (Value powers : exponentials) {
      AxisSpace space;
      if (std::optional<WrittenOut> found = findAttention(space, powers, leastKeys))
        Replacement(space, std::move(*found)).run();
    }
  }
};

} // namespace
} // namespace shoal::codegen
