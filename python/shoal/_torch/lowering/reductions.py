"""Reductions, scans and sorts."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch

from . import hlo
from .elementwise import power
from .hlo import Dims, Value
from .table import axes, axis, lowers
from .text import Type

AnyDims = int | Dims | None


def count(x: Value, dims: Dims) -> int:
    return math.prod(x.shape[dim] for dim in dims)


def _reduce(op: str, out: Any, x: Value, dims: AnyDims = None, *args: Any, **kwargs: Any) -> Value:
    return hlo.reduce(op, x.to(out.dtype).widened(), axes(x, dims)).reshape(out.shape)


def _reduce_truth(op: str, out: Any, x: Value, dims: AnyDims = None, *args: Any) -> Value:
    chosen = [] if dims in ([], ()) else axes(x, dims)
    return hlo.reduce(op, x.to(torch.bool), chosen).reshape(out.shape)


for _name, _op in {"sum": "add", "prod": "multiply", "amax": "maximum", "amin": "minimum"}.items():
    lowers(_name)(functools.partial(_reduce, _op))
lowers("any")(functools.partial(_reduce_truth, "or"))
lowers("all")(functools.partial(_reduce_truth, "and"))


@lowers("mean")
def _mean(out: Any, x: Value, dims: AnyDims = None, *args: Any, **kwargs: Any) -> Value:
    return _reduce("add", out, x, dims) / count(x, axes(x, dims))


def moments(x: Value, dims: Dims) -> tuple[Value, Value, Value]:
    """The mean, the deviations from it, and the sum of their squares."""
    mean = x.sum(dims) / count(x, dims)
    deviations = x - mean.expand(x.shape, hlo.others(x.ndim, dims))
    return mean, deviations, (deviations * deviations).sum(dims)


@lowers("var_mean")
def _var_mean(
    outs: Sequence[Any],
    x: Value,
    dims: AnyDims = None,
    *args: float,
    correction: float | None = None,
    keepdim: bool = False,
) -> list[Value]:
    dims = axes(x, dims)
    mean, _, squares = moments(x.widened(), dims)
    correction = args[0] if args else 1 if correction is None else correction
    variance = squares / max(0, count(x, dims) - correction)
    return [variance.reshape(outs[0].shape), mean.reshape(outs[0].shape)]


lowers("var")(lambda out, *args, **kwargs: _var_mean([out], *args, **kwargs)[0])


@lowers("linalg_vector_norm", "norm")
def _norm(
    out: Any, x: Value, order: float | None = 2, dims: AnyDims = None, *args: Any, **kwargs: Any
) -> Value:
    x, dims = x.to(hlo.math_type(out.dtype)), axes(x, dims)
    order = 2 if order is None else order
    sizes = x if order == 2 else hlo.elementwise("abs", x)
    if math.isinf(order):
        norm = hlo.reduce("maximum" if order > 0 else "minimum", sizes, dims)
    elif order == 0:
        norm = x.differs(0).to(x.dtype).sum(dims)
    else:
        norm = power(power(sizes, order).sum(dims), 1 / order)
    return norm.reshape(out.shape)


def is_better(direction: str, a: Value, b: Value) -> Value:
    """NaN counts as the greatest, and as the least."""
    return hlo.compare(direction, a, b) | (a.differs(a) & b.equals(b))


def first_best(direction: str, dtype: torch.dtype) -> str:
    """The region that reduces values together with their places."""

    def choose(a: Value, a_at: Value, b: Value, b_at: Value) -> list[Value]:
        takes_a = is_better(direction, a, b) | (~is_better(direction, b, a) & (a_at < b_at))
        return [hlo.where(takes_a, a, b), hlo.where(takes_a, a_at, b_at)]

    return hlo.region([dtype, torch.int64] * 2, choose)


def nowhere() -> Value:
    return hlo.neutral("minimum", torch.int64)


def _best(op: str, outs: Any, x: Value, dim: int | None = None, keepdim: bool = False) -> Any:
    if not isinstance(outs, Sequence):
        return _reduce(op, outs, x)
    if dim is None or not x.ndim:
        x, dim = x.reshape([x.size]), 0
    dim = axis(x, dim)
    shape = hlo.without(x.shape, [dim])
    found = hlo.ops(
        "reduce",
        [x, hlo.iota(x.shape, dim), hlo.neutral(op, x.dtype), nowhere()],
        [Type(shape, x.dtype), Type(shape, torch.int64)],
        f"dimensions = {hlo.array([dim])}",
        [first_best("GT" if op == "maximum" else "LT", x.dtype)],
    )
    return [each.reshape(outs[0].shape) for each in (hlo.reduce(op, x, [dim]), found[1])]


lowers("max")(functools.partial(_best, "maximum"))
lowers("min")(functools.partial(_best, "minimum"))
lowers("argmax")(lambda out, *args: _best("maximum", [out], *args)[1])
lowers("argmin")(lambda out, *args: _best("minimum", [out], *args)[1])


def _running(x: Value, dim: int, start: Value, body: str) -> Value:
    if not x.ndim or not x.size:
        return x
    none, length = [0] * x.ndim, x.shape[dim]
    # The importer knows this window as a running total.
    attributes = (
        f"window_dimensions = {hlo.array(hlo.replaced([1] * x.ndim, dim, length))}, "
        f"padding = {hlo.pairs(hlo.replaced(none, dim, length - 1), none)}"
    )
    return hlo.op("reduce_window", [x, start], x.shape, x.dtype, attributes, [body])


def _scan(op: str, out: Any, x: Value, dim: int, **kwargs: Any) -> Value:
    x = x.to(out.dtype).widened()
    return _running(x, axis(x, dim), hlo.neutral(op, x.dtype), hlo.combiner(op, x.dtype))


def _running_best(op: str, outs: Any, x: Value, dim: int) -> list[Value]:
    best = _scan(op, x, x, dim)
    places = hlo.iota(x.shape, axis(x, dim)) if x.ndim else hlo.full(0, (), torch.int64)
    return [
        best,
        _scan("maximum", places, hlo.where(x.equals(best) | x.differs(x), places, 0), dim),
    ]


@lowers("logcumsumexp")
def _running_log_sum(out: Any, x: Value, dim: int) -> Value:
    def add(a: Value, b: Value) -> Value:
        low, high = hlo.elementwise("minimum", a, b), hlo.elementwise("maximum", a, b)
        gap = hlo.where(low.equals(high), 0, low - high)
        return high + hlo.elementwise("log_plus_one", hlo.exp(gap))

    x = x.widened()
    return _running(
        x, axis(x, dim), hlo.neutral("maximum", x.dtype), hlo.region([x.dtype] * 2, add)
    )


lowers("cumsum")(functools.partial(_scan, "add"))
lowers("cumprod")(functools.partial(_scan, "multiply"))
lowers("cummax")(functools.partial(_running_best, "maximum"))
lowers("cummin")(functools.partial(_running_best, "minimum"))


@lowers("sort")
def sort(
    outs: Any, x: Value, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> list[Value]:
    if not x.ndim:
        return [x, hlo.full(0, (), torch.int64)]

    def precedes(a: Value, b: Value, *places: Value) -> Value:
        return is_better("GT", a, b) if descending else is_better("GT", b, a)

    return hlo.ops(
        "sort",
        [x, hlo.iota(x.shape, axis(x, dim))],
        [Type(x.shape, x.dtype), Type(x.shape, torch.int64)],
        f"dimension = {axis(x, dim)} : i64, is_stable = true",
        [hlo.region([x.dtype, x.dtype, torch.int64, torch.int64], precedes)],
    )


@lowers("topk")
def top(
    outs: Any, x: Value, k: int, dim: int = -1, largest: bool = True, is_sorted: bool = True
) -> list[Value]:
    ordered = sort(None, x, dim, largest)
    return [each.slice(axis(x, dim), 0, k) for each in ordered] if x.ndim else ordered


@lowers("median")
def _median(outs: Any, x: Value, dim: int | None = None, keepdim: bool = False) -> list[Value]:
    line = x.reshape([x.size]) if dim is None or not x.ndim else x.move(axis(x, dim), 0)
    middle, last = (line.shape[0] - 1) // 2, line.shape[0] - 1
    ordered = sort(None, line, 0)
    greatest = ordered[0].slice(0, last, last + 1)
    found = [
        hlo.where(greatest.differs(greatest), *(each.slice(0, at, at + 1) for at in (last, middle)))
        for each in ordered
    ]
    outs = outs if isinstance(outs, Sequence) else [outs]
    return [each.reshape(out.shape) for each, out in zip(found, outs, strict=False)]


@lowers("histc")
def _histogram(out: Any, x: Value, bins: int = 100, low: Any = 0, high: Any = 0) -> Value:
    x = x.to(torch.promote_types(x.dtype, torch.float32))
    if low == high:
        low, high = (hlo.reduce(op, x, range(x.ndim)) for op in ("minimum", "maximum"))
        is_point = low.equals(high).to(x.dtype)
        low, high = low - is_point, high + is_point
    chosen = hlo.elementwise("minimum", ((x - low) * bins / (high - low)).to(torch.int64), bins - 1)
    chosen, shape = hlo.where((x >= low) & (x <= high), chosen, -1), (bins, *x.shape)
    return hlo.iota(shape, 0).equals(chosen).to(torch.int64).sum(range(1, len(shape)))


@lowers("searchsorted")
def _search_sorted(
    out: Any, bounds: Value, x: Any, right: bool = False, side: str | None = None, **kwargs: Any
) -> Value:
    if kwargs.get("sorter") is not None:
        bounds = sort(None, bounds)[0]
    x = x if isinstance(x, Value) else hlo.full(x, (), torch.float64)
    dtype, shape = torch.promote_types(bounds.dtype, x.dtype), (*x.shape, bounds.shape[-1])
    bounds = bounds.to(dtype).expand(shape, [*range(bounds.ndim - 1), x.ndim])
    spread = x.to(dtype).expand(shape, range(x.ndim))
    is_after = bounds > spread if right or side == "right" else bounds >= spread
    return hlo.reduce("add", (~is_after).to(out.dtype), [x.ndim])


lowers("bucketize")(lambda out, x, bounds, **kwargs: _search_sorted(out, bounds, x, **kwargs))
