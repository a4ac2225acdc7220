"""Chooses the front end. A framework is never imported unless the user has imported it."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from ._engine import Engine
from ._errors import TraceError
from ._front_end import Arguments, FrontEnd

T = TypeVar("T")


def is_in_step() -> bool:
    """Whether this thread runs the Python of a PyTorch step."""
    stand_ins = sys.modules.get("shoal._torch.state.stand_ins")
    return stand_ins is not None and stand_ins.current.recorder is not None


def front_end_for(function: Callable[..., Any], arguments: Arguments, engine: Engine) -> FrontEnd:
    if "torch" in sys.modules:
        from ._torch.front_end import TorchFrontEnd, uses_torch

        if "jax" not in sys.modules or uses_torch(function, arguments):
            return TorchFrontEnd(function, engine)
    if "jax" in sys.modules:
        from ._jax.front_end import JaxFrontEnd

        return JaxFrontEnd(function, engine)
    raise TraceError("a step must be written in PyTorch or JAX, but neither has been imported")


def gather(tree: T) -> T:
    if "shoal._torch.front_end" in sys.modules:
        from ._torch.front_end import gather_in_place

        gather_in_place(tree)
    if "shoal._jax.front_end" in sys.modules:
        from ._jax.arrays import gather_tree

        return gather_tree(tree)
    return tree
