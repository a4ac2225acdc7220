"""The placements that users choose for tensors, by name."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, TypeAlias

from ._errors import ShoalError
from ._spelling import suggest

if TYPE_CHECKING:
    from ._front_end import Input


@dataclass(frozen=True)
class Shard:
    """Each rank holds a part of this dimension, or of each of its `groups` equal stretches."""

    __module__ = "shoal"
    dim: int
    groups: int = 1

    def __post_init__(self) -> None:
        if type(self.dim) is not int or type(self.groups) is not int or self.groups < 1:
            raise ValueError(f"{self} needs a dimension, and a count of groups from 1 up")


@dataclass(frozen=True)
class Replicate:
    """Each rank holds all of it."""

    __module__ = "shoal"


Placements: TypeAlias = Mapping[str, Mapping[str, Shard | Replicate]]


def check_placements(placements: object, axes: Sequence[str]) -> None:
    if not isinstance(placements, Mapping) or not all(
        isinstance(pattern, str)
        and isinstance(by_axis, Mapping)
        and all(isinstance(each, Shard | Replicate) for each in by_axis.values())
        for pattern, by_axis in placements.items()
    ):
        raise ValueError(
            "placements must map names to a shoal.Shard or shoal.Replicate for some axes, as "
            "{'*.q_proj.weight': {'model': shoal.Shard(0)}} does"
        )
    for pattern, by_axis in placements.items():
        for axis in by_axis.keys() - set(axes):
            raise ValueError(
                f"placements gives {pattern!r} the axis {axis!r}, which the mesh lacks; "
                + suggest(str(axis), axes)
            )


class Pins:
    def __init__(self, placements: Placements, axes: Sequence[str]) -> None:
        self._placements, self._axes = placements, axes
        self._aliases: Mapping[str, Sequence[str]] = {}

    @property
    def awaits_tensors(self) -> bool:
        return bool(self._placements) and not self._aliases

    def meet(self, tensors: Mapping[str, tuple[Sequence[str], tuple[int, ...]]]) -> None:
        """Takes the other names and the shape of each tensor that the step can reach."""
        shapes = {each: shape for name, (more, shape) in tensors.items() for each in (name, *more)}
        for pattern, by_axis in self._placements.items():
            matched = [name for name in shapes if _matches(name, pattern)]
            if not matched:
                near = difflib.get_close_matches(pattern, shapes, n=1, cutoff=0)
                example = f"; names are like {near[0]!r}" if near else ""
                raise ShoalError(f"placements names {pattern!r}, which matches no tensor{example}")
            for placement in by_axis.values():
                if not any(_suits(placement, shapes[name]) for name in matched):
                    raise ShoalError(
                        f"placements gives {pattern!r} {placement}, but {matched[0]} has the shape "
                        f"{list(shapes[matched[0]])}"
                    )
        self._aliases = {name: more for name, (more, _) in tensors.items()}

    def find(self, input: "Input") -> list[str] | None:
        """As the compiler spells them. The first pattern that names an axis decides it."""
        names, shape = (input.name, *self._aliases.get(input.name, ())), input.type.shape
        chosen: dict[str, str] = {}
        for pattern, by_axis in self._placements.items():
            if any(_matches(name, pattern) for name in names):
                for axis, placement in by_axis.items():
                    if _suits(placement, shape):
                        chosen.setdefault(axis, _spell(placement, input))
        return [chosen.get(axis, "?") for axis in self._axes] if chosen else None


def spell_shard(dim: int, outer: int, inner: int) -> str:
    return f"shard({dim}{f', outer {outer}' * (outer > 1)}{f', inner {inner}' * (inner > 1)})"


def _matches(name: str, pattern: str) -> bool:
    """`*.weight` also stands for `weight`, since the only model's own name is left out."""
    return pattern == name or fnmatchcase(name, pattern) or fnmatchcase(f".{name}", pattern)


def _suits(placement: Shard | Replicate, shape: tuple[int, ...]) -> bool:
    """An optimizer's state may have its weight's name, and fewer dimensions."""
    return isinstance(placement, Replicate) or (
        -len(shape) <= placement.dim < len(shape)
        and 0 not in shape
        and shape[placement.dim] % placement.groups == 0
    )


def _spell(placement: Shard | Replicate, input: "Input") -> str:
    if isinstance(placement, Replicate):
        return "replicate"
    dim = placement.dim % len(input.type.shape)
    return spell_shard(input.order.index(dim) if input.order else dim, placement.groups, 1)
