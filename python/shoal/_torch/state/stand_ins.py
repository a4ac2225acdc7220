"""Tensors that have a shape and a storage, but no memory until a program has computed them.

Their views share that storage, so filling it gives all of them their values at once.
"""

import functools
import threading
from typing import Any, NamedTuple

import torch

from ..._errors import ShoalError
from ..._exclusive import LOCK
from .. import private
from ..eager import outside_trace

reinterpret = private.reinterpret

_PROPERTIES = (
    "shape dtype device layout ndim requires_grad grad grad_fn is_leaf is_cuda is_cpu is_meta "
    "is_sparse is_quantized is_nested retains_grad itemsize nbytes names _backward_hooks "
    "_post_accumulate_grad_hooks"
)
_METHODS = (
    "size dim numel get_device element_size is_floating_point is_complex requires_grad_ __len__ "
    "__hash__ register_hook register_post_accumulate_grad_hook"
)
_NEED_NO_VALUES = {*_PROPERTIES.split(), *_METHODS.split()}


class _Current(threading.local):
    # Of the step whose Python this thread runs.
    recorder: Any = None


current = _Current()


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    device: torch.device

    @staticmethod
    def of(tensor: torch.Tensor) -> "Layout":
        return Layout(tuple(tensor.size()), tensor.stride(), tensor.dtype, tensor.device)

    def allocate(self) -> torch.Tensor:
        return torch.empty_strided(self.shape, self.strides, dtype=self.dtype, device=self.device)


def make(layout: Layout) -> torch.Tensor:
    shape, strides, dtype, device = layout
    return reinterpret(torch.empty(0, dtype=dtype, device=device), shape, strides, 0)


def outline(layout: Layout) -> torch.Tensor:
    """A tensor that only tells its layout, in any mode."""
    return reinterpret(_nothing(layout.dtype, layout.device), layout.shape, layout.strides, 0)


@functools.cache
def _nothing(dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    with outside_trace(), torch.inference_mode(False):
        return torch.empty(0, dtype=dtype, device=device)


def fill(storage: torch.UntypedStorage, layout: Layout) -> torch.Tensor:
    """Gives the storage its memory, and returns a tensor on it."""
    tensor = torch.empty(0, dtype=layout.dtype, device=layout.device)
    return tensor.set_(storage, 0, layout.shape, layout.strides)


def has_no_memory(tensor: torch.Tensor) -> bool:
    return bool((tensor.is_meta or not tensor.untyped_storage().nbytes()) and tensor.numel())


def needs_values(function: Any) -> bool:
    name = getattr(function, "__name__", "")
    if name in ("__get__", "__set__"):
        name = getattr(function.__self__, "__name__", "")
    return name not in _NEED_NO_VALUES


class Unfilled(torch.Tensor):
    """The class of a stand-in until it is filled. Another thread that touches it waits for that."""

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if current.recorder is not None:
            return current.recorder.python_level.call(function, types, args, kwargs or {})
        if needs_values(function):
            with LOCK:
                if not private.tree_all(_is_filled, (args, kwargs)):
                    raise ShoalError(
                        "this tensor has no values: the call that was to compute it has failed"
                    )
        with private.subclasses_off():
            return function(*args, **(kwargs or {}))


def _is_filled(value: Any) -> bool:
    return type(value) is not Unfilled


def allow_foreach(kind: type) -> None:
    """PyTorch then takes the same path as for a plain tensor."""
    private.foreach_types.append(kind)
    private.optimizer_foreach_types.append(kind)


allow_foreach(Unfilled)
