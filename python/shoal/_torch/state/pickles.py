"""Opens the `pytorch_model.bin` files of a model that has no safetensors."""

import pickle
import zipfile
from collections.abc import Sequence
from pathlib import Path

import torch

from ..._errors import ShoalError
from ..._pieces import Pieces
from ..._resident import Resident
from ..._tensors import HostArray, from_dlpack
from . import memory


def open_pickles(paths: Sequence[Path]) -> dict[str, Resident]:
    """They are mapped, so only what is used is read. No code in them runs."""
    found = {}
    for path in paths:
        try:
            tensors = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            reason = str(error).partition("\n")[0]
            raise ShoalError(
                f"{path}: it holds no weights that PyTorch can read: {reason}"
            ) from None
        for name, tensor in tensors.items():
            if isinstance(tensor, torch.Tensor) and tensor.dtype in memory.NUMPY_DTYPES:
                array: HostArray = from_dlpack(tensor.detach())
                type = memory.type_of(tensor)
                found[name] = Resident(
                    name, type, Pieces(type, array.__getitem__, f"stored {name}")
                )
    return found
