"""Describes a call's tensors to the core."""

from collections.abc import Collection, Sequence

import numpy as np
import torch

from .._errors import TraceError
from .._front_end import Input
from .._resident import Resident
from .._tensors import HOST
from . import lazy, memory
from .memory import LentTensor, Owners
from .survey import STAYING, Found


def describe(tensors: Sequence[Found]) -> tuple[list[Input], int]:
    """Also returns the GPU that holds some of them, if any."""
    owners = Owners([found.tensor for found in tensors if found.context.kind in STAYING])
    with torch._C.DisableTorchFunctionSubclass():
        places = [lazy.place_of(found.tensor, found.name) for found in tensors]
        device = _only_gpu(tensors, places)
        inputs = [
            Input(
                found.name,
                lazy.type_of(found.tensor, found.name),
                _value_of(found, owners),
                found.context.parameter,
                device if place is None else place,
                lazy.order_of(found.tensor),
            )
            for found, place in zip(tensors, places, strict=True)
        ]
    return inputs, device


def _only_gpu(tensors: Sequence[Found], places: Sequence[int | None]) -> int:
    gpus = [place for place in dict.fromkeys(places) if place is not None and place != HOST]
    if len(gpus) > 1:
        first, second = (f"{tensors[places.index(gpu)].name} is on cuda:{gpu}" for gpu in gpus[:2])
        raise TraceError(
            f"{first}, but {second}; a step is written for one device, so move them to the same"
        )
    return gpus[0] if gpus else HOST


def _value_of(found: Found, owners: Owners) -> LentTensor | Resident | None:
    tensor = found.tensor
    if resident := lazy.resident_of(tensor):
        return resident
    if tensor.is_meta:
        return None
    # A GPU's copies gather scattered elements slowly.
    is_scattered = tensor.is_cuda and not tensor.is_contiguous() and not memory.order_of(tensor)
    if tensor.is_neg() or (is_scattered and found.context.kind not in STAYING):
        tensor = tensor.detach().resolve_neg().contiguous()
    return LentTensor(tensor, owners)


def check_apart(tensors: Sequence[Found], written: set[int], read: Collection[int]) -> None:
    """Each tensor is an argument of its own, so a write to one would not show in another."""
    arrays = {
        number: memory.addresses_of(tensor)
        for number in written.union(read).intersection(range(len(tensors)))
        if not lazy.resident_of(tensor := tensors[number].tensor)
        and not tensor.is_meta
        and tensor.numel()
    }
    spans = sorted((*np.lib.array_utils.byte_bounds(array), n) for n, array in arrays.items())
    for at, (_, end, first) in enumerate(spans):
        for start, _, second in spans[at + 1 :]:
            if start >= end:
                break
            if {first, second} & written and np.shares_memory(arrays[first], arrays[second]):
                raise TraceError(
                    f"{tensors[first].name} and {tensors[second].name} share memory, and the step "
                    "writes one of them; make them the same tensor, or clone one"
                )
