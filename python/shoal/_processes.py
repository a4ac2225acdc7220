"""The processes that train together, and what they tell each other between steps."""

import atexit
import json
import os
import sys
from typing import Any

from . import _native, _tools
from ._errors import ShoalError
from ._options import Options


def process_index() -> int:
    """Which of a launcher's processes this is, from 0. Without a launcher, 0."""
    launcher = _native.find_launcher()
    return launcher[1] if launcher else 0


def process_count() -> int:
    """How many processes mpirun, torchrun or srun has started. Without a launcher, 1."""
    launcher = _native.find_launcher()
    return launcher[2] if launcher else 1


class Processes:
    """All must make the same calls in the same order."""

    def __init__(self, job: _native.Job) -> None:
        self.job = job
        self.index = job.index
        self.count = job.count

    def exchange(self, purpose: str, own: Any = None) -> list[Any]:
        """Every process's JSON value. `purpose` completes "process 1 is ...", and must agree."""
        if self.count == 1:
            return [own]
        gathered = self.job.gather(json.dumps([purpose, own]).encode())
        messages = json.loads(self.job.broadcast(b"[" + b",".join(gathered) + b"]"))
        for process, (other, _) in enumerate(messages):
            if other != messages[0][0]:
                raise ShoalError(
                    f"process 0 is {messages[0][0]}, while process {process} is {other}. Every "
                    "process must call the step, save, and read sharded tensors, in one order"
                )
        return [value for _, value in messages]

    def join_bytes(self, purpose: str, own: bytes) -> bytes:
        """Those of all processes, end to end."""
        self.exchange(purpose)
        return self.job.broadcast(b"".join(self.job.gather(own)))


_joined: Processes | None = None


def expected_count(options: Options) -> int:
    """How many processes will run the step, known without joining them."""
    return 1 if (options.backend or "").lower() == "local" else process_count()


def join(options: Options) -> Processes:
    global _joined
    if options.on_gpus:
        _tools.offer_gpu_module()
    if expected_count(options) == 1:
        return Processes(_native.Job.local())
    if _joined is None:
        launcher = _native.find_launcher()
        uses_mpi = launcher and launcher[0] != "torchrun" and not options.on_gpus
        start = _native.Job.over_mpi if uses_mpi else _native.Job.as_launched
        _joined = Processes(start(options.timeout))
        atexit.register(_leave, _joined, os.getpid(), bool(uses_mpi))
    return _joined


def join_if_known(options: Options) -> Processes:
    """Under srun, only the tensors of the first call tell whether to join through MPI."""
    launcher = _native.find_launcher()
    if _joined is None and launcher and launcher[0] == "srun" and options.backend is None:
        return Processes(_native.Job.local())
    return join(options)


def _leave(processes: Processes, owner: int, waits: bool) -> None:
    """With `waits`, leaving meets the others, so one that is still training must learn of it."""
    if os.getpid() == owner:
        # An uncaught exception must end the others, which would otherwise wait for this one.
        error = getattr(sys, "last_value", None)
        if error is None and waits:
            try:
                processes.exchange("at its end")
            except ShoalError as found:
                error = found
        processes.job.leave("" if error is None else f"{type(error).__name__}: {error}")
