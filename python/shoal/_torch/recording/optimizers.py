"""Has PyTorch's Adam and SGD take their fused form, which is one op however many parameters.

Its hyperparameters then reach that op as they are, so a schedule needs none of the step's Python.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import optim
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

from ... import _resident
from ..eager import outside_trace
from ..state import lazy, memory
from ..state.stand_ins import current

# From a fused op's argument to its place in a group.
HYPERPARAMETERS = {
    "lr": ("lr", None),
    "beta1": ("betas", 0),
    "beta2": ("betas", 1),
    "momentum": ("momentum", None),
    "weight_decay": ("weight_decay", None),
}
_STOCK = optim.Adam, optim.AdamW, optim.SGD


class Fuser:
    def __init__(self) -> None:
        self.optimizers: list[optim.Optimizer] = []
        self.is_stepping = False
        # The groups that are being stepped, with their own settings.
        self._switched: list[tuple[dict[str, Any], dict[str, Any]]] = []

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with (
            register_optimizer_step_pre_hook(self._before_step),
            register_optimizer_step_post_hook(self._after_step),
        ):
            try:
                yield
            finally:
                self._switch_back()

    def group_of(self, parameter: torch.Tensor) -> dict[str, Any] | None:
        groups = (group for group, _ in self._switched)
        return next((g for g in groups if any(each is parameter for each in g["params"])), None)

    def _before_step(self, optimizer: optim.Optimizer, args: Any, kwargs: Any) -> Any:
        if getattr(current.recorder, "fuser", None) is not self:
            return None
        if optimizer not in self.optimizers:
            self.optimizers.append(optimizer)
        closure = next(filter(None, (*args[1:], *kwargs.values())), None)
        if type(optimizer) not in _STOCK:
            # With a closure, the gradients are yet to come.
            self.is_stepping = closure is None
            return None
        # The optimizer would begin with it, but the choice of its form needs the gradients.
        with torch.enable_grad():
            loss = closure and closure()
        self._switch(optimizer)
        return closure and ((optimizer, lambda: loss), {})

    def _switch(self, optimizer: optim.Optimizer) -> None:
        self.is_stepping = True
        with outside_trace():
            for group in optimizer.param_groups:
                stepped = [each for each in group["params"] if each.grad is not None]
                if _can_fuse(optimizer, group, stepped):
                    own = {name: group[name] for name in ("fused", "foreach")}
                    self._switched.append((group, own))
                    for parameter in stepped:
                        if not optimizer.state.get(parameter):
                            _start_state(optimizer, group, parameter)
                    group.update(fused=True, foreach=False)

    def _after_step(self, *_: Any) -> None:
        if getattr(current.recorder, "fuser", None) is self:
            self._switch_back()

    def _switch_back(self) -> None:
        for group, own in self._switched:
            group.update(own)
        self._switched.clear()
        self.is_stepping = False


def _can_fuse(optimizer: optim.Optimizer, group: dict[str, Any], stepped: list[Any]) -> bool:
    if group["differentiable"] or any(
        each.grad.is_sparse or not each.is_floating_point() for each in stepped
    ):
        return False
    if type(optimizer) is not optim.SGD:
        return not any(isinstance(beta, torch.Tensor) for beta in group["betas"])
    # Without dampening, zeros are as good as no buffer.
    states = [optimizer.state.get(each) for each in stepped]
    has_buffers = all(state and state.get("momentum_buffer") is not None for state in states)
    return not group["momentum"] or has_buffers or not (group["dampening"] or any(states))


def _start_state(
    optimizer: optim.Optimizer, group: dict[str, Any], parameter: torch.Tensor
) -> None:
    """The first step is then like the others. The zeros take no memory until they are placed."""
    layout = lazy.layout_of(parameter)

    def zeros(*names: str) -> dict[str, torch.Tensor]:
        type, order = memory.type_of(layout), memory.order_of(layout)
        return {name: lazy.new(_resident.zeros(name, type, order), layout.device) for name in names}

    if type(optimizer) is not optim.SGD:
        is_double = torch.get_default_dtype() == torch.float64 and not group["fused"]
        dtype = torch.float64 if is_double else torch.float32
        optimizer.state[parameter] = {
            "step": torch.zeros((), dtype=dtype, device=layout.device),
            **zeros("exp_avg", "exp_avg_sq", *["max_exp_avg_sq"] * group["amsgrad"]),
        }
    elif group["momentum"]:
        optimizer.state[parameter] = zeros("momentum_buffer")
