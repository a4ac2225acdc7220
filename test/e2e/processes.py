"""Runs that a test interrupts, and runs under mpirun."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from driver import ENVIRONMENT, HANG_SECONDS


def mpirun(transport: str = "vader") -> list[object]:
    """Keeps to this host: over shared memory (vader), or TCP on the loopback interface."""
    settings = {"btl": f"self,{transport}", "btl_tcp_if_include": "lo", "oob_tcp_if_include": "lo"}
    words: list[object] = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    return words + [word for pair in settings.items() for word in ("--mca", *pair)]


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def printed(self) -> str:
        return self.log.read_text()

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + HANG_SECONDS
        while not condition():
            assert self.process.poll() is None, self.printed
            assert time.monotonic() < deadline, self.printed
            time.sleep(0.002)

    def wait_for_first_step(self) -> None:
        self.wait_until(lambda: "\nstep " in self.printed)

    def finish(self) -> int:
        return self.process.wait(HANG_SECONDS)


def children_of(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def mpi_process(running: Running, index: int) -> int:
    mark = f"\0OMPI_COMM_WORLD_RANK={index}\0".encode()
    children = children_of(running.process.pid)
    [pid] = [pid for pid in children if mark in b"\0" + Path(f"/proc/{pid}/environ").read_bytes()]
    return pid


@contextmanager
def start(log: Path, *words: object) -> Iterator[Running]:
    """The command and its children are ended when the block is left."""
    command = [str(word) for word in words]
    with log.open("w") as file:
        process = subprocess.Popen(
            command, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )
    try:
        yield Running(process, log)
    finally:
        if process.poll() is None:
            for child in children_of(process.pid):
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
            process.kill()
            process.wait()
