"""Notes a scheduler's request to stop, so that the step can save first."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

# mpirun kills its processes a second after it passes SIGTERM on, but not after SIGUSR1.
_SIGNALS = signal.SIGTERM, signal.SIGUSR1

_earlier_handlers: dict[int, Any] = {}
_asked = 0
_last_resort: Callable[[], int] | None = None
_deadline: threading.Timer | None = None


def listen(patience: float) -> None:
    """A process that calls no step for `patience` seconds after the request ends without a save."""
    if _earlier_handlers or threading.current_thread() is not threading.main_thread():
        return

    def note(number: int, _: FrameType | None) -> None:
        global _asked, _deadline
        if not _asked:
            _asked = number
            _deadline = threading.Timer(patience, os._exit, [128 + number])
            _deadline.daemon = True
            _deadline.start()
            # A DataLoader's workers may get the signal too, and it would then raise in mid-step.
            if getattr(signal.getsignal(signal.SIGCHLD), "__module__", "").startswith("torch."):
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)

    for number in _SIGNALS:
        _earlier_handlers[number] = signal.signal(number, note) or signal.SIG_DFL


def save_if_loop_fails(save: Callable[[], int]) -> None:
    """A loop that has lost its workers raises before its next call. `save` gives the signal."""
    global _last_resort
    if _last_resort is None:
        atexit.register(_save_at_exit)
    _last_resort = save


def _save_at_exit() -> None:
    if _asked and _last_resort and hasattr(sys, "last_value") and (number := _last_resort()):
        sys.stdout.flush()
        os._exit(128 + number)


def asked() -> int:
    """The signal that this process has had, or 0."""
    return _asked


def hold_deadline() -> None:
    if _deadline:
        _deadline.cancel()


def stop(number: int) -> NoReturn:
    """The script's own handler has its turn now, and the status is a shell's for that signal."""
    handler = _earlier_handlers.get(number)
    if threading.current_thread() is threading.main_thread():
        _stop_listening()
    if callable(handler):
        handler(number, sys._getframe())
    raise SystemExit(128 + number)


def _stop_listening() -> None:
    global _asked, _last_resort
    _asked, _last_resort = 0, None
    while _earlier_handlers:
        signal.signal(*_earlier_handlers.popitem())


# A forked worker must still end when it is told to.
os.register_at_fork(after_in_child=_stop_listening)
