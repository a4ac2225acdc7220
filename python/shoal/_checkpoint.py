"""Opens a checkpoint, or a model's safetensors files, as handles that read nothing yet."""

import os
from pathlib import Path

from . import _native
from ._resident import Resident
from ._tensors import DTYPES, HostArray, TensorType, as_bits, empty


class StoredTensors:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.steps_done, self._tensors = _native.open_stored(self.path)

    def by_name(self) -> dict[str, Resident]:
        return {
            name: Resident(name, self._type_of(index), self, index)
            for index, (name, *_) in enumerate(self._tensors)
        }

    def read(self, index: int) -> HostArray:
        array = empty(self._type_of(index))
        self.source(index).read(as_bits(array))
        return array

    def source(self, index: int) -> _native.Source:
        return self._tensors[index][4]

    def identify(self, index: int) -> str:
        return f"stored {self._tensors[index][0]} of step {self.steps_done}"

    def _type_of(self, index: int) -> TensorType:
        _, type, shape, *_ = self._tensors[index]
        return TensorType(tuple(shape), DTYPES[type])
