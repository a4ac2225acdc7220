"""How much of a GPU `auto` plans for, when the user gives no budget."""

from . import _native, _tools
from ._errors import ShoalError
from ._lent import Gpus
from ._tensors import HOST


def plannable_bytes(device: int, local_ranks: int, gpus: Gpus | None) -> int:
    """0 if there is no GPU to ask, as when a step is only planned."""
    try:
        _tools.offer_gpu_module()
        if device == HOST:
            launcher = _native.find_launcher()
            device = launcher[3] if launcher else 0
        free_bytes = _native.gpu_free_bytes(device)
    except ShoalError:
        return 0
    usable_bytes = gpus.usable_bytes(device, free_bytes) if gpus else free_bytes
    return _native.plannable_bytes(usable_bytes, local_ranks)
