"""A framework's tensors, which ranks read and write where they lie."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

from . import _native


class Gpus(Protocol):
    """A framework's memory and streams."""

    # Whether a freed block is used again only by later work on `stream`.
    frees_in_order: bool

    def allocate(self, device: int, size_bytes: int) -> _native.View: ...

    def usable_bytes(self, device: int, free_bytes: int) -> int:
        """What `allocate` could give if the framework held no tensor, as the step's are counted."""

    def stream(self, device: int) -> int:
        """The handle of the stream that a call joins."""


class Room(Protocol):
    """For a result."""

    def view(self) -> _native.View: ...


class Lent(ABC):
    # Whether its values can never change, so that ranks may keep a copy.
    is_constant = False
    copy: Any = None

    @abstractmethod
    def view(self) -> _native.View:
        """Of the memory that it has now."""

    @abstractmethod
    def is_agreed(self) -> bool:
        """Whether it has not changed since `agree`."""

    @abstractmethod
    def agree(self) -> None:
        """All processes now hold the same values."""
