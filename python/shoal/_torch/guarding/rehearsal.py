"""Runs a step's Python to see its programs, and then undoes all that it did."""

import contextlib
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..._tensors import HOST
from ..._user_code import refusal
from .. import private
from ..state import memory, stand_ins
from ..state.stand_ins import Layout
from ..state.survey import Survey
from .observer import Observer, names_in
from .reach import Reach
from .skipping import show
from .snapshot import Undo


@contextlib.contextmanager
def undone(function: Callable[..., Any], named: Sequence[tuple[str, Any]]) -> Iterator[Observer]:
    """What the observer then watches is undone at the end."""
    reach = Reach([("step", function), *named])
    undo = Undo(reach)

    def note_names() -> None:
        show(observer, reach)
        undo.note_new_tensors()

    def note_code(frame: types.FrameType, is_trusted: bool) -> None:
        code = frame.f_code
        reach.add_code(code, names_in(code), None if is_trusted else frame.f_globals)
        note_names()
        used = {*code.co_names, *code.co_varnames, *code.co_freevars}
        for name, value in reach.opaque if not is_trusted else ():
            if name in used and hasattr(type(value), "__next__"):
                raise refusal(
                    f"the step may advance the iterator {name}, which could not be undone. Call "
                    "`plan` and `export` without arguments after a call; under a launcher, take "
                    "the batch out of the iterator before the call"
                )

    observer = Observer(note_code)
    observer.on_names = note_names
    undo.note_new_tensors()
    generator = torch.get_rng_state()
    try:
        yield observer
    finally:
        with private.functions_off():
            undo.apply()
        torch.set_rng_state(generator)


@contextlib.contextmanager
def with_devices(survey: Survey) -> Iterator[None]:
    """Abstract tensors claim to be where the others are meanwhile."""
    with private.functions_off():
        tensors = [found.tensor for found in survey.tensors]
        device = memory.torch_device(
            max((memory.number_of(each.device) for each in tensors), default=HOST)
        )
        pairs = [
            (
                each,
                stand_ins.make(Layout.of(each)._replace(device=device)).requires_grad_(
                    each.requires_grad
                ),
            )
            for each in tensors
            if each.is_meta
        ]
    for pair in pairs:
        private.swap(*pair)
    try:
        yield
    finally:
        for pair in pairs:
            private.swap(*pair)
