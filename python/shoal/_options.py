"""The options of `parallelize`, and the compiler's flags for them."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypedDict

from . import _native, _tools
from ._errors import ShoalError
from ._pins import Placements, check_placements
from ._spelling import suggest
from ._tensors import HOST

STRATEGIES = ("auto", "default", "ddp", "zero1", "zero2", "fsdp", "hsdp")
BACKENDS = ("local", "mpi", "nccl")
# The compiler's options by their names here: `--no-overlap` is `overlap=False`.
PLAN_OPTIONS = {
    flag.removeprefix("--").removeprefix("no-").replace("-", "_"): (flag, usual, is_count)
    for flag, usual, is_count in _native.plan_options
}


class Keywords(TypedDict, total=False):
    """For type checkers: the compiler's options, and the fields of Options."""

    ranks: int | None
    mesh: tuple[int, int] | Mapping[str, int] | None
    strategy: str
    memory_budget: int | str | None
    device_memory: int | str | None
    micro_batches: int | None
    reproducible: int | None
    placements: Placements | None
    bucket_size: int | str | None
    overlap: bool
    machine: str | os.PathLike[str] | None
    secondary_shards: bool
    quantize: str | None
    error_feedback: bool
    feedback_decay: float | None
    feedback_reset: int | None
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
    # Those of the compiler's options that are given.
    plan: Mapping[str, Any] = field(default_factory=dict)
    placements: Placements | None = None
    batch_dims: Mapping[str, int | None] | None = None
    state: Sequence[str] | None = None
    backend: str | None = None
    threads: int = 1
    timeout: float = _native.default_timeout
    checkpoint: str | os.PathLike[str] | None = None
    save_every: int | None = None

    @staticmethod
    def of(given: Mapping[str, Any]) -> "Options":
        own = [each.name for each in fields(Options) if each.name != "plan"]
        for name in given.keys() - own - PLAN_OPTIONS.keys():
            advice = suggest(name, [*PLAN_OPTIONS, *own])
            raise TypeError(f"parallelize has no option {name!r}; {advice}")
        plan = {name: given[name] for name in PLAN_OPTIONS if given.get(name) is not None}
        options = Options(
            plan={"strategy": "auto"} | plan, **{name: given[name] for name in own if name in given}
        )
        options._check_plan()
        options._check()
        return options

    def _check_plan(self) -> None:
        for name, value in self.plan.items():
            if PLAN_OPTIONS[name][2] or (name == "reproducible" and value not in (0,)):
                _check_count(name, value)
        _check_choice("strategy", self.plan["strategy"], STRATEGIES)
        mesh = self.plan.get("mesh", (1, 1))
        is_named = isinstance(mesh, Mapping) and mesh and all(str(n).isidentifier() for n in mesh)
        if not is_named and not (isinstance(mesh, tuple | list) and len(mesh) == 2):
            raise ValueError(
                "mesh must be (outer, inner), or sizes by name as in {'data': 4, 'model': 2}, and "
                f"not {mesh!r}"
            )
        for size in self.mesh.values():
            _check_count("each size of the mesh", size)
        if self.placements is not None:
            check_placements(self.placements, self.axes)

    def _check(self) -> None:
        _check_count("threads", self.threads)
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
    def mesh(self) -> dict[str, int]:
        """Empty unless the user gives one."""
        mesh = self.plan.get("mesh", {})
        return dict(
            mesh if isinstance(mesh, Mapping) else zip(("outer", "inner"), mesh, strict=True)
        )

    @property
    def axes(self) -> list[str]:
        return list(self.mesh) or ["data"]

    @property
    def is_auto(self) -> bool:
        return str(self.plan["strategy"]).lower() == "auto"

    @property
    def virtual_shards(self) -> int:
        return int(self.plan.get("reproducible", 0))

    def with_defaults(self, **plan: Any) -> "Options":
        return replace(self, plan=plan | dict(self.plan))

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

    def count_ranks(self, processes: int) -> int:
        if "ranks" in self.plan or self.mesh:
            return int(self.plan.get("ranks") or math.prod(self.mesh.values()))
        if processes > 1 or self.on_gpus:
            return processes
        cores = max(1, len(os.sched_getaffinity(0)) // self.threads)
        return min(cores, self.virtual_shards or cores)

    def flags(self, processes: int) -> list[str]:
        values = {"ranks": self.count_ranks(processes), **self.plan}
        if self.mesh:
            values["mesh"] = spell_mesh(self.mesh.items())
        if self.on_gpus and "target" not in values:
            values["target"] = _gpu_target()
        flags = []
        for name, value in values.items():
            flag, usual, _ = PLAN_OPTIONS[name]
            if not isinstance(usual, bool):
                text = os.fspath(value) if isinstance(value, os.PathLike) else value
                flags.append(f"{flag}={int(text) if text is False else text}")
            elif bool(value) != usual:
                flags.append(flag)
        return flags


def spell_mesh(axes: Iterable[tuple[str, int]]) -> str:
    return ",".join(f"{name}={size}" for name, size in axes)


def check_for_trainer(given: Keywords) -> None:
    if Options.of(given).checkpoint is not None:
        raise ValueError("the trainer saves and resumes by its own settings; leave checkpoint out")


def _gpu_target() -> str:
    _tools.offer_gpu_module()
    return _native.gpu_target()


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < 1:
        raise ValueError(f"{name} must be a whole number from 1 up, and not {value!r}")


def _check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"there is no {name} {value!r}; {suggest(str(value).lower(), choices)}")
