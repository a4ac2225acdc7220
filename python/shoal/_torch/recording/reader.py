"""Gives a step's Python the values that it asks for, in the cheapest way that is exact.

The host computes small ones itself. In the middle of a forward pass, a program of its own does.
Otherwise the record's program ends there.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..._errors import TraceError
from ..._user_code import refusal
from .. import private
from ..eager import outside_trace
from ..state import lazy, memory, stand_ins
from ..trees import each_instance, instances
from .cones import Cone, Reading, cone_of
from .record import StaleError
from .session import Session
from .specs import Output, Spec

_MOST_GUESSES = 10_000


class Reader:
    def __init__(self, session: Session, identify: Callable[[Tensor], int]) -> None:
        self._session, self._identify = session, identify

    def look(
        self,
        function: Any,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        reason: str,
        can_guess: bool = True,
    ) -> Any:
        """Calls a function that only reads, on the values that the tensors have by now."""
        session = self._session
        with outside_trace():
            tensors = instances(Tensor, ([*args], kwargs))
            look = _with_other_tensors(function, args, kwargs)
            ids = self._ids_of(tensors)
            cone = None if ids is None else cone_of(session.record, ids)
            if ids is not None and cone and not self._is_abstract(cone):
                seen = self._look_on_host(cone, ids, look, reason)
                if seen is not None or not self._is_ragged(cone):
                    return seen
            if not any(map(self._is_unreal, _dense_parts(tensors))):
                session.cannot_skip(reason)
                return look(tensors)
            if session.guess is not None and not can_guess:
                raise _unplannable(reason)
            if ids is not None and session.should_peek():
                tensors = session.peek(ids, reason)
            else:
                self.make_real(tensors, reason, only_reads=True)
            return look(tensors if session.guess is None else list(map(self._guess_at, tensors)))

    def _look_on_host(
        self, cone: Cone, ids: list[int], look: Callable[[Sequence[Tensor]], Any], reason: str
    ) -> Any:
        def look_at(values: dict[int, Tensor]) -> Any:
            return look([values[id] for id in ids])

        session = self._session
        session.looked_at.update(session.record.sources[index].id for index in cone.sources)
        seen, is_ragged = look_at(session.evaluate(cone)), self._is_ragged(cone)
        seen = session.batch.agree_on(seen) if is_ragged else seen
        if not cone.is_constant:
            session.readings.append(Reading(cone, look_at, seen, is_ragged))
        if cone.sources:
            session.note_read(reason)
        return seen

    def _is_ragged(self, cone: Cone) -> bool:
        parts = (self._session.record.sources[index].part for index in cone.sources)
        return any(part and part.division.is_ragged for part in parts)

    def _ids_of(self, tensors: Sequence[Tensor]) -> list[int] | None:
        if not all(map(memory.is_recordable, tensors)):
            return None
        try:
            return [self._identify(tensor) for tensor in tensors]
        except StaleError:
            return None

    def _is_abstract(self, cone: Cone) -> bool:
        sources = [self._session.record.sources[index] for index in cone.sources]
        return any(
            not (each.part or lazy.resident_of(each.owner)) and stand_ins.has_no_memory(each.tensor)
            for each in sources
        )

    def _is_unreal(self, tensor: Tensor) -> bool:
        return (
            self._session.record.is_pending(tensor)
            or stand_ins.has_no_memory(tensor)
            or bool(lazy.resident_of(tensor))
        )

    def _guess_at(self, tensor: Tensor) -> Tensor:
        self._session.guesses += 1
        if self._session.guesses > _MOST_GUESSES:
            raise _unplannable("loops on a tensor's value")
        guess = torch.full(tensor.shape, self._session.guess, device="cpu")
        return (guess if tensor.is_floating_point() else guess.clamp(-1e9, 1e9)).to(tensor.dtype)

    def make_real(self, tensors: Sequence[Tensor], reason: str, only_reads: bool = False) -> None:
        """Afterwards the tensors have their values, and the record has no claim on them."""
        session, record = self._session, self._session.record
        with outside_trace():
            tensors = _dense_parts(tensors)
            if session.guess is not None and not only_reads:
                raise _unplannable(reason)
            session.cannot_skip(reason)
            if any(map(record.is_pending if only_reads else record.buffer_of, tensors)):
                session.end_program(reason)
            if session.guess is None and any(map(self._is_unreal, tensors)):
                # The record must not hold a tensor while that changes its home.
                session.end_program(reason)
                for tensor in tensors:
                    lazy.fetch(tensor)
                    session.batch.make_whole(tensor)
                    if stand_ins.has_no_memory(tensor):
                        raise refusal(f"{session.name_of(tensor)} is abstract, or has no values")

    def run_eagerly(self, op: Any, args: Any, kwargs: Any, reason: str, spec: Spec) -> Any:
        session, only_reads = self._session, not op.is_view and not op._schema.is_mutable
        tensors, has_grad = instances(Tensor, (args, kwargs)), torch.is_grad_enabled()

        def run(*args: Any, **kwargs: Any) -> Any:
            """Some kernels keep what their backward op needs only if gradients are on."""
            with torch.set_grad_enabled(has_grad), private.below_autograd():
                return op(*args, **kwargs)

        if not only_reads:
            self.make_real(tensors, reason)
            with outside_trace():
                return run(*args, **kwargs)
        if torch.Tag.nondeterministic_seeded in op.tags:
            session.cannot_skip(reason)
        if session.guess is None or torch.Tag.data_dependent_output in op.tags:
            return self.look(run, args, kwargs, reason)
        # Nothing may run, so the op's shapes have to do.
        if spec.results is None or not any(map(self._is_unreal, _dense_parts(tensors))):
            return self.look(run, args, kwargs, reason, can_guess=False)
        session.end_program(reason)
        return each_instance(Output, lambda output: stand_ins.make(output.layout), spec.results)

    def draw_eagerly(self, op: Any, args: Any, kwargs: Any) -> Tensor:
        """All processes get the first one's numbers."""
        session = self._session
        session.cannot_skip("draws in eager mode")
        session.note_read("draws in eager mode")
        drawn: Tensor = op(*args, **kwargs)
        if session.has_peers and session.guess is None:
            first = session.batch.processes.exchange("drawing numbers", drawn.tolist())[0]
            drawn.copy_(drawn.new_tensor(first))
        return drawn


def _dense_parts(tensors: Sequence[Tensor]) -> list[Tensor]:
    """A sparse or nested tensor may share these with tensors that the record uses."""
    parts = []
    with outside_trace():
        for tensor in tensors:
            if tensor.layout == torch.sparse_coo:
                parts += [tensor._indices(), tensor._values()]
            else:
                is_dense = tensor.layout == torch.strided and not tensor.is_nested
                parts.append(tensor if is_dense else tensor.values())
    return parts


def _with_other_tensors(
    function: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> Callable[[Sequence[Tensor]], Any]:
    """It keeps none of the present ones alive."""
    blank = each_instance(Tensor, lambda _: _Gap(), ([*args], kwargs))

    def call(tensors: Sequence[Tensor]) -> Any:
        remaining = iter(tensors)
        given, options = each_instance(_Gap, lambda _: next(remaining), blank)
        return function(*given, **options)

    return call


class _Gap: ...


def _unplannable(reason: str) -> TraceError:
    return refusal(f"the step {reason}, so it cannot be planned before it has run")
