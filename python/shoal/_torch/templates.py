"""Python values that hold traced tensors, as functions that make them again after each call."""

import copy
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch

from .._resident import Resident
from .memory import LentTensor
from .survey import Survey


class Outcome(NamedTuple):
    survey: Survey
    results: Mapping[int, LentTensor | Resident]
    # The tensors made so far, so that one which is used twice stays one.
    made: dict[int, Any]


Template = Callable[[Outcome], Any]
_OPAQUE = type, types.FunctionType, types.MethodType, types.ModuleType


class Templater:
    def __init__(self, survey: Survey, of_tensor: Callable[[torch.Tensor, str], Template]) -> None:
        self._object_numbers = survey.object_numbers
        self._of_tensor = of_tensor
        self._open: set[int] = set()

    def of(self, value: Any, name: str) -> Template:
        return self._varying(value, name) or (lambda outcome: value)

    def _varying(self, value: Any, name: str) -> Template | None:
        """None for a value that can be the same object after every call."""
        if isinstance(value, torch.Tensor):
            return self._of_tensor(value, name)
        if (number := self._object_numbers.get(id(value))) is not None:
            return lambda outcome: outcome.survey.objects[number]
        if isinstance(value, _OPAQUE) or id(value) in self._open:
            return None
        self._open.add(id(value))
        try:
            if isinstance(value, tuple | list):
                return self._of_sequence(value, name)
            return self._of_object(value, name)
        finally:
            self._open.remove(id(value))

    def _of_sequence(self, value: Any, name: str) -> Template:
        items = [self.of(item, f"{name}.{at}") for at, item in enumerate(value)]
        make = getattr(type(value), "_make", type(value))
        return lambda outcome: make([item(outcome) for item in items])

    def _of_object(self, value: Any, name: str) -> Template | None:
        def parts(entries: Any) -> dict[Any, Template]:
            found = {key: self._varying(item, f"{name}.{key}") for key, item in entries.items()}
            return {key: template for key, template in found.items() if template}

        items = parts(value) if isinstance(value, dict) else {}
        attributes = parts(getattr(value, "__dict__", {}))
        if not items and not attributes and not isinstance(value, dict):
            return None
        # Holds no traced tensor alive.
        blank = copy.copy(value)
        _fill(blank, dict.fromkeys(items), dict.fromkeys(attributes))

        def make(outcome: Outcome) -> Any:
            made = copy.copy(blank)
            values = (
                {key: part(outcome) for key, part in each.items()} for each in (items, attributes)
            )
            _fill(made, *values)
            return made

        return make


def _fill(target: Any, items: dict[Any, Any], attributes: dict[str, Any]) -> None:
    for key, item in items.items():
        target[key] = item
    if attributes:
        vars(target).update(attributes)
