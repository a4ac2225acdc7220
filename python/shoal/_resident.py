"""Handles on tensors that no framework's memory holds."""

from collections.abc import Mapping
from typing import Any, Protocol

from ._errors import ShoalError
from ._tensors import HostArray, Order, TensorType, digest, empty


class Home(Protocol):
    """Holds one tensor: some ranks, or the files of a checkpoint."""

    @property
    def identity(self) -> str:
        """The same in all processes if, and only if, they hold the same tensor."""

    def read(self) -> HostArray:
        """A new, whole copy. If the tensor is split over processes, all of them must read it."""


class Resident:
    """A tensor's value. A step that takes it as state replaces that, and counts one generation."""

    __slots__ = ("copy", "generation", "home", "name", "order", "type")

    def __init__(self, name: str, type: TensorType, home: Home, order: Order = ()) -> None:
        self.name = name
        self.type = type
        self.home = home
        self.order = order
        self.generation = 0
        # In the layout of a program that only reads it.
        self.copy: Any = None

    def read(self) -> HostArray:
        return self.home.read()

    def count_update(self) -> None:
        self.generation += 1
        self.copy = None


class InHostMemory:
    def __init__(self, array: HostArray) -> None:
        self._array = array

    @property
    def identity(self) -> str:
        return digest(self._array)

    def read(self) -> HostArray:
        copy = empty(TensorType(self._array.shape, self._array.dtype))
        copy[...] = self._array
        return copy


class Zeros:
    identity = "zeros"

    def __init__(self, type: TensorType) -> None:
        self._type = type

    def read(self) -> HostArray:
        array = empty(self._type)
        array[...] = 0
        return array


def zeros(name: str, type: TensorType, order: Order = ()) -> Resident:
    """Takes no memory."""
    return Resident(name, type, Zeros(type), order)


def find_stored(stored: Mapping[str, Resident], name: str, type: TensorType) -> Resident | None:
    """The checkpoint's tensor of that name, which must be of that type, if it has one."""
    found = stored.get(name)
    if found is not None and found.type != type:
        raise ShoalError(
            f"the checkpoint is of another model: its {name} is {found.type}, "
            f"but the step takes {type}"
        )
    return found
