"""The tensors among a call's arguments. Among several processes, the step sees them whole."""

import contextlib
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..._arguments import setting_key
from ..._batches import Division, is_ragged, with_length
from ..._engine import Engine
from ..._front_end import Input
from ..._processes import Processes
from ..._tensors import HOST
from ..._user_code import refusal
from .. import private
from ..state import memory, stand_ins
from ..state.stand_ins import Layout
from ..trees import children_of, flatten
from .record import Part, Source

_SETTINGS = frozenset({bool, int, float, str, bytes, type(None), torch.dtype, torch.device})


class _Place(NamedTuple):
    layout: Layout
    number: int
    # The first tensor on its storage.
    first: int


class Batch:
    """Make and use it with PyTorch's function modes and subclasses off."""

    def __init__(self, named: Sequence[tuple[str, Any]], engine: Engine) -> None:
        self._named, self._engine = named, engine
        self.tensors: list[Tensor] = []
        # All other leaves, which count by their identity.
        self.objects: list[Any] = []
        self._names: list[tuple[str, str]] = []
        self._outline: list[Any] = []
        self._leaves = list(self._flatten(self._outline))
        self._numbers: dict[int, int] = {}
        self.dims: dict[int, int] = {}
        self.divisions: dict[int, Division] = {}
        self.is_installed = False
        self._wholes: dict[int, Tensor] = {}
        self._parts: dict[int, Part] = {}
        self._gathered: dict[int, Tensor] = {}
        self._inputs: list[Input] = []
        key, storages = list(self._outline), dict[int, int]()
        for root, name, leaf in self._leaves:
            if type(leaf) in _SETTINGS:
                key.append(setting_key(leaf))
            elif not _is_plain(leaf):
                key.append(id(leaf))
                self.objects.append(leaf)
            else:
                number = self._numbers.setdefault(id(leaf), len(self.tensors))
                if number == len(self.tensors):
                    self.tensors.append(leaf)
                    self._names.append((root, name))
                first = storages.setdefault(leaf.untyped_storage()._cdata, number)
                key.append(_Place(Layout.of(leaf), number, first))
        self._key = tuple(key)
        self._kind = tuple(each[1:] if type(each) is _Place else each for each in key)
        devices = (memory.number_of(tensor.device) for tensor in self.tensors)
        self.device = max(devices, default=HOST)

    def _flatten(self, outline: list[Any]) -> Iterator[tuple[str, str, Any]]:
        for root, value in self._named:
            outline.append(root)
            for name, leaf in flatten(value, root, outline):
                yield root, name, leaf

    @property
    def key(self) -> Hashable:
        return (
            self._key,
            self.is_ragged,
            tuple((n, d.dim, *d.lengths) for n, d in self.divisions.items()),
        )

    @property
    def is_ragged(self) -> bool:
        return is_ragged(self.divisions)

    @property
    def kind(self) -> Hashable:
        """The key without the tensors' layouts."""
        return self._kind

    @property
    def processes(self) -> Processes:
        return self._engine.join(self.device)

    def is_as_given(self) -> bool:
        """Whether the step has left the arguments' containers alone."""
        outline: list[Any] = []
        leaves = [leaf for *_, leaf in self._flatten(outline)]
        return outline == self._outline and all(
            now is was for now, (*_, was) in zip(leaves, self._leaves, strict=True)
        )

    def number_of(self, tensor: Tensor) -> int | None:
        return self._numbers.get(id(tensor))

    def has_container(self, container: Any) -> bool:
        def is_within(value: Any) -> bool:
            return value is container or any(
                is_within(child) for _, child in children_of(value) or ()
            )

        return not isinstance(container, tuple) and any(
            is_within(value) for _, value in self._named
        )

    def holds(self, tensor: Tensor) -> bool:
        return id(tensor) in self._numbers

    def divide(self, infer: Callable[[Sequence[Input]], dict[int, int]]) -> None:
        if not self._engine.has_peers and not self._engine.options.batch_dims:
            return
        inputs = self._inputs = [
            Input(
                name,
                memory.type_of(tensor),
                None,
                root,
                self.device,
                memory.order_of(Layout.of(tensor)),
            )
            for tensor, (root, name) in zip(self.tensors, self._names, strict=True)
        ]
        self.divisions = self._engine.divide(inputs, self.device, lambda: infer(inputs))
        self.dims = self._engine.batch_dims(inputs, self.divisions)

    def dim_of(self, source: Source) -> int | None:
        if self.divisions:
            return source.part.division.dim if source.part else None
        return self.dims.get(self._numbers.get(id(source.owner), -1))

    def part(self, number: int) -> Part | None:
        """While it is not installed."""
        return (
            Part(self.tensors[number], self.divisions[number]) if number in self.divisions else None
        )

    def whole_layout(self, number: int) -> Layout:
        (dim, lengths, _), input = self.divisions[number], self._inputs[number]
        device = memory.number_of(self.tensors[number].device)
        return memory.layout_of(with_length(input.type, dim, sum(lengths)), device, input.order)

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        """Each of the user's tensors stands for the parts of all processes meanwhile."""
        own = {}
        with private.functions_off():
            for number, division in self.divisions.items():
                tensor = self.tensors[number]
                own[number] = stand_ins.reinterpret(tensor, tensor.shape, tensor.stride(), 0)
                tensor.data = whole = self._wholes[number] = stand_ins.make(
                    self.whole_layout(number)
                )
                self._parts[whole.untyped_storage()._cdata] = Part(own[number], division)
        self.is_installed = True
        try:
            yield
        finally:
            self.is_installed = False
            with private.functions_off():
                for number, alias in own.items():
                    self.tensors[number].data = alias

    def stand_ins(self) -> list[Tensor]:
        return list(self._wholes.values())

    def part_of(self, tensor: Tensor) -> Part | None:
        """That which a tensor stands for, until it has been made whole."""
        if not self._parts or not stand_ins.has_no_memory(tensor):
            return None
        return self._parts.get(tensor.untyped_storage()._cdata)

    def whole_of(self, part: Part) -> Tensor:
        """Of this process's length. A shorter row repeats its last element."""
        if id(part.tensor) not in self._gathered:
            dim, lengths, rests = part.division
            rows = part.tensor.movedim(dim, 0).cpu().contiguous()
            own = rows.flatten().view(torch.uint8).numpy().tobytes() if rows.numel() else b""
            data = bytearray(self.processes.join_bytes("gathering a batch", own))
            flat = torch.frombuffer(data, dtype=rows.dtype) if data else rows.new_empty(0)
            shapes = [(length, *rest) for length, rest in zip(lengths, rests, strict=True)]
            parts = map(Tensor.view, flat.split(list(map(math.prod, shapes))), shapes)
            whole = torch.cat([_stretched(each, rows.shape) for each in parts])
            self._gathered[id(part.tensor)] = whole.movedim(0, dim).to(part.tensor.device)
        return self._gathered[id(part.tensor)]

    def agree_on(self, seen: Any) -> Any:
        """If lengths differ, only the longest process has seen all tokens. None if there is no
        such process, or this is no yes or no, which repeated elements would change."""
        if not self.is_ragged:
            return seen
        is_longest = all(
            rests[self.processes.index] == tuple(map(max, zip(*rests, strict=True)))
            for *_, rests in self.divisions.values()
        )
        answers = self.processes.exchange(
            "reading", seen if is_longest and type(seen) is bool else None
        )
        return next((each for each in answers if each is not None), None)

    def make_whole(self, tensor: Tensor) -> None:
        if part := self.part_of(tensor):
            if part.division.is_ragged:
                raise refusal(
                    "this needs the batch as one tensor, but the processes' parts differ in "
                    "length; pad all to one length"
                )
            storage = tensor.untyped_storage()
            whole = next(
                each for each in self._wholes.values() if each.untyped_storage() is storage
            )
            stand_ins.fill(storage, Layout.of(whole)).copy_(self.whole_of(part))


def _stretched(part: Tensor, shape: Sequence[int]) -> Tensor:
    for dim, size in enumerate(shape):
        if dim and size != part.shape[dim]:
            part = part.index_select(dim, torch.arange(size).clamp(max=part.shape[dim] - 1))
    return part


def _is_plain(leaf: Any) -> bool:
    is_plain = type(leaf) is Tensor and not leaf.requires_grad and not vars(leaf)
    return is_plain and memory.is_recordable(leaf)
