"""The user's own tensors while their values lie in ranks that this process cannot read as one.

A tensor keeps its identity, gives up its memory, and changes class. Whatever then touches its
values fetches them and makes it an ordinary tensor again, which the next step sends back.
"""

import copy
import functools
import math
import threading
import warnings
import weakref
from typing import Any

import torch
from torch.library import fallthrough_kernel
from torch.utils.weak import WeakIdKeyDictionary

from ..._errors import ShoalError
from ..._exclusive import LOCK, uninterrupted
from ..._pool import InPool
from ..._resident import Resident, Zeros
from ..._tensors import HOST
from .. import private
from ..eager import outside_trace
from ..trees import instances
from . import memory, stand_ins
from .stand_ins import Layout, Unfilled, current

_RESIDENT = "_shoal_resident"
# These were abstract, and so go wherever the first call's tensors are.
unplaced = WeakIdKeyDictionary()


class _InRanks:
    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if current.recorder is not None:
            return current.recorder.python_level.call(function, types, args, kwargs or {})
        if stand_ins.needs_values(function):
            private.tree_map_only(_InRanks, fetch, (args, kwargs))
        with private.subclasses_off():
            return function(*args, **(kwargs or {}))

    # These look at the class before they touch the values.
    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return copy.deepcopy(_whole(self), memo)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _whole(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(_whole(self))


def _whole(tensor: Any) -> Any:
    if current.recorder is not None:
        current.recorder.make_real([tensor], "copies a sharded tensor")
    return fetch(tensor)


@functools.cache
def _lazy_class(original: Any) -> type:
    kind = type(original.__name__, (_InRanks, original), {})
    stand_ins.allow_foreach(kind)
    return kind


def is_ours(kind: type) -> bool:
    return kind in (torch.Tensor, Unfilled) or issubclass(kind, _InRanks)


def resident_of(tensor: torch.Tensor) -> Resident | None:
    resident: Resident | None = tensor.__dict__[_RESIDENT] if isinstance(tensor, _InRanks) else None
    return resident


def layout_of(tensor: torch.Tensor) -> Layout:
    """As the user knows it."""
    resident = resident_of(tensor)
    if resident is None:
        return Layout.of(tensor)
    return memory.layout_of(resident.type, memory.number_of(tensor.device), resident.order)


def _stub(resident: Resident, device: torch.device) -> torch.Tensor:
    """One element for all. Its negative bit sends native code that reads it to `_fetch_first`."""
    _watch_native_code()
    dtype, shape = memory.TORCH_DTYPES[resident.type.dtype], resident.type.shape
    with torch.inference_mode(False):
        filler = _filler(dtype, device).untyped_storage()[:]
        stub = stand_ins.fill(filler, Layout(shape, (0,) * len(shape), dtype, device))
    private.set_negative_bit(stub, True)
    return stub


@functools.cache
def _filler(dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    with torch.inference_mode(False):
        return torch.full(
            (), math.nan if dtype.is_floating_point else 0, dtype=dtype, device=device
        )


@functools.cache
def _watch_native_code() -> torch.library.Library:
    """`torch.tensor` and TorchScript pass a class by. PyTorch resolves the bit with these ops."""
    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings(action="ignore"):
        for op in (torch.ops.aten.clone.default, torch.ops.aten.copy_.default):
            library.impl(op, functools.partial(_fetch_first, op), "Negative")
        # Setting `.data` asks this.
        library.impl("_has_compatible_shallow_copy_type", fallthrough_kernel, "Negative")
    return library


def _fetch_first(op: Any, *args: Any, **kwargs: Any) -> Any:
    with private.functions_off():
        for tensor in instances(torch.Tensor, args):
            if reference := getattr(tensor.untyped_storage(), "shoal_owner", None):
                owner = reference()
                if owner is None or tensor.shape != owner.shape or tensor._is_view():
                    raise ShoalError(
                        "native code has taken a view of a sharded tensor; call "
                        "shoal.gather(model) before it"
                    )
                (current.recorder.reopen if current.recorder else fetch)(owner)
                tensor.data = owner
        with private.excluding_key(private.DispatchKey.Negative, True):
            return op(*args, **kwargs)


def hand_over(tensor: torch.Tensor, resident: Resident, device: int | None = None) -> torch.Tensor:
    """By default it claims to be where it was."""
    with private.functions_off():
        if tensor.is_meta:
            stub = _stub(resident, torch.device("cpu")).requires_grad_(tensor.requires_grad)
            private.swap(tensor, stub)
            unplaced[tensor] = True
        else:
            place = tensor.device if device is None else memory.torch_device(device)
            tensor.data = _stub(resident, place)
        tensor.untyped_storage().shoal_owner = weakref.ref(tensor)
    tensor.__dict__[_RESIDENT] = resident
    if not isinstance(tensor, _InRanks):
        original: Any = torch.Tensor if type(tensor) is Unfilled else type(tensor)
        tensor.__class__ = _lazy_class(original)
    return tensor


def new(resident: Resident, device: torch.device) -> torch.Tensor:
    return hand_over(_stub(resident, device), resident)


def reopen(tensor: torch.Tensor) -> None:
    """Gives it its true strides, on a storage of its own that has no memory."""
    if tensor.untyped_storage().nbytes() > 0:
        with torch.inference_mode(False):
            tensor.data = stand_ins.make(layout_of(tensor))


def fetch(tensor: Any) -> Any:
    with LOCK:
        resident = resident_of(tensor)
        if resident is not None:
            with uninterrupted(), outside_trace(), torch.inference_mode(False):
                reopen(tensor)
                storage = tensor.untyped_storage()
                try:
                    read_into(stand_ins.fill(storage, layout_of(tensor)), resident)
                except BaseException:
                    hand_over(tensor, resident)
                    raise
                # That thread may still be reading it when the next step starts.
                storage.shoal_stays = threading.current_thread() is not threading.main_thread()
                tensor.__class__ = type(tensor).__bases__[1]
                del tensor.__dict__[_RESIDENT]
                unplaced.pop(tensor, None)
    return tensor


def read_into(tensor: torch.Tensor, resident: Resident) -> torch.Tensor:
    home = resident.home
    if isinstance(home, Zeros):
        return tensor.zero_()
    if isinstance(home, InPool) and (tensor.is_cpu or home.pool.gpus is memory.GPUS):
        home.read_into(memory.view_of(tensor))
        return tensor
    return tensor.copy_(memory.tensor_of(home.read()))


def whole_copy(tensor: torch.Tensor) -> torch.Tensor:
    """Its values, while it stays where it is."""
    resident = resident_of(tensor)
    return read_into(layout_of(tensor).allocate(), resident) if resident else tensor


def place(tensor: torch.Tensor, device: int) -> None:
    if unplaced.pop(tensor, None) and device != HOST:
        hand_over(tensor, tensor.__dict__[_RESIDENT], device)


def move(tensor: torch.Tensor, device: torch.device) -> None:
    """As a module's `to` does, but one that lies in files or ranks stays there."""
    if resident := resident_of(tensor):
        if unplaced.pop(tensor, None):
            hand_over(tensor, resident, memory.number_of(device))
    elif tensor.device != device:
        tensor.data = tensor.data.to(device)
