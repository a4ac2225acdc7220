"""Takes a PyTorch call apart, and afterwards does to the user's objects what the step did."""

import itertools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from .._arguments import name_arguments
from .._errors import TraceError
from .._front_end import BindAgain, Input, Traced
from .._lent import Gpus, Lent
from .._options import Options, suggest
from .._resident import Resident
from .._tensors import TensorType
from . import inputs, lazy, loading, memory, on_cuda
from .memo import Memo
from .memory import LentTensor
from .recipes import Guard
from .survey import Survey
from .templates import Outcome
from .trace import Details, trace_step


def _no_inputs(name: str, value: float, changes: bool) -> bool:
    return False


def uses_torch(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return bool(Survey(function, name_arguments(function, args, kwargs), _no_inputs).tensors)


def gather_in_place(tree: Any) -> None:
    for found in Survey(id, [("tree", tree)], _no_inputs).tensors:
        lazy.fetch(found.tensor)


class TorchFrontEnd:
    def __init__(self, function: Callable[..., Any], options: Options) -> None:
        self.function = function
        self.options = options
        # A Python number is compiled in until it changes. Then it is an input, if the step lets it.
        self._first_values: dict[str, float] = {}
        self._changing: set[str] = set()
        self.compiled_in: set[str] = set()
        # For each key, what each of its traces has seen of the numbers.
        self.guards: dict[Hashable, list[list[Guard]]] = {}
        # Tensors that have been compiled in, with their versions, and how often any has changed.
        self._constants: list[tuple[torch.Tensor, int]] = []
        self.constant_changes = 0
        self.memo: Memo | None = None
        # A number for each survey's key, which is long.
        self._keys: dict[Hashable, int] = {}

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> "TorchCall":
        if any(tensor._version != version for tensor, version in self._constants):
            self._constants.clear()
            self.constant_changes += 1
        named = name_arguments(self.function, args, kwargs)
        # Surveys ask lazy tensors only what they know without their values.
        with torch._C.DisableTorchFunctionSubclass():
            if self.memo is None or not self.memo.refresh(named):
                self.memo = None
                survey = Survey(self.function, named, self._is_input)
                self.memo = Memo(survey, self._keys.setdefault(tuple(survey.key), len(self._keys)))
        return TorchCall(self, self.memo, tuple(kwargs))

    def gpus(self) -> Gpus | None:
        return memory.GPUS if torch.cuda.is_available() else None

    def restore(
        self, stored: Mapping[str, Resident], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        named = name_arguments(self.function, args, kwargs)
        loading.restore(Survey(self.function, named, _no_inputs), stored)
        return args, kwargs

    def watch(self, constants: Sequence[torch.Tensor]) -> None:
        self._constants += [(each, each._version) for each in constants if not each.is_inference()]

    def _is_input(self, name: str, value: float, is_expected_to_change: bool) -> bool:
        if is_expected_to_change or self._first_values.setdefault(name, value) != value:
            self._changing.add(name)
        return name in self._changing and name not in self.compiled_in and abs(value) < 1 << 63


class TorchCall:
    def __init__(self, front_end: TorchFrontEnd, memo: Memo, keywords: Sequence[str]) -> None:
        survey = memo.survey
        self._front_end, self._survey, self._keywords = front_end, survey, keywords
        self.inputs, self.device = inputs.describe(survey.tensors)
        self._numbers = []
        for number in survey.numbers:
            array = np.array(
                number.value, np.float64 if isinstance(number.value, float) else np.int64
            )
            type = TensorType((), array.dtype)
            self.inputs.append(Input(number.name, type, array, number.context.parameter))
            self._numbers.append(torch.from_numpy(array))
        key = memo.key, keywords, _modes(), front_end.constant_changes
        self._guards = front_end.guards.setdefault((key, *(i.type for i in self.inputs)), [])
        holding = (all(guard.holds(self._numbers) for guard in each) for each in self._guards)
        self._guarded_by = next(itertools.compress(itertools.count(), holding), len(self._guards))
        self.key: Hashable = key, self._guarded_by

    def trace(self, types: Sequence[TensorType]) -> Traced:
        front_end, survey = self._front_end, self._survey
        named_state = front_end.options.state or ()
        for name in set(named_state) - survey.arguments.keys():
            advice = suggest(name, list(survey.arguments))
            raise TraceError(
                f"state names {name!r}, which is not an argument of the step; {advice}"
            )
        typed = [input._replace(type=type) for input, type in zip(self.inputs, types, strict=True)]
        try:
            traced = trace_step(
                front_end.function, survey, self._keywords, typed, self._numbers, named_state
            )
        except Exception:
            self._retry_with_true_numbers()
            raise
        details: Details = traced.details
        inputs.check_apart(survey.tensors, details.written, details.read)
        if self._guarded_by == len(self._guards):
            self._guards.append([])
        self._guards[self._guarded_by] += details.guards
        front_end.watch(details.constants)
        return traced

    def _retry_with_true_numbers(self) -> None:
        """The step may have failed only because a tensor stood in for a number."""
        numbers = self._survey.numbers
        names = [number.name.partition(":number")[0] for number in numbers]
        rates = [name for name in names if name.endswith(".lr")]
        if suspects := set(names).difference(rates) or set(rates):
            self._front_end.compiled_in |= suspects
            self._front_end.memo = None
            raise BindAgain

    def lend(self, traced: Traced, number: int) -> Lent | None:
        if number < len(self._survey.tensors):
            tensor = self._survey.tensors[number].tensor
            return LentTensor(lazy.fetch(tensor, self.inputs[number].device))
        own = number - len(self.inputs)
        if own < 0 or (input := traced.own_state[own]).name not in traced.placeholders:
            return None
        with torch.inference_mode(False):
            return LentTensor(memory.allocate(input.type, input.device, input.order).zero_())

    def adopt(self, traced: Traced, number: int, resident: Resident) -> None:
        if number < len(self._survey.tensors):
            tensor = self._survey.tensors[number].tensor
            if resident is not self.inputs[number].value or lazy.is_unplaced(tensor):
                lazy.hand_over(tensor, resident, self.inputs[number].device)

    def make_result(self, traced: Traced, result: int) -> Lent:
        details: Details = traced.details
        return LentTensor(memory.allocate(*details.results[result]))

    def finish(self, traced: Traced, results: Mapping[int, Any]) -> Any:
        details: Details = traced.details
        # Autograd then notices if it has saved one of them for a later backward pass.
        updated = (results[traced.state[n]] for n in details.written.intersection(traced.state))
        torch._C._increment_version(
            [each.tensor for each in updated if isinstance(each, LentTensor)]
        )
        outcome = Outcome(self._survey, results, {})
        for action in details.actions:
            action(outcome)
        for _, optimizer in self._survey.optimizers:
            # A scheduler would warn that it comes before the first step.
            optimizer._opt_called = True
        for number, args, kwargs in details.scheduler_calls(outcome):
            self._survey.schedulers[number].step(*args, **kwargs)
        return details.returned(outcome)


def _modes() -> Hashable:
    return (
        torch.is_grad_enabled(),
        torch.is_inference_mode_enabled(),
        torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu"),
        torch.is_autocast_enabled("cuda") and torch.get_autocast_dtype("cuda"),
        on_cuda.allows_tf32("matmul"),
        on_cuda.allows_tf32("conv"),
        torch.get_default_dtype(),
    )
