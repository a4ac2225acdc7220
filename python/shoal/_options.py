"""The options of `parallelize`, and the compiler's flags for them."""

import difflib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypedDict

from . import _native, _tools
from ._errors import ShoalError
from ._tensors import HOST

STRATEGIES = ("auto", "default", "ddp", "zero1", "zero2", "fsdp", "hsdp")
BACKENDS = ("local", "mpi", "nccl")


class Keywords(TypedDict, total=False):
    """For type checkers: the fields of Options."""

    ranks: int | None
    mesh: tuple[int, int] | None
    strategy: str
    memory_budget: int | str | None
    bucket_size: int | str | None
    overlap: bool
    machine: str | os.PathLike[str] | None
    secondary_shards: bool
    quantize: str | None
    error_feedback: bool
    batch_dims: Mapping[str, int | None] | None
    state: Sequence[str] | None
    backend: str | None
    target: str | None
    threads: int
    timeout: float
    checkpoint: str | os.PathLike[str] | None
    save_every: int | None


@dataclass(frozen=True, kw_only=True)
class Options:
    ranks: int | None = None
    mesh: tuple[int, int] | None = None
    strategy: str = "auto"
    memory_budget: int | str | None = None
    bucket_size: int | str | None = None
    overlap: bool = True
    machine: str | os.PathLike[str] | None = None
    secondary_shards: bool = False
    quantize: str | None = None
    error_feedback: bool = False
    batch_dims: Mapping[str, int | None] | None = None
    state: Sequence[str] | None = None
    backend: str | None = None
    target: str | None = None
    threads: int = 1
    timeout: float = _native.default_timeout
    checkpoint: str | os.PathLike[str] | None = None
    save_every: int | None = None

    @staticmethod
    def of(given: Mapping[str, Any]) -> "Options":
        known = [field.name for field in fields(Options)]
        for name in given.keys() - known:
            raise TypeError(f"parallelize has no option {name!r}; {suggest(name, known)}")
        options = Options(**given)
        options._check()
        return options

    def _check(self) -> None:
        _check_count("threads", self.threads)
        if self.ranks is not None:
            _check_count("ranks", self.ranks)
        if self.mesh is not None:
            if not isinstance(self.mesh, tuple | list) or len(self.mesh) != 2:
                raise ValueError(f"mesh must be (outer, inner), and not {self.mesh!r}")
            for size in self.mesh:
                _check_count("each size of the mesh", size)
        _check_choice("strategy", self.strategy, STRATEGIES)
        if self.backend is not None:
            _check_choice("backend", self.backend, BACKENDS)
        if not isinstance(self.timeout, int | float) or not self.timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout!r}")
        if self.batch_dims is not None and not (
            isinstance(self.batch_dims, Mapping)
            and all(isinstance(dim, int | None) for dim in self.batch_dims.values())
        ):
            raise ValueError("batch_dims must map argument names to dimensions, as {'x': 1} does")
        if not isinstance(self.checkpoint, str | os.PathLike | None) or self.checkpoint == "":
            raise ValueError(f"checkpoint must be a folder, and not {self.checkpoint!r}")
        if self.save_every is not None:
            _check_count("save_every", self.save_every)
            if self.checkpoint is None:
                raise ValueError("save_every needs a folder; give it as checkpoint")
        if isinstance(self.state, str):
            raise ValueError(f"state must be a list of argument names, as [{self.state!r}] is")

    @property
    def on_gpus(self) -> bool:
        return (self.backend or "").lower() == "nccl"

    def for_device(self, device: int) -> "Options":
        """Tensors on a GPU choose the back end."""
        if device == HOST or self.on_gpus:
            return self
        if self.backend is not None:
            raise ShoalError(
                f'the step works on GPU {device}, but backend="{self.backend}" runs on CPUs; leave '
                "the option out, or keep the tensors on the CPU"
            )
        return replace(self, backend="nccl")

    def flags(self, processes: int) -> list[str]:
        ranks = self.ranks
        if ranks is None and self.mesh is None:
            cores = len(os.sched_getaffinity(0))
            ranks = processes if processes > 1 or self.on_gpus else max(1, cores // self.threads)
        values = {
            "ranks": ranks,
            "mesh": self.mesh and "x".join(map(str, self.mesh)),
            "strategy": self.strategy,
            "memory-budget": self.memory_budget,
            "bucket-size": self.bucket_size,
            "machine": self.machine and os.fspath(self.machine),
            "quantize": self.quantize,
            "target": self.target or (_gpu_target() if self.on_gpus else None),
        }
        switches = {
            "no-overlap": not self.overlap,
            "secondary-shards": self.secondary_shards,
            "error-feedback": self.error_feedback,
        }
        return [f"--{name}={value}" for name, value in values.items() if value is not None] + [
            f"--{name}" for name, is_on in switches.items() if is_on
        ]


def check_for_trainer(given: Keywords) -> None:
    if Options.of(given).checkpoint is not None:
        raise ValueError("the trainer saves and resumes by its own settings; leave checkpoint out")


def _gpu_target() -> str:
    _tools.offer_gpu_module()
    return _native.gpu_target()


def suggest(given: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(given, known, n=1)
    return f"did you mean {near[0]!r}?" if near else f"the choices are {', '.join(known)}"


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < 1:
        raise ValueError(f"{name} must be a whole number from 1 up, and not {value!r}")


def _check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"there is no {name} {value!r}; {suggest(str(value).lower(), choices)}")
