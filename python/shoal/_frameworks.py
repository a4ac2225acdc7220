"""Chooses the front end. A framework is never imported unless the user has imported it."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from ._errors import TraceError
from ._front_end import FrontEnd
from ._options import Options

T = TypeVar("T")


def front_end_for(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], options: Options
) -> FrontEnd:
    if "torch" in sys.modules:
        from ._torch.front_end import TorchFrontEnd, uses_torch

        if uses_torch(function, args, kwargs) or "jax" not in sys.modules:
            return TorchFrontEnd(function, options)
    if "jax" in sys.modules:
        from ._jax.front_end import JaxFrontEnd

        return JaxFrontEnd(function, options)
    raise TraceError("a step must be written in PyTorch or JAX, but neither has been imported")


def gather(tree: T) -> T:
    if "shoal._torch.front_end" in sys.modules:
        from ._torch.front_end import gather_in_place

        gather_in_place(tree)
    if "shoal._jax.front_end" in sys.modules:
        from ._jax.arrays import gather_tree

        return gather_tree(tree)
    return tree
