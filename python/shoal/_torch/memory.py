"""PyTorch's tensors as memory that ranks use, on the host and on GPUs."""

import collections
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.weak import WeakIdKeyDictionary

from .. import _native
from .._errors import TraceError
from .._lent import Lent
from .._tensors import DTYPES, HOST, Order, TensorType

TORCH_DTYPES = {dtype: getattr(torch, dtype.name) for dtype in DTYPES.values()}
NUMPY_DTYPES = {ours: theirs for theirs, ours in TORCH_DTYPES.items()}

# The address and version that each tensor had when all processes held the same values.
_agreed = WeakIdKeyDictionary()


def device_of(tensor: torch.Tensor, name: str) -> int:
    if not tensor.is_cpu and not tensor.is_cuda:
        raise TraceError(f"{name} is on {tensor.device}; Shoal runs on CPUs and NVIDIA GPUs")
    return tensor.get_device()


def torch_device(device: int) -> torch.device:
    return torch.device("cpu") if device == HOST else torch.device("cuda", device)


def order_of(tensor: torch.Tensor) -> Order:
    """Row-major, unless its elements lie without gaps in another order."""
    if tensor.is_contiguous():
        return ()
    shape, strides = tensor.shape, tensor.stride()
    channels_last = (0, *range(2, len(shape)), 1)[: len(shape)]
    by_stride = tuple(sorted(range(len(shape)), key=lambda dim: -strides[dim]))
    for order in (channels_last, by_stride):
        expected = 1
        for dim in reversed(order):
            if shape[dim] > 1 and strides[dim] != expected:
                break
            expected *= shape[dim]
        else:
            return order
    return ()


def allocate(type: TensorType, device: int, order: Order) -> torch.Tensor:
    dtype, dims = TORCH_DTYPES[type.dtype], order or range(len(type.shape))
    return torch.empty_permuted(type.shape, tuple(dims), dtype=dtype, device=torch_device(device))


def view_of(tensor: torch.Tensor) -> _native.View:
    return _native.View(torch._C._to_dlpack(tensor))


def addresses_of(tensor: torch.Tensor) -> np.ndarray[Any, Any]:
    """An array in the same place, to compare with others. It must not be read."""
    size = tensor.element_size()
    interface = {
        "version": 3,
        "data": (tensor.data_ptr(), True),
        "typestr": f"|V{size}",
        "shape": tuple(tensor.shape),
        "strides": tuple(size * stride for stride in tensor.stride()),
    }
    return np.asarray(type("Addresses", (), {"__array_interface__": interface})())


class Owners:
    """The tensors of one call that a step keeps. Several may be parts of one mapped file."""

    def __init__(self, tensors: Sequence[torch.Tensor]) -> None:
        self._tensors = tensors

    @functools.cached_property
    def _counts(self) -> collections.Counter[int]:
        with torch._C.DisableTorchFunctionSubclass():
            return collections.Counter(each.untyped_storage()._cdata for each in self._tensors)

    def has_other_user(self, tensor: torch.Tensor) -> bool:
        owners = self._counts
        storage = tensor.untyped_storage()
        # `storage` itself counts too.
        return bool(torch._C._storage_Use_Count(storage._cdata) > owners[storage._cdata] + 1)


class LentTensor(Lent):
    def __init__(self, tensor: torch.Tensor, owners: Owners | None = None) -> None:
        self.tensor, self._owners = tensor, owners

    def view(self) -> _native.View:
        return view_of(self.tensor)

    def is_aliased(self) -> bool:
        return self._owners is not None and self._owners.has_other_user(self.tensor)

    def is_agreed(self) -> bool:
        return bool(_agreed.get(self.tensor) == self._stamp())

    def agree(self) -> None:
        _agreed[self.tensor] = self._stamp()

    def _stamp(self) -> object:
        # An inference tensor counts no writes, so it is compared each time.
        tensor = self.tensor
        return object() if tensor.is_inference() else (tensor.data_ptr(), tensor._version)


class TorchGpus:
    frees_in_order = True

    def allocate(self, device: int, size_bytes: int) -> _native.View:
        return view_of(torch.empty(size_bytes, dtype=torch.uint8, device=torch_device(device)))

    def stream(self, device: int) -> int:
        handle: int = torch.cuda.current_stream(device).cuda_stream
        return handle


GPUS = TorchGpus()
