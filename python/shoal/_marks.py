"""Tells the compiler, by marks on a program's arguments, where their tensors lie."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ._compiler import Compilation
from ._errors import ShoalError
from ._front_end import Input
from ._options import spell_mesh
from ._pins import spell_shard
from ._pool import InPool, Mesh
from ._resident import Resident

_ARGUMENT = re.compile(r"%arg(\d+): tensor<\w*> \{(?=shoal\.name)")


class Place(NamedTuple):
    mesh: Mesh
    splits: tuple[tuple[int, int, int] | None, ...]


def places_of(inputs: Sequence[Input]) -> dict[int, Place]:
    """A tensor that lies in some ranks tells its own, whichever step has put it there."""
    return {
        number: Place(home.pool.mesh, home.layout.splits)
        for number, input in enumerate(inputs)
        if isinstance(input.value, Resident) and isinstance(home := input.value.home, InPool)
    }


def compile_marked(
    text: str,
    flags: Sequence[str],
    marks: Mapping[int, str],
    pins: Mapping[int, Sequence[str]],
    places: Mapping[int, Place],
) -> Compilation:
    """The user's `pins` always hold. If no plan fits with the `places`, state will have to move."""
    if places and "--ranks=1" not in flags:
        mesh = next(iter(places.values())).mesh
        staying = {
            number: [spell_shard(*split) if split else "replicate" for split in place.splits]
            for number, place in places.items()
            if place.mesh == mesh
        }
        for number, own in pins.items():
            if len(present := staying.get(number, own)) == len(own):
                staying[number] = [a if b == "?" else b for a, b in zip(present, own, strict=True)]
        # The planner may have made the mesh.
        is_given = pins or any(flag.startswith("--mesh=") for flag in flags)
        more = [] if is_given or len(mesh) == 1 else [f"--mesh={spell_mesh(mesh)}"]
        pinned = Compilation(_marked(text, marks, _as_marks({**pins, **staying})), [*flags, *more])
        with contextlib.suppress(ShoalError):
            pinned.program()
            return pinned
    return Compilation(_marked(text, marks, _as_marks(pins)), flags)


def _as_marks(pins: Mapping[int, Sequence[str]]) -> dict[int, str]:
    return {n: f"spmd.placement = #spmd.layout<{', '.join(pin)}>" for n, pin in pins.items()}


def _marked(text: str, *kinds: Mapping[int, str]) -> str:
    def mark(argument: re.Match[str]) -> str:
        number = int(argument[1])
        return argument[0] + "".join(f"{marks[number]}, " for marks in kinds if number in marks)

    return _ARGUMENT.sub(mark, text)
