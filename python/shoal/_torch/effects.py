"""What a traced step did to the user's objects, as results, and as actions after each call."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch._subclasses.fake_tensor import FakeTensor

from .._errors import TraceError
from .._front_end import Input
from .._resident import Resident
from .._tensors import HOST, Order, TensorType
from . import lazy, memory
from .lowering.hlo import Value
from .numbers import as_number, dtype_of, is_number
from .stage import REMOVED, Change
from .survey import STAYING, Found, Kind, Survey
from .templates import Outcome, Template, Templater
from .tracer import Tracer


class Result(NamedTuple):
    type: TensorType
    device: int
    order: Order

    @staticmethod
    def like(traced: torch.Tensor) -> "Result":
        type = TensorType(tuple(traced.shape), memory.NUMPY_DTYPES[traced.dtype])
        index = traced.device.index
        return Result(type, HOST if index is None else index, memory.order_of(traced))


class Effects:
    def __init__(
        self,
        survey: Survey,
        tracer: Tracer,
        inputs: Sequence[Input],
        stand_ins: Sequence[torch.Tensor],
        arguments: Sequence[Value],
        named_state: Sequence[str],
    ) -> None:
        """The first three sequences are for the survey's tensors, and then its numbers."""
        self.results: list[Result] = []
        self.state: dict[int, int] = {}
        # Arguments that make room for the state which this call creates.
        self.placeholders: list[Input] = []
        self.written: set[int] = set()
        self.actions: list[Callable[[Outcome], object]] = []
        self._survey, self._tracer, self._inputs = survey, tracer, inputs
        self._stand_ins, self._arguments, self._named_state = stand_ins, arguments, named_state
        self._numbers = {id(stand_in): number for number, stand_in in enumerate(stand_ins)}
        # From a tensor's number to the tensor that has taken its place, or None.
        self._replaced: dict[int, torch.Tensor | None] = {}
        self._templates: dict[int, tuple[Any, Template]] = {}
        self.templater = Templater(survey, self._template_of)

    def record(self, changes: Sequence[Change], drops_gradient: Callable[[Any], bool]) -> None:
        changes = [change for change in changes if not self._replaces(change.before, change.after)]
        gradients = self._find_gradients(drops_gradient)
        self._record_tensors({change.holder for change in changes})
        for change in changes:
            self._record_change(change)
        for number, gradient in gradients.items():
            self._record_gradient(number, gradient)

    def add_state(self, argument: int, value: Value, name: str, like: Result) -> int:
        self.state[argument] = self._add_result(value, name, like)
        return self.state[argument]

    def _add_result(self, value: Value, name: str, like: Result) -> int:
        self.results.append(like)
        return self._tracer.function.add_result(value.to_memory(like.order).name, name, like.order)

    def _like_input(self, number: int) -> Result:
        input = self._inputs[number]
        return Result(input.type, input.device, input.order)

    def _stays(self, found: Found) -> bool:
        return found.context.kind in STAYING or found.context.root in self._named_state

    def _replaces(self, before: Any, after: Any) -> bool:
        """`self.mean = ...` on a buffer comes to the same as a write in place."""
        number = self._numbers.get(id(before), len(self._stand_ins))
        if number >= len(self._survey.tensors) or not isinstance(after, torch.Tensor):
            return False
        found = self._survey.tensors[number]
        is_alike = (before.shape, before.dtype) == (after.shape, after.dtype)
        if not is_alike or not self._stays(found) or found.context.kind is Kind.PARAMETER:
            return False
        if len(found.aliases) > 1:
            return False
        self._replaced[number] = after
        return True

    def _find_gradients(self, drops: Callable[[Any], bool]) -> dict[int, torch.Tensor | None]:
        """The gradients that have come or gone."""
        changed = {}
        for number, stand_in in enumerate(self._stand_ins[: len(self._survey.tensors)]):
            if not stand_in.requires_grad or not stand_in.is_leaf:
                continue
            old = self._survey.gradients.get(number)
            before = None if old is None else self._stand_ins[old]
            after = None if drops(stand_in) else stand_in.grad
            if after is not before and not self._replaces(before, after):
                changed[number] = after
                if old is not None:
                    self._replaced[old] = None
        return changed

    def _record_tensors(self, changed_holders: set[int]) -> None:
        survey = self._survey
        values = {}
        for number in range(len(survey.tensors)):
            last = self._replaced.get(number, self._stand_ins[number])
            if last is not None:
                values[number] = self._tracer.read(last)
        written = self.written
        written.update(n for n, value in values.items() if value.name != self._arguments[n].name)
        # An optimizer has no state for a parameter that gets no gradient.
        used = []
        for at, holder in enumerate(survey.holders):
            if holder.owner:
                own = {self._numbers.get(id(tensor), -1) for tensor in holder.store.values()}
                if at in changed_holders or not own.isdisjoint(written):
                    used.append(at)
                elif holder.is_new:
                    values = {n: value for n, value in values.items() if n not in own}
        self.actions.append(functools.partial(_attach_states, used))
        # What a training step leaves alone is state too, so that its checkpoints are whole.
        trains = any(
            survey.tensors[n].context.kind in (Kind.PARAMETER, Kind.GRADIENT) for n in written
        )
        for number, value in values.items():
            found = survey.tensors[number]
            stays = self._stays(found) or (found.tensor.requires_grad and number in written)
            if number in written:
                self._check_write(number, value)
            if stays and (trains or number in written):
                self.add_state(number, value, found.name, self._like_input(number))
            elif number in written:
                result = self._add_result(value, found.name, self._like_input(number))
                self.actions.append(_copying_back(number, result))

    def _check_write(self, number: int, value: Value) -> None:
        found = self._survey.tensors[number]
        if value.name.type != self._arguments[number].name.type:
            raise TraceError(f"the step changes the shape of {found.name} in place; use a new view")

    def _record_change(self, change: Change) -> None:
        at, key, before, after = change
        holder = self._survey.holders[at]
        name = self._survey.short_name(f"{holder.prefix}{key}")
        if after is REMOVED:
            self.actions.append(lambda outcome: outcome.survey.holders[at].store.__delitem__(key))
            return
        is_in_module = holder.context.kind is Kind.ATTRIBUTE and isinstance(holder.store, dict)
        if is_in_module and isinstance(after, list) and isinstance(before, list):
            # An RNN makes its lists of weights anew, and will again when it next runs.
            return
        if holder.context.kind in STAYING and holder.owner and type(after) in (int, float):
            after = as_number(torch.tensor(after, dtype=dtype_of(after)))
        if holder.context.kind in STAYING and isinstance(after, torch.Tensor):
            self._make_state(before, after, name)
        template = self.templater.of(after, name)
        self.actions.append(
            lambda outcome: outcome.survey.holders[at].store.__setitem__(key, template(outcome))
        )

    def _record_gradient(self, number: int, gradient: torch.Tensor | None) -> None:
        name = f"{self._survey.tensors[number].name}.grad"
        if gradient is not None:
            self._make_state(REMOVED, gradient, name)
        template = self.templater.of(gradient, name)
        self.actions.append(
            lambda outcome: setattr(
                outcome.survey.tensors[number].tensor, "grad", template(outcome)
            )
        )

    def _make_state(self, before: Any, after: torch.Tensor, name: str) -> None:
        value, argument = self._tracer.read(after), self._numbers.get(id(before))
        name += ":number" * is_number(after)
        if id(after) in self._templates or id(after) in self._numbers:
            return
        if argument is None:
            type, device, order = Result.like(after)
            argument = self._tracer.function.argument_count
            self._tracer.function.add_argument(value.name.type, name, order=order)
            self.placeholders.append(Input(name, type, None, None, device, order))
        elif not is_number(before) or self._arguments[argument].name.type != value.name.type:
            return
        result = self.add_state(argument, value, name, Result.like(after))
        self._templates[id(after)] = after, _result(result, after)

    def _template_of(self, tensor: torch.Tensor, name: str) -> Template:
        tensor = self._tracer.stand_ins.get(id(tensor), tensor)
        number = self._numbers.get(id(tensor), len(self._stand_ins))
        if number < len(self._survey.tensors) and number not in self._replaced:
            return lambda outcome: outcome.survey.tensors[number].tensor
        if not isinstance(tensor, FakeTensor):
            return lambda outcome: tensor
        if id(tensor) not in self._templates:
            result = self._add_result(self._tracer.read(tensor), name, Result.like(tensor))
            self._templates[id(tensor)] = tensor, _result(result, tensor)
        return self._templates[id(tensor)][1]


def _tensor_of(outcome: Outcome, result: int, device: int) -> torch.Tensor:
    value = outcome.results[result]
    return lazy.new(value, device) if isinstance(value, Resident) else value.tensor


def _result(result: int, traced: torch.Tensor) -> Template:
    gives_number, device = is_number(traced), Result.like(traced).device

    def make(outcome: Outcome) -> Any:
        if result not in outcome.made:
            tensor = _tensor_of(outcome, result, device)
            outcome.made[result] = tensor.item() if gives_number else tensor
        return outcome.made[result]

    return make


def _attach_states(holders: Sequence[int], outcome: Outcome) -> None:
    """The same trace serves an optimizer's first step and its later ones."""
    for holder in map(outcome.survey.holders.__getitem__, holders):
        if holder.is_new and holder.owner:
            optimizer, parameter = holder.owner
            optimizer.state[parameter] = holder.store


def _copying_back(number: int, result: int) -> Callable[[Outcome], None]:
    def act(outcome: Outcome) -> None:
        tensor = outcome.survey.tensors[number].tensor
        new = _tensor_of(outcome, result, tensor.get_device())
        # Otherwise it is one process's part of a batch.
        if tensor.shape == new.shape:
            tensor.detach().copy_(new)

    return act
