"""Flax NNX objects, which a step changes in place, as pytrees that it takes and returns."""

import sys
from collections.abc import Sequence
from typing import Any, cast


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

    def state_of(self, rebuilt: dict[str, Any]) -> Any:
        return self._nnx.state(rebuilt) if self.members else {}

    def update(self, state: Any) -> None:
        if self.members:
            self._nnx.update(self.members, state)

    def _is_object(self, value: Any) -> bool:
        nnx = self._nnx
        return nnx is not None and isinstance(value, nnx.Module | nnx.Optimizer | nnx.Pytree)
