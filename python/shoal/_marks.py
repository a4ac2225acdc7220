"""Tells the compiler, by marks on a program's arguments, where their tensors lie."""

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


def placements_of(inputs: Sequence[Input]) -> dict[int, Splits]:
    """A tensor that lies in some ranks tells its own, whichever step has put it there."""
    placements = {}
    for number, input in enumerate(inputs):
        if isinstance(input.value, Resident) and isinstance(input.value.home, InPool):
            placements[number] = input.value.home.layout.splits
    return placements


def compile_marked(
    text: str, flags: Sequence[str], marks: Mapping[int, str], placements: Mapping[int, Splits]
) -> Compilation:
    """If no plan fits with the placements, the state will have to move."""
    pins = {
        number: "spmd.placement = #spmd.layout<"
        + ", ".join(f"shard({split[0]})" if split else "replicate" for split in splits)
        + ">"
        for number, splits in placements.items()
        if all(not split or split[1:] == (1, 1) for split in splits)
    }
    if pins and "--ranks=1" not in flags:
        pinned = Compilation(_marked(text, marks, pins), flags)
        with contextlib.suppress(ShoalError):
            pinned.program()
            return pinned
    return Compilation(_marked(text, marks), flags)


def _marked(text: str, *kinds: Mapping[int, str]) -> str:
    def mark(argument: re.Match[str]) -> str:
        number = int(argument[1])
        return argument[0] + "".join(f"{marks[number]}, " for marks in kinds if number in marks)

    return _ARGUMENT.sub(mark, text)
