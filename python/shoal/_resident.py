"""Handles on tensors that are not in this process's host memory."""

from collections.abc import Mapping
from typing import Protocol

from . import _native
from ._errors import ShoalError
from ._tensors import HostArray, TensorType, as_bits, digest, empty


class Home(Protocol):
    """Holds numbered tensors: the arenas of some ranks, or the files of a checkpoint."""

    def read(self, index: int) -> HostArray:
        """A new, whole copy."""

    def source(self, index: int) -> _native.Source:
        """For the parts that this process can reach."""

    def identify(self, index: int) -> str:
        """The same in all processes if, and only if, they hold the same tensor."""


class Resident:
    """A tensor's value. A step that takes it as state replaces that, and counts one generation."""

    __slots__ = ("__weakref__", "generation", "home", "index", "name", "type")

    def __init__(self, name: str, type: TensorType, home: Home, index: int) -> None:
        self.name = name
        self.type = type
        self.home: Home | None = home
        self.index = index
        self.generation = 0

    @property
    def is_lost(self) -> bool:
        return self.home is None

    @property
    def identity(self) -> str:
        return self.find_home().identify(self.index)

    def find_home(self) -> Home:
        if self.home is None:
            raise ShoalError(
                f"{self.name} was lost when a step failed; load a checkpoint, or start again"
            )
        return self.home

    def read(self) -> HostArray:
        """A new, whole copy. If the tensor is split over processes, all of them must read it."""
        return self.find_home().read(self.index)


class InHostMemory:
    """The home of a tensor that had to make room, or of an array that never changes."""

    def __init__(self, array: HostArray) -> None:
        self._array = array
        self._digest: str | None = None

    def view(self) -> HostArray:
        return self._array

    def read(self, index: int) -> HostArray:
        array = self.view()
        copy = empty(TensorType(array.shape, array.dtype))
        copy[...] = array
        return copy

    def source(self, index: int) -> _native.Source:
        return _native.Source(as_bits(self.view()))

    def identify(self, index: int) -> str:
        self._digest = self._digest or digest(self.view())
        return self._digest


def find_stored(stored: Mapping[str, Resident], name: str, type: TensorType) -> Resident | None:
    """The checkpoint's tensor of that name, which must be of that type, if it has one."""
    found = stored.get(name)
    if found is not None and found.type != type:
        raise ShoalError(
            f"the checkpoint is of another model: its {name} is {found.type}, "
            f"but the step takes {type}"
        )
    return found
