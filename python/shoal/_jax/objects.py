"""Flax NNX objects, which a step changes in place, as pytrees that it takes and returns."""

import sys
import weakref
from collections.abc import Sequence
from typing import Any, cast

import jax

from .arrays import ShardedArray


class Objects:
    """Those among a call's arguments. They are split together, since they may share variables."""

    def __init__(self, named: Sequence[tuple[str, Any]]) -> None:
        self._nnx = cast(Any, sys.modules.get("flax.nnx"))
        self.members = {name: value for name, value in named if self._is_object(value)}
        self.graph: Any = None
        self.state: Any = {}
        if self.members:
            self.graph, self.state = self._nnx.split(self.members)

    def rebuild(self, state: Any) -> dict[str, Any]:
        return self._nnx.merge(self.graph, state) if self.members else {}

    def split(self, rebuilt: dict[str, Any]) -> tuple[Any, Any]:
        """The graph, and the state."""
        return self._nnx.split(rebuilt) if self.members else (None, {})

    def update(self, state: Any, graph: Any = None) -> None:
        """With another graph, the step has added, removed or set attributes."""
        if graph is not None and graph != self.graph:
            for name, new in self._nnx.merge(graph, state).items():
                self._take_attributes(self.members[name], new, set())
        if self.members:
            self._nnx.update(self.members, state)

    def find_shared(self, leaves: list[Any], structure: Any) -> set[int]:
        """The ids of the handles that another object also holds, as a clone does.

        The objects get new arrays for the same handles, so that only others keep the old alive.
        """
        if not self.members:
            return set()
        first = len(leaves) - len(jax.tree.leaves(self.state))
        old = []
        for at in range(first, len(leaves)):
            if isinstance(leaves[at], ShardedArray):
                old.append(weakref.ref(leaves[at]))
                leaves[at] = ShardedArray(leaves[at]._resident)
        if old:
            self.state = jax.tree.unflatten(structure, leaves)[1]
            self._nnx.update(self.members, self.state)
        return {id(array._handle) for array in (each() for each in old) if array is not None}

    def _take_attributes(self, old: Any, new: Any, seen: set[int]) -> None:
        if id(old) in seen:
            return
        seen.add(id(old))
        for name in [name for name in vars(old) if name not in vars(new)]:
            delattr(old, name)
        for name, value in vars(new).items():
            present = vars(old).get(name)
            if self._is_object(value) and type(present) is type(value):
                self._take_attributes(present, value, seen)
            elif not name.startswith("_pytree__") and not (
                isinstance(value, self._nnx.Variable) and type(present) is type(value)
            ):
                setattr(old, name, value)

    def _is_object(self, value: Any) -> bool:
        nnx = self._nnx
        return nnx is not None and isinstance(value, nnx.Module | nnx.Optimizer | nnx.Pytree)
