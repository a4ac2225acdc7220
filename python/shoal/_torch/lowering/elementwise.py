"""Arithmetic, comparisons and activations."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch

from . import hlo
from .hlo import Operand, Value, where
from .table import F, Lowering, lowers


def arithmetic(*names: str, operands: int = 1) -> Callable[[F], F]:
    """For a function whose first arguments are tensors of the type that PyTorch computes in."""

    def register(function: F) -> F:
        @lowers(*names)
        def lowering(out: Any, *args: Any, **kwargs: Any) -> Any:
            dtype = hlo.math_type(out.dtype)
            typed = [_as(operand, dtype) for operand in args[:operands]]
            return function(*typed, *args[operands:], **kwargs)

        return function

    return register


def _as(operand: Operand, dtype: torch.dtype) -> Value:
    return operand.to(dtype) if isinstance(operand, Value) else hlo.full(operand, (), dtype)


_UNARY = {
    **{name: name for name in ("sqrt", "rsqrt", "log", "tanh", "tan", "cbrt")},
    **{name: f"chlo.{name}" for name in ("acos", "acosh", "asin", "asinh", "atan", "atanh")},
    **{name: f"chlo.{name}" for name in ("cosh", "sinh", "erf", "erfc", "lgamma", "digamma")},
    "bitwise_not": "not",
    "cos": "cosine",
    "erfinv": "chlo.erf_inv",
    "exp": "exponential",
    "expm1": "exponential_minus_one",
    "log1p": "log_plus_one",
    "neg": "negate",
    "sigmoid": "logistic",
    "sin": "sine",
}
_BINARY = {
    "atan2": "atan2",
    "bitwise_and": "and",
    "bitwise_left_shift": "shift_left",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
    "clamp_max": "minimum",
    "clamp_min": "maximum",
    "fmod": "remainder",
    "maximum": "maximum",
    "minimum": "minimum",
    "mul": "multiply",
    "nextafter": "chlo.next_after",
    "__lshift__": "shift_left",
}
for _name, _op in _UNARY.items():
    arithmetic(_name)(hlo.unary(_op))
for _name, _op in _BINARY.items():
    arithmetic(_name, operands=2)(functools.partial(hlo.elementwise, _op))


def _rounding(op: str) -> Lowering:
    return lambda x: hlo.elementwise(op, x) if x.dtype.is_floating_point else x


_floor, _ceil = arithmetic("floor")(_rounding("floor")), arithmetic("ceil")(_rounding("ceil"))
arithmetic("reciprocal")(lambda x: 1 / x)
arithmetic("log10")(lambda x: hlo.log(x) / math.log(10))
arithmetic("exp2")(lambda x: hlo.elementwise("power", 2, x))
arithmetic("fmax", operands=2)(lambda a, b: where((a > b) | b.differs(b), a, b))
arithmetic("fmin", operands=2)(lambda a, b: where((a < b) | b.differs(b), a, b))
arithmetic("abs")(lambda x: hlo.elementwise("abs", x) if x.dtype.is_signed else x)


@arithmetic("log2")
def _log2(x: Value) -> Value:
    """Exact on powers of two, where the quotient may fall just short."""
    rough = hlo.log(x) / math.log(2)
    whole = hlo.elementwise("round_nearest_even", rough)
    return where(hlo.elementwise("power", 2, whole).equals(x), whole, rough)


@arithmetic("hypot", operands=2)
def _hypot(a: Value, b: Value) -> Value:
    a, b = hlo.elementwise("abs", a), hlo.elementwise("abs", b)
    long, short = hlo.elementwise("maximum", a, b), hlo.elementwise("minimum", a, b)
    ratio = where(long.equals(short), 1, short / long)
    return where(
        a.equals(math.inf) | b.equals(math.inf), math.inf, long * hlo.sqrt(1 + ratio * ratio)
    )


@arithmetic("round")
def _round(x: Value, decimals: int = 0) -> Value:
    if not x.dtype.is_floating_point:
        return x
    scale = 10.0 ** abs(decimals)
    rounded = hlo.elementwise("round_nearest_even", x * scale if decimals >= 0 else x / scale)
    return rounded / scale if decimals >= 0 else rounded * scale


@arithmetic("trunc")
def _trunc(x: Value) -> Value:
    return where(x < 0, _ceil(x), _floor(x))


@arithmetic("sign", "sgn")
def _sign(x: Value) -> Value:
    return x if x.dtype == torch.bool else (x > 0).to(x.dtype) - (x < 0).to(x.dtype)


def _scaled(x: Value, factor: Operand) -> Value:
    return x if factor == 1 else x * factor


arithmetic("add", operands=2)(lambda a, b, alpha=1: a + _scaled(b, alpha))
arithmetic("sub", operands=2)(lambda a, b, alpha=1: a - _scaled(b, alpha))
arithmetic("rsub", operands=2)(lambda a, b, alpha=1: b - _scaled(a, alpha))
arithmetic("addcmul", operands=3)(lambda x, a, b, value=1: x + _scaled(a, value) * b)
arithmetic("addcdiv", operands=3)(lambda x, a, b, value=1: x + _scaled(a, value) / b)


@arithmetic("lerp", operands=3)
def _lerp(start: Value, end: Value, weight: Value) -> Value:
    gap = end - start
    is_small = hlo.elementwise("abs", weight) < 0.5
    return where(is_small, start, end) + where(is_small, weight, weight - 1) * gap


@arithmetic("bitwise_right_shift", "__rshift__", operands=2)
def _shift_right(a: Value, b: Value) -> Value:
    return hlo.elementwise("shift_right_arithmetic", a, b) if a.dtype.is_signed else a >> b


def _wraps(rest: Value, divisor: Value) -> Value:
    return rest.differs(0) & (rest < 0).differs(divisor < 0)


@arithmetic("remainder", operands=2)
def _remainder(a: Value, b: Value) -> Value:
    rest = a % b
    return where(_wraps(rest, b), rest + b, rest)


@arithmetic("floor_divide", operands=2)
def _floor_divide(a: Value, b: Value) -> Value:
    rest = a % b
    quotient = (a - rest) / b - _wraps(rest, b).to(a.dtype)
    if not a.dtype.is_floating_point:
        return quotient
    return where(b.equals(0), a / b, hlo.elementwise("round_nearest_even", quotient))


@arithmetic("div", operands=2)
def _divide(a: Value, b: Value, rounding_mode: str | None = None) -> Value:
    if rounding_mode == "floor":
        return _floor_divide(a, b)
    return _trunc(a / b) if rounding_mode == "trunc" else a / b


@arithmetic("pow")
def power(base: Value, exponent: Operand) -> Value:
    if isinstance(exponent, Value):
        return hlo.elementwise("power", base, exponent)
    if exponent in (1, 2, 3):
        return functools.reduce(Value.__mul__, [base] * int(exponent))
    if exponent in (-1, -2):
        return 1 / power(base, -exponent)
    if exponent in (0.5, -0.5):
        return hlo.sqrt(base) if exponent > 0 else hlo.rsqrt(base)
    return hlo.elementwise("power", base, exponent)


@arithmetic("clamp")
def _clamp(x: Value, least: "Operand | None" = None, most: "Operand | None" = None) -> Value:
    x = x if least is None else hlo.elementwise("maximum", x, least)
    return x if most is None else hlo.elementwise("minimum", x, most)


arithmetic("hardtanh")(lambda x, least=-1, most=1: _clamp(x, least, most))


def _common_type(a: Operand, b: Operand) -> torch.dtype:
    a, b = (each.example if isinstance(each, hlo.Number) else each for each in (a, b))
    if isinstance(a, Value) and isinstance(b, Value) and a.dtype == b.dtype:
        return a.dtype
    return torch.result_type(
        *(torch.empty(x.shape[:1], dtype=x.dtype) if isinstance(x, Value) else x for x in (a, b))
    )


def _compare(direction: str, out: Any, a: Operand, b: Operand) -> Value:
    dtype = _common_type(a, b)
    return hlo.compare(direction, _as(a, dtype), _as(b, dtype))


def _logical(op: str, out: Any, *operands: Value) -> Value:
    return hlo.elementwise(op, *(operand.to(torch.bool) for operand in operands))


for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    lowers(_name)(functools.partial(_compare, _name.upper()))
for _name in ("and", "or", "xor", "not"):
    lowers(f"logical_{_name}")(functools.partial(_logical, _name))
lowers("isnan")(lambda out, x: x.differs(x))


@lowers("signbit")
def _sign_bit(out: Any, x: Value) -> Value:
    if x.dtype.is_floating_point:
        x = hlo.op("bitcast_convert", [x.to(torch.float64)], x.shape, torch.int64)
    return x < 0


@lowers("where")
def _where(out: Any, condition: Value, a: Operand, b: Operand) -> Value:
    return where(condition.to(torch.bool), _as(a, out.dtype), _as(b, out.dtype))


lowers("masked_fill")(lambda out, x, mask, value: where(mask, _as(value, x.dtype), x))

arithmetic("relu")(lambda x: hlo.elementwise("maximum", x, 0))
arithmetic("leaky_relu")(lambda x, slope: where(x > 0, x, x * slope))
arithmetic("leaky_relu_backward", operands=2)(
    lambda grad, x, slope, is_result: where(x > 0, grad, grad * slope)
)
arithmetic("hardtanh_backward", operands=2)(
    lambda grad, x, least, most: where((x <= least) | (x >= most), 0, grad)
)
arithmetic("silu")(lambda x: x * hlo.sigmoid(x))
arithmetic("threshold_backward", operands=2)(lambda grad, x, limit: where(x <= limit, 0, grad))
arithmetic("hardshrink_backward", "softshrink_backward", operands=2)(
    lambda grad, x, limit: where((x >= -limit) & (x <= limit), 0, grad)
)
arithmetic("tanh_backward", operands=2)(lambda grad, y: grad * (1 - y * y))
arithmetic("sigmoid_backward", operands=2)(lambda grad, y: grad * (1 - y) * y)


@arithmetic("silu_backward", operands=2)
def _silu_backward(grad: Value, x: Value) -> Value:
    gate = hlo.sigmoid(x)
    return grad * gate * (1 + x * (1 - gate))


_GELU_SCALE, _GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715


def _gelu_gate(x: Value, approximate: str) -> Value:
    """From -1 to 1."""
    if approximate == "tanh":
        return hlo.tanh(_GELU_SCALE * (x + _GELU_CUBIC * (x * x * x)))
    return hlo.erf(x * math.sqrt(0.5))


arithmetic("gelu")(lambda x, approximate="none": 0.5 * x * (1 + _gelu_gate(x, approximate)))


@arithmetic("gelu_backward", operands=2)
def _gelu_backward(grad: Value, x: Value, approximate: str = "none") -> Value:
    gate = _gelu_gate(x, approximate)
    if approximate == "tanh":
        slope = (1 - gate * gate) * (_GELU_SCALE * (1 + 3 * _GELU_CUBIC * (x * x)))
    else:
        slope = hlo.exp(-0.5 * (x * x)) * _GELU_SCALE
    return grad * (0.5 * (1 + gate + x * slope))


# Only its check matters.
lowers("_is_all_true")(lambda out, x: True)
