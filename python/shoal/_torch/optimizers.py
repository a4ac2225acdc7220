"""What tracing must know about `torch.optim`."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import torch
from torch import optim

from .. import _resident
from .._tensors import DTYPES, HOST, TensorType
from .._user_code import refusal
from . import lazy

# How a group runs, and not what it computes. Tracing always takes the plain form.
RUNNING_OPTIONS = ("foreach", "fused", "capturable")
# Only in that form do these not branch on the step count.
_NEED_CAPTURABLE_FORM = optim.RAdam, optim.ASGD


def _counts_on_device(group: dict[str, Any]) -> bool:
    return bool(group.get("fused") or group.get("capturable"))


def counts_on_device(optimizer: Any, parameter: torch.Tensor) -> bool:
    """Whether the count of steps lies beside the parameter, and not on the CPU."""
    return isinstance(optimizer, _NEED_CAPTURABLE_FORM) or any(
        _counts_on_device(group) and any(each is parameter for each in group["params"])
        for group in optimizer.param_groups
    )


def first_state(optimizer: Any, group: dict[str, Any], parameter: torch.Tensor) -> dict[str, Any]:
    """Zeros, where they equal having no state yet, so that the first step is like the others."""

    def zeros(*names: str) -> dict[str, Any]:
        type, order = lazy.type_of(parameter, "a parameter"), lazy.order_of(parameter)
        return {name: lazy.new(_resident.zeros(name, type, order), device) for name in names}

    if not parameter.requires_grad:
        return {}
    device = lazy.place_of(parameter, "a parameter")
    if type(optimizer) in (optim.Adam, optim.AdamW):
        is_double = torch.get_default_dtype() == torch.float64 and not group["fused"]
        step = _resident.zeros("step", TensorType((), DTYPES["f64" if is_double else "f32"]))
        return {
            "step": lazy.new(step, device if _counts_on_device(group) else HOST),
            **zeros("exp_avg", "exp_avg_sq", *["max_exp_avg_sq"] * group["amsgrad"]),
        }
    if type(optimizer) is optim.SGD and group["momentum"] and not group["dampening"]:
        return zeros("momentum_buffer")
    return {}


def choose_plain_form(optimizer: Any) -> None:
    for group in optimizer.param_groups:
        group.update({option: False for option in RUNNING_OPTIONS if option in group})
        if isinstance(optimizer, _NEED_CAPTURABLE_FORM):
            group["capturable"] = True


@contextlib.contextmanager
def _overriding(owner: Any, name: str, method: Callable[..., Any]) -> Iterator[None]:
    with mock.patch.dict(vars(owner), {name: method}):
        yield


class Watcher:
    """Follows the calls that a step makes to its optimizers and schedulers."""

    def __init__(self) -> None:
        # Schedulers run in Python after each call: the number of one, and its arguments.
        self.scheduler_calls: list[tuple[int, Any, Any]] = []
        self._cleared: set[int] = set()
        self._stepped: set[int] = set()

    def has_used_up_gradient(self, parameter: torch.Tensor) -> bool:
        """Whether the step clears it, and also applies it. The next call would only clear it."""
        return id(parameter) in self._cleared and id(parameter) in self._stepped

    @contextlib.contextmanager
    def watching(
        self, modules: Sequence[Any], optimizers: Sequence[Any], schedulers: Sequence[Any]
    ) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for module in (sys.modules["torch.optim.radam"], sys.modules["torch.optim.asgd"]):
                name = "_get_capturable_supported_devices"
                stack.enter_context(mock.patch.object(module, name, lambda **_: ["cpu", "cuda"]))
            for owner in (*modules, *optimizers):
                clear = functools.partial(self._zero_grad, owner)
                stack.enter_context(_overriding(owner, "zero_grad", clear))
            for optimizer in optimizers:
                hook = functools.partial(self._before_step, schedulers)
                stack.enter_context(optimizer.register_step_pre_hook(hook))
            for number, scheduler in enumerate(schedulers):
                step = functools.partial(self._step_scheduler, number)
                stack.enter_context(_overriding(scheduler, "step", step))
                last_rate = functools.partial(self._last_rate, scheduler)
                stack.enter_context(_overriding(scheduler, "get_last_lr", last_rate))
            yield

    def _parameters(self, owner: Any) -> list[int]:
        if isinstance(owner, torch.nn.Module):
            return [id(parameter) for parameter in owner.parameters()]
        return [id(parameter) for group in owner.param_groups for parameter in group["params"]]

    def _zero_grad(self, owner: Any, *args: Any, **kwargs: Any) -> None:
        self._cleared.update(self._parameters(owner))
        type(owner).zero_grad(owner, *args, **kwargs)

    def _before_step(self, schedulers: Sequence[Any], optimizer: Any, *args: Any) -> None:
        self._stepped.update(self._parameters(optimizer))
        if any(schedulers[number].optimizer is optimizer for number, *_ in self.scheduler_calls):
            raise refusal("within a step, call the scheduler only after its optimizer's last step")

    def _step_scheduler(self, number: int, *args: Any, **kwargs: Any) -> None:
        self.scheduler_calls.append((number, args, kwargs))

    def _last_rate(self, scheduler: Any) -> list[Any]:
        if self.scheduler_calls:
            raise refusal("the scheduler runs when the step has ended; read its rate out there")
        return [group["lr"] for group in scheduler.optimizer.param_groups]
