"""Keeps other threads and Ctrl-C out while tensors change hands."""

import _signal  # type: ignore[import-not-found]
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ._user_code import is_frameworks

# Steps hand tensors to each other, and share one job.
LOCK = threading.RLock()
# Their handlers may raise, as Ctrl-C's does.
_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGHUP, signal.SIGUSR1
_FRAGILE = "shoal.", "torch.overrides", "torch.utils._python_dispatch"
# Those that wait for a safe point, with their handlers.
postponed: list[tuple[int, Any]] = []


@contextmanager
def _intercepted(intercept: Callable[[int, Any, FrameType | None], object]) -> Iterator[None]:
    """`signal`'s own functions take longer to make enums than all the rest takes."""
    is_main = threading.current_thread() is threading.main_thread()
    handlers: dict[int, Any] = {
        number: handler
        for number in (_SIGNALS if is_main else ())
        if callable(handler := _signal.getsignal(number))
    }

    def handle(number: int, frame: FrameType | None) -> None:
        intercept(number, handlers[number], frame)

    try:
        for number in handlers:
            _signal.signal(number, handle)
        yield
    finally:
        for number, handler in handlers.items():
            if _signal.getsignal(number) is handle:
                _signal.signal(number, handler)


@contextmanager
def uninterrupted(deliver: Callable[[], object] | None = None) -> Iterator[None]:
    """Holds signals back until the end. Ctrl-C then calls `deliver`, if that is given."""
    caught: dict[int, Any] = {}
    try:
        with _intercepted(lambda number, handler, _: caught.setdefault(number, handler)):
            yield
    finally:
        for number, handler in caught.items():
            deliver() if deliver and number == signal.SIGINT else handler(number, sys._getframe())


@contextmanager
def interrupted_safely() -> Iterator[None]:
    """A signal that comes in the middle of Shoal's bookkeeping waits for `deliver_postponed`."""

    def intercept(number: int, handler: Any, frame: FrameType | None) -> None:
        handler(number, frame) if _is_safe(frame) else postponed.append((number, handler))

    try:
        with _intercepted(intercept):
            yield
    finally:
        deliver_postponed()


def deliver_postponed() -> None:
    while postponed and threading.current_thread() is threading.main_thread():
        number, handler = postponed.pop(0)
        handler(number, sys._getframe())


def _is_safe(frame: FrameType | None) -> bool:
    """It is in the user's code, or what that has called, or waits for the compiler."""
    while frame and is_frameworks(frame.f_code.co_filename):
        if frame.f_code.co_filename == subprocess.__file__:
            return True
        if frame.f_globals.get("__name__", "").startswith(_FRAGILE):
            return False
        frame = frame.f_back
    return True
