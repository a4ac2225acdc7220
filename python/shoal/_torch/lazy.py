"""The user's own tensors while their values lie in the ranks.

A tensor keeps its identity, gives up its memory, and changes class. Whatever then touches its
values fetches them and makes it an ordinary tensor again, which the next step sends back.
"""

import copy
import functools
import math
from typing import Any

import numpy as np
import torch

from .._errors import TraceError
from .._resident import Resident
from .._tensors import DTYPES, HostArray, TensorType, from_dlpack
from .eager import outside_trace

_RESIDENT = "_shoal_resident"
TORCH_DTYPES = {dtype: getattr(torch, dtype.name) for dtype in DTYPES.values()}
_NUMPY_DTYPES = {ours: theirs for theirs, ours in TORCH_DTYPES.items()}

_PROPERTIES = (
    "shape dtype device layout ndim requires_grad grad grad_fn is_leaf is_cuda is_cpu is_meta "
    "is_sparse is_quantized is_nested retains_grad itemsize nbytes names _backward_hooks "
    "_post_accumulate_grad_hooks"
)
_METHODS = (
    "size dim numel element_size is_floating_point is_complex requires_grad_ __len__ __hash__"
)
_NEED_NO_VALUES = {*_PROPERTIES.split(), *_METHODS.split()}


class _InRanks:
    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        if name in ("__get__", "__set__"):
            name = getattr(function.__self__, "__name__", "")
        if name not in _NEED_NO_VALUES:
            torch.utils._pytree.tree_map_only(_InRanks, fetch, (args, kwargs))
        with torch._C.DisableTorchFunctionSubclass():
            return function(*args, **(kwargs or {}))

    # These look at the class before they touch the values.
    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return copy.deepcopy(fetch(self), memo)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return fetch(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(fetch(self))


@functools.cache
def _lazy_class(original: Any) -> type:
    return type(original.__name__, (_InRanks, original), {})


def resident_of(tensor: torch.Tensor) -> Resident | None:
    resident: Resident | None = tensor.__dict__.get(_RESIDENT)
    return resident


def own_attributes(tensor: torch.Tensor) -> dict[str, Any]:
    return {name: value for name, value in tensor.__dict__.items() if name != _RESIDENT}


def hand_over(tensor: torch.Tensor, resident: Resident) -> torch.Tensor:
    if resident_of(tensor) is None:
        # Code that gets around Python sees NaN, and not stale weights.
        stub = _stub(resident.type, math.nan if tensor.is_floating_point() else 0)
        if tensor.is_meta:
            torch._C._swap_tensor_impl(tensor, stub.requires_grad_(tensor.requires_grad))
        else:
            tensor.data = stub
        tensor.__class__ = _lazy_class(tensor.__class__)
    tensor.__dict__[_RESIDENT] = resident
    return tensor


def fetch(tensor: Any) -> Any:
    resident = resident_of(tensor)
    if resident is not None:
        array = resident.read()
        del tensor.__dict__[_RESIDENT]
        tensor.__class__ = type(tensor).__bases__[1]
        with outside_trace(), torch.inference_mode(False):
            tensor.data = to_torch(array)
    return tensor


def _stub(type: TensorType, fill: float) -> torch.Tensor:
    with torch.inference_mode(False):
        return torch.full((), fill, dtype=TORCH_DTYPES[type.dtype], device="cpu").expand(type.shape)


def to_torch(value: HostArray | Resident) -> torch.Tensor:
    if isinstance(value, Resident):
        return hand_over(_stub(value.type, 0), value)
    bits = value.view(np.dtype(f"u{value.itemsize}"))
    return torch.from_numpy(bits).view(TORCH_DTYPES[value.dtype])


def type_of(tensor: torch.Tensor, name: str) -> TensorType:
    if resident := resident_of(tensor):
        return resident.type
    if tensor.dtype not in _NUMPY_DTYPES or tensor.layout != torch.strided:
        raise TraceError(f"{name} is of {tensor.dtype}, {tensor.layout}, which Shoal cannot run")
    return TensorType(tuple(tensor.shape), _NUMPY_DTYPES[tensor.dtype])


def value_of(tensor: torch.Tensor, name: str) -> HostArray | Resident | None:
    if resident := resident_of(tensor):
        return resident
    if tensor.is_meta:
        return None
    if not tensor.is_cpu:
        raise TraceError(
            f"{name} is on {tensor.device}; leave models and batches on the CPU, and let "
            'backend="nccl" move their shards to the GPUs'
        )
    return from_dlpack(tensor.detach().resolve_neg())


def numpy_dtype(dtype: torch.dtype) -> np.dtype[Any]:
    return _NUMPY_DTYPES[dtype]
