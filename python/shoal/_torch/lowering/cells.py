"""What a traced tensor holds now. PyTorch writes in place and through views; StableHLO cannot."""

from collections.abc import Callable
from typing import Any

from .hlo import Value

_ATTRIBUTE = "_shoal_cell"


class Cell:
    def __init__(self, value: Value, is_weight: bool = False) -> None:
        self._value, self.is_weight = value, is_weight

    @property
    def root(self) -> "Cell":
        return self

    def read(self) -> Value:
        return self._value

    def write(self, value: Value) -> None:
        self._value = value


class View(Cell):
    """Taken again from its base whenever that has been written."""

    def __init__(
        self, base: Cell, take: Callable[[Value], Value], put: Callable[[Value, Value], Value]
    ) -> None:
        self._base, self._take, self._put = base, take, put
        self._taken_from: Value | None = None

    @property
    def root(self) -> Cell:
        return self._base.root

    def read(self) -> Value:
        base = self._base.read()
        if base is not self._taken_from:
            self._value, self._taken_from = self._take(base), base
        return self._value

    def write(self, value: Value) -> None:
        self._base.write(self._put(self._base.read(), value))
        self._value, self._taken_from = value, self._base.read()


def cell_of(tensor: Any) -> Cell | None:
    cell: Cell | None = tensor.__dict__.get(_ATTRIBUTE)
    return cell


def attach(tensor: Any, cell: Cell) -> None:
    tensor.__dict__[_ATTRIBUTE] = cell
