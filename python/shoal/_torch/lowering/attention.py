"""Attention as composites. Shoal reads them by name; their bodies are for other compilers."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from . import hlo, text
from .hlo import Value
from .random import mix32
from .table import lowers
from .text import Type

_HEADS, _TOKENS, _FEATURES = 1, 2, 3
_BATCH = (0, _HEADS), (0, _HEADS)


class _Problem(NamedTuple):
    query: Value
    key: Value
    value: Value
    bias: Value | None
    seeds: Value | None
    scale: float
    is_causal: bool
    dropout: float

    def for_each_head(self, x: Value) -> Value:
        batch, shared, *rest = x.shape
        heads = self.query.shape[_HEADS]
        spread = x.expand([batch, shared, heads // shared, *rest], [0, 1, 3, 4])
        return spread.reshape([batch, heads, *rest])

    def scores(self) -> Value:
        features = [_FEATURES], [_FEATURES]
        scores = hlo.dot(self.query, self.for_each_head(self.key), features, _BATCH) * self.scale
        if self.bias is not None:
            scores += self.bias.to(scores.dtype)
        queries, keys = (hlo.iota(scores.shape, dim, torch.int32) for dim in (2, 3))
        return hlo.where(keys <= queries, scores, -math.inf) if self.is_causal else scores

    def drop(self, weights: Value) -> Value:
        """With the masks of runtime/kernels/Dropout.h."""
        if self.seeds is None:
            return weights
        shape, seeds = weights.shape, self.seeds.to(torch.uint64)
        low, high = (each.to(torch.uint32).expand(shape, [0]) for each in (seeds, seeds >> 32))
        head, query, key = (hlo.iota(shape, dim, torch.uint32) for dim in (1, 2, 3))
        bits = mix32((mix32(head * 0x01000193 + query + low) ^ high) + key * 0x9E3779B9)
        return hlo.where(bits >= int(self.dropout * 2**32), weights / (1 - self.dropout), 0)


def _along_keys(x: Value, scores: Value) -> Value:
    return x.expand(scores.shape, range(3))


def _forward(problem: _Problem) -> list[Value]:
    scores = problem.scores()
    peak = hlo.reduce("maximum", scores, [3])
    peak = hlo.where(peak.equals(-math.inf), 0, peak)
    powers = hlo.exp(scores - _along_keys(peak, scores))
    total = powers.sum([3])
    total = hlo.where(total.equals(0), 1, total)
    values = problem.for_each_head(problem.value)
    weights = problem.drop(powers / _along_keys(total, scores)).to(values.dtype)
    return [hlo.dot(weights, values, ([3], [_TOKENS]), _BATCH), peak + hlo.log(total)]


def _backward(problem: _Problem, output: Value, logarithms: Value, grad: Value) -> list[Value]:
    def over_queries(a: Value, b: Value, like: Value) -> Value:
        batch, shared, *rest = like.shape
        product = hlo.dot(a.to(b.dtype), b, ([_TOKENS], [_TOKENS]), _BATCH)
        return product.reshape([batch, shared, a.shape[_HEADS] // shared, *rest]).sum([2])

    scores = problem.scores()
    weights = hlo.exp(scores - _along_keys(logarithms, scores))
    keys, values = map(problem.for_each_head, (problem.key, problem.value))
    to_weights = problem.drop(hlo.dot(grad, values, ([_FEATURES], [_FEATURES]), _BATCH))
    means = (grad.widened() * output.widened()).sum([_FEATURES])
    to_scores = weights * (to_weights - _along_keys(means, scores)) * problem.scale
    return [
        hlo.dot(to_scores.to(keys.dtype), keys, ([3], [_TOKENS]), _BATCH),
        over_queries(to_scores, problem.query, problem.key),
        over_queries(problem.drop(weights), grad, problem.value),
    ]


def _composite(
    name: str, define: Callable[..., list[Value]], outs: Sequence[Any], *args: Any
) -> list[Value]:
    """The op's arguments are a Problem's, and then what `define` takes besides."""
    count = len(_Problem._fields)
    problem, saved = _Problem(*args[:count]), args[count:]
    query, key, _, bias, seeds, scale, is_causal, dropout = problem
    if bias is not None:
        scores = *query.shape[:_FEATURES], key.shape[_TOKENS]
        problem = problem._replace(bias=bias.to(query.dtype).expand(scores))
    operands = [*(each for each in problem if isinstance(each, Value)), *saved]
    types = [Type(tuple(out.shape), out.dtype) for out in outs]
    is_relaxed = query.dtype == torch.float32 and not hlo.precision(query, "matmul")
    flags = {"bias": bias is not None, "causal": is_causal, "relaxed": is_relaxed}
    options = [f"scale = {scale:.17e}", *[f"dropout = {dropout:.17e}"] * (seeds is not None)]
    options += filter(flags.get, flags)

    def body(*arguments: text.Name) -> list[text.Name]:
        given = map(Value, arguments)
        own = [next(given) if isinstance(each, Value) else each for each in problem]
        results = define(_Problem._make(own), *given)
        return [each.to(type.dtype).name for each, type in zip(results, types, strict=True)]

    attributes = f'name = "{name}", composite_attributes = {{{", ".join(options)}}}'
    symbol = text.current().define(attributes, [each.name.type for each in operands], body)
    return hlo.ops("composite", operands, types, f"{attributes}, decomposition = {symbol}")


lowers("shoal::attention")(functools.partial(_composite, "shoal.attention", _forward))
lowers("shoal::attention_grad")(functools.partial(_composite, "shoal.attention_grad", _backward))
