"""A strategy for Lightning's trainer. docs/trainers.md has the details."""

import functools
import pickle
from collections.abc import Callable
from typing import Any, Unpack

import torch
from lightning.pytorch.strategies import ParallelStrategy
from lightning.pytorch.utilities import rank_zero_only
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor

from .. import Step, _native, _processes, parallelize, process_count, process_index
from .._options import Keywords, Options, check_for_trainer
from .._torch.state import lazy, memory

__all__ = ["ShoalStrategy"]


def _run(module: Any, optimizers: Any, batch: Any, work: Callable[[], Any]) -> Any:
    """The first arguments name the state, and show Shoal the batch that `work` holds."""
    return work()


class ShoalStrategy(ParallelStrategy):
    """Takes the options of `shoal.parallelize`. To the module, all ranks are one device."""

    strategy_name = "shoal"

    def __init__(self, **options: Unpack[Keywords]) -> None:
        super().__init__()
        check_for_trainer(options)
        self._options = options

    def _make_step(self) -> Step[..., Any]:
        options, devices = self._options.copy(), len(self.parallel_devices)
        if devices > 1 and process_count() == 1 and "mesh" not in options:
            options.setdefault("ranks", devices)
        return parallelize(_run, **options)

    @functools.cached_property
    def step(self) -> Step[..., Any]:
        """The training step, for its `plan` and `compile_count`."""
        return self._make_step()

    @functools.cached_property
    def _evaluation(self) -> Step[..., Any]:
        return self._make_step()

    def setup(self, trainer: Any) -> None:
        super().setup(trainer)
        # Only these hold all of a batch's work, whether it updates, accumulates or is manual.
        loops = trainer.fit_loop.epoch_loop
        for loop in (loops.automatic_optimization, loops.manual_optimization):
            loop.run = functools.partial(self._train, functools.partial(type(loop).run, loop))

    def _train(self, run: Callable[..., Any], *args: Any) -> Any:
        batch = args[-1].get("batch")
        return self.step(
            self.lightning_module, self.optimizers, batch, functools.partial(run, *args)
        )

    def _evaluate(self, run: Callable[..., Any], *args: Any) -> Any:
        return self._evaluation(self.lightning_module, (), args[0], functools.partial(run, *args))

    def validation_step(self, *args: Any) -> Any:
        return self._evaluate(super().validation_step, *args)

    def test_step(self, *args: Any) -> Any:
        return self._evaluate(super().test_step, *args)

    def predict_step(self, *args: Any) -> Any:
        return self._evaluate(super().predict_step, *args)

    def lightning_module_state_dict(self) -> dict[str, Any]:
        return self._for_file(self.lightning_module.state_dict(keep_vars=True))

    def optimizer_state(self, optimizer: Any) -> dict[str, Any]:
        return self._for_file(super().optimizer_state(optimizer))

    def _for_file(self, state: dict[str, Any]) -> dict[str, Any]:
        """All processes gather each tensor, but only the first keeps it. The shards stay."""

        def copy(tensor: Tensor) -> Tensor | None:
            whole = lazy.whole_copy(tensor).detach()
            return whole.cpu() if self.is_global_zero else None

        copied: dict[str, Any] = apply_to_collection(state, Tensor, copy)
        if hasattr(state, "_metadata"):
            vars(copied).update(vars(state))
        return copied

    @property
    def root_device(self) -> torch.device:
        return self.parallel_devices[self.local_rank % len(self.parallel_devices)]

    def model_to_device(self) -> None:
        self.model.to(self.root_device)

    @property
    def is_distributed(self) -> bool:
        return process_count() > 1

    @property
    def global_rank(self) -> int:
        return process_index()

    @property
    def local_rank(self) -> int:
        launcher = _native.find_launcher()
        return launcher[3] if launcher else 0

    @property
    def world_size(self) -> int:
        return process_count()

    @property
    def distributed_sampler_kwargs(self) -> dict[str, int]:
        return {"num_replicas": self.world_size, "rank": self.global_rank}

    def set_world_ranks(self) -> None:
        """Lightning does not read mpirun's variables, so every process would write logs."""
        rank_zero_only.rank = self.global_rank

    def _processes(self) -> _processes.Processes:
        options = Options.of(self._options).for_device(memory.number_of(self.root_device))
        return _processes.join(options)

    def barrier(self, name: str | None = None) -> None:
        self._processes().exchange("waiting for the others")

    def broadcast(self, obj: Any, src: int = 0) -> Any:
        if not self.is_distributed:
            return obj
        own = pickle.dumps(obj) if self.global_rank == src else b""
        return pickle.loads(self._processes().join_bytes("broadcasting", own))

    def reduce_boolean_decision(self, decision: bool, all: bool = True) -> bool:
        decisions = self._processes().exchange("deciding", bool(decision))
        return False not in decisions if all else True in decisions

    # What a step has computed is already that of the whole batch, in every process.
    def reduce(self, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        return tensor

    def all_gather(self, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return tensor
