"""Decides when a step's Python need not run. That has to be earned.

One call is watched, and all that its code can reach is noted. If a later call finds all of that as
it was, runs the same code and leaves it so, then so would any other. Whatever is not understood
only makes the Python run.
"""

import collections
import dataclasses
import os
import sys
from collections.abc import Callable, Hashable
from typing import Any

import torch

from ..._engine import Engine
from .. import private
from ..recording import on_cuda
from ..recording.batch import Batch
from ..recording.optimizers import HYPERPARAMETERS
from ..recording.record import SEED_LIMIT
from ..recording.session import Session
from .observer import Observer, names_in
from .reach import Reach
from .shortcut import Shortcut, UnrepeatableError, gradients_of
from .snapshot import Snapshot

_MOST_KINDS, _MOST_SHAPES, _MOST_STATES, _LONGEST_PAUSE = 32, 1024, 8, 1024


@dataclasses.dataclass
class _Candidate:
    snapshot: Snapshot
    observer: Observer
    free: dict[int, set[str]]


@dataclasses.dataclass
class _History:
    """Of the calls with one kind of arguments. What their Python reaches is found only once."""

    # By the arguments' shapes.
    shortcuts: dict[Hashable, list[Shortcut]] = dataclasses.field(default_factory=dict)
    candidates: list[_Candidate] = dataclasses.field(default_factory=list)
    # Watching is slow, so each failure makes the next pause longer.
    pause: int = 1
    failures: int = 0
    obstacle: str | None = None


def _modes() -> Hashable:
    modes = private.function_modes()
    if private.count_dispatch_modes() or not all(type(m) is private.DeviceContext for m in modes):
        return None
    return (
        torch.is_grad_enabled(),
        torch.is_inference_mode_enabled(),
        torch.is_anomaly_enabled(),
        *(
            torch.is_autocast_enabled(each) and torch.get_autocast_dtype(each)
            for each in ("cpu", "cuda")
        ),
        on_cuda.tf32_kinds(),
        torch.get_default_dtype(),
        *(mode.device for mode in modes),
    )


class Skipper:
    """Use it with PyTorch's subclasses off."""

    def __init__(self, function: Callable[..., Any], engine: Engine) -> None:
        self._function, self._engine = function, engine
        # Why the last call that ran its Python had to, if that is known.
        self.obstacle: str | None = None
        self._histories: collections.OrderedDict[Hashable, _History] = collections.OrderedDict()

    def _history_for(self, batch: Batch) -> _History | None:
        modes = _modes()
        if modes is None or os.environ.get("SHOAL_SKIP") == "0":
            return None
        key = batch.kind, modes
        history = self._histories.setdefault(key, _History())
        self._histories.move_to_end(key)
        if len(self._histories) > _MOST_KINDS:
            self._histories.popitem(last=False)
        return history

    def find(self, batch: Batch) -> "Shortcut | Trial | None":
        """A way to skip this call, or else perhaps to watch it."""
        history = self._history_for(batch)
        shortcuts = history.shortcuts.get(batch.key, []) if history else []
        shortcut = next((each for each in shortcuts if each.applies(batch)), None)
        if self._engine.has_peers:
            wishes = batch.processes.exchange("calling a step", shortcut and shortcut.fingerprint)
            shortcut = shortcut if len(set(wishes)) == 1 else None
        if shortcut and shortcut.sees_the_same(batch):
            return shortcut
        if history is None or sys.getprofile() is not None:
            return None
        self.obstacle = history.obstacle
        if history.pause > 0:
            history.pause -= 1
            return None
        return Trial(self._function, history, batch)


class Trial:
    def __init__(self, function: Callable[..., Any], history: _History, batch: Batch) -> None:
        self._function, self._history, self._batch = function, history, batch
        self.observer, self._modes = Observer(), _modes()
        self._candidate = next((each for each in history.candidates if each.snapshot.holds()), None)
        self._gradients = gradients_of(self._candidate.snapshot) if self._candidate else []
        self._generator = torch.default_generator.clone_state()
        self._scheduled_at: int | None = None

    def follow(self, session: Session) -> None:
        def note() -> None:
            if self._scheduled_at is None:
                self._scheduled_at = _count_ops(session.record.nodes)

        self.observer.on_scheduler = note

    def conclude(self, session: Session, returned: Any) -> str | None:
        """Returns why the call could not be skipped, if that is clear."""
        history = self._history
        try:
            self._judge(session, returned)
        except UnrepeatableError as error:
            history.obstacle = str(error)
            history.failures += 1
            history.pause = min(2 ** (history.failures - 1) - 1, _LONGEST_PAUSE)
        self.observer.on_scheduler = None
        return history.obstacle

    def _judge(self, session: Session, returned: Any) -> None:
        history, candidate, observer = self._history, self._candidate, self.observer
        if obstacle := session.obstacle or observer.obstacle:
            raise UnrepeatableError(obstacle)
        if not self._batch.is_as_given() or _modes() != self._modes:
            raise UnrepeatableError("it changes its arguments, or PyTorch's modes")
        if candidate and not candidate.snapshot.holds():
            change = candidate.snapshot.describe_change()
            history.candidates.remove(candidate)
            history.candidates.append(self._make_candidate(session))
            raise UnrepeatableError(f"it changes {change}")
        if not candidate or not _covers(candidate.observer, observer):
            if candidate:
                # Calls may take one way or another, as with and without a mask.
                observer.include(candidate.observer)
            history.candidates[:] = [
                each for each in history.candidates[-_MOST_STATES:] if each is not candidate
            ]
            history.candidates.append(self._make_candidate(session))
            if len(history.candidates) > 2:
                raise UnrepeatableError(
                    f"{history.candidates[-2].snapshot.describe_change()} changes between calls"
                )
            return
        self._check_order_and_seeds(session)
        shortcut = Shortcut(
            candidate.snapshot,
            session,
            self._batch,
            self._gradients,
            returned,
            observer.schedulers,
            lambda group, key: key in candidate.free.get(id(group), ()),
        )
        shortcuts = [shortcut, *history.shortcuts.pop(self._batch.key, [])]
        history.shortcuts[self._batch.key] = shortcuts[:_MOST_STATES]
        if len(history.shortcuts) > _MOST_SHAPES:
            del history.shortcuts[next(iter(history.shortcuts))]
        # A reading that differs each time earns the same shortcut again and again.
        if len(shortcuts) > _MOST_STATES:
            raise UnrepeatableError("it reads a value that keeps changing")
        history.obstacle = None

    def _check_order_and_seeds(self, session: Session) -> None:
        for ending in session.endings:
            if self._scheduled_at not in (None, _count_ops(ending.record.nodes)):
                raise UnrepeatableError("it computes with tensors after a scheduler's step")
            count = len(ending.record.seeds)
            drawn = torch.randint(
                SEED_LIMIT, (count,), generator=self._generator, device="cpu"
            ).tolist()
            is_same = torch.equal(self._generator.get_state(), torch.default_generator.get_state())
            if drawn != list(ending.record.seeds) or not is_same:
                raise UnrepeatableError("it moves PyTorch's generator in a way of its own")

    def _make_candidate(self, session: Session) -> _Candidate:
        observer = self.observer
        roots = [("step", self._function), ("argument", self._batch.objects)]
        reach = Reach([*roots, ("", observer.schedulers)])
        for code, scope in observer.codes.items():
            reach.add_code(code, names_in(code), scope)
        show(observer, reach)
        if reach.opaque:
            name, value = reach.opaque[0]
            raise UnrepeatableError(
                f"it can reach {name}, a {type(value).__name__} whose state cannot be watched"
            )
        # Hyperparameters that only reach a fused op may change.
        named = set[str]().union(
            *(names_in(code) for code, scope in observer.codes.items() if scope is not None)
        )
        keys = (
            set()
            if "param_groups" in named
            else {key for key, _ in HYPERPARAMETERS.values()} - named
        )
        free: dict[int, set[str]] = {}
        for group, key, _ in (
            place for each in session.endings for place in each.hyperparameters.values()
        ):
            free.setdefault(id(group), set()).update(keys & {key})
        return _Candidate(Snapshot(reach, free), observer, free)


def show(observer: Observer, reach: Reach) -> None:
    """Tells the reach of the names that were no constants."""
    reach.add_names(list(observer.names))
    if observer.computes_names:
        reach.take_all_names(None if observer.has_scheduler_near else observer.near_computed)


def _covers(earlier: Observer, later: Observer) -> bool:
    return (
        earlier.codes.keys() >= later.codes.keys()
        and earlier.names >= later.names
        and earlier.near_computed >= later.near_computed
        and earlier.has_scheduler_near >= later.has_scheduler_near
    )


def _count_ops(nodes: list[Any]) -> int:
    """An `item()` that waits for the end takes a copy."""
    return sum(node.op not in (None, torch.ops.aten.clone.default) for node in nodes)
