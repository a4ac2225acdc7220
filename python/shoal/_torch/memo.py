"""Keeps a survey for the next call, which usually differs only in its batch and a few numbers."""

import collections
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .._arguments import setting_key
from .survey import Found, Kind, Survey

_GRADIENT_FACTS = operator.attrgetter("requires_grad"), operator.attrgetter("grad")


class Memo:
    def __init__(self, survey: Survey, key: int) -> None:
        self.survey, self.key = survey, key
        whole = [holder.store for holder in survey.holders if _is_checked_whole(holder)]
        stores = list({id(store): store for store in [*whole, *survey.consulted]}.values())
        self._lists = [store for store in stores if isinstance(store, list)]
        self._dicts = [store for store in stores if not isinstance(store, list)]
        self._leaves = [found.tensor for found in survey.tensors if _may_have_gradient(found)]
        self._plain = [
            found
            for found in survey.tensors
            if found.context.kind in (Kind.ARGUMENT, Kind.ATTRIBUTE)
            and not found.tensor.requires_grad
        ]
        self._optimizers = [optimizer for _, optimizer in survey.optimizers]
        self._sizes, self._settled = self._measure(), list(self._contents())
        self._entries = {
            at: holder.entries()
            for at, holder in enumerate(survey.holders)
            if not _is_checked_whole(holder)
        }
        self._holder_numbers = {id(holder.store): at for at, holder in enumerate(survey.holders)}
        self._numbers = {number.position: at for at, number in enumerate(survey.numbers)}

    def refresh(self, named: Sequence[tuple[str, Any]]) -> bool:
        """Brings the survey up to date. If it cannot, the memo is of no further use."""
        self.survey.arguments.clear()
        self.survey.arguments.update(named)
        return (
            not self.survey.has_arrays
            and self._measure() == self._sizes
            and all(map(operator.is_, self._contents(), self._settled))
            and all(map(self._refresh_holder, self._entries))
            and not any(found.tensor.requires_grad for found in self._plain)
        )

    def _measure(self) -> list[int]:
        return list(map(len, itertools.chain(self._dicts, self._lists)))

    def _contents(self) -> Iterator[Any]:
        """Without a line of Python for each of the thousands of entries."""
        chain = itertools.chain.from_iterable
        return itertools.chain(
            chain(self._dicts),
            chain(map(dict.values, self._dicts)),
            chain(self._lists),
            chain(map(operator.attrgetter("state", "param_groups"), self._optimizers)),
            *(map(fact, self._leaves) for fact in _GRADIENT_FACTS),
        )

    def _refresh_holder(self, at: int) -> bool:
        old, new = self._entries[at], self.survey.holders[at].entries()
        self._entries[at] = new
        return len(old) == len(new) and all(
            (key is other or (type(key) in (int, str) and key == other))
            and (was is now or self._replace(was, now, (at, key)))
            for (key, was), (other, now) in zip(old.items(), new.items(), strict=True)
        )

    def _replace(self, old: Any, new: Any, position: tuple[Any, ...]) -> bool:
        if isinstance(old, torch.Tensor) and isinstance(new, torch.Tensor):
            return self._replace_tensor(old, new)
        if type(old) is not type(new):
            return False
        if (number := self._numbers.get(position)) is not None:
            self.survey.numbers[number] = self.survey.numbers[number]._replace(value=new)
            return bool(abs(new) < 1 << 63)
        if isinstance(old, tuple):
            return len(old) == len(new) and all(
                was is now or self._replace(was, now, (*position, at))
                for at, (was, now) in enumerate(zip(old, new, strict=True))
            )
        if isinstance(old, dict | list | collections.UserDict):
            return self._replace_container(old, new)
        return isinstance(old, int | float | str) and bool(setting_key(old) == setting_key(new))

    def _replace_tensor(self, old: torch.Tensor, new: torch.Tensor) -> bool:
        numbers = self.survey.tensor_numbers
        if id(old) not in numbers or id(new) in numbers or old.requires_grad or new.requires_grad:
            return False
        found = self.survey.tensors[numbers[id(old)]]
        if len(found.aliases) > 1:
            return False
        found.tensor, numbers[id(new)] = new, numbers.pop(id(old))
        return True

    def _replace_container(self, old: Any, new: Any) -> bool:
        """Its entries are checked in their turn: a holder comes after the one that holds it."""
        survey = self.survey
        before, after = (
            each.data if isinstance(each, collections.UserDict) else each for each in (old, new)
        )
        at, number = self._holder_numbers.pop(id(before), None), survey.object_numbers.get(id(old))
        if at not in self._entries or number is None or id(new) in survey.object_numbers:
            return False
        if number in survey.shared_objects:
            return False
        survey.holders[at].store, self._holder_numbers[id(after)] = after, at
        survey.objects[number], survey.object_numbers[id(new)] = (
            new,
            survey.object_numbers.pop(id(old)),
        )
        return True


def _may_have_gradient(found: Found) -> bool:
    tensor = found.tensor
    return found.context.kind is Kind.PARAMETER or (tensor.requires_grad and tensor.is_leaf)


def _is_checked_whole(holder: Any) -> bool:
    return (
        bool(holder.is_settled) and holder.watched is None and isinstance(holder.store, dict | list)
    )
