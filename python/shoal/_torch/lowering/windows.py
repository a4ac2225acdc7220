"""Pooling and resizing."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..eager import outside_trace
from . import hlo, indexing
from .hlo import Dims, Value
from .reductions import first_best, nowhere
from .table import each, literal, lowers
from .text import Type


def _window(
    count: int,
    x: Value,
    shape: Dims,
    kernel: Dims,
    strides: Dims = (),
    padding: Dims = (0,),
    dilations: Dims = (1,),
) -> tuple[str, str]:
    """The attributes for the window, and that for its dilations."""
    lead = x.ndim - count
    kernel, strides, dilations = (
        [1] * lead + each(sizes, count) for sizes in (kernel, strides or kernel, dilations)
    )
    low = [0] * lead + each(padding, count)
    high = [
        max(0, (shape[d] - 1) * strides[d] + (kernel[d] - 1) * dilations[d] + 1 - size - low[d])
        for d, size in enumerate(x.shape)
    ]
    if x.stored:
        kernel, strides, dilations, low, high = (
            [sizes[0], *sizes[2:], sizes[1]] for sizes in (kernel, strides, dilations, low, high)
        )
    return (
        f"window_dimensions = {hlo.array(kernel)}, window_strides = {hlo.array(strides)}, "
        f"padding = {hlo.pairs(low, high)}",
        f"window_dilations = {hlo.array(dilations)}",
    )


def _over_windows(
    name: str, operands: Sequence[Value], types: Sequence[Type], attributes: str, regions: list[str]
) -> list[Value]:
    """In the order in which the first operand is stored, which is that of the attributes."""
    if not operands[0].stored:
        return hlo.ops(name, operands, types, attributes, regions)
    operands = [each.channels_last() if each.ndim else each for each in operands]
    types = [Type((shape[0], *shape[2:], shape[1]), dtype) for shape, dtype in types]
    return [each.channels_first() for each in hlo.ops(name, operands, types, attributes, regions)]


def _max_pool(count: int, outs: Sequence[Any], x: Value, *window: Any) -> list[Value]:
    shape, least = tuple(outs[0].shape), hlo.neutral("maximum", x.dtype)
    attributes = ", ".join(_window(count, x, shape, *window[:4]))
    maximum = hlo.combiner("maximum", x.dtype)
    places = _over_windows(
        "reduce_window",
        [x, hlo.positions(x.shape[-count:]).expand(x.shape), least, nowhere()],
        [Type(shape, x.dtype), Type(shape, torch.int64)],
        attributes,
        [first_best("GT", x.dtype)],
    )[1]
    types = [Type(shape, x.dtype)]
    return [*_over_windows("reduce_window", [x, least], types, attributes, [maximum]), places]


def _unpool(count: int, grad: Value, x: Value, places: Value) -> Value:
    def flat(value: Value) -> Value:
        return value.reshape([*value.shape[:-count], math.prod(value.shape[-count:])])

    zeros = flat(hlo.full(0, x.shape, grad.dtype))
    return indexing.scatter(None, zeros, -1, flat(places), flat(grad), "add").reshape(x.shape)


def _max_pool_backward(count: int, out: Any, grad: Value, x: Value, *window: Any) -> Value:
    if set(each(window[3], count)) != {1}:
        return _unpool(count, grad, x, window[-1])
    # Finding the maxima again is cheaper than storing their places.
    regions = [hlo.region([x.dtype] * 2, Value.__ge__), hlo.combiner("add", x.dtype)]
    attributes = _window(count, x, grad.shape, *window[:4])[0]
    operands = [x, grad, hlo.full(0, (), x.dtype)]
    return _over_windows("select_and_scatter", operands, [x.name.type], attributes, regions)[0]


def _adaptive_max_pool(count: int, outs: Sequence[Any], x: Value, sizes: Dims) -> list[Value]:
    places = hlo.positions(x.shape[-count:]).expand(x.shape)
    # The innermost first, so that ties go to the first in row-major order.
    for dim in reversed(range(x.ndim - count, x.ndim)):
        length, size = x.shape[dim], outs[0].shape[dim]
        shape = size, -(-length // size) + 1
        bins = hlo.iota(shape, 0)
        last = ((bins + 1) * length + size - 1) / size - 1
        members = hlo.elementwise("minimum", bins * length / size + hlo.iota(shape, 1), last)
        taken = [indexing.index(None, value, [*[None] * dim, members]) for value in (x, places)]
        result = hlo.replaced(x.shape, dim, size)
        x, places = hlo.ops(
            "reduce",
            [*taken, hlo.neutral("maximum", x.dtype), nowhere()],
            [Type(result, x.dtype), Type(result, torch.int64)],
            f"dimensions = {hlo.array([dim + 1])}",
            [first_best("GT", x.dtype)],
        )
    return [x, places]


# Given an image that is one line along a spatial dimension, and that dimension.
LineOp = Callable[[torch.Tensor, int], torch.Tensor]


def _separable(count: int, x: Value, lengths: Dims, is_backward: bool, apply: LineOp) -> Value:
    """An op that is linear along each spatial dimension alone, whose inputs have these lengths.

    PyTorch's own kernel, applied to the identity, gives the matrix with all its rounding rules.
    """
    x = x.widened()
    for at, length in enumerate(lengths):
        with outside_trace():
            lines = torch.eye(length, dtype=x.dtype)
            matrix = apply(lines.reshape(1, length, *hlo.replaced([1] * count, at, length)), at)
            matrix = matrix.reshape(length, -1)
        x = _apply_along(x, x.ndim - count + at, matrix, is_backward)
    return x


def _apply_along(x: Value, dim: int, matrix: torch.Tensor, is_transposed: bool) -> Value:
    """Only the entries that are not zero count, so a NaN spreads no further than in PyTorch."""
    with outside_trace():
        rows = matrix if is_transposed else matrix.T
        taps = max(1, int(rows.count_nonzero(1).max()))
        places = (rows == 0).byte().argsort(dim=1, stable=True)[:, :taps]
        weights, is_dense = rows.gather(1, places), bool(rows.all())
    if is_dense:
        return hlo.dot(x, literal(rows), ([dim], [1])).move(x.ndim - 1, dim)
    taken = indexing.index(None, x, [*[None] * dim, literal(places)])
    factors = literal(weights).expand(taken.shape, [dim, dim + 1])
    return hlo.where(factors.equals(0), 0, taken * factors).sum([dim + 1])


def _only(values: Dims, count: int, at: int, otherwise: int) -> Dims:
    return hlo.replaced([otherwise] * count, at, each(values, count)[at])


def _average(
    count: int,
    is_backward: bool,
    x: Value,
    source: Value,
    kernel: Dims,
    strides: Dims = (),
    padding: Dims = (0,),
    rounds_up: bool = False,
    counts_padding: bool = True,
    divisor: int | None = None,
) -> Value:
    def apply(line: torch.Tensor, at: int) -> torch.Tensor:
        window = (_only(sizes, count, at, 1) for sizes in (kernel, strides or kernel))
        rest = _only(padding, count, at, 0), rounds_up, counts_padding, divisor and 1
        return getattr(torch.ops.aten, f"avg_pool{count}d")(line, *window, *rest)

    return _separable(count, x, source.shape[-count:], is_backward, apply) / (divisor or 1)


def _resize(
    name: str, count: int, is_backward: bool, x: Value, sizes: Dims, lengths: Dims, *rest: Any
) -> Value:
    flags = [value for value in rest if isinstance(value, bool)]
    scales = rest[len(flags) :]

    def apply(line: torch.Tensor, at: int) -> torch.Tensor:
        own = [scale if dim == at else None for dim, scale in enumerate(scales)]
        return getattr(torch.ops.aten, name).default(line, _only(sizes, count, at, 1), *flags, *own)

    return _separable(count, x, lengths[-count:], is_backward, apply)


def _register_resize(name: str, count: int) -> None:
    forward, backward = (functools.partial(_resize, name, count, each) for each in (False, True))
    lowers(name)(lambda out, x, sizes, *rest: forward(x, sizes, x.shape, *rest))
    if "pool" in name:
        lowers(f"{name}_backward")(
            lambda out, grad, x: backward(grad, grad.shape[-count:], x.shape)
        )
    else:
        lowers(f"{name}_backward")(lambda out, *args: backward(*args))


def _register_pools(count: int) -> None:
    lowers(f"max_pool{count}d_with_indices")(functools.partial(_max_pool, count))
    lowers(f"max_pool{count}d_with_indices_backward")(functools.partial(_max_pool_backward, count))
    lowers(f"adaptive_max_pool{count}d")(functools.partial(_adaptive_max_pool, count))
    lowers(f"adaptive_max_pool{count}d_backward")(lambda out, *args: _unpool(count, *args))
    lowers(f"avg_pool{count}d")(lambda out, x, *args: _average(count, False, x, x, *args))
    lowers(f"avg_pool{count}d_backward")(lambda out, *args: _average(count, True, *args))
    _register_resize(f"_adaptive_avg_pool{count}d", count)


for _count in (2, 3):
    _register_pools(_count)
for _count, _linear in enumerate(("linear", "bilinear", "trilinear"), 1):
    for _name in ("upsample_nearest", "_upsample_nearest_exact", f"upsample_{_linear}"):
        _register_resize(f"{_name}{_count}d", _count)
_register_resize("upsample_bicubic2d", 2)
