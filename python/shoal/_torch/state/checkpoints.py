"""What a checkpoint holds of a PyTorch step's objects.

That is the tensors of modules and optimizers, the optimizers' groups, schedulers, PyTorch's
generator, and each other attribute that has changed since the step first saw it. One that has not
is a setting.
"""

import contextlib
import json
import weakref
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..._arguments import Distinct
from ..._checkpoint import StoredTensors
from ..._engine import Engine
from ..._front_end import Saved
from .. import private
from ..lowering.program import SEEDS
from . import lazy, memory
from .encoding import UnencodableError, encode
from .loading import Loader
from .memory import LentTensor
from .survey import STAYING, Attribute, Kind, Survey

_ROLES = {
    Kind.PARAMETER: "parameter",
    Kind.OPTIMIZER_STATE: "optimizer state",
    Kind.GRADIENT: "optimizer state",
}


class Keeper:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._first_marks: dict[str, Any] | None = None
        # The first call's objects. Other arguments are made for each call, as a batch is.
        self._holders: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._loader: Loader | None = None
        self._restored: set[str] = set()

    @property
    def awaits_call(self) -> bool:
        return self._first_marks is None or self._loader is not None

    def meet(self, survey: Survey) -> None:
        """Before the first call, and the first after a load."""
        if self._loader is not None:
            self._loader.finish(survey)
            self._restored |= self._loader.restored_attributes
            self._loader = None
        for holder in (each.holder for each in survey.attributes.values()):
            with contextlib.suppress(TypeError):
                self._holders[id(holder)] = holder
        if self._first_marks is None:
            with private.functions_off():
                self._first_marks = {
                    name: _mark(survey, each) for name, each in survey.attributes.items()
                }

    def restore(self, survey: Survey, stored: StoredTensors) -> None:
        loader = Loader(stored, self._engine)
        loader.start(survey)
        self._loader = loader

    def save(self, survey: Survey) -> tuple[Sequence[Saved], str]:
        tensors: dict[int, Saved] = {}
        distinct = Distinct()

        def name_of(tensor: Tensor) -> str:
            if tensor.layout != torch.strided or tensor.dtype not in memory.NUMPY_DTYPES:
                raise UnencodableError
            if id(tensor) not in tensors:
                found = survey.find(tensor)
                name = distinct(found.name if found else "tensor")
                role = _ROLES.get(found.context.kind, "other") if found else "other"
                value = lazy.resident_of(tensor) or LentTensor(tensor)
                tensors[id(tensor)] = Saved(name, role, memory.type_of(tensor), value)
            return tensors[id(tensor)].name

        with private.functions_off():
            named_state = self._engine.options.state or ()
            for found in survey.tensors:
                if (
                    found.context.kind in STAYING
                    or found.context.root in named_state
                    or (found.tensor.requires_grad and found.tensor.is_leaf)
                ):
                    with contextlib.suppress(UnencodableError):
                        name_of(found.tensor)
            generator = encode(torch.default_generator, name_of)
            objects = {
                "optimizers": {
                    name: _encode_optimizer(survey, each, name_of)
                    for name, each in survey.optimizers
                },
                "schedulers": {
                    name: _encode_entries(each.state_dict(), name_of)
                    for name, each in survey.schedulers
                },
                "attributes": self._encode_attributes(survey, name_of),
                "generators": self._engine.processes().exchange("saving", generator),
            }
        return [*tensors.values(), *self._seeds()], json.dumps(objects)

    def _lasts(self, holder: Any) -> bool:
        can_tell = hasattr(holder, "__weakref__") and not isinstance(holder, torch.nn.Module)
        return not can_tell or id(holder) in self._holders

    def _encode_attributes(self, survey: Survey, name_of: Any) -> dict[str, Any]:
        encoded, first = {}, self._first_marks or {}
        for name, attribute in survey.attributes.items():
            if not self._lasts(attribute.holder):
                continue
            mark, old = _mark(survey, attribute), first.get(name)
            if mark is None or (mark == old and name not in self._restored):
                continue
            # A variable that the loop around the step sets is that loop's business.
            if attribute.is_own or name in self._restored or (old and old[0] == mark[0]):
                encoded[name] = encode(attribute.store[attribute.key], name_of)
        return encoded

    def _seeds(self) -> list[Saved]:
        """`shoal-run` needs them to resume an export of the step."""
        assert self._engine.trained is not None and self._engine.trained.runner is not None
        layouts = self._engine.trained.runner.layouts
        return [
            Saved(
                SEEDS,
                "other",
                layout.type,
                torch.randint(
                    1 << 62,
                    layout.type.shape,
                    generator=torch.default_generator.clone_state(),
                    device="cpu",
                ).numpy(),
            )
            for layout in layouts
            if layout.info.name == SEEDS
        ]


def _mark(survey: Survey, attribute: Attribute) -> Any:
    """It changes when the attribute does. None for one that is no plain state."""

    def of_tensor(tensor: Tensor) -> Any:
        found = survey.find(tensor)
        if (
            (found and found.context.kind in STAYING)
            or tensor.layout != torch.strided
            or tensor.is_inference()
        ):
            raise UnencodableError
        if tensor.dtype not in memory.NUMPY_DTYPES:
            raise UnencodableError
        return id(tensor), tensor._version

    value = attribute.store[attribute.key]
    try:
        return id(value) if not isinstance(value, int | float | str) else attribute.is_own or id(
            value
        ), json.dumps(encode(value, of_tensor))
    except UnencodableError:
        return None


def _encode_entries(entries: dict[str, Any], name_of: Any) -> dict[str, Any]:
    encoded = {}
    for key, value in entries.items():
        with contextlib.suppress(UnencodableError):
            encoded[key] = encode(value, name_of)
    return encoded


def _encode_optimizer(survey: Survey, optimizer: Any, name_of: Any) -> dict[str, Any]:
    groups = [
        {key: value for key, value in group.items() if key != "params"}
        for group in optimizer.param_groups
    ]
    state = {
        found.name: _encode_entries(entries, name_of)
        for parameter, entries in optimizer.state.items()
        if isinstance(parameter, Tensor) and (found := survey.find(parameter))
    }
    return {"groups": [_encode_entries(group, name_of) for group in groups], "state": state}
