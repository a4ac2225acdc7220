"""Fused attention, on tensors of batch, heads, tokens and features.

Long sequences go block by block, so that no whole score matrix is held and causal attention skips
most of what it would mask. The forward pass cuts the queries and the backward pass the keys, so the
compiler cannot merge their scores. A short sequence is one block, and there it does.
"""

import math
from typing import Any, NamedTuple

import torch

from . import hlo
from .hlo import Value
from .random import mix32
from .table import lowers

_LONGEST_WHOLE, _LEAST_BLOCK, _MOST_BLOCKS = 512, 256, 16
_HEADS, _TOKENS, _FEATURES = 1, 2, 3
_BATCH = (0, _HEADS), (0, _HEADS)


def _blocks(tokens: int) -> list[range]:
    if tokens <= _LONGEST_WHOLE:
        return [range(tokens)]
    size = math.ceil(tokens / min(_MOST_BLOCKS, math.ceil(tokens / _LEAST_BLOCK)))
    return [range(start, min(start + size, tokens)) for start in range(0, tokens, size)]


def _cut(x: Value, tokens: range, dim: int = _TOKENS) -> Value:
    return x.slice(dim, tokens.start, tokens.stop)


def _along_rows(x: Value, like: Value) -> Value:
    return x.expand(like.shape, range(x.ndim))


def _for_each_head(x: Value, heads: int) -> Value:
    """Neighbouring heads may share their keys and values."""
    batch, shared, *rest = x.shape
    if shared == heads:
        return x
    spread = x.expand([batch, shared, heads // shared, *rest], [0, 1, 3, 4])
    return spread.reshape([batch, heads, *rest])


def _sum_over_sharers(grad: Value, x: Value) -> Value:
    batch, shared, *rest = x.shape
    if grad.shape == x.shape:
        return grad
    return grad.reshape([batch, shared, grad.shape[_HEADS] // shared, *rest]).sum([2])


class _Scorer(NamedTuple):
    query: Value
    key: Value
    is_causal: bool
    mask: Value | None
    scale: float

    def scores(self, queries: range, keys: range) -> Value:
        features = [_FEATURES], [_FEATURES]
        scores = hlo.dot(_cut(self.query, queries), _cut(self.key, keys), features, _BATCH)
        scores *= self.scale
        if self.mask is not None:
            mask = self.mask.expand([*self.query.shape[:_FEATURES], self.key.shape[_TOKENS]])
            scores += _cut(_cut(mask, queries), keys, 3).to(scores.dtype)
        if self.is_causal:
            rows, columns = (hlo.iota(scores.shape, dim, torch.int32) for dim in (2, 3))
            scores = hlo.where(columns + (keys.start - queries.start) <= rows, scores, -math.inf)
        return scores


def _scorer(
    query: Value, key: Value, is_causal: bool, attn_mask: Value | None, scale: float | None
) -> _Scorer:
    scale = query.shape[_FEATURES] ** -0.5 if scale is None else scale
    return _Scorer(query, _for_each_head(key, query.shape[_HEADS]), is_causal, attn_mask, scale)


def _kept(seeds: Value | None, query: Value, key: Value, chance: float) -> Value | None:
    if seeds is None:
        return None
    shape, seeds = (*query.shape[:_FEATURES], key.shape[_TOKENS]), seeds.to(torch.uint64)
    low, high = (each.to(torch.uint32).expand(shape, [0]) for each in (seeds, seeds >> 32))
    head, row, column = (hlo.iota(shape, dim, torch.uint32) for dim in (1, 2, 3))
    bits = mix32((mix32(head * shape[2] + row + low) ^ high) + column * 0x9E3779B9)
    return bits >= int(chance * 2**32)


def _drop(weights: Value, kept: Value | None, chance: float, queries: range, keys: range) -> Value:
    if kept is None:
        return weights
    return hlo.where(_cut(_cut(kept, queries), keys, 3), weights * (1 / (1 - chance)), 0)


@lowers("shoal::attention")
def _attention(
    outs: Any,
    query: Value,
    key: Value,
    value: Value,
    bias: Value | None,
    seeds: Value | None,
    scale: float,
    is_causal: bool,
    dropout_p: float,
) -> list[Value]:
    """Also returns the logarithm of each row's sum."""
    scorer = _scorer(query, key, is_causal, bias, scale)
    value, length = _for_each_head(value, query.shape[_HEADS]), key.shape[_TOKENS]
    results, logarithms, kept = [], [], _kept(seeds, query, key, dropout_p)
    for queries in _blocks(query.shape[_TOKENS]):
        keys = range(min(queries.stop, length) if is_causal else length)
        scores = scorer.scores(queries, keys)
        # A row that is all masked gives zeros.
        peak = hlo.reduce("maximum", scores, [3])
        peak = hlo.where(peak.equals(-math.inf), 0, peak)
        powers = hlo.exp(scores - _along_rows(peak, scores))
        total = powers.sum([3])
        total = hlo.where(total.equals(0), 1, total)
        powers = _drop(powers, kept, dropout_p, queries, keys)
        result = hlo.dot(powers.to(value.dtype), _cut(value, keys), ([3], [_TOKENS]), _BATCH)
        results.append((result / _along_rows(total, result)).to(value.dtype))
        logarithms.append(peak + hlo.log(total))
    return [hlo.concatenate(results, _TOKENS), hlo.concatenate(logarithms, _TOKENS)]


@lowers("shoal::attention_grad")
def _attention_backward(
    outs: Any,
    grad: Value,
    result: Value,
    logarithms: Value,
    query: Value,
    key: Value,
    value: Value,
    bias: Value | None,
    seeds: Value | None,
    scale: float,
    is_causal: bool,
    dropout_p: float,
) -> list[Value]:
    scorer, kept = _scorer(query, key, is_causal, bias, scale), _kept(seeds, query, key, dropout_p)
    values, length = _for_each_head(value, query.shape[_HEADS]), query.shape[_TOKENS]
    means = (grad.widened() * result.widened()).sum([_FEATURES])
    to_query, to_keys, to_values = None, [], []
    for keys in _blocks(key.shape[_TOKENS]):
        queries = range(min(keys.start, length) if is_causal else 0, length)
        scores, own = scorer.scores(queries, keys), _cut(grad, queries)
        weights = hlo.exp(scores - _along_rows(_cut(logarithms, queries), scores))
        to_weights = hlo.dot(own, _cut(values, keys), ([_FEATURES], [_FEATURES]), _BATCH)
        to_weights = _drop(to_weights, kept, dropout_p, queries, keys)
        to_scores = weights * (to_weights - _along_rows(_cut(means, queries), scores))
        to_scores = (to_scores * scorer.scale).to(query.dtype)

        over_queries = [_TOKENS], [_TOKENS]
        weights = _drop(weights, kept, dropout_p, queries, keys)
        to_values.append(hlo.dot(weights.to(grad.dtype), own, over_queries, _BATCH))
        to_keys.append(hlo.dot(to_scores, _cut(query, queries), over_queries, _BATCH))
        part = hlo.dot(to_scores, _cut(scorer.key, keys), ([3], [_TOKENS]), _BATCH)
        if queries.start > 0:
            part = hlo.pad(part, 0, [0, 0, queries.start, 0], [0] * 4)
        to_query = part if to_query is None else to_query + part
    assert to_query is not None
    return [
        to_query,
        _sum_over_sharers(hlo.concatenate(to_keys, _TOKENS), key),
        _sum_over_sharers(hlo.concatenate(to_values, _TOKENS), value),
    ]
