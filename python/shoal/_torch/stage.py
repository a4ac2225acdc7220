"""Puts traced tensors in the place of the user's for the length of a trace, and then undoes all."""

import collections
import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import torch

from .._user_code import refusal
from . import optimizers
from .survey import Holder, Survey

REMOVED = object()


class Change(NamedTuple):
    """An entry that the step set or removed."""

    holder: int
    key: Any
    before: Any
    after: Any


class Stage:
    def __init__(
        self, survey: Survey, stand_ins: Mapping[int, torch.Tensor], numbers: Mapping[Any, Any]
    ) -> None:
        """`numbers` has the stand-in for each position that holds a number which is an input."""
        self._survey, self._stand_ins, self._numbers = survey, stand_ins, numbers
        self._staged: list[dict[Any, Any]] = []

    @contextlib.contextmanager
    def standing_in(self) -> Iterator[None]:
        holders = self._survey.holders
        # All are read first, since several may watch one store.
        originals = [holder.entries() for holder in holders]
        states = [(optimizer, optimizer.state) for _, optimizer in self._survey.optimizers]
        try:
            for number, (holder, entries) in enumerate(zip(holders, originals, strict=True)):
                _assign(holder, self._substitute_all(entries, number))
            for optimizer, _ in states:
                optimizer.state = collections.defaultdict(dict)
                optimizers.choose_plain_form(optimizer)
            for holder in holders:
                if holder.owner:
                    optimizer, parameter = holder.owner
                    optimizer.state[self._stand_ins[id(parameter)]] = holder.store
            self._staged = [holder.entries() for holder in holders]
            yield
        finally:
            self._staged = []
            for optimizer, state in states:
                optimizer.state = state
            for holder, entries in zip(holders, originals, strict=True):
                _assign(holder, entries)

    def changes(self) -> Iterator[Change]:
        seen = set()
        for number, (holder, before) in enumerate(
            zip(self._survey.holders, self._staged, strict=True)
        ):
            after = holder.entries()
            if isinstance(holder.store, list) and len(after) != len(before):
                raise refusal(
                    f"the step changes the length of the list {holder.prefix[:-1]}, but its Python "
                    "runs only once, when it is compiled; return the value, and keep it out there"
                )
            for key in {**before, **after}:
                old, new = before.get(key, REMOVED), after.get(key, REMOVED)
                if old is not new and (id(holder.store), key) not in seen:
                    seen.add((id(holder.store), key))
                    yield Change(number, key, old, new)

    def _substitute_all(self, entries: dict[Any, Any], holder: int) -> dict[Any, Any]:
        return {
            self._stand_ins.get(id(key), key): self._substitute(value, (holder, key))
            for key, value in entries.items()
        }

    def _substitute(self, value: Any, position: tuple[Any, ...]) -> Any:
        if isinstance(value, torch.Tensor):
            return self._stand_ins.get(id(value), value)
        if isinstance(value, tuple):
            items = [self._substitute(item, (*position, at)) for at, item in enumerate(value)]
            if any(new is not old for new, old in zip(items, value, strict=True)):
                return getattr(type(value), "_make", type(value))(items)
        return self._numbers.get(position, value) if isinstance(value, int | float) else value


def _assign(holder: Holder, entries: dict[Any, Any]) -> None:
    store = holder.store
    if isinstance(store, list):
        store[:] = entries.values()
        return
    present = holder.entries()
    for key in present.keys() - entries.keys():
        del store[key]
    for key, value in entries.items():
        if present.get(key, REMOVED) is not value:
            store[key] = value
