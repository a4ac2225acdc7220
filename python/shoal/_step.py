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
from ._batches import Division, Feeder, named_batch_dims, with_length
from ._checkpoint import InFile, StoredTensors
from ._compiler import Compilation
from ._errors import ShoalError
from ._files import write_whole
from ._front_end import BindAgain, Call, FrontEnd, Input, Traced
from ._lent import Lent
from ._options import Keywords, Options
from ._pins import Splits, compile_around, placements_of
from ._plan import Plan
from ._pool import Value, pool_for
from ._resident import Resident, find_stored, zeros
from ._runner import Runner
from ._state import place_state
from ._tensors import TensorType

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
    options: Options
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
        self._runners: dict[Hashable, Runner] = {}
        self._last: _Variant | None = None
        # The program that last had state, with that state and its frozen weights.
        self._trained: tuple[Runner, dict[int, Value]] | None = None
        # How the first program to take some state has placed it, by name.
        self._placements: dict[str, Splits] = {}
        # State that none of the user's objects holds, by name.
        self._own_state: dict[str, Resident] = {}
        self._to_load: StoredTensors | None = None
        self._steps_done = 0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        with _lock:
            call_args, call_kwargs = self._apply_load(args, kwargs)
            call, variant, divisions = self._prepare(call_args, call_kwargs)
            runner = self._runner_for(variant)
            with runner.pool.ordered():
                values = self._values_of(call, variant.traced, divisions, runner)
            with _uninterrupted():
                with runner.pool.ordered():
                    results = self._run(call, variant.traced, runner, values)
                result: R = call.finish(variant.traced, results)
                for value in values if self._feeder else ():
                    if isinstance(value, Lent):
                        value.agree()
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
        """Writes the state of the last call to a checkpoint. Every process calls this."""
        with _lock:
            if self._trained is None:
                raise ShoalError("there is nothing to save until a call has updated some state")
            runner, values = self._trained
            runner.save(values, Path(path), self._steps_done)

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
        stored = checkpoint.by_name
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
        while True:
            call = front_end.bind(args, kwargs)
            if self._feeder is None and _processes.expected_count(self._options) > 1:
                processes = _processes.join(self._options.for_device(call.device))
                self._feeder = Feeder(processes, self._options.batch_dims)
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
            number: call.inputs[number].order[dim] if call.inputs[number].order else dim
            for number, dim in zip(map(int, found), found.values(), strict=True)
            if number not in traced.state
        }

    def _find_variant(self, call: Call, divisions: Mapping[int, Division]) -> _Variant:
        types = [input.type for input in call.inputs]
        for number, (dim, lengths) in divisions.items():
            types[number] = with_length(types[number], dim, sum(lengths))
        key = call.key, tuple(types), tuple((input.device, input.order) for input in call.inputs)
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
        options = self._options.for_device(traced.device)
        flags = options.flags(_processes.expected_count(options)) + _state_flags(traced)
        for at, dim in dims.items():
            dims[at] = call.inputs[at].order.index(dim) if call.inputs[at].order else dim
        if dims:
            flags.append("--batch-args=" + ",".join(f"{at}:{dim}" for at, dim in dims.items()))
        placed = placements_of(call.inputs, self._placements)
        is_free = options.strategy.lower() == "auto"
        return _Variant(
            traced, options, compile_around(traced.text, flags, placed if is_free else {})
        )

    def _runner_for(self, variant: _Variant) -> Runner:
        options, device = variant.options, variant.traced.device
        key = variant.compilation.key, device
        if key not in self._runners or not self._runners[key].pool.native.is_usable:
            assert self._front_end is not None
            program, processes = variant.compilation.program(), _processes.join(options)
            gpus = self._front_end.gpus() if options.on_gpus else None
            pool = pool_for(program, processes, options, device, gpus)
            runner = self._runners[key] = Runner(program, pool, variant.traced.unchanged)
            for layout in map(runner.layouts.__getitem__, runner.state):
                self._placements.setdefault(layout.info.name, layout.splits)
        return self._runners[key]

    def _own_inputs(self, traced: Traced, runner: Runner, first: int) -> Iterator[Input]:
        """The front end's own state, and then what the compiler has added for error feedback."""
        for at, layout in enumerate(runner.layouts[first:]):
            name, type = layout.info.name, layout.type
            kept = self._own_state.get(name)
            if at >= len(traced.own_state):
                # Error feedback belongs to one plan, and starts anew under another.
                is_fresh = kept is None or kept.type != type
                yield Input(name, type, zeros(name, type) if is_fresh else kept)
            elif name in traced.placeholders:
                yield traced.own_state[at]._replace(value=zeros(name, type, layout.order))
            elif kept is None:
                yield traced.own_state[at]
            else:
                yield Input(name, type, find_stored(self._own_state, name, type))

    def _values_of(
        self, call: Call, traced: Traced, divisions: Mapping[int, Division], runner: Runner
    ) -> list[Value]:
        inputs = [*call.inputs, *self._own_inputs(traced, runner, len(call.inputs))]
        values: list[Value] = []
        for input in inputs:
            if input.value is None:
                raise ShoalError(
                    f"{input.name} is abstract: it has a shape but no values. Give it some, or "
                    "`load` a checkpoint that holds it"
                )
            values.append(input.value)
        if self._feeder is not None:
            self._feeder.feed(inputs, values, divisions, runner)
        return values

    def _run(
        self, call: Call, traced: Traced, runner: Runner, values: list[Value]
    ) -> dict[int, Any]:
        if runner.state:
            # It may hold shards that the user's objects have since replaced.
            self._trained = None
        place_state(call, traced, runner, values)
        if runner.state:
            self._trained = runner, {n: values[n] for n in (*runner.state, *runner.frozen)}
        state = {result: values[number] for number, result in runner.state.items()}
        others = {
            n: call.make_result(traced, n) for n in range(runner.result_count) if n not in state
        }
        runner.run(values, others, self._steps_done + 1)
        if runner.state:
            self._steps_done += 1
            # Lets go of a checkpoint's files.
            self._own_state = {
                name: kept
                for name, kept in self._own_state.items()
                if not isinstance(kept.home, InFile)
            }
        for value in values[len(call.inputs) :]:
            if isinstance(value, Resident) and value.name not in traced.placeholders:
                self._own_state[value.name] = value
        return state | others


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
