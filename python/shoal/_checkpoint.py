"""Opens a checkpoint, or a model's safetensors files, as handles that read nothing yet."""

import os
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._errors import ShoalError
from ._processes import Processes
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
        self.steps_done, self.objects, self._has_checksums, tensors = _native.open_stored(self.path)
        self.by_name: dict[str, Resident] = {}
        self.roles: dict[str, str] = {}
        for name, element, shape, role, source in tensors:
            self.roles[name] = role
            type = TensorType(tuple(shape), DTYPES[element])
            home = InFile(source, type, f"stored {name} of step {self.steps_done}")
            self.by_name[name] = Resident(name, type, home)

    def verify(self, processes: Processes) -> None:
        """Reads every byte once, which the processes share between them."""
        problem = None
        own = list(self.by_name.values())[processes.index :: processes.count]
        try:
            for tensor in own if self._has_checksums else ():
                tensor.read()
        except ShoalError as error:
            problem = str(error)
        for found in filter(None, processes.exchange("loading a checkpoint", problem)):
            raise ShoalError(found)
