"""Starts saves, and moves along the one that is written while training goes on."""

import atexit
import contextlib
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._errors import ShoalError
from ._exclusive import LOCK, uninterrupted
from ._processes import Processes


class _Started(NamedTuple):
    native: _native.Saving
    processes: Processes
    starter: object
    process_id: int


_started: _Started | None = None


def start(starter: object, processes: Processes, begin: Callable[[], _native.Saving]) -> None:
    global _started
    with uninterrupted():
        _started = _Started(begin(), processes, starter, os.getpid())
        # Registered anew, so that it runs before the process leaves its job.
        atexit.unregister(_finish_at_exit)
        atexit.register(_finish_at_exit)


def advance(starter: object) -> None:
    """Only its starter's calls are known to be made in all processes."""
    if _started and _started.starter is starter:
        _advance(waits=False)


def finish() -> None:
    _advance(waits=True)


def _advance(waits: bool) -> None:
    global _started
    if _started is None or _started.process_id != os.getpid():
        return
    with uninterrupted():
        started, _started = _started, None
        started.processes.exchange("finishing a save" if waits else "calling a step")
        if not started.native.advance(waits):
            _started = started


def _finish_at_exit() -> None:
    has_failed = getattr(sys, "last_value", None) is not None
    if _started is None or (has_failed and _started.processes.count > 1):
        return
    try:
        with LOCK:
            finish()
    except ShoalError as error:
        # An exception here would leave the exit status at 0.
        sys.stdout.flush()
        print(f"shoal: error: {error}", file=sys.stderr, flush=True)
        os._exit(1)


def holds_checkpoint(folder: Path) -> bool:
    return (folder / "index.json").exists()


def holds_another_run(folder: Path, own_runs: Sequence[str]) -> bool:
    """A folder that cannot be read is left for the save to refuse."""
    with contextlib.suppress(ShoalError):
        if holds_checkpoint(folder):
            return _native.open_stored(folder)[2] not in ("", *own_runs)
    return False
