"""The table from an ATen op's name to its lowering.

A lowering gets the op's arguments, with a Value for each tensor, after the result as PyTorch would
shape it. What it returns is converted and broadcast to that. One serves all overloads of a name,
and its in-place, `out=` and `_foreach_` forms.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch

from ..eager import outside_trace
from . import hlo
from .hlo import Value

Lowering = Callable[..., Any]
F = TypeVar("F", bound=Lowering)

LOWERINGS: dict[str, Lowering] = {}
# Ops that write several arguments. These get only the arguments, and return, by position, the new
# values of those that change.
UPDATES: dict[str, Lowering] = {}


def lowers(*names: str, table: dict[str, Lowering] = LOWERINGS) -> Callable[[F], F]:
    def register(lowering: F) -> F:
        table.update(dict.fromkeys(names, lowering))
        return lowering

    return register


def axis(x: Value, dim: int) -> int:
    return dim % max(x.ndim, 1)


def axes(x: Value, dims: int | Sequence[int] | None) -> list[int]:
    """All of them, if none is given."""
    if isinstance(dims, int):
        dims = [dims]
    return sorted(axis(x, dim) for dim in dims) if dims and x.ndim else list(range(x.ndim))


def each(values: int | Sequence[int], count: int) -> list[int]:
    """One number stands for all spatial dimensions."""
    values = [values] if isinstance(values, int) else list(values)
    return values * count if len(values) == 1 else values


def literal(tensor: torch.Tensor) -> Value:
    """A real tensor's values."""
    with outside_trace():
        flat = tensor.detach().cpu().reshape(-1).clone(memory_format=torch.contiguous_format)
        if flat.numel() == 1:
            return hlo.full(flat.item(), tensor.shape, tensor.dtype)
        data = flat.view(torch.uint8).numpy().tobytes() if flat.numel() else b""
    return hlo.constant(data, tuple(tensor.shape), tensor.dtype)
