"""Runs the user's step once on fake tensors."""

import contextlib
import gc
import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.nn.attention import SDPBackend, sdpa_kernel

from .._arguments import split_arguments
from .._errors import TraceError
from .._front_end import Input, Traced
from .._tensors import HOST, TensorType
from . import lazy, memory, on_cuda
from .cells import Cell, attach
from .effects import Effects, Result
from .lowering import text
from .lowering.hlo import Value
from .lowering.random import advance
from .numbers import PythonLevel, as_number
from .optimizers import Watcher
from .recipes import Guard, Numbers, Recipe
from .stage import Stage
from .survey import Found, Kind, Survey
from .templates import Outcome, Template
from .tracer import RANDOM_KEY, Tracer

# Buffers would pass for an optimizer's state, which an export of the weights leaves out.
_ROLES = {Kind.PARAMETER: "parameter", Kind.BUFFER: "other"}


@dataclass
class Details:
    actions: list[Callable[[Outcome], object]]
    results: list[Result]
    returned: Template
    scheduler_calls: Template
    guards: list[Guard]
    constants: list[torch.Tensor]
    # The survey's tensors that the step writes, and those that it reads.
    written: set[int]
    read: set[int]


def trace_step(
    function: Callable[..., Any],
    survey: Survey,
    keywords: Sequence[str],
    inputs: Sequence[Input],
    numbers: Numbers,
    named_state: Sequence[str],
) -> Traced:
    key = _first_key(function)
    with text.writing() as source, _repeatable(), _plain_kernels(), on_cuda.plain_kernels():
        tracer, watcher = Tracer(numbers), Watcher()
        python = PythonLevel(tracer)
        with FakeTensorMode(allow_non_fake_inputs=True, allow_fallback_kernels=False):
            arguments, stand_ins = _declare_inputs(survey, inputs, tracer)
            positions = [number.position for number in survey.numbers]
            stand_in_numbers = dict(zip(positions, stand_ins[len(survey.tensors) :], strict=True))
            stage = Stage(survey, tracer.stand_ins, stand_in_numbers)
            modules = [module for _, module in survey.modules]
            optimizers = [optimizer for _, optimizer in survey.optimizers]
            with stage.standing_in(), tracer:
                with (
                    watcher.watching(modules, optimizers, survey.schedulers),
                    python,
                    python.in_math(),
                ):
                    args, kwargs = split_arguments(list(survey.arguments.values()), keywords)
                    returned = function(*args, **kwargs)
                source.place = None
                effects = Effects(survey, tracer, inputs, stand_ins, arguments, named_state)
                own_state = []
                if tracer.random_key is not None:
                    like = Result(TensorType(key.shape, key.dtype), HOST, ())
                    effects.add_state(len(inputs), advance(tracer.random_key), RANDOM_KEY, like)
                    own_state.append(Input(RANDOM_KEY, like.type, key))
                effects.record(list(stage.changes()), watcher.has_used_up_gradient)
                details = Details(
                    effects.actions,
                    effects.results,
                    effects.templater.of(returned, "result"),
                    effects.templater.of(watcher.scheduler_calls, "scheduler"),
                    list(tracer.guards.values()),
                    tracer.constants,
                    effects.written,
                    {n for n in range(len(arguments)) if f"%arg{n}" in source.used},
                )
        traced = Traced(
            source.finish(effects.state),
            effects.state,
            own_state + effects.placeholders,
            frozenset(placeholder.name for placeholder in effects.placeholders),
            frozenset(effects.state).intersection(range(len(survey.tensors))) - effects.written,
            details,
            HOST if tracer.gpu is None else tracer.gpu.index,
        )
    del returned, effects, watcher
    _check_none_kept(python)
    return traced


def _declare_inputs(
    survey: Survey, inputs: Sequence[Input], tracer: Tracer
) -> tuple[list[Value], list[torch.Tensor]]:
    arguments, stand_ins = [], []
    for number, input in enumerate(inputs):
        found = survey.tensors[number] if number < len(survey.tensors) else None
        type = text.Type(input.type.shape, memory.TORCH_DTYPES[input.type.dtype])
        role = _ROLES.get(found.context.kind) if found else None
        value = Value(tracer.function.add_argument(type, input.name, role, input.order))
        value = value.from_memory(input.order)
        stand_in = memory.allocate(input.type, input.device, input.order)
        tracer.note_device(stand_in.device)
        if found:
            _imitate(stand_in, found)
            tracer.stand_ins[id(found.tensor)] = stand_in
        else:
            tracer.teach(value, Recipe.of_number(number - len(survey.tensors)))
            as_number(stand_in)
        attach(stand_in, Cell(value, is_weight=role is not None, origin=input.name))
        arguments.append(value)
        stand_ins.append(stand_in)
    for number, gradient in survey.gradients.items():
        stand_ins[number].grad = stand_ins[gradient]
    return arguments, stand_ins


def _imitate(stand_in: torch.Tensor, found: Found) -> None:
    real = found.tensor
    if isinstance(real, torch.nn.parameter.UninitializedTensorMixin):
        raise TraceError(f"{found.name} has no shape yet; run the lazy module once before the step")
    if real.grad_fn is not None and found.context.kind is Kind.ARGUMENT:
        raise TraceError(
            f"{found.name} was computed outside the step with gradients on, and none can flow back "
            "there; compute it in the step, or detach() it"
        )
    vars(stand_in).update(lazy.own_attributes(real))
    if isinstance(real, torch.nn.Parameter):
        stand_in._is_param = True
    if real.requires_grad and real.is_leaf:
        stand_in.requires_grad_()
        for hook in (real._backward_hooks or {}).values():
            stand_in.register_hook(hook)
        for hook in (real._post_accumulate_grad_hooks or {}).values():
            stand_in.register_post_accumulate_grad_hook(hook)


def _first_key(function: Callable[..., Any]) -> Any:
    """Follows `torch.manual_seed` without drawing from it, and differs between two steps."""
    generator = torch.default_generator.clone_state()
    seed = int(torch.randint(1 << 62, (), generator=generator, device="cpu"))
    name = getattr(function, "__qualname__", "")
    return np.array([seed ^ zlib.crc32(name.encode()), 0], np.int64)


@contextlib.contextmanager
def _repeatable() -> Iterator[None]:
    """The text then depends on no generator, and the user's are left as they were."""

    def others() -> tuple[Any, ...]:
        numpy_state: Any = np.random.get_state()
        return random.getstate(), numpy_state[1].tobytes(), *numpy_state[2:]

    before = others()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        yield
    if others() != before:
        raise TraceError(
            "the step draws from Python's or NumPy's random numbers, but its Python runs only "
            "once, when it is compiled; draw with torch, or draw outside and pass the value in"
        )


@contextlib.contextmanager
def _plain_kernels() -> Iterator[None]:
    """RNNs as the simple ops that they are made of, and attention in a form that we lower."""
    was_enabled = torch._C._get_mkldnn_enabled()
    torch._C._set_mkldnn_enabled(False)
    try:
        # A distribution would otherwise branch on whether its arguments are valid.
        unchecked = mock.patch.object(torch.distributions.Distribution, "_validate_args", False)
        with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]), unchecked:
            yield
    finally:
        torch._C._set_mkldnn_enabled(was_enabled)
        torch.clear_autocast_cache()


def _check_none_kept(python: PythonLevel) -> None:
    if any(number() is not None for number in python.numbers):
        gc.collect()
    if any(number() is not None for number in python.numbers):
        raise TraceError(
            "the step hands the result of .item() to something that keeps it, such as a logger, "
            "but its Python runs only once, when it is compiled; return the value instead"
        )
