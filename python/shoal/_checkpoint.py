"""Opens a checkpoint, or a model's safetensors files, as handles that read nothing yet."""

import os
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._resident import Resident
from ._tensors import DTYPES, HostArray, TensorType, empty, view_of


class InFile(NamedTuple):
    source: _native.Source
    type: TensorType
    identity: str

    def read(self) -> HostArray:
        array = empty(self.type)
        self.source.read(view_of(array))
        return array


class StoredTensors:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.steps_done, tensors = _native.open_stored(self.path)
        self.by_name: dict[str, Resident] = {}
        for name, element, shape, _, source in tensors:
            type = TensorType(tuple(shape), DTYPES[element])
            home = InFile(source, type, f"stored {name} of step {self.steps_done}")
            self.by_name[name] = Resident(name, type, home)
