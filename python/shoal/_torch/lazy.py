"""The user's own tensors while their values lie in the ranks.

A tensor keeps its identity, gives up its memory, and changes class. Whatever then touches its
values fetches them and makes it an ordinary tensor again, which the next step sends back.
"""

import copy
import functools
import math
from typing import Any

import torch

from .._errors import TraceError
from .._pool import InPool
from .._resident import Resident, Zeros
from .._tensors import HOST, Order, TensorType
from . import memory
from .eager import outside_trace

_RESIDENT = "_shoal_resident"
# Marks a tensor that was abstract, and so goes wherever the first call's tensors are.
_UNPLACED = "_shoal_is_unplaced"

_PROPERTIES = (
    "shape dtype device layout ndim requires_grad grad grad_fn is_leaf is_cuda is_cpu is_meta "
    "is_sparse is_quantized is_nested retains_grad itemsize nbytes names _backward_hooks "
    "_post_accumulate_grad_hooks"
)
_METHODS = (
    "size dim numel get_device element_size is_floating_point is_complex requires_grad_ __len__ "
    "__hash__"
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
    return {key: value for key, value in vars(tensor).items() if key not in (_RESIDENT, _UNPLACED)}


def is_unplaced(tensor: torch.Tensor) -> bool:
    return tensor.is_meta or _UNPLACED in tensor.__dict__


def hand_over(tensor: torch.Tensor, resident: Resident, device: int | None) -> torch.Tensor:
    """Without a device, the tensor is unplaced."""
    if resident_of(tensor) is None or is_unplaced(tensor):
        # Code that gets around Python sees NaN, and not stale weights.
        stub = _stub(resident.type, math.nan if tensor.is_floating_point() else 0, device)
        with torch._C.DisableTorchFunctionSubclass():
            if tensor.is_meta:
                torch._C._swap_tensor_impl(tensor, stub.requires_grad_(tensor.requires_grad))
            else:
                tensor.data = stub
    return _make_lazy(tensor, resident, device)


def new(resident: Resident, device: int | None) -> torch.Tensor:
    return _make_lazy(_stub(resident.type, 0, device), resident, device)


def _make_lazy(tensor: torch.Tensor, resident: Resident, device: int | None) -> torch.Tensor:
    if resident_of(tensor) is None:
        tensor.__class__ = _lazy_class(tensor.__class__)
    tensor.__dict__[_RESIDENT] = resident
    tensor.__dict__.pop(_UNPLACED, None)
    if device is None:
        tensor.__dict__[_UNPLACED] = True
    return tensor


def fetch(tensor: Any, device: int | None = None) -> Any:
    """By default to the device that it claims to be on."""
    resident = resident_of(tensor)
    if resident is not None:
        with outside_trace(), torch.inference_mode(False):
            values = read(resident, tensor.get_device() if device is None else device)
            tensor.data = values
        del tensor.__dict__[_RESIDENT]
        tensor.__dict__.pop(_UNPLACED, None)
        tensor.__class__ = type(tensor).__bases__[1]
    return tensor


def read(resident: Resident, device: int) -> torch.Tensor:
    home, tensor = resident.home, memory.allocate(resident.type, device, resident.order)
    if isinstance(home, Zeros):
        return tensor.zero_()
    if isinstance(home, InPool) and (device == HOST or home.pool.gpus is memory.GPUS):
        home.read_into(memory.view_of(tensor))
        return tensor
    array = home.read()
    return tensor.copy_(torch.from_numpy(array.view(f"u{array.itemsize}")).view(tensor.dtype))


def _stub(type: TensorType, fill: float, device: int | None) -> torch.Tensor:
    place = memory.torch_device(HOST if device is None else device)
    with torch.inference_mode(False):
        one = torch.full((), fill, dtype=memory.TORCH_DTYPES[type.dtype], device=place)
        return one.expand(type.shape).detach()


def type_of(tensor: torch.Tensor, name: str) -> TensorType:
    if resident := resident_of(tensor):
        return resident.type
    if tensor.dtype not in memory.NUMPY_DTYPES or tensor.layout != torch.strided:
        raise TraceError(f"{name} is of {tensor.dtype}, {tensor.layout}, which Shoal cannot run")
    return TensorType(tuple(tensor.shape), memory.NUMPY_DTYPES[tensor.dtype])


def order_of(tensor: torch.Tensor) -> Order:
    resident = resident_of(tensor)
    return resident.order if resident else memory.order_of(tensor)


def place_of(tensor: torch.Tensor, name: str) -> int | None:
    with torch._C.DisableTorchFunctionSubclass():
        return None if is_unplaced(tensor) else memory.device_of(tensor, name)
