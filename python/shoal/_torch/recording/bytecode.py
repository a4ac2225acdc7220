"""Tells from the bytecode what becomes of the result of the call that a frame is making."""

import dis
import functools
from types import CodeType

import torch

_BUILDING = {"BUILD_TUPLE", "BUILD_LIST", "BUILD_MAP", "BUILD_CONST_KEY_MAP"}
_PUSHING = ("LOAD_FAST", "LOAD_CONST", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_SMALL_INT", "PUSH_NULL")
_CALLING = ("PRECALL", "CALL", "KW_NAMES")
_HARMLESS = ("LOAD_ATTR", "LOAD_METHOD", "BINARY_", "BUILD_", *_CALLING)


class Item:
    """In the place of the number, until the step has returned."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor


def _after_call(code: CodeType, offset: int) -> list[dis.Instruction]:
    rest = [each for each in dis.get_instructions(code) if each.offset >= offset]
    # Python 3.11 makes a call in two instructions, and a frame may stand at either or in a cache.
    if rest and rest[0].offset == offset:
        return rest[2 if rest[0].opname == "PRECALL" else 1 :]
    return rest


@functools.cache
def is_check_of_alignment(code: CodeType, offset: int) -> bool:
    """As in `x.data_ptr() % 16`."""
    words = [each.argrepr for each in _after_call(code, offset)[:2]]
    return words in ([str(size), "%"] for size in (2, 4, 8, 16, 32, 64))


@functools.cache
def is_only_returned(code: CodeType, offset: int) -> bool:
    """Such an `item()` can wait for the end of the step, since no code can look at it before."""
    above = 0
    for instruction in _after_call(code, offset):
        name = instruction.opname
        if name == "RETURN_VALUE":
            return above == 0
        after = above + dis.stack_effect(instruction.opcode, instruction.arg)
        if name in _BUILDING and after <= 0:
            after = 0
        elif not name.startswith(_PUSHING) and not (
            name.startswith(_HARMLESS) and min(above, after) > 0
        ):
            return False
        above = after
    return False
