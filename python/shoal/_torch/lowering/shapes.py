"""Views, and ops that only move elements."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..._user_code import refusal
from . import hlo, indexing
from .hlo import Dims, Operand, Value
from .table import axis, lowers

_RESHAPES = (
    *("view", "_unsafe_view", "_reshape_alias", "reshape", "squeeze", "unsqueeze", "alias"),
    *("detach", "view_of", "split_dim", "collapse_view", "lift_fresh"),
)


@lowers(*_RESHAPES)
def _reshape(out: Any, x: Value, *args: Any) -> Value:
    if out.dtype == x.dtype:
        return x.reshape(out.shape)
    # A view as another type. StableHLO gives the pieces of an element a dimension of their own.
    if out.dtype.itemsize > x.dtype.itemsize:
        x = x.reshape([*out.shape, out.dtype.itemsize // x.dtype.itemsize])
        return hlo.op("bitcast_convert", [x], out.shape, out.dtype)
    pieces = x.dtype.itemsize // out.dtype.itemsize
    shape = [*x.shape, pieces] if pieces > 1 else x.shape
    return hlo.op("bitcast_convert", [x], shape, out.dtype).reshape(out.shape)


def _order(x: Value, *args: Any) -> list[int]:
    """The permutation of `t`, `transpose` or `permute`."""
    if len(args) == 1:
        return [axis(x, dim) for dim in args[0]]
    dims = list(range(x.ndim))
    if dims:
        first, second = args or (0, -1)
        dims[first], dims[second] = dims[second], dims[first]
    return dims


lowers("t", "transpose", "permute")(lambda out, x, *args: x.permute(_order(x, *args)))
lowers("expand")(lambda out, x, *args, **kwargs: x.expand(out.shape))
lowers("broadcast_in_dim")(lambda out, x, shape, dims: x.expand(shape, dims))
lowers("flip", "rev")(lambda out, x, dims: x.reverse([axis(x, d) for d in dims]) if x.ndim else x)


def _range(x: Value, dim: int, start: int | None, end: int | None, step: int) -> range:
    chosen = range(x.shape[dim])[start:end:step]
    return chosen if chosen else range(0)


@lowers("slice")
def _slice(
    out: Any, x: Value, dim: int = 0, start: int | None = 0, end: int | None = None, step: int = 1
) -> Value:
    chosen = _range(x, dim, start, end, step)
    return x.slice(axis(x, dim), chosen.start, chosen.stop, chosen.step)


@lowers("select")
def _select(out: Any, x: Value, dim: int, index: int) -> Value:
    dim, index = axis(x, dim), index % x.shape[dim]
    return x.slice(dim, index, index + 1).reshape(hlo.without(x.shape, [dim]))


@lowers("split", "split_with_sizes", "unsafe_split", "unsafe_split_with_sizes")
def _split(outs: Sequence[Any], x: Value, sizes: Any, dim: int = 0) -> list[Value]:
    ends = [0, *itertools.accumulate(out.shape[dim] for out in outs)]
    return [x.slice(axis(x, dim), start, stop) for start, stop in itertools.pairwise(ends)]


lowers("unbind")(lambda outs, x, dim=0: [_select(None, x, dim, at) for at in range(len(outs))])


@lowers("cat")
def _cat(out: Any, parts: Sequence[Value], dim: int = 0) -> Value:
    filled = [part.to(out.dtype) for part in parts if part.size]
    return hlo.concatenate(filled, dim % out.ndim) if filled else hlo.full(0, out.shape, out.dtype)


@lowers("stack")
def _stack(out: Any, parts: Sequence[Value], dim: int = 0) -> Value:
    shape = hlo.replaced(out.shape, dim % out.ndim, 1)
    return _cat(out, [part.reshape(shape) for part in parts], dim)


@lowers("repeat")
def _repeat(out: Any, x: Value, counts: Dims) -> Value:
    x = x.reshape([1] * (len(counts) - x.ndim) + list(x.shape))
    shape = [size for pair in zip(counts, x.shape, strict=True) for size in pair]
    return x.expand(shape, range(1, len(shape), 2)).reshape(out.shape)


@lowers("constant_pad_nd")
def _pad(out: Any, x: Value, amounts: Dims, value: Operand = 0) -> Value:
    amounts = [*amounts, *[0] * (2 * x.ndim - len(amounts))]
    return hlo.pad(x, value, amounts[-2::-2], amounts[::-2])


@lowers(*(f"replication_pad{count}d_backward" for count in (1, 2, 3)))
def _replication_backward(out: Any, grad: Value, x: Value, amounts: Dims) -> Value:
    for dim, before in zip(reversed(range(x.ndim)), amounts[::2], strict=False):
        places = hlo.elementwise("maximum", hlo.iota([grad.shape[dim]], 0) - before, 0)
        places = hlo.elementwise("minimum", places, x.shape[dim] - 1)
        zeros = hlo.full(0, hlo.replaced(grad.shape, dim, x.shape[dim]), grad.dtype)
        grad = indexing.index_put(None, zeros, [*[None] * dim, places], grad, accumulate=True)
    return grad


def _spread(part: Value, dim: int, length: int, chosen: range) -> Value:
    """Zeros, with the part at the chosen places."""
    none = [0] * part.ndim
    low, high = chosen.start, length - (chosen[-1] + 1 if chosen else 0)
    amounts = (hlo.replaced(none, dim, amount) for amount in (low, high, chosen.step - 1))
    return hlo.pad(part, 0, *amounts)


@lowers("slice_backward")
def _slice_backward(
    out: Any, grad: Value, shape: Dims, dim: int, start: int, end: int, step: int
) -> Value:
    chosen = range(shape[dim])[start:end:step] or range(0)
    return _spread(grad, axis(grad, dim), shape[dim], chosen)


@lowers("select_backward")
def _select_backward(out: Any, grad: Value, shape: Dims, dim: int, index: int) -> Value:
    dim, index = dim % len(shape), index % shape[dim]
    return _spread(
        grad.reshape(hlo.replaced(shape, dim, 1)), dim, shape[dim], range(index, index + 1)
    )


@lowers("slice_scatter")
def _slice_scatter(
    out: Any,
    x: Value,
    part: Value,
    dim: int = 0,
    start: int | None = 0,
    end: int | None = None,
    step: int = 1,
) -> Value:
    dim, length, chosen = axis(x, dim), x.shape[dim], _range(x, dim, start, end, step)
    if len(chosen) == length:
        return part
    is_chosen = _spread(hlo.full(True, [len(chosen)], torch.bool), 0, length, chosen)
    return hlo.where(is_chosen.expand(x.shape, [dim]), _spread(part, dim, length, chosen), x)


@lowers("select_scatter")
def _select_scatter(out: Any, x: Value, part: Value, dim: int, index: int) -> Value:
    dim, index = axis(x, dim), index % x.shape[dim]
    spread = part.expand(x.shape, hlo.others(x.ndim, [dim]))
    return hlo.where(hlo.iota(x.shape, dim).equals(index), spread, x)


@lowers("diagonal")
def _diagonal(out: Any, x: Value, offset: int = 0, first: int = 0, second: int = 1) -> Value:
    dims = [axis(x, first), axis(x, second)]
    along = hlo.iota(out.shape[-1:], 0)
    moved = x.permute([*hlo.others(x.ndim, dims), *dims])
    indices = [along + max(-offset, 0), along + max(offset, 0)]
    return indexing.index(out, moved, [*[None] * (x.ndim - 2), *indices])


@lowers("unfold")
def _unfold(out: Any, x: Value, dim: int, size: int, step: int) -> Value:
    if not x.ndim:
        return x.expand(out.shape)
    dim = axis(x, dim)
    shape = out.shape[dim], size
    places = hlo.iota(shape, 0) * step + hlo.iota(shape, 1)
    return indexing.index(None, x, [*[None] * dim, places]).move(dim + 1, x.ndim)


def strided(x: Value, layout: Any, view: Any) -> Value:
    """`as_strided`, which depends on how the two PyTorch tensors lie in memory."""

    def steps(tensor: Any) -> list[tuple[int, int]]:
        return [pair for pair in zip(tensor.shape, tensor.stride(), strict=True) if pair[0] != 1]

    start = view.storage_offset() - layout.storage_offset()
    if start == 0 and steps(view) == steps(layout):
        return x.reshape(view.shape)
    order = sorted(range(x.ndim), key=lambda dim: -layout.stride(dim))
    last = start + sum((size - 1) * stride for size, stride in steps(view))
    is_dense = all(
        layout.stride(dim) == math.prod(x.shape[inner] for inner in order[at + 1 :])
        for at, dim in enumerate(order)
        if x.shape[dim] > 1
    )
    if not is_dense or start < 0 or last >= x.size:
        raise refusal("as_strided may only view the elements of a dense tensor; copy it first")
    places = hlo.full(start, view.shape, torch.int64)
    for dim, stride in enumerate(view.stride()):
        places += hlo.iota(view.shape, dim) * stride
    return indexing.index(None, x.permute(order).reshape([x.size]), [places])


def write_through(
    name: str, args: Sequence[Any], view: Callable[[Value], Value], base: Value, new: Value
) -> Value:
    """The base, once its view has been given new values. `args` follow the base in the view op."""
    if name in _RESHAPES or (name == "expand" and new.size == base.size):
        return _reshape(base, new)
    if name in ("t", "transpose", "permute"):
        order = _order(base, *args)
        return new.permute([order.index(dim) for dim in range(base.ndim)])
    if name in ("slice", "select"):
        return (_slice_scatter if name == "slice" else _select_scatter)(None, base, new, *args)
    places = view(hlo.positions(base.shape))
    return indexing.index_put(None, base.reshape([base.size]), [places], new).reshape(base.shape)
