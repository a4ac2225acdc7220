"""What a function can reach besides its arguments: the variables that its code names."""

import dis
import functools
import inspect
import types
from collections.abc import Iterator
from typing import Any


class CellStore:
    """A closure's variable, as a mapping with one entry."""

    def __init__(self, name: str, cell: types.CellType) -> None:
        self._name, self._cell = name, cell

    def __iter__(self) -> Iterator[str]:
        try:
            _ = self._cell.cell_contents
        except ValueError:
            return
        yield self._name

    def __contains__(self, name: object) -> bool:
        return name in list(self)

    def __getitem__(self, name: str) -> Any:
        return self._cell.cell_contents

    def get(self, name: str) -> Any:
        return next((self[each] for each in self), None)

    def __setitem__(self, name: str, value: Any) -> None:
        self._cell.cell_contents = value

    def __delitem__(self, name: str) -> None:
        del self._cell.cell_contents


@functools.cache
def names_in(code: types.CodeType) -> tuple[str, ...]:
    """The globals and attributes that it and its inner functions use."""
    inner = [each for each in code.co_consts if isinstance(each, types.CodeType)]
    return tuple(
        dict.fromkeys([*code.co_names, *(name for each in inner for name in names_in(each))])
    )


@functools.cache
def assigned_in(code: types.CodeType) -> frozenset[str]:
    """The globals and closed-over variables that it sets."""
    storing = "STORE_GLOBAL", "STORE_DEREF"
    return frozenset(each.argval for each in dis.get_instructions(code) if each.opname in storing)


def is_own_code(function: Any) -> bool:
    """Installed libraries keep no settings of the user's in their globals."""
    return (
        isinstance(function, types.FunctionType)
        and "-packages" not in function.__code__.co_filename
        and not function.__code__.co_filename.startswith((_STANDARD, "<frozen"))
    )


_STANDARD = inspect.getfile(inspect).removesuffix("inspect.py")


def methods_named(kind: type, names: list[str]) -> list[types.FunctionType]:
    """Those of the user's methods, and all that they name in turn. Their names join `names`."""
    found: list[Any] = []
    for name in names:
        member = inspect.getattr_static(kind, name, None)
        member = (
            member.fget if isinstance(member, property) else getattr(member, "__func__", member)
        )
        if callable(member) and is_own_code(member := inspect.unwrap(member)):
            found.append(member)
            names += [each for each in names_in(member.__code__) if each not in names]
    return found


@functools.cache
def methods_of_module(kind: Any) -> list[types.FunctionType]:
    return methods_named(kind, ["forward"])
