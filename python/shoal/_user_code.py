"""Finds the user's line among the frames of Shoal and of the frameworks."""

import functools
import linecache
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from types import FrameType

from ._errors import TraceError

Place = tuple[str, int]

_FRAMEWORKS = ("shoal", "torch", "jax", "jaxlib", "flax", "optax", "numpy")


@functools.cache
def _is_users(file: str) -> bool:
    """A library of models counts as the user's."""
    for name in _FRAMEWORKS:
        for folder in getattr(sys.modules.get(name), "__path__", ()):
            if file.startswith(folder + os.sep):
                return False
    is_standard = file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file
    return not is_standard and not file.startswith("<frozen")


def is_frameworks(file: str) -> bool:
    return not _is_users(file)


def current_place() -> Place | None:
    frame: FrameType | None = sys._getframe()
    while frame is not None and not _is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return frame and (frame.f_code.co_filename, frame.f_lineno)


def _innermost(frames: Iterable[tuple[FrameType, int]]) -> Place | None:
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    return next((place for place in reversed(places) if _is_users(place[0])), None)


def place_of(error: BaseException) -> Place | None:
    return _innermost(traceback.walk_tb(error.__traceback__))


def at_place(reason: str, place: Place | None) -> str:
    if place is None:
        return reason
    source = linecache.getline(*place).strip()
    return f"{place[0]}:{place[1]}: {reason}" + (f"\n    {source}" if source else "")


def briefly_at(reason: str, place: Place | None) -> str:
    return at_place(reason, place).partition("\n")[0]


def refusal(reason: str, place: Place | None = None) -> TraceError:
    """An error at a place, or at the line that is now being traced."""
    return TraceError(at_place(reason, place or current_place()))
