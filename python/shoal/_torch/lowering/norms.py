"""Softmax, LayerNorm, GroupNorm and BatchNorm, forward and backward."""

import math
from collections.abc import Sequence
from typing import Any

from . import hlo
from .hlo import Dims, Value, reduce_across
from .reductions import count, moments
from .table import axes, lowers


def _shifted(x: Value, dim: int) -> Value:
    x = x.widened()
    return x - reduce_across("maximum", x, axes(x, dim))


@lowers("_softmax")
def _softmax(out: Any, x: Value, dim: int, *args: Any) -> Value:
    powers = hlo.exp(_shifted(x, dim))
    return powers / reduce_across("add", powers, axes(x, dim))


@lowers("_safe_softmax")
def _safe_softmax(out: Any, x: Value, dim: int, *args: Any) -> Value:
    """Attention's, in which a row that is all masked gives zeros."""
    x = x.to(out.dtype)
    is_masked = reduce_across("maximum", x.widened(), axes(x, dim)).equals(-math.inf)
    return hlo.where(is_masked, 0, _softmax(out, x, dim))


@lowers("_log_softmax")
def _log_softmax(out: Any, x: Value, dim: int, *args: Any) -> Value:
    shifted, dims = _shifted(x, dim), axes(x, dim)
    return shifted - hlo.log(hlo.exp(shifted).sum(dims)).expand(x.shape, hlo.others(x.ndim, dims))


@lowers("_softmax_backward_data")
def _softmax_backward(out: Any, grad: Value, y: Value, dim: int, *args: Any) -> Value:
    grad, y = grad.widened(), y.widened()
    return y * (grad - reduce_across("add", grad * y, axes(y, dim)))


@lowers("_log_softmax_backward_data")
def _log_softmax_backward(out: Any, grad: Value, y: Value, dim: int, *args: Any) -> Value:
    grad = grad.widened()
    return grad - hlo.exp(y.widened()) * reduce_across("add", grad, axes(y, dim))


def _affine(x: Value, weight: Value | None, bias: Value | None, dims: Dims) -> Value:
    x = x if weight is None else x * weight.expand(x.shape, dims)
    return x if bias is None else x + bias.expand(x.shape, dims)


@lowers("native_layer_norm")
def _layer_norm(
    outs: Sequence[Any],
    x: Value,
    shape: Dims,
    weight: Value | None,
    bias: Value | None,
    epsilon: float,
) -> list[Value]:
    rows, dims = range(x.ndim - len(shape)), range(x.ndim - len(shape), x.ndim)
    mean, deviations, squares = moments(x.widened(), dims)
    scale = hlo.rsqrt(squares / count(x, dims) + epsilon)
    y = _affine(deviations * scale.expand(x.shape, rows), weight, bias, dims)
    return [y, mean.reshape(outs[1].shape), scale.reshape(outs[2].shape)]


@lowers("native_layer_norm_backward")
def _layer_norm_backward(
    outs: Any, grad: Value, x: Value, shape: Dims, mean: Value, scale: Value, *rest: Any
) -> list[Value]:
    rows, dims = range(x.ndim - len(shape)), range(x.ndim - len(shape), x.ndim)
    mean, scale = (
        each.reshape(x.shape[: len(rows)]).expand(x.shape, rows) for each in (mean, scale)
    )
    grad, normal = grad.widened(), (x.widened() - mean) * scale
    inner = _affine(grad, rest[0], None, dims)
    drift = reduce_across("add", inner, dims) + normal * reduce_across("add", inner * normal, dims)
    return [(inner - drift / count(x, dims)) * scale, (grad * normal).sum(rows), grad.sum(rows)]


class _Groups:
    """Sums over pixels first and then over a group's channels, so an image needs no reshape."""

    def __init__(self, x: Value, groups: int) -> None:
        self._shape, self._pixels = x.shape, range(2, x.ndim)
        self._split = x.shape[0], groups, x.shape[1] // groups

    def totals(self, x: Value) -> Value:
        return x.sum(self._pixels)

    def mean(self, totals: Value) -> Value:
        return totals.reshape(self._split).sum([2]) / (self._split[2] * math.prod(self._shape[2:]))

    def spread(self, x: Value) -> Value:
        return x.expand(self._split, [0, 1]).reshape(self._shape[:2]).expand(self._shape, [0, 1])


@lowers("native_group_norm")
def _group_norm(
    outs: Any, x: Value, weight: Value | None, bias: Value | None, *rest: Any
) -> list[Value]:
    *_, group_count, epsilon = rest
    x, groups = x.widened(), _Groups(x, group_count)
    mean = groups.mean(groups.totals(x))
    deviations = x - groups.spread(mean)
    scale = hlo.rsqrt(groups.mean(groups.totals(deviations * deviations)) + epsilon)
    return [_affine(deviations * groups.spread(scale), weight, bias, [1]), mean, scale]


@lowers("native_group_norm_backward")
def _group_norm_backward(
    outs: Any, grad: Value, x: Value, mean: Value, scale: Value, weight: Value | None, *rest: Any
) -> list[Value]:
    grad, groups = grad.widened(), _Groups(x, mean.shape[1])
    normal = (x.widened() - groups.spread(mean)) * groups.spread(scale)
    to_weight, to_bias = groups.totals(grad * normal), groups.totals(grad)
    slope, offset = (
        groups.spread(groups.mean(_affine(each, weight, None, [1])))
        for each in (to_weight, to_bias)
    )
    to_x = (_affine(grad, weight, None, [1]) - offset - normal * slope) * groups.spread(scale)
    return [to_x, to_weight.sum([0]), to_bias.sum([0])]


@lowers("native_batch_norm")
def _batch_norm(
    outs: Sequence[Any],
    x: Value,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value,
    running_variance: Value,
    is_training: bool,
    momentum: float,
    epsilon: float,
) -> list[Value | None]:
    """After the op's results come the running statistics, which it writes without saying so."""
    x, dims = x.widened(), hlo.others(x.ndim, [1])
    if not is_training:
        scale = hlo.rsqrt(running_variance.to(x.dtype) + epsilon).expand(x.shape, [1])
        y = _affine((x - running_mean.expand(x.shape, [1])) * scale, weight, bias, [1])
        return [y, *(hlo.full(0, out.shape, out.dtype) for out in outs[1:]), None, None]
    mean, deviations, squares = moments(x, dims)
    scale = hlo.rsqrt(squares / count(x, dims) + epsilon)
    y = _affine(deviations * scale.expand(x.shape, [1]), weight, bias, [1])
    seen = (running_mean, mean), (running_variance, squares / (count(x, dims) - 1))
    return [y, mean, scale, *(old and new * momentum + old * (1 - momentum) for old, new in seen)]


@lowers("native_batch_norm_backward")
def _batch_norm_backward(
    outs: Any,
    grad: Value,
    x: Value,
    weight: Value | None,
    running_mean: Value,
    running_variance: Value,
    mean: Value,
    scale: Value,
    is_training: bool,
    epsilon: float,
    wanted: Any,
) -> list[Value]:
    def spread(channels: Value) -> Value:
        return channels.expand(x.shape, [1])

    x, grad, dims = x.widened(), grad.widened(), hlo.others(x.ndim, [1])
    if not is_training:
        mean, scale = running_mean, hlo.rsqrt(running_variance.to(x.dtype) + epsilon)
    normal = (x - spread(mean)) * spread(scale)
    weight_grad, bias_grad = (grad * normal).sum(dims), grad.sum(dims)
    if is_training:
        size = count(x, dims)
        grad = grad - spread(bias_grad / size) - normal * spread(weight_grad / size)
    scale = scale.to(x.dtype)
    return [grad * spread(scale if weight is None else scale * weight), weight_grad, bias_grad]
