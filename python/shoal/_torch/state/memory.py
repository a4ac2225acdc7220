"""PyTorch's tensors as memory that ranks use, on the host and on GPUs."""

from typing import Any

import numpy as np
import torch

from ... import _native
from ..._lent import Lent
from ..._tensors import DTYPES, HOST, HostArray, Order, TensorType
from .. import private
from .stand_ins import Layout

TORCH_DTYPES = {dtype: getattr(torch, dtype.name) for dtype in DTYPES.values()}
NUMPY_DTYPES = {ours: theirs for theirs, ours in TORCH_DTYPES.items()}


def is_recordable(tensor: torch.Tensor) -> bool:
    is_dense = tensor.layout == torch.strided and not tensor.is_nested
    return is_dense and tensor.dtype in NUMPY_DTYPES and (not tensor.is_neg() or _is_stub(tensor))


def _is_stub(tensor: torch.Tensor) -> bool:
    return hasattr(tensor.untyped_storage(), "shoal_owner")


def number_of(device: torch.device) -> int:
    return HOST if device.index is None or device.type != "cuda" else int(device.index)


def type_of(tensor: torch.Tensor | Layout) -> TensorType:
    return TensorType(tuple(tensor.shape), NUMPY_DTYPES[tensor.dtype])


def torch_device(device: int) -> torch.device:
    return torch.device("cpu") if device == HOST else torch.device("cuda", device)


def order_of(layout: Layout) -> Order:
    """Row-major, unless its elements lie without gaps in another order."""
    return dense_order(layout) or ()


def dense_order(layout: Layout) -> Order | None:
    shape, strides = layout.shape, layout.strides
    row_major = tuple(range(len(shape)))
    channels_last = (0, *range(2, len(shape)), 1)[: len(shape)]
    by_stride = tuple(sorted(range(len(shape)), key=lambda dim: -strides[dim]))
    for order in (row_major, channels_last, by_stride):
        expected = 1
        for dim in reversed(order):
            if shape[dim] > 1 and strides[dim] != expected:
                break
            expected *= shape[dim]
        else:
            return () if order is row_major else order
    return None


def layout_of(type: TensorType, device: int, order: Order) -> Layout:
    strides, stride = [0] * len(type.shape), 1
    for dim in reversed(order or range(len(type.shape))):
        strides[dim], stride = stride, stride * max(type.shape[dim], 1)
    return Layout(type.shape, tuple(strides), TORCH_DTYPES[type.dtype], torch_device(device))


def view_of(tensor: torch.Tensor) -> _native.View:
    return _native.View(private.to_dlpack(tensor))


def tensor_of(array: HostArray) -> torch.Tensor:
    return torch.from_numpy(array.view(f"u{array.itemsize}")).view(TORCH_DTYPES[array.dtype])


def addresses_of(tensor: torch.Tensor) -> np.ndarray[Any, Any]:
    """An array in the same place, to compare with others. It must not be read."""
    size = tensor.element_size()
    interface = {
        "version": 3,
        "data": (tensor.data_ptr() or size * (1 + tensor.storage_offset()), True),
        "typestr": f"|V{size}",
        "shape": tuple(tensor.shape),
        "strides": tuple(size * stride for stride in tensor.stride()),
    }
    return np.asarray(type("Addresses", (), {"__array_interface__": interface})())


def other_users(tensor: torch.Tensor) -> int:
    """How many other tensors share its storage."""
    storage = tensor.untyped_storage()
    # `storage` itself counts too.
    return int(private.count_users(storage._cdata)) - 2


def is_agreed(tensor: torch.Tensor) -> bool:
    """Whether it has not changed since all processes held the same values."""
    return getattr(tensor.untyped_storage(), "shoal_agreed", {}).get(
        tensor.storage_offset()
    ) == _version_of(tensor)


def agree(tensor: torch.Tensor) -> None:
    versions = vars(tensor.untyped_storage()).setdefault("shoal_agreed", {})
    versions[tensor.storage_offset()] = _version_of(tensor)


def _version_of(tensor: torch.Tensor) -> object:
    # An inference tensor counts no writes, so it is compared each time.
    return object() if tensor.is_inference() else tensor._version


class LentTensor(Lent):
    def __init__(self, tensor: torch.Tensor, was_agreed: bool = False) -> None:
        self.tensor, self._was_agreed = tensor, was_agreed

    def view(self) -> _native.View:
        return view_of(self.tensor)

    def is_agreed(self) -> bool:
        return self._was_agreed

    def agree(self) -> None:
        """Only the user's own object counts its writes, so the run marks that."""


class TorchGpus:
    frees_in_order = True

    def allocate(self, device: int, size_bytes: int) -> _native.View:
        return view_of(torch.empty(size_bytes, dtype=torch.uint8, device=torch_device(device)))

    def usable_bytes(self, device: int, free_bytes: int) -> int:
        return free_bytes + (
            torch.cuda.memory_reserved(device) if torch.cuda.is_initialized() else 0
        )

    def stream(self, device: int) -> int:
        handle: int = torch.cuda.current_stream(device).cuda_stream
        return handle


GPUS = TorchGpus()
