"""Tells the user when a step compiles, and why it does so again."""

import contextlib
import itertools
import logging
import re
import sys
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    from ._front_end import Variant

_PATIENCE_SECONDS, _TICK_SECONDS = 2.0, 0.2
_LOG = logging.getLogger("shoal")


def _is_first_process() -> bool:
    launcher = _native.find_launcher()
    return not launcher or launcher[1] == 0


@contextlib.contextmanager
def progress(activity: str) -> Iterator[None]:
    """On a terminal, a line that counts the seconds. It goes away at the end."""
    stream, done, start = sys.stderr, threading.Event(), time.monotonic()
    if not (stream and stream.isatty() and _is_first_process()):
        yield
        return

    def show() -> None:
        if done.wait(_PATIENCE_SECONDS):
            return
        for spoke in itertools.cycle("|/-\\"):
            stream.write(f"\rshoal: {activity} {spoke} {time.monotonic() - start:.0f} s")
            stream.flush()
            if done.wait(_TICK_SECONDS):
                break
        stream.write("\r\x1b[K")
        stream.flush()

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Journal:
    """Of one step's programs."""

    def __init__(self) -> None:
        self._variants: dict[str, Variant] = {}
        self._count_before_call = 0

    def __len__(self) -> int:
        return len(self._variants)

    def start_call(self) -> None:
        self._count_before_call = len(self)

    def note(self, variant: "Variant") -> None:
        earlier = list(self._variants.values())
        self._variants.setdefault(variant.compilation.key, variant)
        if self._count_before_call and len(self) > len(earlier) and _is_first_process():
            _LOG.warning("shoal: compile %d: %s", len(self), _cause(variant, earlier))


def _cause(variant: "Variant", earlier: "list[Variant]") -> str:
    names = {input.name for input in variant.inputs}
    nearest = min(
        reversed(earlier), key=lambda each: len(names ^ {input.name for input in each.inputs})
    )
    old = {input.name: input.type for input in nearest.inputs}
    if variant.fit and variant.fit.padded:
        padded = variant.fit.padded
        number = min(padded.pattern.varying_dims)[0]
        input = variant.inputs[number]
        shape = [
            padded.pattern.size_at((number, dim), padded.bounds)
            for dim in range(len(input.type.shape))
        ]
        return f"{input.name} varies in shape, and is now {input.type}; this serves up to {shape}"
    for input in variant.inputs:
        if old.get(input.name, input.type) != input.type:
            why = f"; it is not padded, since {variant.obstacle}" if variant.obstacle else ""
            return f"{input.name} is now {input.type}, and was {old[input.name]}{why}"
    for change, changed in [
        ("now takes", names - old.keys()),
        ("no longer takes", old.keys() - names),
    ]:
        if changed:
            more = f" and {len(changed) - 1} more" * (len(changed) > 1)
            return f"the step {change} {min(changed)}{more}"
    return f"the step's ops or constants have changed{_first_change(variant, nearest)}"


def _first_change(variant: "Variant", other: "Variant") -> str:
    text = variant.traced.source.text
    pairs = zip(text.splitlines(), other.traced.source.text.splitlines(), strict=False)
    changed = (line for line, old in pairs if line != old)
    alias = next(filter(None, (re.search(r" loc\((#loc\d*)\)$", line) for line in changed)), None)
    place = alias and re.search(rf'^{alias[1]} = loc\("([^"]+)":(\d+)', text, re.MULTILINE)
    return f", first at {place[1]}:{place[2]}" if place else ""
