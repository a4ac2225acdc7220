"""Saves or hashes a step's state, wherever each tensor lies."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from . import _native, _saving
from ._errors import ShoalError
from ._front_end import Saved
from ._lent import Lent
from ._pool import InPool, Pool
from ._resident import Resident
from ._runner import Operand, Runner
from ._tensors import DTYPES, HOST, view_of

_TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


class Position(NamedTuple):
    steps_done: int
    objects: str
    # This run, and the others whose checkpoint it may replace.
    runs: Sequence[str]


def save(
    starter: object,
    runner: Runner,
    saved: Sequence[Saved],
    folder: Path,
    position: Position,
    waits: bool,
) -> None:
    pool, runs = runner.pool, position.runs
    tensors = _locate(pool, saved, "saving")
    # Refusing alone would lose what this run has trained.
    is_taken = pool.processes.index == 0 and _saving.holds_another_run(folder, runs)
    spare = pool.processes.exchange("saving", is_taken and f"{folder}-{runs[0][:8]}")[0]
    waits = waits or bool(spare)
    facts = Path(spare or folder), runner.program, *position, waits
    with pool.ordered():
        _saving.start(starter, pool.processes, lambda: _native.save(pool.native, tensors, *facts))
    if waits:
        _saving.finish()
    if spare:
        raise ShoalError(
            f"{folder} holds the checkpoint of another run, which this one has not loaded, so "
            f"this run is saved in {spare} instead; choose another folder, or remove that one"
        )


def fingerprint(pool: Pool, saved: Sequence[Saved]) -> str:
    tensors = _locate(pool, saved, "taking a fingerprint")
    with pool.ordered():
        return _native.fingerprint(pool.native, tensors)


def _locate(
    pool: Pool, saved: Sequence[Saved], purpose: str
) -> list[tuple[str, str, str, Operand]]:
    tensors = []
    # A tensor of which only some processes hold a whole copy must be read one way by all.
    homes = [getattr(each.value, "home", None) for each in saved]
    in_pool = [isinstance(home, InPool) and home.pool is pool for home in homes]
    everywhere = pool.processes.exchange(purpose, in_pool)
    for (name, role, type, value), home, *votes in zip(saved, homes, *everywhere, strict=True):
        operand: Operand
        if all(votes) and isinstance(home, InPool):
            operand = home.shards
        elif isinstance(value, Lent):
            operand = value.view()
            if operand.device != HOST and pool.device == HOST:
                raise ShoalError(f"{name} is on a GPU, but the step runs on CPUs; move it")
        else:
            operand = view_of(value.read() if isinstance(value, Resident) else value)
        tensors.append((name, role, _TYPE_NAMES[type.dtype], operand))
    return tensors
