"""Plans a later program around the placements that the state already has."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ._compiler import Compilation
from ._errors import ShoalError
from ._front_end import Input
from ._pool import InPool
from ._resident import Resident

Splits: TypeAlias = tuple[tuple[int, int, int] | None, ...]

_ARGUMENT = re.compile(r"%arg(\d+): tensor<\w*> \{(?=shoal\.name)")


def placements_of(inputs: Sequence[Input], by_name: Mapping[str, Splits]) -> dict[int, Splits]:
    """A tensor that lies in some ranks tells its own, whichever step has put it there."""
    placements = {}
    for number, input in enumerate(inputs):
        if isinstance(input.value, Resident) and isinstance(input.value.home, InPool):
            placements[number] = input.value.home.layout.splits
        elif input.name in by_name:
            placements[number] = by_name[input.name]
    return placements


def compile_around(
    text: str, flags: Sequence[str], placements: Mapping[int, Splits]
) -> Compilation:
    """If no plan fits with them, the state will have to move."""

    def pin(argument: re.Match[str]) -> str:
        splits = placements.get(int(argument[1]))
        if splits is None or any(split and split[1:] != (1, 1) for split in splits):
            return argument[0]
        words = ", ".join(f"shard({split[0]})" if split else "replicate" for split in splits)
        return f"{argument[0]}spmd.placement = #spmd.layout<{words}>, "

    if placements and "--ranks=1" not in flags:
        pinned = Compilation(_ARGUMENT.sub(pin, text), flags)
        with contextlib.suppress(ShoalError):
            pinned.program()
            return pinned
    return Compilation(text, flags)
