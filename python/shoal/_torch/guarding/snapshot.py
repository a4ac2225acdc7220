"""Tells whether all that a step can reach is as it was, or makes it so again."""

import collections
import itertools
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

from .. import private
from ..state import lazy, stand_ins
from .reach import MISSING, Attributes, Reach, is_same

_chain = itertools.chain.from_iterable
_TENSOR_FACTS: list[Callable[[Tensor], Any]] = [
    Tensor.stride,
    operator.attrgetter("shape", "requires_grad"),
]
_HOOKS = operator.attrgetter("_backward_hooks", "_post_accumulate_grad_hooks")


class Snapshot:
    """It runs no line of Python for each of the thousands of entries. Make and use it with
    PyTorch's subclasses off."""

    def __init__(self, reach: Reach, free: Mapping[int, Collection[str]]) -> None:
        """`free` has, by the id of a dict, the keys whose values may change."""
        self.tensors, self.seen = reach.tensors, reach.seen
        self.parameters = [each for each in reach.tensors if each.requires_grad and each.is_leaf]
        self._strided = [
            each for each in reach.tensors if each.layout == torch.strided and not each.is_nested
        ]
        self._in_memory = [each for each in self._strided if not lazy.resident_of(each)]
        self._states = reach.states
        entries = list(reach.attributes.values())
        picks = [(entry.store, name) for entry in entries for name in entry.picked]
        whole = [mapping for mapping, _ in reach.mappings if id(mapping) not in free]
        for mapping, copy in reach.mappings:
            picks += [
                (mapping, key)
                for key in copy
                if id(mapping) in free and key not in free[id(mapping)]
            ]
        self._stores, self._keys = [store for store, _ in picks], [key for _, key in picks]
        self._mappings = [each for each in whole if each]
        self._ordered = [
            each for each in self._mappings if isinstance(each, collections.OrderedDict)
        ]
        self._sequences = [sequence for sequence, _ in reach.sequences]
        # An attribute that appears may hide a class's, but a new global hides only what was picked.
        self._sized = [mapping for mapping, _ in reach.mappings] + self._sequences
        self._sized += [entry.store for entry in entries if not entry.is_scope]
        self._owners = [entry.owner for entry in entries if not entry.is_scope]
        self._sizes, self._contents = list(map(len, self._sized)), list(self._list_contents())
        self._facts = self._list_facts()

    def _list_contents(self) -> Iterator[Any]:
        return itertools.chain(
            map(dict.get, self._stores, self._keys, itertools.repeat(MISSING)),
            _chain(map(dict.keys, self._mappings)),
            _chain(map(dict.values, self._mappings)),
            _chain(map(collections.OrderedDict.keys, self._ordered)),
            _chain(self._sequences),
            map(type, self._owners),
            _chain(map(_HOOKS, self.parameters)),
        )

    def _list_facts(self) -> list[list[Any]]:
        facts = [list(map(fact, self._strided)) for fact in _TENSOR_FACTS]
        return [*facts, list(map(Tensor.data_ptr, self._in_memory))]

    def holds(self) -> bool:
        if list(map(len, self._sized)) != self._sizes:
            return False
        if not all(map(operator.is_, self._list_contents(), self._contents)):
            contents = list(self._list_contents())
            if not all(map(is_same, contents, self._contents)):
                return False
            self._contents = contents
        return (
            all(state.read() == state.copy for state in self._states)
            and self._list_facts() == self._facts
        )

    def describe_change(self) -> str:
        for key, now, was in zip(self._keys, self._list_contents(), self._contents, strict=False):
            if not is_same(now, was):
                return repr(key)
        for state in self._states:
            if state.read() != state.copy:
                return f"a {type(state.owner).__name__}"
        return "a container, or a tensor's storage,"


class Undo:
    """Puts back all that a Reach has found, each part as it was then."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._tensors: list[tuple[Tensor, Any, bool, Any, Any]] = []

    def note_new_tensors(self) -> None:
        with private.functions_off():
            for tensor in self._reach.tensors[len(self._tensors) :]:
                has_data = tensor.layout == torch.strided and not tensor.is_nested
                data = has_data and stand_ins.reinterpret(tensor, tensor.shape, tensor.stride(), 0)
                grad = tensor.grad if tensor.is_leaf else None
                self._tensors.append((tensor, data, tensor.requires_grad, grad, _HOOKS(tensor)))

    def apply(self) -> None:
        reach = self._reach
        for mapping, copy in reach.mappings:
            if len(mapping) != len(copy) or not all(
                dict.get(mapping, k, MISSING) is v for k, v in copy.items()
            ):
                mapping.clear()
                mapping.update(copy)
        for sequence, items in reach.sequences:
            if len(sequence) != len(items) or not all(map(operator.is_, sequence, items)):
                sequence.clear()
                sequence.update(items) if isinstance(sequence, set) else sequence.extend(items)
        for entry in reach.attributes.values():
            _restore(entry)
        for state in reach.states:
            if state.read() != state.copy:
                state.write(state.copy)
        for tensor, data, requires_grad, grad, hooks in self._tensors:
            if data is not False:
                tensor.data = data
            if tensor.is_leaf:
                tensor.requires_grad_(requires_grad).grad = grad
                for was, now in zip(hooks, _HOOKS(tensor), strict=True):
                    if was is None and now:
                        now.clear()
        # They would count as the user's views.
        self._tensors.clear()


def _restore(entry: Attributes) -> None:
    names = entry.picked if entry.is_scope else entry.store.keys() | entry.copy.keys()
    for name in names:
        old, now = entry.copy.get(name, MISSING), entry.store.get(name, MISSING)
        # An import cannot be undone.
        if old is now or (entry.is_scope and isinstance(now, type(torch))):
            continue
        if isinstance(entry.owner, type):
            delattr(entry.owner, name) if old is MISSING else setattr(entry.owner, name, old)
        elif old is MISSING:
            del entry.store[name]
        else:
            entry.store[name] = old
