"""A training step that compiles itself for each kind of call, and runs on its ranks."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, Unpack, overload

from . import _frameworks, _preemption, _saving
from ._checkpoint import StoredTensors
from ._engine import Engine
from ._errors import ShoalError, TraceError
from ._exclusive import LOCK
from ._files import write_whole
from ._front_end import Arguments, Course, FrontEnd
from ._options import Keywords, Options
from ._plan import Plan

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")


class Step(Generic[P, R]):
    """What `parallelize` returns. Call it as you would the function."""

    __module__ = "shoal"

    def __init__(self, function: Callable[P, R], options: Options) -> None:
        if not callable(function):
            raise TypeError(f"parallelize takes the step's function, and not {function!r}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._engine = Engine(options)
        self._front_end: FrontEnd | None = None
        self._last: Course | None = None
        self._to_load: StoredTensors | None = None
        self._folder = None if options.checkpoint is None else Path(options.checkpoint).absolute()
        self._to_resume: StoredTensors | None = None
        # The step that `_folder` holds, once it has been looked at.
        self._kept_step: int | None = None
        # It stays set after a call that has failed, whose state may be half updated.
        self._is_in_call = False

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if _frameworks.is_in_step():
            return self._function(*args, **kwargs)
        with LOCK:
            _saving.advance(self._engine)
            arguments, course = self._apply_load((args, kwargs)), Course()
            if self._folder:
                arguments = self._keep_checkpoint(self._folder, arguments)
            self._engine.start_call()
            self._is_in_call = True
            result: R = self._front_end_to_call(arguments).call(arguments, course)
            self._last, self._is_in_call = course, False
            if self._folder:
                _preemption.listen(self._engine.options.timeout)
                _preemption.save_if_loop_fails(self._save_at_exit)
            return result

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        """As a decorator of a method, each object gets a step of its own."""
        if instance is None:
            return self
        if self._function.__name__ == "training_step" and getattr(
            instance, "automatic_optimization", False
        ):
            raise TraceError(
                "Lightning runs the backward pass after training_step, outside this step; remove "
                "the decorator, and give the Trainer a shoal.integrations.lightning.ShoalStrategy"
            )
        step = Step(self._function.__get__(instance, owner), self._engine.options)
        return vars(instance).setdefault(self._function.__name__, step)

    def plan(self, *args: Any, **kwargs: Any) -> Plan:
        """The plan for a call with these arguments, which may be abstract, or for the last call.

        Nothing runs, and nothing is allocated.
        """
        with LOCK:
            course = self._course_for("plan", (args, kwargs))
            plans = [variant.compilation.plan() for variant in course.programs]
            return course.main.compilation.plan().among(plans, course.remarks)

    def export(self, path: str | os.PathLike[str], /, *args: Any, **kwargs: Any) -> None:
        """Writes the one-device step as StableHLO for `shoal-run`. Arguments are as for `plan`."""
        with LOCK:
            course = self._course_for("export", (args, kwargs))
            if course.first_read and self._front_end and not args and not kwargs:
                course = self._front_end.rehearse(None, for_export=True)
            if course.first_read:
                raise TraceError(f"{course.first_read}, so the step is not one program to export")
            write_whole(path, course.main.traced.source.text.encode())

    def save(self, path: str | os.PathLike[str], /, *, wait: bool = True) -> None:
        """Writes the state of the last call's objects to a checkpoint. Every process calls this.

        Without `wait`, it returns once the state is copied, and later calls complete the save.
        """
        with LOCK:
            if self._engine.trained is None or self._front_end is None:
                raise ShoalError("there is nothing to save until a call has updated some state")
            _saving.finish()
            self._engine.save(Path(path).absolute(), *self._front_end.save(), wait)

    def fingerprint(self) -> str:
        """A hash of the tensors that `save` would write, whatever their layout.

        Every process calls this. It fails if ranks that should hold the same bits do not.
        """
        with LOCK:
            if self._engine.trained is None or self._front_end is None:
                raise ShoalError("there is no fingerprint until a call has updated some state")
            return self._engine.fingerprint(self._front_end.save()[0])

    def finish_saving(self) -> None:
        """Waits until the last save is on the disk. Every process calls this."""
        with LOCK:
            _saving.finish()

    def load(self, path: str | os.PathLike[str], /, *args: Any, **kwargs: Any) -> Any:
        """Takes the state from a checkpoint, or the weights from a model's safetensors files.

        With the step's first arguments, which may be abstract, it returns them with the stored
        values; models and optimizers change in place. Without any, it applies to the next call.
        """
        with LOCK:
            self._to_load = self._open(path)
            if not args and not kwargs:
                return None
            args, kwargs = self._apply_load((args, kwargs))
            restored = (*args, *kwargs.values())
            return restored[0] if len(restored) == 1 else restored

    @property
    def steps_done(self) -> int:
        """The calls that have updated state, counting those of a loaded checkpoint."""
        self._look_for_checkpoint()
        return (self._to_resume or self._to_load or self._engine).steps_done

    @property
    def compile_count(self) -> int:
        """How many programs the calls so far have needed, whether or not the cache held them."""
        return len(self._engine.journal)

    def _front_end_for(self, arguments: Arguments) -> FrontEnd:
        if self._front_end is None:
            self._front_end = _frameworks.front_end_for(self._function, arguments, self._engine)
        return self._front_end

    def _front_end_to_call(self, arguments: Arguments) -> FrontEnd:
        front_end = self._front_end_for(arguments)
        if self._engine.pins.awaits_tensors:
            self._engine.pins.meet(front_end.list_tensors(arguments))
        return front_end

    def _open(self, path: str | os.PathLike[str]) -> StoredTensors:
        _saving.finish()
        stored = StoredTensors(path)
        stored.verify(self._engine.processes())
        self._engine.take_shards_of(stored)
        return stored

    def _look_for_checkpoint(self) -> None:
        if self._folder and self._kept_step is None:
            with LOCK:
                _saving.finish()
                if _saving.holds_checkpoint(self._folder):
                    self._to_resume = self._open(self._folder)
                self._kept_step = self._to_resume.steps_done if self._to_resume else 0

    def _keep_checkpoint(self, folder: Path, arguments: Arguments) -> Arguments:
        """Resumes and saves as a call starts, when the loop has done its part of the last step."""
        self._look_for_checkpoint()
        if self._to_resume:
            self._to_load, self._to_resume = self._to_resume, None
            return self._apply_load(arguments)
        if self._engine.trained is None:
            return arguments
        done, every = self._engine.steps_done, self._engine.options.save_every
        if number := self._save_if_asked(folder):
            _preemption.stop(number)
        if every and done % every == 0 and done != self._kept_step:
            self.save(folder, wait=False)
            self._kept_step = done
        return arguments

    def _save_if_asked(self, folder: Path) -> int:
        number: int = max(self._engine.processes().exchange("calling a step", _preemption.asked()))
        if number:
            _preemption.hold_deadline()
            self.save(folder)
        return number

    def _save_at_exit(self) -> int:
        """To the other processes, this is the start of a call."""
        if self._is_in_call or self._engine.trained is None or self._folder is None:
            return 0
        with LOCK:
            _saving.advance(self._engine)
            return self._save_if_asked(self._folder)

    def _apply_load(self, arguments: Arguments) -> Arguments:
        if self._to_load is None:
            return arguments
        stored, self._to_load = self._to_load, None
        try:
            arguments = self._front_end_for(arguments).restore(stored, arguments)
        except ShoalError as error:
            raise ShoalError(f"{stored.path}: {error}") from None
        self._engine.resume(stored)
        return arguments

    def _course_for(self, method: str, arguments: Arguments) -> Course:
        if any(arguments):
            self._last = self._front_end_to_call(arguments).rehearse(arguments, method == "export")
        if self._last is None:
            raise ShoalError(f"the step has not been called yet, so give `{method}` its arguments")
        if not self._last.programs:
            raise ShoalError(f"the step computes no tensor, so there is nothing to {method}")
        return self._last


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
        mesh: Sizes by axis, as {"data": 4, "model": 2}. An axis named "model" splits the model.
        reproducible: A count V, for the same bits on any number of ranks up to V.
        batch_dims: From an argument's name to its batch dimension. Inferred by default.
        backend: "nccl" for GPUs. By default CPUs, over MPI under mpirun.
        threads: Threads for each CPU rank.
        checkpoint: A folder to resume from, and to save in on SIGTERM and every `save_every` steps.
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
    with LOCK:
        return _frameworks.gather(tree)
