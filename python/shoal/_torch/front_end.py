"""Calls a PyTorch step: by a shortcut if it has earned one, and else by running its Python."""

import contextlib
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import torch

from .._arguments import name_arguments
from .._checkpoint import StoredTensors
from .._engine import Engine
from .._errors import TraceError
from .._exclusive import interrupted_safely
from .._front_end import Arguments, Course, Input, Saved
from .._spelling import suggest
from .._tensors import HOST
from . import private
from .guarding import rehearsal
from .guarding.observer import Observer
from .guarding.shortcut import Shortcut
from .guarding.skipping import Skipper
from .recording.batch import Batch
from .recording.bytecode import Item
from .recording.recorder import Recorder
from .recording.session import Session
from .recording.tree import Tree
from .state import lazy, memory
from .state.checkpoints import Keeper
from .state.survey import Survey
from .trees import substitute

# What `plan` takes an unknown value for, and others that show whether the step depends on it.
_GUESS, _OTHER_GUESSES = 1.0, (0.0, math.nan, 500.0, 1e30, -1e30)


def uses_torch(function: Callable[..., Any], arguments: Arguments) -> bool:
    survey = Survey(function, name_arguments(function, *arguments))
    code = _code_of(function)
    return bool(survey.tensors) or (code is not None and "torch" in code.co_names)


def gather_in_place(tree: Any) -> None:
    for found in Survey(id, [("tree", tree)]).tensors:
        lazy.fetch(found.tensor)


def _code_of(function: Callable[..., Any]) -> Any:
    return getattr(inspect.unwrap(function), "__code__", None)


class TorchFrontEnd:
    def __init__(self, function: Callable[..., Any], engine: Engine) -> None:
        self._function, self._engine, self._code = function, engine, _code_of(function)
        self._trees: dict[tuple[torch.dtype, bool], Tree] = {}
        self._skipper, self._keeper = Skipper(function, engine), Keeper(engine)
        self._arguments: Arguments = (), {}
        engine.find_gpus = lambda: memory.GPUS

    def _name(self, arguments: Arguments) -> list[tuple[str, Any]]:
        return name_arguments(self._function, *arguments)

    def _survey(self, arguments: Arguments) -> Survey:
        return Survey(self._function, self._name(arguments))

    def call(self, arguments: Arguments, course: Course) -> Any:
        self._arguments = arguments
        if self._keeper.awaits_call:
            self._keeper.meet(self._survey(arguments))
        batch = self._take_apart(arguments)
        with private.subclasses_off():
            way = self._skipper.find(batch)
            if isinstance(way, Shortcut):
                return way.take(batch, self._engine, course)
        session = self._start_session(arguments, batch, course, self._tree(batch))
        if way:
            way.follow(session)
        returned = self._run(session, arguments, batch, way.observer if way else None)
        with private.subclasses_off():
            obstacle = way.conclude(session, returned) if way else self._skipper.obstacle
        if obstacle := session.obstacle or obstacle:
            course.remarks.append(f"its Python runs in every call: {obstacle}")
        return substitute(returned, lambda leaf: leaf.tensor.item() if type(leaf) is Item else leaf)

    def _tree(self, batch: Batch) -> Tree:
        tree = self._trees.setdefault((torch.get_default_dtype(), batch.is_ragged), Tree())
        tree.prune()
        return tree

    def _take_apart(self, arguments: Arguments) -> Batch:
        named = self._name(arguments)
        for name in set(self._engine.options.state or ()).difference(dict(named)):
            advice = suggest(name, list(dict(named)))
            raise TraceError(
                f"state names {name!r}, which is not an argument of the step; {advice}"
            )
        with private.functions_off():
            batch = Batch(named, self._engine)
            if lazy.unplaced:
                tensors = [found.tensor for found in self._survey(arguments).tensors]
                device = max((memory.number_of(each.device) for each in tensors), default=HOST)
                for tensor in tensors:
                    lazy.place(tensor, device)
        batch.divide(functools.partial(self._infer_batch, arguments))
        return batch

    def _start_session(
        self,
        arguments: Arguments,
        batch: Batch,
        course: Course,
        tree: Tree,
        guess: float | None = None,
    ) -> Session:
        return Session(self._function, arguments, self._engine, tree, batch, course, guess)

    @interrupted_safely()
    def _run(
        self, session: Session, arguments: Arguments, batch: Batch, observer: Observer | None
    ) -> Any:
        has_grad = torch.is_grad_enabled()
        try:
            try:
                with batch.installed(), Recorder(session, self._code).recording():
                    with observer.watching() if observer else contextlib.nullcontext():
                        returned = self._function(*arguments[0], **arguments[1])
                    # Else all that the backward pass would need has to be computed and kept.
                    returned = substitute(returned, _without_graph)
            except Exception:
                # As in eager mode, what came before the error has happened.
                session.salvage()
                raise
            except BaseException:
                # An interrupt can keep PyTorch from putting this back.
                torch.set_grad_enabled(has_grad)
                session.abandon()
                raise
            session.flush(returned)
        finally:
            session.close()
        return returned

    def rehearse(self, arguments: Arguments | None, for_export: bool) -> Course:
        arguments = arguments or self._arguments
        if not for_export:
            return self._rehearse(arguments, _GUESS, None, False).course
        course = self._rehearse_for_export(arguments)
        if course.first_read:
            # Libraries then leave out the shortcuts that they take by looking at the data.
            with mock.patch.object(torch.compiler, "is_compiling", lambda: True):
                course = self._rehearse_for_export(arguments)
        return course

    def _rehearse_for_export(self, arguments: Arguments) -> Course:
        session = self._rehearse(arguments, _GUESS, Tree(), True)
        course = session.course
        course.programs[:] = course.programs[-1:]
        for guess in _OTHER_GUESSES if session.guesses and not course.first_read else ():
            # As from the logarithm of 0, which says nothing about the step's ops.
            with contextlib.suppress(ArithmeticError, ValueError):
                other = self._rehearse(arguments, guess, Tree(), True).course
                if other.programs[-1].traced.source.text != course.main.traced.source.text:
                    course.first_read = session.obstacle
                    break
        return course

    def _rehearse(
        self,
        arguments: Arguments,
        guess: float,
        tree: Tree | None,
        for_export: bool,
        batch: Batch | None = None,
    ) -> Session:
        with rehearsal.with_devices(self._survey(arguments)):
            batch = batch or self._take_apart(arguments)
            session = self._start_session(
                arguments, batch, Course(), tree or self._tree(batch), guess
            )
            session.is_for_export = for_export
            with rehearsal.undone(self._function, self._name(arguments)) as observer:
                self._run(session, arguments, batch, observer)
            session.close()
        remarks = session.course.remarks
        if session.guesses:
            remarks.append(f"this plan takes each value that the step reads for {guess:g}")
        if obstacle := session.obstacle or observer.obstacle:
            remarks.append(f"its Python runs in every call: {obstacle}")
        return session

    def _infer_batch(self, arguments: Arguments, inputs: Sequence[Input]) -> dict[int, int]:
        """From this process's own part."""
        with private.functions_off():
            batch = Batch(self._name(arguments), self._engine)
        dims: dict[int, int] = {}
        unused = set(range(len(batch.tensors)))
        for ending in self._rehearse(arguments, _GUESS, Tree(), False, batch).endings:
            program = ending.family.program
            assert program is not None
            unused.difference_update(batch.number_of(ending.owners[at]) for at in program.sources)
            for argument, dim in self._engine.infer_batch(program.traced, program.inputs).items():
                is_tensor = argument < len(program.sources)
                number = (
                    batch.number_of(ending.owners[program.sources[argument]]) if is_tensor else None
                )
                if number is not None:
                    dims.setdefault(number, dim)
        # A later call may use it, as a mask that has hidden nothing so far.
        by_shape = {batch.tensors[number].shape: dim for number, dim in dims.items()}
        alike = {
            n: by_shape[shape] for n in unused if (shape := batch.tensors[n].shape) in by_shape
        }
        return alike | dims

    def list_tensors(
        self, arguments: Arguments
    ) -> dict[str, tuple[Sequence[str], tuple[int, ...]]]:
        survey = self._survey(arguments)
        return {
            found.name: ([*map(survey.short_name, found.aliases)], tuple(found.tensor.shape))
            for found in survey.tensors
        }

    def save(self) -> tuple[Sequence[Saved], str]:
        return self._keeper.save(self._survey(self._arguments))

    def restore(self, stored: StoredTensors, arguments: Arguments) -> Arguments:
        self._keeper.restore(self._survey(arguments), stored)
        return arguments


def _without_graph(leaf: Any) -> Any:
    return leaf.detach() if isinstance(leaf, torch.Tensor) and leaf.grad_fn is not None else leaf
