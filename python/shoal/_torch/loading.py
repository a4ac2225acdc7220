"""Points the tensors of modules and optimizers at those of a checkpoint."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from .._errors import ShoalError
from .._resident import Resident, find_stored
from .._tensors import HOST
from . import lazy
from .optimizers import counts_on_device
from .survey import Found, Kind, Survey


def restore(survey: Survey, stored: Mapping[str, Resident]) -> None:
    """Changes nothing unless the checkpoint suits the models."""
    matches = []
    for found in survey.tensors:
        if found.context.kind in (Kind.OPTIMIZER_STATE, Kind.GRADIENT):
            continue
        type = lazy.type_of(found.tensor, found.name)
        match = next(
            filter(None, (find_stored(stored, n, type) for n in _names(survey, found))), None
        )
        if match is not None:
            matches.append((found, match))
        elif found.context.kind is Kind.PARAMETER:
            raise ShoalError(
                f"the checkpoint is of another model: it lacks {found.name}, and its own names are "
                f"like {next(iter(stored), '')!r}"
            )
    if not matches:
        raise ShoalError("the step has no model to load it into; give `load` the step's arguments")
    for found, match in matches:
        device, match.order = lazy.place_of(found.tensor, found.name), lazy.order_of(found.tensor)
        lazy.hand_over(found.tensor, match, device)
        if found.tensor.requires_grad:
            gradient = find_stored(stored, f"{found.name}.grad", match.type)
            found.tensor.grad = gradient and _beside(found.tensor, gradient)
    _restore_optimizers(survey, stored)


def _names(survey: Survey, found: Found) -> Iterator[str]:
    """A Hugging Face file may hold the model without its head, and so without the prefix."""
    names = [found.name, *map(survey.short_name, found.aliases)]
    yield from names
    for _, module in survey.modules:
        if prefix := getattr(module, "base_model_prefix", None):
            yield from (name.removeprefix(f"{prefix}.") for name in names)
            yield from (f"{prefix}.{name}" for name in names)


def _restore_optimizers(survey: Survey, stored: Mapping[str, Resident]) -> None:
    by_prefix: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, tensor in stored.items():
        prefix, _, key = name.rpartition(".")
        by_prefix[f"{prefix}."][key] = tensor
    for holder in survey.holders:
        if holder.owner and holder.prefix in by_prefix:
            optimizer, parameter = holder.owner
            optimizer.state[parameter] = state = {}
            for key, tensor in by_prefix[holder.prefix].items():
                if key.endswith(":number"):
                    state[key.removesuffix(":number")] = tensor.read().item()
                elif key == "step" and not counts_on_device(optimizer, parameter):
                    state[key] = lazy.new(tensor, HOST)
                else:
                    state[key] = _beside(parameter, tensor)


def _beside(parameter: torch.Tensor, stored: Resident) -> torch.Tensor:
    if stored.type.shape == parameter.shape:
        stored.order = lazy.order_of(parameter)
    return lazy.new(stored, lazy.place_of(parameter, stored.name))
