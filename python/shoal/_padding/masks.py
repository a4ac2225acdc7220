"""What a padded program computes from the true lengths: masks, and positions."""

import enum
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._tensors import HostArray
from .axes import Axis, is_dense, is_fixed, size_of
from .graph import Size, UnpaddableError, Varying
from .pairing import Reading
from .writer import INDEX, Tensor, Writer, values_in


class Spread(enum.Enum):
    """How a number comes from those of processes whose lengths differ."""

    LONGEST = enum.auto()
    BY_ROW = enum.auto()
    MEAN = enum.auto()


class Number(NamedTuple):
    """An argument that the padded program takes besides the trace's own."""

    # A size or a place, or else a constant's text.
    variable: tuple[Any, ...]
    shape: tuple[Size, ...] = ()
    element: str = INDEX
    spread: Spread = Spread.LONGEST

    def value_among(self, longest: Reading, parts: Sequence[tuple[int, Reading]]) -> HostArray:
        """`parts` has each process's count of rows, and its reading."""
        if self.spread is Spread.LONGEST:
            return self.value_in(longest)
        counts, readings = zip(*parts, strict=True)
        by_row = np.repeat([self.value_in(each) for each in readings], counts)
        if self.spread is Spread.BY_ROW:
            return by_row
        return np.array(by_row.astype(np.float64).mean().round(), by_row.dtype)

    def value_in(self, reading: Reading) -> HostArray:
        value = reading[self.variable]
        if isinstance(value, int):
            return np.array(value, np.int32)
        return values_in(
            value, tuple(size_of([each], reading) for each in self.shape), self.element
        )


class MaskWriter(Writer):
    """A position counts the true elements before one, and a place counts the padding too."""

    def __init__(self, bounds: Mapping[Varying, int]) -> None:
        super().__init__()
        self._bounds = bounds
        self.is_ragged = False
        self.numbers: dict[Number, Tensor] = {}

    def bound(self, axis: Axis) -> int:
        return size_of(axis, self._bounds)

    def argument(self, number: Number, shape: Iterable[int] = ()) -> Tensor:
        if number not in self.numbers:
            self.numbers[number] = Tensor(
                f"%number{len(self.numbers)}", tuple(shape), number.element
            )
        return self.numbers[number]

    def number(self, size: Size) -> Tensor:
        if self.is_ragged and not isinstance(size, int):
            raise UnpaddableError("it counts tokens from a row's end, or across rows")
        return self._longest(size)

    def _longest(self, size: Size) -> Tensor:
        return self.constant(size, INDEX) if isinstance(size, int) else self.argument(Number(size))

    def _digits(self, axis: Axis) -> list[Tensor]:
        """Each element's index along each factor."""
        shape = [self.bound((factor,)) for factor in axis]
        return [self.broadcast(self.iota(size), shape, [dim]) for dim, size in enumerate(shape)]

    def is_true(self, axis: Axis) -> Tensor:
        """Which elements are no padding."""
        shape = [self.bound((factor,)) for factor in axis]
        mask = None
        for dim, factor in enumerate(axis):
            if not isinstance(factor, int):
                own = self.compare("LT", self.iota(shape[dim]), self._longest(factor))
                own = self.broadcast(own, shape, [dim])
                mask = own if mask is None else self.apply("and", mask, own)
        assert mask is not None
        return self.reshape(mask, [math.prod(shape)])

    def positions(self, axis: Axis) -> Tensor:
        if is_dense(axis):
            return self.iota(self.bound(axis))
        total, *digits = self._digits(axis)
        for digit, factor in zip(digits, axis[1:], strict=True):
            total = self.apply("add", self.apply("multiply", total, self.number(factor)), digit)
        return self.reshape(total, [self.bound(axis)])

    def places(self, axis: Axis, positions: Tensor) -> Tensor:
        if is_dense(axis):
            return positions
        size = self.number(axis[-1])
        rows = self.places(axis[:-1], self.apply("divide", positions, size))
        starts = self.apply("multiply", rows, self.bound(axis[-1:]))
        return self.apply("add", starts, self.apply("remainder", positions, size))

    def at(self, x: Tensor, dim: int, axis: Axis, positions: Tensor) -> Tensor:
        return self.take(x, dim, self.places(axis, positions))

    def where(self, condition: Tensor, dim: int, a: Tensor, b: Tensor | int) -> Tensor:
        return self.select(self.broadcast(condition, a.shape, [dim]), a, b)

    def fill(
        self, x: Tensor, axes: Sequence[Axis], dims: Iterable[int], value: Tensor | int
    ) -> Tensor:
        """Padding may hold anything, NaN too, until this has replaced it."""
        for dim in dims:
            if not is_fixed(axes[dim]):
                x = self.where(self.is_true(axes[dim]), dim, x, value)
        return x

    def clamp(self, start: Tensor, size: Size, count: Size) -> Tensor:
        """As StableHLO keeps a window of `count` elements within `size`."""
        last = self.apply("subtract", self._longest(size), self._longest(count))
        return self.apply("maximum", self.apply("minimum", start, last), 0)

    def spread(
        self,
        x: Tensor,
        dim: int,
        axes: tuple[Axis, Axis],
        size: Size,
        start: Tensor,
        stride: int = 1,
    ) -> tuple[Tensor, Tensor]:
        """Lays its `size` elements along the second axis. Also says where they then are."""
        offsets = self.apply("subtract", self.positions(axes[1]), start)
        is_within = self.compare("GE", offsets, 0)
        if stride > 1:
            is_on = self.compare("EQ", self.apply("remainder", offsets, stride), 0)
            is_within, offsets = (
                self.apply("and", is_within, is_on),
                self.apply("divide", offsets, stride),
            )
        is_within = self.apply("and", is_within, self.compare("LT", offsets, self.number(size)))
        return self.at(x, dim, axes[0], offsets), is_within
