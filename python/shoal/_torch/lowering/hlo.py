"""StableHLO's ops as Python functions. Operators broadcast, and take Python numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
import torch

from . import text
from .text import Name, Shape, Type

Operand: TypeAlias = "Value | bool | int | float"
Dims = Sequence[int]


def _operator(op: str, is_reversed: bool = False) -> Callable[["Value", Operand], "Value"]:
    def method(self: "Value", other: Operand) -> "Value":
        return elementwise(op, other, self) if is_reversed else elementwise(op, self, other)

    return method


def _comparison(direction: str) -> Callable[["Value", Operand], "Value"]:
    return lambda self, other: compare(direction, self, other)


class Value:
    __slots__ = ("dtype", "name", "reshaped_from", "shape", "stored")

    def __init__(self, name: Name) -> None:
        self.name = name
        self.shape, self.dtype = name.type
        self.reshaped_from: Value | None = None
        # If it is best computed with its dimension 1 last: the tensor in that order.
        self.stored: Value | None = None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def to(self, dtype: torch.dtype) -> "Value":
        return self if dtype == self.dtype else pointwise("convert", [self], dtype)

    def channels_last(self) -> "Value":
        return self.stored or self.move(1, self.ndim - 1)

    def channels_first(self) -> "Value":
        """The reverse. What is computed from the result, point by point, keeps this one's order."""
        moved = self.move(self.ndim - 1, 1)
        moved.stored = None if moved is self else self
        return moved

    def to_memory(self, order: Dims) -> "Value":
        """With its dimensions in that order, if one is given."""
        is_channels_last = list(order) == _stored_order(self)
        return self.channels_last() if is_channels_last else self.permute(order or range(self.ndim))

    def from_memory(self, order: Dims) -> "Value":
        """The reverse."""
        if self.ndim > 3 and list(order) == _stored_order(self):
            return self.channels_first()
        return self.permute([order.index(dim) for dim in range(self.ndim)]) if order else self

    def widened(self) -> "Value":
        return self.to(math_type(self.dtype))

    def reshape(self, shape: Iterable[int]) -> "Value":
        source, shape = self.reshaped_from or self, tuple(shape)
        if shape == source.shape:
            return source
        reshaped = op("reshape", [source], shape)
        reshaped.reshaped_from = source
        return reshaped

    def permute(self, dims: Dims) -> "Value":
        if list(dims) == list(range(self.ndim)):
            return self
        shape = [self.shape[dim] for dim in dims]
        return op("transpose", [self], shape, attributes=f"permutation = {array(dims)}")

    def move(self, source: int, target: int) -> "Value":
        dims = [dim for dim in range(self.ndim) if dim != source]
        return self.permute([*dims[:target], source, *dims[target:]])

    def expand(self, shape: Iterable[int], dims: Dims | None = None) -> "Value":
        """Its dimensions become `dims`, by default the last ones."""
        shape = tuple(shape)
        dims = range(len(shape) - self.ndim, len(shape)) if dims is None else dims
        if shape == self.shape and list(dims) == list(range(self.ndim)):
            return self
        attributes = f"broadcast_dimensions = {array(dims)}"
        return op("broadcast_in_dim", [self], shape, attributes=attributes)

    def slice(self, dim: int, start: int, stop: int, step: int = 1) -> "Value":
        if (start, stop, step) == (0, self.shape[dim], 1):
            return self
        if self.stored:
            return self.stored.slice(_stored_dim(self, dim), start, stop, step).channels_first()
        attributes = (
            f"start_indices = {array(replaced([0] * self.ndim, dim, start))}, "
            f"limit_indices = {array(replaced(self.shape, dim, stop))}, "
            f"strides = {array(replaced([1] * self.ndim, dim, step))}"
        )
        shape = replaced(self.shape, dim, len(range(start, stop, step)))
        return op("slice", [self], shape, attributes=attributes)

    def reverse(self, dims: Dims) -> "Value":
        return op("reverse", [self], self.shape, attributes=f"dimensions = {array(dims)}")

    def sum(self, dims: Dims) -> "Value":
        return reduce("add", self, dims)

    def __neg__(self) -> "Value":
        return elementwise("negate", self)

    def __invert__(self) -> "Value":
        return elementwise("not", self)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __mod__ = _operator("remainder")
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rshift__ = _operator("shift_left"), _operator("shift_right_logical")
    __lt__, __le__ = _comparison("LT"), _comparison("LE")
    __gt__, __ge__ = _comparison("GT"), _comparison("GE")
    equals, differs = _comparison("EQ"), _comparison("NE")


class Number(Value):
    """Stands for a Python number, such as `example`."""

    __slots__ = ("example",)

    def __init__(self, name: Name, example: float) -> None:
        super().__init__(name)
        self.example = example


def _stored_order(x: Value) -> list[int]:
    return [0, *range(2, x.ndim), 1]


def _stored_dim(x: Value, dim: int) -> int:
    return _stored_order(x).index(dim % x.ndim)


def math_type(dtype: torch.dtype) -> torch.dtype:
    """PyTorch computes on 16-bit floats in 32 bits, and rounds once."""
    return torch.float32 if dtype in (torch.float16, torch.bfloat16) else dtype


def replaced(items: Sequence[int], at: int, value: int) -> Shape:
    return (*items[:at], value, *items[at + 1 :])


def without(items: Sequence[int], dims: Dims) -> Shape:
    return tuple(item for dim, item in enumerate(items) if dim not in dims)


def others(count: int, dims: Dims) -> Shape:
    return without(range(count), dims)


def array(items: Iterable[int]) -> str:
    joined = ", ".join(map(str, items))
    return f"array<i64: {joined}>" if joined else "array<i64>"


def pairs(low: Dims, high: Dims) -> str:
    rows = [list(pair) for pair in zip(low, high, strict=True)]
    return f"dense<{rows}> : tensor<{len(rows)}x2xi64>"


def fields(**lists: Dims) -> str:
    return ", ".join(f"{name} = {list(dims)}" for name, dims in lists.items() if dims)


def ops(
    name: str,
    operands: Sequence[Value],
    types: Sequence[Type],
    attributes: str = "",
    regions: Sequence[str] = (),
) -> list[Value]:
    name = name if "." in name else f"stablehlo.{name}"
    names = [operand.name for operand in operands]
    return list(map(Value, text.current().add_op(name, names, types, attributes, regions)))


def op(
    name: str,
    operands: Sequence[Value],
    shape: Iterable[int],
    dtype: torch.dtype | None = None,
    attributes: str = "",
    regions: Sequence[str] = (),
) -> Value:
    type = Type(tuple(shape), dtype or operands[0].dtype)
    return ops(name, operands, [type], attributes, regions)[0]


def pointwise(
    name: str, operands: Sequence[Value], dtype: torch.dtype, attributes: str = ""
) -> Value:
    if not any(operand.stored for operand in operands):
        return op(name, operands, operands[0].shape, dtype, attributes)
    stored = [operand.channels_last() for operand in operands]
    return op(name, stored, stored[0].shape, dtype, attributes).channels_first()


def region(dtypes: Sequence[torch.dtype], body: Callable[..., Value | Sequence[Value]]) -> str:
    def named(*arguments: Name) -> list[Name]:
        results = body(*map(Value, arguments))
        return [value.name for value in ([results] if isinstance(results, Value) else results)]

    return text.current().region(dtypes, named)


def combiner(name: str, dtype: torch.dtype) -> str:
    return region([dtype, dtype], lambda a, b: elementwise(name, a, b))


def _literal(number: float, dtype: torch.dtype) -> str:
    if dtype == torch.bool:
        return str(bool(number)).lower()
    if not dtype.is_floating_point:
        least, count = torch.iinfo(dtype).min, 1 << 8 * dtype.itemsize
        return str((int(number) - least) % count + least)
    kind: Any = ml_dtypes.bfloat16 if dtype == torch.bfloat16 else f"f{dtype.itemsize}"
    with np.errstate(over="ignore"):
        return f"0x{np.array(float(number)).astype(kind).view(f'u{dtype.itemsize}').item():X}"


def full(value: Operand, shape: Iterable[int], dtype: torch.dtype) -> Value:
    if not isinstance(value, Value):
        attributes = f"value = dense<{_literal(value, dtype)}> : {Type((), dtype)}"
        value = op("constant", [], (), dtype, attributes)
    return value.to(dtype).expand(shape)


def constant(data: bytes, shape: Shape, dtype: torch.dtype) -> Value:
    if not data:
        return full(0, shape, dtype)
    # MLIR packs the bits of i1.
    stored = torch.uint8 if dtype == torch.bool else dtype
    attributes = f'value = dense<"0x{data.hex()}"> : {Type(shape, stored)}'
    return op("constant", [], shape, stored, attributes).to(dtype)


def iota(shape: Iterable[int], dim: int, dtype: torch.dtype = torch.int64) -> Value:
    return op("iota", [], shape, dtype, f"iota_dimension = {dim} : i64")


def positions(shape: Shape, dtype: torch.dtype = torch.int64) -> Value:
    """Each element's place in row-major order."""
    total = full(0, shape, dtype)
    for dim in range(len(shape)):
        total += iota(shape, dim, dtype) * math.prod(shape[dim + 1 :])
    return total


def common_shape(operands: Iterable[Operand]) -> Shape:
    shapes = {operand.shape for operand in operands if isinstance(operand, Value)}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)


def _aligned(operands: Sequence[Operand], shape: Shape) -> list[Value]:
    dtype = next(operand.dtype for operand in operands if isinstance(operand, Value))
    return [full(operand, shape, dtype) for operand in operands]


def elementwise(name: str, *operands: Operand) -> Value:
    """In the type of the first tensor."""
    aligned = _aligned(operands, common_shape(operands))
    return pointwise(name, aligned, aligned[0].dtype)


def compare(direction: str, a: Operand, b: Operand) -> Value:
    shape = common_shape([a, b])
    attributes = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
    return pointwise("compare", _aligned([a, b], shape), torch.bool, attributes)


def where(condition: Value, a: Operand, b: Operand) -> Value:
    shape = common_shape([condition, a, b])
    choices = _aligned([a, b], shape)
    return pointwise("select", [condition.expand(shape), *choices], choices[0].dtype)


def unary(name: str) -> Callable[[Value], Value]:
    return lambda x: elementwise(name, x)


exp, log, sqrt, rsqrt = unary("exponential"), unary("log"), unary("sqrt"), unary("rsqrt")
tanh, sigmoid, erf, floor = unary("tanh"), unary("logistic"), unary("chlo.erf"), unary("floor")


def neutral(name: str, dtype: torch.dtype) -> Value:
    if name in ("maximum", "minimum") and dtype != torch.bool:
        limits = None if dtype.is_floating_point else torch.iinfo(dtype)
        least, most = (limits.min, limits.max) if limits else (-math.inf, math.inf)
        return full(least if name == "maximum" else most, (), dtype)
    return full(name in ("multiply", "and", "minimum"), (), dtype)


def reduce(name: str, x: Value, dims: Dims) -> Value:
    if not dims:
        return x
    if x.stored:
        kept = [dim for dim in _stored_order(x) if dim not in dims]
        reduced = reduce(name, x.stored, [_stored_dim(x, dim) for dim in dims])
        return reduced.permute([kept.index(dim) for dim in sorted(kept)])
    return op(
        "reduce",
        [x, neutral(name, x.dtype)],
        without(x.shape, dims),
        attributes=f"dimensions = {array(sorted(dims))}",
        regions=[combiner(name, x.dtype)],
    )


def reduce_across(name: str, x: Value, dims: Dims) -> Value:
    """The reduction, spread again over the dimensions that it took."""
    return reduce(name, x, dims).expand(x.shape, others(x.ndim, dims))


def pad(x: Value, fill: Operand, low: Dims, high: Dims, interior: Dims | None = None) -> Value:
    interior = interior or [0] * x.ndim
    shape = [
        before + size + max(size - 1, 0) * between + after
        for size, before, after, between in zip(x.shape, low, high, interior, strict=True)
    ]
    attributes = (
        f"edge_padding_low = {array(low)}, edge_padding_high = {array(high)}, "
        f"interior_padding = {array(interior)}"
    )
    return op("pad", [x, full(fill, (), x.dtype)], shape, attributes=attributes)


def concatenate(parts: Sequence[Value], dim: int) -> Value:
    if len(parts) == 1:
        return parts[0]
    if any(part.stored for part in parts):
        last = [part.channels_last() for part in parts]
        return concatenate(last, _stored_dim(parts[0], dim)).channels_first()
    shape = replaced(parts[0].shape, dim, sum(part.shape[dim] for part in parts))
    return op("concatenate", parts, shape, attributes=f"dimension = {dim} : i64")


def precision(operand: Value, kind: str) -> str:
    """StableHLO's default lets a GPU round f32 operands. PyTorch's flags say whether it may."""
    function = text.current()
    if operand.dtype != torch.float32 or (function.is_on_gpu and kind in function.tf32_kinds):
        return ""
    return ", precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]"


def dot(
    a: Value, b: Value, summed: tuple[Dims, Dims], batch: tuple[Dims, Dims] = ((), ())
) -> Value:
    """Its dimensions are the batch, the rest of `a`, and the rest of `b`. It sums unrounded."""
    shape = (
        *(a.shape[dim] for dim in batch[0]),
        *without(a.shape, [*batch[0], *summed[0]]),
        *without(b.shape, [*batch[1], *summed[1]]),
    )
    numbers = fields(
        lhs_batching_dimensions=batch[0],
        rhs_batching_dimensions=batch[1],
        lhs_contracting_dimensions=summed[0],
        rhs_contracting_dimensions=summed[1],
    )
    attributes = f"dot_dimension_numbers = #stablehlo.dot<{numbers}>" + precision(a, "matmul")
    return op("dot_general", [a, b], shape, math_type(a.dtype), attributes)
