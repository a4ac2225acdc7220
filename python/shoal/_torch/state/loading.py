"""Gives a PyTorch step's objects the state of a checkpoint, or changes nothing."""

import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from ..._checkpoint import StoredTensors, pieces_of
from ..._engine import Engine
from ..._errors import ShoalError
from ..._exclusive import uninterrupted
from ..._pieces import Pieces
from ..._resident import Resident, find_stored
from .. import private
from ..lowering.program import SEEDS
from . import lazy, memory, pretrained
from .encoding import decode
from .stand_ins import Layout
from .survey import Kind, Survey

# How a group runs, and not what it computes.
_RUNNING_OPTIONS = ("foreach", "fused", "capturable")


class Loader:
    """`load` may get only a call's first arguments. The next call takes what they leave."""

    def __init__(self, stored: StoredTensors, engine: Engine) -> None:
        self._stored, self._engine = stored.by_name, engine
        self._is_complete, self._is_checkpoint = bool(stored.objects), stored.is_checkpoint
        # By a tensor's id: what a library's model takes from its files, and need not find there.
        self._converted: dict[int, Pieces] = {}
        self._optional: set[int] = set()
        objects = json.loads(stored.objects) if stored.objects else _objects_in_names(stored)
        self._optimizers: dict[str, Any] = objects["optimizers"]
        self._schedulers: dict[str, Any] = objects.get("schedulers", {})
        self._attributes: dict[str, Any] = objects.get("attributes", {})
        self._generators: list[Any] = objects.get("generators", [])
        # Only a whole record of the objects tells what no object takes.
        mentioned = set(_tensor_names(objects)) | {SEEDS}
        self._unclaimed = {
            name
            for name, role in stored.roles.items()
            if self._is_complete and name not in mentioned and role != "error feedback"
        }
        self._has_optimizers = self._is_complete or bool(self._optimizers)
        # For tensors that the objects do not have yet.
        self._device = torch.device("cpu")
        self._done: set[int] = set()
        self._actions: list[Callable[[], object]] = []
        self.restored_attributes: set[str] = set()

    def start(self, survey: Survey) -> None:
        modules = () if self._is_checkpoint else survey.modules
        models = [each for _, module in modules for each in pretrained.models_in(module)]
        for model in models:
            self._converted |= pretrained.find_weights(model, self._stored)
            self._optional |= pretrained.may_be_new(model)
            if self._converted and all(name.startswith("base_model.") for name in self._stored):
                # The files are an adapter's.
                self._optional.update(id(each) for each in model.parameters() if not each.is_meta)
        if not self._plan_weights(survey):
            raise ShoalError(
                "the step has no model to load it into; give `load` the step's arguments"
            )
        self._plan_objects(survey)
        if self._optimizers and survey.optimizers:
            self._refuse_rest(self._optimizers, "optimizer")
        self._actions.append(self._restore_generator)
        for model in models:
            self._actions.append(functools.partial(pretrained.start_the_rest, model, self._done))
        self._act()

    def finish(self, survey: Survey) -> None:
        self._actions.clear()
        if self._unclaimed:
            self._plan_weights(survey)
        self._plan_objects(survey)
        # A step that only evaluates has no use for the rest.
        if survey.optimizers:
            self._refuse_rest(self._optimizers, "optimizer")
            self._refuse_rest(self._schedulers, "scheduler")
            self._refuse_rest(self._attributes, "attribute")
            self._refuse_rest(self._unclaimed, "tensor")
        self._act()

    def _act(self) -> None:
        with uninterrupted(), private.subclasses_off(), torch.no_grad():
            for action in self._actions:
                action()
        self._actions.clear()

    def _refuse_rest(self, names: Any, kind: str) -> None:
        for name in sorted(names):
            raise ShoalError(
                f"the checkpoint holds the {kind} {name}, but nothing of the step takes it; give "
                "the step the objects that were saved, under the same names"
            )

    def _plan_weights(self, survey: Survey) -> int:
        count = 0
        for found in survey.tensors:
            tensor, kind = found.tensor, found.context.kind
            if kind in (Kind.OPTIMIZER_STATE, Kind.GRADIENT) or id(tensor) in self._done:
                continue
            names = found.name, *map(survey.short_name, found.aliases)
            name = next((each for each in names if each in self._stored), None)
            if name is None and id(tensor) in self._converted:
                name = found.name
            if name is None:
                if id(tensor) in self._optional:
                    continue
                if kind is Kind.PARAMETER or (kind is Kind.BUFFER and self._is_complete):
                    raise ShoalError(
                        f"the checkpoint is of another model: it lacks {found.name}, and its own "
                        f"names are like {next(iter(self._stored), '')!r}"
                    )
                continue
            count += 1
            self._device = tensor.device if tensor.is_cuda else self._device
            # A cache may have grown, and is then replaced below.
            if kind is Kind.PARAMETER or name not in survey.attributes or not self._is_checkpoint:
                match = self._match(name, tensor)
                self._actions.append(
                    functools.partial(self._load_weight, tensor, match, f"{name}.grad")
                )
                self._unclaimed -= {name, f"{name}.grad"}
            elif name not in self._attributes:
                self._unclaimed.add(name)
            self._done.add(id(tensor))
        for name in self._unclaimed & survey.attributes.keys():
            self._attributes[name] = {"tensor": name}
            self._unclaimed.remove(name)
        return count

    def _match(self, name: str, tensor: Tensor) -> Resident:
        """A model's files may have other floats than the model, but a checkpoint must be exact."""
        type, pieces = memory.type_of(tensor), self._converted.get(id(tensor))
        stored = Resident(name, pieces.type, pieces) if pieces else self._stored[name]
        are_floats = (
            tensor.is_floating_point() and memory.TORCH_DTYPES[stored.type.dtype].is_floating_point
        )
        if are_floats and not self._is_checkpoint and stored.type.dtype != type.dtype:
            pieces = pieces_of(stored).cast(type.dtype)
            stored = Resident(name, pieces.type, pieces)
        match = find_stored({name: stored}, name, type)
        assert match is not None
        return match

    def _plan_objects(self, survey: Survey) -> None:
        for name, optimizer in survey.optimizers:
            if id(optimizer) not in self._done and self._has_optimizers:
                saved = self._take(
                    self._optimizers, name, optimizer, "optimizer", survey.optimizers
                )
                groups = saved.get("groups", optimizer.param_groups)
                if len(groups) != len(optimizer.param_groups):
                    raise ShoalError(
                        f"{name} has {len(optimizer.param_groups)} parameter groups, but the "
                        f"checkpoint's has {len(groups)}; add them before `load`"
                    )
                self._actions.append(
                    functools.partial(self._load_optimizer, survey, optimizer, saved)
                )
        for name, scheduler in survey.schedulers:
            if id(scheduler) not in self._done and self._is_complete:
                saved = self._take(
                    self._schedulers, name, scheduler, "scheduler", survey.schedulers
                )
                self._actions.append(functools.partial(self._load_scheduler, scheduler, saved))
        # The step may not have made it yet.
        for name in list(self._attributes):
            if place := survey.place_of_attribute(name):
                self._actions.append(
                    functools.partial(
                        self._load_entries, place[0], {place[1]: self._attributes.pop(name)}
                    )
                )
                self.restored_attributes.add(name)

    def _take(
        self, saved: dict[str, Any], name: str, owner: Any, kind: str, present: list[Any]
    ) -> Any:
        """By its name, or if that has changed, in its turn."""
        renamed = [each for each in saved if each not in dict(present)]
        if name not in saved and not renamed:
            raise ShoalError(
                f"the checkpoint lacks the {kind} {name}; `load` only the objects that were saved"
            )
        self._done.add(id(owner))
        return saved.pop(name if name in saved else renamed[0])

    def _load_weight(self, tensor: Tensor, match: Resident, gradient: str) -> None:
        self._fill(tensor, match)
        if tensor.requires_grad and tensor.is_leaf:
            tensor.grad = (
                self._beside(tensor, self._stored[gradient]) if gradient in self._stored else None
            )

    def _fill(self, tensor: Tensor, stored: Resident) -> Tensor:
        """One that has no memory stays so, and each rank will read only its own shard."""
        if tensor.is_meta or lazy.resident_of(tensor):
            stored.order = memory.order_of(lazy.layout_of(tensor))
            return lazy.hand_over(tensor, stored)
        return lazy.read_into(tensor, stored)

    def _beside(self, parameter: Tensor, stored: Resident) -> Tensor:
        if stored.type.shape == parameter.shape:
            stored.order = memory.order_of(lazy.layout_of(parameter))
        tensor = lazy.new(stored, parameter.device)
        if parameter in lazy.unplaced:
            lazy.unplaced[tensor] = True
        is_whole = not self._engine.has_peers and not lazy.resident_of(parameter)
        return lazy.fetch(tensor) if is_whole else tensor

    def _tensor_for(self, name: str, present: Any) -> Tensor:
        stored = self._stored[name]
        if isinstance(present, Tensor) and memory.type_of(present) == stored.type:
            return self._fill(present, stored)
        device = (
            present.device if isinstance(present, Tensor) and not present.is_meta else self._device
        )
        layout: Layout = memory.layout_of(stored.type, memory.number_of(device), ())
        return lazy.read_into(layout.allocate(), stored)

    def _load_entries(self, store: Any, entries: dict[str, Any]) -> None:
        for key, encoded in entries.items():
            store[key] = decode(encoded, store.get(key), self._tensor_for)

    def _load_scheduler(self, scheduler: Any, saved: dict[str, Any]) -> None:
        state = scheduler.state_dict()
        self._load_entries(state, saved)
        scheduler.load_state_dict(state)

    def _load_optimizer(self, survey: Survey, optimizer: Any, saved: dict[str, Any]) -> None:
        for group, entries in zip(optimizer.param_groups, saved.get("groups", ()), strict=False):
            self._load_entries(
                group, {key: each for key, each in entries.items() if key not in _RUNNING_OPTIONS}
            )
        for group in optimizer.param_groups:
            for parameter in group["params"]:
                found = survey.find(parameter)
                assert found is not None
                optimizer.state.pop(parameter, None)
                for key, encoded in saved["state"].get(found.name, {}).items():
                    value = decode(
                        encoded,
                        None,
                        functools.partial(self._state_for, optimizer, group, parameter, key),
                    )
                    optimizer.state[parameter][key] = value

    def _state_for(
        self, optimizer: Any, group: Any, parameter: Tensor, key: str, name: str, _: Any
    ) -> Any:
        stored = self._stored[name]
        if name.endswith(":number"):
            return stored.read().item()
        is_fused = (
            isinstance(optimizer, torch.optim.Adam) or group.get("fused") or group.get("capturable")
        )
        if key == "step" and not is_fused:
            return torch.from_numpy(stored.read()).clone()
        return self._beside(parameter, stored)

    def _restore_generator(self) -> None:
        """Each process gets its own back, or on other processes the first does."""
        processes = self._engine.processes()
        if self._generators and (len(self._generators) == processes.count or not processes.index):
            decode(self._generators[processes.index], torch.default_generator, self._tensor_for)
        elif not self._is_complete and SEEDS in self._stored:
            torch.manual_seed(hash((*self._stored[SEEDS].read().tolist(), processes.index)))


def _objects_in_names(stored: StoredTensors) -> dict[str, Any]:
    """Where only the tensors' names tell of optimizers, as "optimizer.state.0.weight.exp_avg"."""
    optimizers: dict[str, Any] = {}
    for name in stored.by_name:
        owner, is_state, rest = name.partition(".state.")
        parameter, _, key = rest.rpartition(".")
        if is_state and parameter in stored.by_name:
            state = optimizers.setdefault(owner, {"state": {}})["state"]
            state.setdefault(parameter, {})[key.removesuffix(":number")] = {"tensor": name}
    return {"optimizers": optimizers}


def _tensor_names(tree: Any) -> Iterator[str]:
    if isinstance(tree, dict) and isinstance(tree.get("tensor"), str):
        yield tree["tensor"]
    elif isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _tensor_names(child)
