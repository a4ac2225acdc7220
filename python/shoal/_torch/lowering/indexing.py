"""Gathers and scatters. `checks.py` refuses an index that is out of range."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ..._user_code import refusal
from . import hlo
from .hlo import Dims, Operand, Value
from .table import LOWERINGS, axis, lowers

_COMBINERS = {
    **dict.fromkeys(("add", "sum", "mean"), "add"),
    **dict.fromkeys(("multiply", "prod"), "multiply"),
    "amax": "maximum",
    "amin": "minimum",
}


class _Selection(NamedTuple):
    """What a gather reads and a scatter writes."""

    # The operand's dimensions that are indexed, and the indices, which have one shape.
    dims: Dims
    indices: Sequence[Value]
    # Where that shape stands among the operand's other dimensions.
    position: int = 0
    # Dimensions that the operand and the indices share.
    batch: Dims = ()

    def shape(self, x: Value) -> tuple[int, ...]:
        rest = hlo.without(x.shape, [*self.dims, *self.batch])
        return (*rest[: self.position], *self.indices[0].shape, *rest[self.position :])

    def window(self, x: Value) -> Dims:
        count = self.indices[0].ndim
        return hlo.others(len(self.shape(x)), range(self.position, self.position + count))

    def vectors(self) -> Value:
        shape = self.indices[0].shape
        columns = [index.to(torch.int64).reshape([*shape, 1]) for index in self.indices]
        return hlo.concatenate(columns, len(shape))


def _gather(x: Value, selection: _Selection) -> Value:
    dims, indices, _, batch = selection
    if not x.size:
        return hlo.full(0, selection.shape(x), x.dtype)
    numbers = hlo.fields(
        offset_dims=selection.window(x),
        collapsed_slice_dims=dims,
        operand_batching_dims=batch,
        start_indices_batching_dims=batch,
        start_index_map=dims,
    )
    sizes = [1 if dim in dims or dim in batch else size for dim, size in enumerate(x.shape)]
    attributes = (
        f"dimension_numbers = #stablehlo.gather<{numbers}, index_vector_dim = {indices[0].ndim}>, "
        f"slice_sizes = {hlo.array(sizes)}"
    )
    return hlo.op("gather", [x, selection.vectors()], selection.shape(x), attributes=attributes)


def _scatter(x: Value, selection: _Selection, updates: Operand, combine: str | None) -> Value:
    dims, indices, _, batch = selection
    shape = selection.shape(x)
    if isinstance(updates, Value) and updates.ndim > len(shape):
        updates = updates.reshape(updates.shape[updates.ndim - len(shape) :])
    numbers = hlo.fields(
        update_window_dims=selection.window(x),
        inserted_window_dims=dims,
        input_batching_dims=batch,
        scatter_indices_batching_dims=batch,
        scatter_dims_to_operand_dims=dims,
    )
    attributes = (
        "scatter_dimension_numbers = "
        f"#stablehlo.scatter<{numbers}, index_vector_dim = {indices[0].ndim}>"
    )
    operands = [x, selection.vectors(), hlo.full(updates, shape, x.dtype)]
    body = hlo.combiner(combine, x.dtype) if combine else hlo.region([x.dtype] * 2, lambda a, b: b)
    return hlo.op("scatter", operands, x.shape, attributes=attributes, regions=[body])


def _is_mask(index: Value | None) -> bool:
    return index is not None and index.dtype in (torch.bool, torch.uint8)


def _advanced(x: Value, indices: Sequence[Value | None]) -> _Selection:
    if any(map(_is_mask, indices)):
        raise refusal(
            "indexing with a mask gives a shape that depends on the data; use torch.where or "
            "masked_fill, or multiply by the mask"
        )
    given = {dim: index for dim, index in enumerate(indices) if index is not None}
    dims, shape = list(given), hlo.common_shape(given.values())
    wrapped = [
        hlo.where(index < 0, index + x.shape[dim], index).expand(shape)
        for dim, index in given.items()
    ]
    return _Selection(dims, wrapped, dims[0] if dims[-1] - dims[0] < len(dims) else 0)


@lowers("index", "_unsafe_index")
def index(out: Any, x: Value, indices: Sequence[Value | None]) -> Value:
    return _gather(x, _advanced(x, indices))


@lowers("index_put", "_unsafe_index_put", "_index_put_impl")
def index_put(
    out: Any,
    x: Value,
    indices: Sequence[Value | None],
    values: Value,
    accumulate: bool = False,
    unsafe: bool = False,
) -> Value:
    given = [(dim, index) for dim, index in enumerate(indices) if index is not None]
    first, mask = given[0]
    # Under one mask, values that are the same for all that it selects need no dynamic shape.
    trailing = values.shape[max(0, values.ndim - (x.ndim - first - mask.ndim)) :]
    if len(given) == 1 and _is_mask(mask) and values.size == torch.Size(trailing).numel():
        values = values.reshape(trailing).to(x.dtype)
        chosen = mask.to(torch.bool).expand(x.shape, range(first, first + mask.ndim))
        return hlo.where(chosen, x + values if accumulate else values, x)
    return _scatter(x, _advanced(x, indices), values, "add" if accumulate else None)


def _vector(x: Value) -> Value:
    return x if x.ndim else x.reshape([1])


def _along(x: Value, dim: int, index: Value) -> _Selection:
    return _Selection([axis(x, dim)], [_vector(index)], axis(x, dim))


lowers("embedding")(lambda out, table, ids, *args: _gather(table, _Selection([0], [ids])))
lowers("index_select")(
    lambda out, x, dim, index: _gather(_vector(x), _along(x, dim, index)).reshape(out.shape)
)


@lowers("embedding_dense_backward")
def _embedding_backward(
    out: Any, grad: Value, ids: Value, rows: int, padding: int, scales_by_frequency: bool
) -> Value:
    selection, grad = _Selection([0], [ids]), grad.widened()
    if scales_by_frequency:
        counts = _scatter(hlo.full(0, [rows], grad.dtype), selection, 1, "add")
        grad /= _gather(counts, selection).expand(grad.shape, range(ids.ndim))
    if padding >= 0:
        grad = hlo.where(ids.equals(padding).expand(grad.shape, range(ids.ndim)), 0, grad)
    return _scatter(hlo.full(0, out.shape, grad.dtype), selection, grad, "add")


def _index_update(
    combine: str | None, out: Any, x: Value, dim: int, index: Value, new: Operand, alpha: float = 1
) -> Value:
    new = new if alpha == 1 else new * alpha
    return _scatter(_vector(x), _along(x, dim, index), new, combine).reshape(x.shape)


lowers("index_add")(functools.partial(_index_update, "add"))
lowers("index_copy")(functools.partial(_index_update, None))


@lowers("index_fill")
def _index_fill(out: Any, x: Value, dim: int, index: Value, value: Operand) -> Value:
    wrapped = hlo.where(index < 0, index + _vector(x).shape[dim], index)
    return _index_update(None, out, x, dim, wrapped, value)


@lowers("masked_scatter")
def _masked_scatter(out: Any, x: Value, mask: Value, source: Value) -> Value:
    chosen = mask.to(torch.bool).expand(out.shape)
    counts = chosen.reshape([chosen.size]).to(torch.int64)
    places = (LOWERINGS["cumsum"](counts, counts, 0) - 1).reshape(out.shape)
    return hlo.where(chosen, _gather(source.reshape([source.size]), _Selection([0], [places])), x)


@lowers("masked_scatter_backward")
def _masked_scatter_backward(out: Any, grad: Value, mask: Value, shape: Dims) -> Value:
    chosen = mask.expand(grad.shape).reshape([grad.size])
    count, counts = torch.Size(shape).numel(), chosen.to(torch.int64)
    # A scatter drops what lies past the end.
    places = hlo.where(chosen, LOWERINGS["cumsum"](counts, counts, 0) - 1, count)
    flat = hlo.full(0, [count], grad.dtype)
    return _scatter(flat, _Selection([0], [places]), grad.reshape([grad.size]), "add").reshape(
        shape
    )


@lowers("put")
def _put(out: Any, x: Value, places: Value, values: Value, accumulate: bool = False) -> Value:
    flat = x.reshape([x.size])
    return index_put(None, flat, [places], values.reshape(places.shape), accumulate).reshape(
        x.shape
    )


def _pointwise(x: Value, dim: int, index: Value) -> _Selection:
    """As `gather` and `scatter` select: the other coordinates are those of the index."""
    batch = [d for d in range(x.ndim) if d != dim and x.shape[d] == index.shape[d]]
    dims = hlo.others(x.ndim, batch)
    return _Selection(
        dims, [index if d == dim else hlo.iota(index.shape, d) for d in dims], 0, batch
    )


@lowers("gather")
def gather(out: Any, x: Value, dim: int, index: Value, sparse_grad: bool = False) -> Value:
    if not index.size:
        return hlo.full(0, index.shape, x.dtype)
    selection = _pointwise(_vector(x), axis(x, dim), _vector(index))
    return _gather(_vector(x), selection).reshape(index.shape)


@lowers("scatter", "scatter_reduce")
def scatter(
    out: Any,
    x: Value,
    dim: int,
    index: Value,
    source: Operand,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    if not index.size:
        return x
    shape, dim, x, index = x.shape, axis(x, dim), _vector(x), _vector(index)
    selection, combine = _pointwise(x, dim, index), _COMBINERS.get(reduce or "")
    if isinstance(source, Value):
        source = _vector(source)
        for each, size in enumerate(index.shape):
            source = source.slice(each, 0, size)
    if combine and not include_self:
        x = _scatter(x, selection, hlo.neutral(combine, x.dtype), None)
    result = _scatter(x, selection, source, combine)
    if reduce == "mean":
        counts = _scatter(hlo.full(int(include_self), x.shape, x.dtype), selection, 1, "add")
        counts = hlo.elementwise("maximum", counts, 1)
        if not x.dtype.is_floating_point:
            result -= (result % counts + counts) % counts
        result /= counts
    return result.reshape(shape)


lowers("scatter_add")(functools.partial(scatter, reduce="add"))


def _class_weights(
    scores: Value, target: Value, weight: Value | None, ignored: int
) -> tuple[Value, Value]:
    """Where each row's class is, and how much the row counts."""
    dtype = hlo.math_type(scores.dtype)
    classes, target = min(1, scores.ndim - 1), target.to(torch.int64)
    target = target.reshape(hlo.without(scores.shape, [classes]))
    spread = target.expand(scores.shape, hlo.others(scores.ndim, [classes]))
    counted = hlo.full(1, (), dtype) if weight is None else index(None, weight, [target]).to(dtype)
    is_class = hlo.iota(scores.shape, classes).equals(spread) & spread.differs(ignored)
    return is_class, hlo.where(target.equals(ignored), 0, counted)


_NONE, _MEAN = 0, 1


@lowers("nll_loss_forward", "nll_loss2d_forward")
def _nll_loss(
    outs: Any, scores: Value, target: Value, weight: Value | None, reduction: int, ignored: int
) -> tuple[Value, Value]:
    is_class, weights = _class_weights(scores, target, weight, ignored)
    # A masked sum fuses with the softmax before it, where a gather would need all of that stored.
    losses = -hlo.where(is_class, scores.widened(), 0).sum([min(1, scores.ndim - 1)]) * weights
    if reduction == _NONE and losses.ndim:
        return losses, hlo.full(0, (), losses.dtype)
    total, count = losses.sum(range(losses.ndim)), weights.sum(range(losses.ndim))
    return total / count if reduction == _MEAN else total, count


@lowers("nll_loss_backward", "nll_loss2d_backward")
def _nll_loss_backward(
    out: Any,
    grad: Value,
    scores: Value,
    target: Value,
    weight: Value | None,
    reduction: int,
    ignored: int,
    count: Value,
) -> Value:
    is_class, weights = _class_weights(scores, target, weight, ignored)
    rows = -weights * (grad.widened() / count if reduction == _MEAN else grad.widened())
    spread = rows.expand(scores.shape, hlo.others(scores.ndim, [min(1, scores.ndim - 1)]))
    return hlo.where(is_class, spread, 0)
