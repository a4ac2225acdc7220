"""Opens a checkpoint, or a model's safetensors files, as handles that read nothing yet."""

import os
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._errors import ShoalError
from ._pieces import Box, Pieces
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

    def read_box(self, box: Box) -> HostArray:
        array = empty(self.type._replace(shape=tuple(each.stop - each.start for each in box)))
        self.source.read(view_of(array).moved([each.start for each in box]))
        return array


def pieces_of(stored: Resident) -> Pieces:
    home = stored.home
    assert isinstance(home, InFile | Pieces)
    return Pieces(stored.type, home.read_box, home.identity)


class StoredTensors:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.steps_done, self.objects, self.run, self.virtual_shards = 0, "", "", 0
        self.by_name: dict[str, Resident] = {}
        self.roles: dict[str, str] = {}
        pickles = sorted(self.path.glob("pytorch_model*.bin")) if self.path.is_dir() else []
        if pickles and not any(self.path.glob("model*.safetensors")):
            from ._torch.state.pickles import open_pickles

            self.by_name = open_pickles(pickles)
            return
        adapter = self.path / "adapter_model.safetensors"
        is_adapter = adapter.is_file() and not any(self.path.glob("model*.safetensors"))
        self.steps_done, self.objects, self.run, self.virtual_shards, tensors = _native.open_stored(
            adapter if is_adapter else self.path
        )
        for name, element, shape, role, source in tensors:
            self.roles[name] = role
            type = TensorType(tuple(shape), DTYPES[element])
            home = InFile(source, type, f"stored {name} of step {self.steps_done}")
            self.by_name[name] = Resident(name, type, home)

    @property
    def is_checkpoint(self) -> bool:
        return bool(self.run)

    def verify(self, processes: Processes) -> None:
        """Reads every byte once, which the processes share between them."""
        problem = None
        own = list(self.by_name.values())[processes.index :: processes.count]
        try:
            for tensor in own if self.is_checkpoint else ():
                tensor.read()
        except ShoalError as error:
            problem = str(error)
        for found in filter(None, processes.exchange("loading a checkpoint", problem)):
            raise ShoalError(found)
