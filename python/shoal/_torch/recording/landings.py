"""Finds the stand-ins that somebody still holds when a record ends. Only those are computed."""

import gc
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..._processes import Processes
from .. import private
from ..lowering.program import Request
from ..state import memory
from ..state.run import Landing
from ..state.survey import Survey
from ..trees import flatten, instances
from .bytecode import Item
from .record import Record

# By the ids of the tensors.
Landings = dict[int, Landing]


def find(record: Record, optimizers: Sequence[torch.optim.Optimizer]) -> Landings:
    keepers = {}
    for tensor in _state_tensors(record, optimizers):
        buffer = record.buffer_of(tensor)
        if buffer and not buffer.sources and tensor.storage_offset() == 0:
            id = record.find(tensor)
            assert id is not None
            whole, layout = record.layouts[record.roots[id]], record.layouts[id]
            is_whole = memory.type_of(whole).size_bytes == tensor.nbytes
            if is_whole and None not in (memory.dense_order(whole), memory.dense_order(layout)):
                keepers[record.roots[id]] = id, tensor
    landings = {}
    for root, reference in record.fresh.items():
        if (storage := reference()) is not None:
            id, keeper = keepers.get(root, (root, None))
            landings[id] = Landing(storage, keeper)
    return landings


def _state_tensors(record: Record, optimizers: Sequence[torch.optim.Optimizer]) -> list[Tensor]:
    """Gradients and optimizers' state, which are sharded as their parameters are."""
    owners = (source.owner for source in record.sources)
    tensors = [each.grad for each in owners if each.requires_grad and each.is_leaf]
    tensors += instances(Tensor, [state for each in optimizers for state in each.state.values()])
    return [each for each in tensors if each is not None and each.layout == torch.strided]


def find_without_garbage(
    record: Record, optimizers: Sequence[torch.optim.Optimizer], returned: Any
) -> Landings:
    """Garbage may be all that holds some, and would cost a program and its memory."""
    for generation in (1, 2):
        landings = find(record, optimizers)
        if record.key_for(request_for(landings)) in record.node.cache:
            return landings
        wanted = _by_storage(flatten(returned, "", []))
        if all(e.keeper is not None or e.storage._cdata in wanted for e in landings.values()):
            return landings
        del landings
        gc.collect(generation)
    return find(record, optimizers)


def join(landings: Landings, record: Record, processes: Processes) -> Landings:
    """What any process holds, all compute."""
    own = [[id, landing.keeper is not None] for id, landing in landings.items()]
    everyones = processes.exchange(f"ending a program of {len(record.nodes)} ops", own)
    kept = [{id for id, is_kept in each if is_kept} for each in everyones]
    joined = {}
    for id in sorted({id for each in everyones for id, _ in each}):
        landing = landings.get(id) or Landing.anew(record.layouts[id])
        joined[id] = landing if all(id in each for each in kept) else landing._replace(keeper=None)
    return joined


def request_for(landings: Landings) -> Request:
    kept = frozenset(id for id, landing in landings.items() if landing.keeper is not None)
    return Request(tuple(landings), kept)


def names_of(landings: Landings, survey: Survey, returned: Any) -> dict[int, str]:
    surveyed = ((found.name, found.tensor) for found in survey.tensors)
    by_storage = _by_storage([*flatten(returned, "result", []), *surveyed])
    return {
        id: by_storage[each.storage._cdata]
        for id, each in landings.items()
        if each.storage._cdata in by_storage
    }


def _by_storage(named: Iterable[tuple[str, Any]]) -> dict[int, str]:
    return {
        tensor.untyped_storage()._cdata: name
        for name, leaf in named
        if isinstance(tensor := leaf.tensor if type(leaf) is Item else leaf, Tensor)
        and private.has_storage(tensor)
    }
