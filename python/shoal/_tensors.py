"""Tensors in host memory, which the core sees as numpy arrays whatever framework owns them."""

import hashlib
import math
from typing import Any, NamedTuple, TypeAlias

import ml_dtypes
import numpy as np

from . import _native

HostArray: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# By the runtime's names for them.
DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(bool),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
}
# In place of a GPU's index.
HOST = -1
# Dimensions as they lie in memory, from the slowest. Empty for row-major.
Order: TypeAlias = tuple[int, ...]

_BITS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class TensorType(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def size_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __str__(self) -> str:
        return f"{self.dtype.name}{list(self.shape)}"


def from_dlpack(tensor: Any) -> HostArray:
    """A read-only view of a tensor in host memory. Unlike numpy's, it takes bfloat16."""
    bits, name = _native.view_dlpack(tensor)
    return bits.view(DTYPES[name])


def view_of(array: HostArray) -> _native.View:
    return _native.View(array.view(_BITS[array.itemsize]))


def digest(array: HostArray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data).hexdigest()


def empty(type: TensorType) -> HostArray:
    """Aligned as the frameworks align their own tensors, so that they take it without a copy."""
    alignment = 64
    size = type.size_bytes
    memory = np.empty(size + alignment, np.uint8)
    start = -memory.__array_interface__["data"][0] % alignment
    return np.ndarray(type.shape, type.dtype, memory, start)
