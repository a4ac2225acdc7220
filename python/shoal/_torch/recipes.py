"""Values that depend on no tensor of the call, so that Python may see them while it is traced."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from .eager import outside_trace

Numbers = Sequence[torch.Tensor]


@dataclass(eq=False)
class Recipe:
    """How to compute one in eager PyTorch, from the Python numbers that are the call's inputs."""

    compute: Callable[[Numbers, dict["Recipe", Any]], Any]
    reads_numbers: bool = False

    @staticmethod
    def of_literal(tensor: torch.Tensor) -> "Recipe":
        return Recipe(lambda numbers, known: tensor)

    @staticmethod
    def of_number(index: int) -> "Recipe":
        return Recipe(lambda numbers, known: numbers[index], reads_numbers=True)

    @staticmethod
    def of_op(op: Any, arguments: tuple[Any, Any], result: int | None = None) -> "Recipe":
        """`arguments` has the op's positional and keyword arguments, with recipes for tensors."""

        def compute(numbers: Numbers, known: dict[Recipe, Any]) -> Any:
            def copy(part: Recipe) -> torch.Tensor:
                return part._evaluate(numbers, known).clone()

            args, kwargs = tree_map_only(Recipe, copy, arguments)
            results = op(*args, **kwargs)
            return results if result is None else results[result]

        parts = [part for part in tree_leaves(arguments) if isinstance(part, Recipe)]
        return Recipe(compute, any(part.reads_numbers for part in parts))

    def evaluate(self, numbers: Numbers) -> Any:
        with outside_trace():
            return self._evaluate(numbers, {})

    def _evaluate(self, numbers: Numbers, known: dict["Recipe", Any]) -> Any:
        if self not in known:
            known[self] = self.compute(numbers, known)
        return known[self]


class Guard(NamedTuple):
    """What Python saw of the call's numbers. The trace holds only while it would see the same."""

    recipe: Recipe
    seen: Any

    def holds(self, numbers: Numbers) -> bool:
        return repr(self.recipe.evaluate(numbers)) == repr(self.seen)
