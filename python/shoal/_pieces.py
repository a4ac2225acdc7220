"""A tensor that is put together from stored ones, and can be read box by box."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ._tensors import HostArray, TensorType

Box: TypeAlias = tuple[slice, ...]


@dataclass(frozen=True)
class Pieces:
    """A home for a tensor, of which each rank then reads only its own part."""

    type: TensorType
    read_box: Callable[[Box], HostArray]
    identity: str

    def read(self) -> HostArray:
        return np.array(self.read_box(tuple(slice(0, size) for size in self.type.shape)), order="C")

    def _derive(self, shape: Sequence[int], read: Callable[[Box], HostArray]) -> "Pieces":
        return Pieces(self.type._replace(shape=tuple(shape)), read, self.identity)

    def cast(self, dtype: np.dtype[Any]) -> "Pieces":
        type = self.type._replace(dtype=dtype)
        return Pieces(type, lambda box: self.read_box(box).astype(dtype), self.identity)

    def narrow(self, dim: int, start: int, stop: int) -> "Pieces":
        def read(box: Box) -> HostArray:
            moved = slice(box[dim].start + start, box[dim].stop + start)
            return self.read_box(_with(box, dim, moved))

        return self._derive(_with(self.type.shape, dim, stop - start), read)

    def swap(self, first: int, second: int) -> "Pieces":
        def swapped(items: tuple[Any, ...]) -> tuple[Any, ...]:
            return _with(_with(items, first, items[second]), second, items[first])

        return self._derive(
            swapped(self.type.shape),
            lambda box: self.read_box(swapped(box)).swapaxes(first, second),
        )

    def with_unit(self, dim: int) -> "Pieces":
        shape = *self.type.shape[:dim], 1, *self.type.shape[dim:]
        return self._derive(
            shape, lambda box: np.expand_dims(self.read_box(box[:dim] + box[dim + 1 :]), dim)
        )

    @staticmethod
    def join(parts: Sequence["Pieces"], dim: int) -> "Pieces":
        def read(box: Box) -> HostArray:
            found, start = [], 0
            for part in parts:
                size = part.type.shape[dim]
                own = slice(max(box[dim].start - start, 0), min(box[dim].stop - start, size))
                if own.start < own.stop:
                    found.append(part.read_box(_with(box, dim, own)))
                start += size
            return np.concatenate(found, dim)

        total = sum(part.type.shape[dim] for part in parts)
        return parts[0]._derive(_with(parts[0].type.shape, dim, total), read)


def _with(items: tuple[Any, ...], at: int, item: Any) -> tuple[Any, ...]:
    return *items[:at], item, *items[at + 1 :]
