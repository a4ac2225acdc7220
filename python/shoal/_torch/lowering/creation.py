"""New tensors and copies."""

import functools
from typing import Any

import torch

from . import hlo
from .hlo import Operand, Value
from .table import lowers


def _filled(value: Operand, out: Any, *args: Any, **kwargs: Any) -> Value:
    return hlo.full(value, out.shape, out.dtype)


lowers("empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided")(
    functools.partial(_filled, 0)
)
lowers("zero", "zeros", "zeros_like", "new_zeros", "_efficientzerotensor")(
    functools.partial(_filled, 0)
)
lowers("ones", "ones_like", "new_ones")(functools.partial(_filled, 1))
lowers("fill", "full", "full_like", "new_full", "scalar_tensor")(
    lambda out, *args, **kwargs: _filled(args[-1], out)
)
lowers("clone", "_to_copy", "convert_element_type", "lift_fresh_copy", "device_put")(
    lambda out, x, *args, **kwargs: x
)


@lowers("copy", "copy_to")
def _copy(out: Any, target: Value, source: Operand, non_blocking: bool = False) -> Value:
    return _filled(source, out)


@lowers("arange")
def _arange(out: Any, *bounds: float, **kwargs: Any) -> Value:
    start = bounds[0] if len(bounds) > 1 else 0
    step = bounds[2] if len(bounds) > 2 else 1
    is_whole = isinstance(start, int) and isinstance(step, int)
    return hlo.iota(out.shape, 0, torch.int64 if is_whole else torch.float64) * step + start


lowers("iota")(lambda out, length, *, start, step, **kwargs: _arange(out, start, length, step))


def _triangle(direction: str, out: Any, x: Value, diagonal: int = 0) -> Value:
    rows, columns = (hlo.iota(x.shape[-2:], dim) for dim in (0, 1))
    return hlo.where(hlo.compare(direction, columns - rows, diagonal), x, 0)


lowers("tril")(functools.partial(_triangle, "LE"))
lowers("triu")(functools.partial(_triangle, "GE"))
