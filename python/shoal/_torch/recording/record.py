"""The ops that a step's Python has asked for, and that have not run yet.

All of a step's records share a tree, in which each op leads to those that have ever followed it.
So a call that does what an earlier one did only walks down the tree, and finds its programs there.
"""

import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..._batches import Division
from ..._tensors import from_dlpack
from ..._user_code import Place
from .. import private
from ..state import memory
from ..state.stand_ins import Layout, reinterpret
from ..trees import instances
from .checks import Bounds
from .specs import Kind, Output, Spec

SEED_LIMIT = 1 << 62


class Ref:
    """In an op's arguments: a tensor, by its id in the record."""

    __slots__ = ("id",)

    def __init__(self, id: int) -> None:
        self.id = id


class Slot:
    """In an op's arguments: one of the record's numbers."""

    __slots__ = ("index",)

    def __init__(self, index: int) -> None:
        self.index = index


class Literal:
    """What `torch.tensor` has made. Like a number, it is compiled in until it changes."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor
        self.array = from_dlpack(private.to_dlpack(tensor))
        self._key = self.array.shape, self.array.dtype, self.array.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


class Check(NamedTuple):
    id: int
    bounds: Bounds
    place: Place | None
    # A Cone, if the host can compute the indices. Otherwise the program checks them.
    cone: Any


class Node:
    """An op, or with none, the first use of a real tensor. Tensors get their ids in this order."""

    def __init__(self, op: Any = None, arguments: Any = ((), {}), spec: Spec | None = None) -> None:
        self.op, self.arguments, self.spec = op, arguments, spec or Spec()
        self.children: dict[Any, Node] = {}
        self.ids: list[int] = [ref.id for ref in instances(Ref, arguments)]
        self.outputs: list[Output] = [
            each for each in instances(Output, self.spec.results) if each.kind is not Kind.SAME
        ]
        # Among its parent's children.
        self.key: Any = None
        self.first_id = 0
        self.layouts = [output.layout for output in self.outputs]
        # A view's root is the tensor that owns its storage.
        self.roots: list[int] = []
        self.read_roots: frozenset[int] = frozenset()
        self.written_roots: frozenset[int] = frozenset()
        # Its number among the record's inputs, or among its ops that draw.
        self.index = 0
        self.place: Place | None = None
        self.is_recomputed = False
        self.tf32_kinds: tuple[str, ...] = ()
        self.checks: list[Check] = []
        # Cones and programs of the record that ends here.
        self.cache: dict[Any, Any] = {}


class Part(NamedTuple):
    """What this process holds of the batch."""

    tensor: torch.Tensor
    division: Division


class Source(NamedTuple):
    """A real tensor that the record uses."""

    # An alias that stays as it is, whatever strides or storage the user's object is given.
    tensor: torch.Tensor
    owner: torch.Tensor
    id: int = 0
    was_agreed: bool = False
    part: Part | None = None


class Buffer:
    """One storage, and the ids of the views of it that the record has seen."""

    __slots__ = ("ids", "sources", "storage")

    def __init__(self, storage: torch.UntypedStorage) -> None:
        self.storage = weakref.ref(storage)
        self.ids: dict[Any, int] = {}
        # Empty for a stand-in.
        self.sources: list[Source] = []


class StaleError(Exception):
    """A tensor's values depend on a write that the record holds under another tensor."""


class Record:
    def __init__(self, root: Node) -> None:
        self.node = root
        self.nodes: list[Node] = []
        self.layouts: list[Layout] = []
        self.roots: list[int] = []
        self.sources: list[Source] = []
        self.numbers: list[Any] = []
        # The slots of those that an optimizer has computed.
        self.changing: list[int] = []
        # Each distinct seed with its place, and the place of each op's.
        self.seeds: dict[int, int] = {}
        self.seed_places: list[int] = []
        self.written: set[int] = set()
        self.checks: list[Check] = []
        # The stand-ins' storages by their roots, and all tensors on them.
        self.fresh: dict[int, weakref.ref[torch.UntypedStorage]] = {}
        self.stand_ins: list[weakref.ref[torch.Tensor]] = []
        self._buffers: dict[int, Buffer] = {}
        self._overlapping: dict[int, set[int]] = {}

    def find(self, tensor: torch.Tensor) -> int | None:
        storage = tensor.untyped_storage()
        buffer = self._buffers.get(storage._cdata)
        if buffer is None or buffer.storage() is not storage:
            return None
        id = buffer.ids.get((tensor.storage_offset(), tensor.size(), tensor.stride(), tensor.dtype))
        if id is None:
            if not buffer.sources:
                raise StaleError
        elif self._overlapping and not self.written.isdisjoint(
            self._overlapping.get(self.roots[id], ())
        ):
            raise StaleError
        return id

    def buffer_of(self, tensor: torch.Tensor) -> Buffer | None:
        storage = tensor.untyped_storage()
        buffer = self._buffers.get(storage._cdata)
        return buffer if buffer is not None and buffer.storage() is storage else None

    def is_pending(self, tensor: torch.Tensor) -> bool:
        """Whether the record computes or writes its storage."""
        buffer = self.buffer_of(tensor)
        return buffer is not None and (
            not buffer.sources or any(source.id in self.written for source in buffer.sources)
        )

    def add_source(self, tensor: torch.Tensor, was_agreed: bool, part: Part | None) -> int:
        id, layout = len(self.roots), Layout.of(tensor)
        buffer = self.buffer_of(tensor) or self._add_buffer(tensor.untyped_storage())
        others = {each.id for each in buffer.sources if _overlap(each.tensor, tensor)}
        if not self.written.isdisjoint(others):
            raise StaleError
        for other in others:
            self._overlapping.setdefault(other, set()).add(id)
            self._overlapping.setdefault(id, set()).add(other)
        key = layout, part and part.division.dim
        node = self.node.children.get(key)
        if node is None:
            node = self.node.children[key] = Node(spec=Spec(Output(Kind.FRESH, layout)))
            node.key, node.first_id, node.roots, node.index = key, id, [id], len(self.sources)
        self.append(node)
        alias = reinterpret(tensor, layout.shape, layout.strides, 0)
        self.sources.append(source := Source(alias, tensor, id, was_agreed, part))
        buffer.sources.append(source)
        buffer.ids[tensor.storage_offset(), layout.shape, layout.strides, layout.dtype] = id
        return id

    def add_view(self, tensor: torch.Tensor, id: int) -> None:
        buffer = self._buffers[tensor.untyped_storage()._cdata]
        buffer.ids.setdefault((tensor.storage_offset(), *self.layouts[id][:3]), id)

    def add_fresh(self, tensor: torch.Tensor, id: int) -> None:
        buffer = self._add_buffer(tensor.untyped_storage())
        buffer.ids[0, *self.layouts[id][:3]] = id
        self.fresh[id] = buffer.storage

    def _add_buffer(self, storage: torch.UntypedStorage) -> Buffer:
        buffer = self._buffers[storage._cdata] = Buffer(storage)
        return buffer

    def release(self) -> None:
        """Lets go of the real tensors."""
        self.sources, self._buffers = [], {}

    def branch(self, key: Any, node: Node) -> Node:
        """Adds a way on from the present op."""
        node.key, node.first_id, node.index = key, len(self.roots), len(self.seed_places)
        for id, output in enumerate(node.outputs, node.first_id):
            is_view = output.kind in (Kind.VIEW, Kind.REVIEWED)
            node.roots.append(self.roots[node.ids[output.source]] if is_view else id)
        node.read_roots = frozenset(self.roots[id] for id in node.ids)
        node.written_roots = frozenset(self.roots[node.ids[at]] for at in node.spec.written)
        self.node.children[key] = node
        return node

    def append(self, node: Node) -> None:
        self.node = node
        self.nodes.append(node)
        self.layouts += node.layouts
        self.roots += node.roots
        if node.written_roots:
            self.written |= node.written_roots

    def key_for(self, request: Any) -> Any:
        """Of its programs, in the last op's cache."""
        return request, *self.seed_places

    def program_checks(self) -> list[Check]:
        return [check for node in self.nodes for check in node.checks if not check.cone]

    def nodes_for(self, ids: Iterable[int], shapes_suffice: Sequence[Any] = ()) -> list[Node]:
        """All that these tensors now depend on. Some ops need only their operands' shapes."""
        needed, chosen = {self.roots[id] for id in ids}, []
        for node in reversed(self.nodes):
            if not (needed.isdisjoint(node.roots) and needed.isdisjoint(node.written_roots)):
                chosen.append(node)
                if node.op not in shapes_suffice:
                    needed |= node.read_roots
        return chosen[::-1]


def _overlap(a: torch.Tensor, b: torch.Tensor) -> bool:
    if not a.numel() or not b.numel() or _end_of(a) <= _start_of(b) or _end_of(b) <= _start_of(a):
        return False
    return bool(np.shares_memory(memory.addresses_of(a), memory.addresses_of(b)))


def _start_of(tensor: torch.Tensor) -> int:
    return int(tensor.storage_offset() * tensor.itemsize)


def _end_of(tensor: torch.Tensor) -> int:
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return _start_of(tensor) + int((last + 1) * tensor.itemsize)
