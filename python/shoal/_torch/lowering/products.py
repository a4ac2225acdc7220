"""Matrix products and convolutions."""

from collections.abc import Callable
from typing import Any, NamedTuple

from . import hlo, text
from .hlo import Dims, Value
from .table import each, lowers


@lowers("mm", "mv", "dot", "vdot")
def _product(out: Any, a: Value, b: Value) -> Value:
    return hlo.dot(a, b, ([a.ndim - 1], [0]))


@lowers("bmm")
def _batched_product(out: Any, a: Value, b: Value) -> Value:
    # `matmul` merges batch and heads, which would cost a copy of each transposed operand.
    a_whole, b_whole = a.reshaped_from or a, b.reshaped_from or b
    if (
        a_whole.shape[:-2] == b_whole.shape[:-2]
        and (a_whole.shape[-2:], b_whole.shape[-2:]) == (a.shape[1:], b.shape[1:])
        and a.size * b.size
    ):
        a, b = a_whole, b_whole
    batch = range(a.ndim - 2)
    return hlo.dot(a, b, ([a.ndim - 1], [a.ndim - 2]), (batch, batch)).reshape(out.shape)


def _adding(product: Callable[[Any, Value, Value], Value]) -> Callable[..., Value]:
    def lowering(
        out: Any, x: Value, a: Value, b: Value, beta: float = 1, alpha: float = 1
    ) -> Value:
        result = product(out, a, b)
        result = result if alpha == 1 else result * alpha
        x = x.to(result.dtype)
        return result if beta == 0 else result + (x if beta == 1 else x * beta)

    return lowering


lowers("addmm", "addmv")(_adding(_product))
lowers("baddbmm")(_adding(_batched_product))
lowers("addbmm")(_adding(lambda out, a, b: hlo.dot(a, b, ([0, 2], [0, 1]))))


class _Geometry(NamedTuple):
    """Of a convolution that is not transposed."""

    strides: Dims
    padding: Dims
    dilations: Dims
    groups: int

    @staticmethod
    def of(
        weight: Value, strides: Dims, padding: Dims, dilations: Dims, groups: int
    ) -> "_Geometry":
        count = weight.ndim - 2
        return _Geometry(each(strides, count), each(padding, count), each(dilations, count), groups)


def _convolve(
    lhs: Value, rhs: Value, shape: Dims, layouts: tuple[Any, Any, Any], low: Dims, **window: Any
) -> Value:
    """The padding after each dimension follows from the result's shape."""
    ones = [1] * len(low)
    strides = window.get("strides", ones)
    lhs_dilations, rhs_dilations = window.get("lhs_dilations", ones), window["rhs_dilations"]
    high = [
        (shape[2 + d] - 1) * strides[d]
        + (rhs.shape[2 + d] - 1) * rhs_dilations[d]
        - (lhs.shape[2 + d] - 1) * lhs_dilations[d]
        - low[d]
        for d in range(len(low))
    ]
    # Features go last, where the CPU copies long runs and a GPU's tensor cores want them.
    lhs_dims, rhs_dims, dims = (
        f"[{', '.join([first, *map(str, range(len(low))), second])}]" for first, second in layouts
    )
    attributes = (
        f"dimension_numbers = #stablehlo.conv<{lhs_dims}x{rhs_dims}->{dims}>, "
        f"window_strides = {hlo.array(strides)}, padding = {hlo.pairs(low, high)}, "
        f"lhs_dilation = {hlo.array(lhs_dilations)}, rhs_dilation = {hlo.array(rhs_dilations)}, "
        f"feature_group_count = {window.get('feature_groups', 1)} : i64, "
        f"batch_group_count = {window.get('batch_groups', 1)} : i64{hlo.precision(lhs, 'conv')}"
    )
    operands, stored = [lhs.channels_last(), rhs.channels_last()], [shape[0], *shape[2:], shape[1]]
    # cuDNN writes only the operands' type.
    dtype = lhs.dtype if text.current().is_on_gpu else hlo.math_type(lhs.dtype)
    result = hlo.op("convolution", operands, stored, dtype, attributes)
    # A weight's gradient must end in the weight's own order.
    return result.move(result.ndim - 1, 1) if layouts[2] == "fb" else result.channels_first()


def _forward(x: Value, weight: Value, shape: Dims, geometry: _Geometry) -> Value:
    strides, padding, dilations, groups = geometry
    window = {"strides": strides, "rhs_dilations": dilations, "feature_groups": groups}
    return _convolve(x, weight, shape, ("bf", "oi", "bf"), padding, **window)


def _to_input(y: Value, weight: Value, shape: Dims, geometry: _Geometry) -> Value:
    strides, padding, dilations, groups = geometry
    outputs, inputs, *kernel = weight.shape
    if groups > 1:
        weight = weight.reshape([groups, outputs // groups, inputs, *kernel]).move(0, 1)
        weight = weight.reshape([outputs // groups, groups * inputs, *kernel])
    low = [(size - 1) * dilations[d] - padding[d] for d, size in enumerate(kernel)]
    window = {"lhs_dilations": strides, "rhs_dilations": dilations, "feature_groups": groups}
    flipped = weight.reverse(range(2, weight.ndim))
    return _convolve(y, flipped, shape, ("bf", "io", "bf"), low, **window)


def _to_weight(x: Value, y: Value, shape: Dims, geometry: _Geometry) -> Value:
    strides, padding, dilations, groups = geometry
    window = {"strides": dilations, "rhs_dilations": strides, "batch_groups": groups}
    return _convolve(x, y, shape, ("fb", "io", "fb"), padding, **window)


@lowers("convolution", "_convolution")
def _convolution(
    out: Any,
    x: Value,
    weight: Value,
    bias: Value | None,
    strides: Dims,
    padding: Dims,
    dilations: Dims,
    is_transposed: bool,
    output_padding: Dims,
    groups: int,
    *hints: bool,
) -> Value:
    geometry = _Geometry.of(weight, strides, padding, dilations, groups)
    y = (_to_input if is_transposed else _forward)(x, weight, out.shape, geometry)
    return y if bias is None else y + bias.expand(y.shape, [1])


@lowers("convolution_backward")
def _convolution_backward(
    outs: Any,
    grad: Value,
    x: Value,
    weight: Value,
    bias_shape: Any,
    strides: Dims,
    padding: Dims,
    dilations: Dims,
    is_transposed: bool,
    output_padding: Dims,
    groups: int,
    wanted: Any,
) -> list[Value]:
    geometry = _Geometry.of(weight, strides, padding, dilations, groups)
    return [
        (_forward if is_transposed else _to_input)(grad, weight, x.shape, geometry),
        _to_weight(*((grad, x) if is_transposed else (x, grad)), weight.shape, geometry),
        grad.widened().sum(hlo.others(grad.ndim, [1])),
    ]
