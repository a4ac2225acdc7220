"""JAX's arrays as memory that ranks use, on the host and on GPUs."""

import functools
import weakref
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .. import _native
from .._lent import Lent
from .._tensors import HOST, TensorType, empty, view_of


@functools.cache
def _gpus() -> dict[int, Any]:
    return {each.local_hardware_id: each for each in jax.local_devices() if each.platform == "gpu"}


def jax_device(device: int) -> Any:
    return jax.local_devices()[0] if device == HOST else _gpus()[device]


def device_of(array: Any) -> int:
    """An array that JAX has spread over several devices is read through the host."""
    first, *others = array.devices()
    return first.local_hardware_id if first.platform == "gpu" and not others else HOST


def _view_on_gpu(array: Any, device: int) -> _native.View:
    """JAX has our stream wait until the array is ready."""
    return _native.View(array.__dlpack__(stream=GPUS.stream(device)))


def _allocate(shape: tuple[int, ...], dtype: Any, device: int) -> Any:
    with jax.ensure_compile_time_eval():
        return jnp.zeros(shape, dtype, device=_gpus()[device])


class JaxGpus:
    """Memory comes from JAX, which may have taken most of a GPU for itself."""

    frees_in_order = False

    def allocate(self, device: int, size_bytes: int) -> _native.View:
        return _view_on_gpu(_allocate((size_bytes,), jnp.uint8, device).block_until_ready(), device)

    def usable_bytes(self, device: int, free_bytes: int) -> int:
        pool = _gpus()[device].memory_stats() or {}
        return int(min(pool.get("bytes_limit", free_bytes), free_bytes + pool.get("pool_bytes", 0)))

    def stream(self, device: int) -> int:
        handle: int = _gpus()[device].get_stream_for_external_ready_events()
        return handle


GPUS = JaxGpus()


def gpus() -> JaxGpus | None:
    return GPUS if _gpus() else None


@dataclass
class _Facts:
    copy: Any = None
    is_agreed: bool = False


# By id, for as long as the array lives.
_facts: dict[int, _Facts] = {}


class LentArray(Lent):
    is_constant = True

    def __init__(self, array: Any) -> None:
        self._array, self.device = array, device_of(array)
        if id(array) not in _facts:
            weakref.finalize(array, _facts.pop, id(array), None)
        self._facts = _facts.setdefault(id(array), _Facts())

    @property
    def copy(self) -> Any:
        return self._facts.copy

    @copy.setter
    def copy(self, shards: Any) -> None:
        self._facts.copy = shards

    def view(self) -> _native.View:
        if self.device == HOST:
            return view_of(np.asarray(self._array))
        return _view_on_gpu(self._array, self.device)

    def is_agreed(self) -> bool:
        return self._facts.is_agreed

    def agree(self) -> None:
        self._facts.is_agreed = True


class NewArray:
    """Becomes an array of JAX's once ranks have filled it."""

    def __init__(self, type: TensorType, device: int) -> None:
        self._device = device
        self._array = empty(type) if device == HOST else _allocate(*type, device)

    def view(self) -> _native.View:
        if self._device == HOST:
            return view_of(self._array)
        return _view_on_gpu(self._array, self._device)

    def finish(self) -> Any:
        if self._device == HOST:
            return jax.device_put(self._array, may_alias=True)
        # The same memory, but ready only when our stream has come this far.
        return jax.dlpack.from_dlpack(self._array)
