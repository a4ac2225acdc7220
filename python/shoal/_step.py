"""A training step that compiles itself for each kind of call, and runs on its ranks."""

import functools
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, Unpack, overload

from . import _frameworks, _processes
from ._arena import Arena, Value
from ._batches import Division, Feeder, named_batch_dims, with_length
from ._checkpoint import StoredTensors
from ._compiler import Compilation
from ._errors import ShoalError
from ._files import write_whole
from ._front_end import BindAgain, Call, FrontEnd, Input, Traced
from ._options import Keywords, Options
from ._plan import Plan
from ._resident import Resident, find_stored
from ._tensors import HostArray, TensorType, zeros

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

_MANY_TRACES = 8
# Steps hand tensors to each other, and share one job.
_lock = threading.RLock()


@dataclass
class _Variant:
    """The step for one kind of call."""

    traced: Traced
    compilation: Compilation


class Step(Generic[P, R]):
    """What `parallelize` returns. Call it as you would the function."""

    __module__ = "shoal"

    def __init__(self, function: Callable[P, R], options: Options) -> None:
        if not callable(function):
            raise TypeError(f"parallelize takes the step's function, and not {function!r}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._options = options
        self._front_end: FrontEnd | None = None
        self._feeder: Feeder | None = None
        self._variants: dict[Hashable, _Variant] = {}
        self._arenas: dict[str, Arena] = {}
        self._last: _Variant | None = None
        # The arena that ran last, and the one that last had state.
        self._active: Arena | None = None
        self._trained: Arena | None = None
        # State that none of the user's objects holds, by name.
        self._own_state: dict[str, Resident] = {}
        self._to_load: StoredTensors | None = None
        self._steps_done = 0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        with _lock:
            call_args, call_kwargs = self._apply_load(args, kwargs)
            call, variant, divisions = self._prepare(call_args, call_kwargs)
            arena = self._arena_for(variant)
            first_own = len(call.inputs)
            own = self._own_inputs(variant.traced, arena, first_own)
            values = self._values_of([*call.inputs, *own], divisions, arena)
            with _uninterrupted():
                state = self._place(arena, values)
                # The step needs the memory of whatever the front end can now let go.
                del values
                call.adopt(variant.traced, state)
                results = self._run(arena, state)
                self._keep_own_state(variant.traced, arena, first_own, results)
                result: R = call.finish(variant.traced, results)
            return result

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        """As a decorator of a method, each object gets a step of its own."""
        if instance is None:
            return self
        method = self._function.__get__(instance, owner)
        return vars(instance).setdefault(self._function.__name__, Step(method, self._options))

    def plan(self, *args: Any, **kwargs: Any) -> Plan:
        """The plan for a call with these arguments, which may be abstract, or for the last call.

        Nothing runs, and nothing is allocated.
        """
        with _lock:
            return self._variant_for("plan", args, kwargs).compilation.plan()

    def export(self, path: str | os.PathLike[str], /, *args: Any, **kwargs: Any) -> None:
        """Writes the one-device step as StableHLO for `shoal-run`. Arguments are as for `plan`."""
        with _lock:
            write_whole(path, self._variant_for("export", args, kwargs).traced.text.encode())

    def save(self, path: str | os.PathLike[str], /) -> None:
        """Writes the state that the last call left to a checkpoint. Every process calls this."""
        with _lock:
            if self._trained is None:
                raise ShoalError("there is nothing to save until a call has updated some state")
            if not self._trained.is_whole:
                raise ShoalError(
                    "this step's state has since gone to another step, or to a call that failed; "
                    "save right after a call"
                )
            self._trained.processes.exchange("saving")
            self._trained.ranks.save(Path(path), self._steps_done)

    def load(self, path: str | os.PathLike[str], /, *args: Any, **kwargs: Any) -> Any:
        """Takes the state from a checkpoint, or the weights from a model's safetensors files.

        With the step's first arguments, which may be abstract, it returns them with the stored
        values; models and optimizers change in place. Without any, it applies to the next call.
        Each rank reads only its own shards.
        """
        with _lock:
            self._to_load = StoredTensors(path)
            if not args and not kwargs:
                return None
            args, kwargs = self._apply_load(args, kwargs)
            restored = (*args, *kwargs.values())
            return restored[0] if len(restored) == 1 else restored

    @property
    def steps_done(self) -> int:
        """The calls that have updated state, counting those of a loaded checkpoint."""
        return self._to_load.steps_done if self._to_load else self._steps_done

    def _choose_front_end(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> FrontEnd:
        if self._front_end is None:
            self._front_end = _frameworks.front_end_for(self._function, args, kwargs, self._options)
        return self._front_end

    def _apply_load(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if self._to_load is None:
            return args, kwargs
        checkpoint, self._to_load = self._to_load, None
        stored = checkpoint.by_name()
        try:
            args, kwargs = self._choose_front_end(args, kwargs).restore(stored, args, kwargs)
        except ShoalError as error:
            raise ShoalError(f"{checkpoint.path}: {error}") from None
        self._steps_done, self._own_state = checkpoint.steps_done, stored
        return args, kwargs

    def _variant_for(self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Variant:
        if args or kwargs:
            return self._prepare(args, kwargs)[1]
        if self._last is None:
            raise ShoalError(f"the step has not been called yet, so give `{method}` its arguments")
        return self._last

    def _prepare(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Call, _Variant, dict[int, Division]]:
        front_end = self._choose_front_end(args, kwargs)
        if self._feeder is None and _processes.expected_count(self._options) > 1:
            self._feeder = Feeder(_processes.join(self._options), self._options.batch_dims)
        while True:
            call = front_end.bind(args, kwargs)
            try:
                divisions = {}
                if self._feeder is not None:
                    infer = functools.partial(self._infer_batch, call)
                    divisions = self._feeder.divide(call.inputs, infer)
                self._last = self._find_variant(call, divisions)
                return call, self._last, divisions
            except BindAgain:
                continue

    def _infer_batch(self, call: Call) -> dict[int, int]:
        traced = call.trace([input.type for input in call.inputs])
        flags = ["--ranks=2", "--strategy=ddp", *_state_flags(traced)]
        found = Compilation(traced.text, flags).plan().report["batch"]
        return {
            int(number): dim for number, dim in found.items() if int(number) not in traced.state
        }

    def _find_variant(self, call: Call, divisions: Mapping[int, Division]) -> _Variant:
        types = [input.type for input in call.inputs]
        for number, (dim, lengths) in divisions.items():
            types[number] = with_length(types[number], dim, sum(lengths))
        key = call.key, tuple(types)
        variant = self._variants.get(key)
        if variant is None:
            variant = self._variants[key] = self._trace(call, types, divisions)
            if len(self._variants) == _MANY_TRACES:
                warnings.warn(
                    f"the step has been traced {_MANY_TRACES} times. Each new shape, and each new "
                    "value of a Python setting that it reads, compiles it again: pad batches to a "
                    "few shapes, and pass what changes as a tensor",
                    stacklevel=4,
                )
        return variant

    def _trace(
        self, call: Call, types: Sequence[TensorType], divisions: Mapping[int, Division]
    ) -> _Variant:
        dims = {number: division.dim for number, division in divisions.items()}
        dims = dims or named_batch_dims(self._options.batch_dims or {}, call.inputs)
        traced = call.trace(types)
        flags = self._options.flags(_processes.expected_count(self._options)) + _state_flags(traced)
        if dims:
            flags.append("--batch-args=" + ",".join(f"{at}:{dim}" for at, dim in dims.items()))
        return _Variant(traced, Compilation(traced.text, flags))

    def _arena_for(self, variant: _Variant) -> Arena:
        key = variant.compilation.key
        if key not in self._arenas:
            program = variant.compilation.program()
            self._arenas[key] = Arena(program, _processes.join(self._options), self._options)
        return self._arenas[key]

    def _own_inputs(self, traced: Traced, arena: Arena, first: int) -> list[Input]:
        """The front end's own state, and then what the compiler has added for error feedback."""
        inputs = []
        for number in range(first, arena.argument_count):
            name, type = arena.names[number], arena.types[number]
            kept = self._own_state.get(name)
            if number - first >= len(traced.own_state):
                # Error feedback belongs to one plan, and starts anew under another.
                fresh = kept is None or kept.type != type or kept.is_lost
                inputs.append(Input(name, type, zeros(type) if fresh else kept))
            elif name in traced.placeholders or kept is None or kept.is_lost:
                inputs.append(traced.own_state[number - first])
            else:
                inputs.append(Input(name, type, find_stored(self._own_state, name, type)))
        return inputs

    def _keep_own_state(
        self, traced: Traced, arena: Arena, first: int, results: Sequence[HostArray | Resident]
    ) -> None:
        if arena.state:
            # Lets go of a checkpoint's files.
            self._own_state = {
                name: kept for name, kept in self._own_state.items() if not _is_stored(kept)
            }
        for number in range(first, arena.argument_count):
            successor = results[arena.state[number]]
            if isinstance(successor, Resident) and successor.name not in traced.placeholders:
                self._own_state[successor.name] = successor

    def _values_of(
        self, inputs: Sequence[Input], divisions: Mapping[int, Division], arena: Arena
    ) -> Sequence[Value]:
        values = []
        for input in inputs:
            if input.value is None:
                raise ShoalError(
                    f"{input.name} is abstract: it has a shape but no values. Give it some, or "
                    "`load` a checkpoint that holds it"
                )
            values.append(input.value)
        if self._feeder is None:
            return values
        return self._feeder.feed(inputs, values, divisions, arena)

    def _place(self, arena: Arena, values: Sequence[Value]) -> dict[int, Resident]:
        if self._active is not None and self._active is not arena:
            self._active.release(keeps_state=self._active is self._trained and not arena.state)
        if arena.state and self._trained not in (None, arena, self._active):
            assert self._trained is not None
            self._trained.release(keeps_state=False)
        self._active = arena
        return arena.place(values)

    def _run(self, arena: Arena, state: Mapping[int, Resident]) -> list[HostArray | Resident]:
        results = arena.run(state, self._steps_done + 1)
        if arena.state:
            self._trained = arena
            self._steps_done += 1
        return results


def _is_stored(tensor: Resident) -> bool:
    return isinstance(tensor.home, StoredTensors)


def _state_flags(traced: Traced) -> list[str]:
    """Without marks in the text, the compiler would guess."""
    return [] if traced.state else ["--state=none"]


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C back until the user's objects have the new state, which is the only copy."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return
    caught: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if caught:
            previous(signal.SIGINT, sys._getframe())


@overload
def parallelize(function: Callable[P, R], /, **options: Unpack[Keywords]) -> Step[P, R]: ...
@overload
def parallelize(**options: Unpack[Keywords]) -> Callable[[Callable[P, R]], Step[P, R]]: ...
def parallelize(function: Any = None, /, **options: Unpack[Keywords]) -> Any:
    """Makes a PyTorch or JAX training step for one device run on many ranks, with the same answer.

    It is also a decorator. All options are optional; docs/python.md has them in full.

    Args:
        ranks: How many ranks share the step. By default, one for each process of a launcher, or
            else for each core.
        strategy: "auto", "ddp", "zero1", "zero2", "fsdp", "hsdp" or "default".
        memory_budget: The most that a rank may use, in bytes or as "2GiB".
        batch_dims: From an argument's name to its batch dimension. Inferred by default.
        backend: "nccl" for GPUs. By default CPUs, over MPI under mpirun.
        threads: Threads for each CPU rank.
    """
    checked = Options.of(options)
    if function is None:
        return functools.partial(Step, options=checked)
    return Step(function, checked)


def gather(tree: T) -> T:
    """The same tensors, whole and in this process, where they no longer depend on any step.

    It takes a pytree that a JAX step returned, or PyTorch modules, optimizers and tensors. Under a
    launcher, every process must call it.
    """
    with _lock:
        return _frameworks.gather(tree)
