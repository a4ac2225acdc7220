"""Under a launcher, makes `.cuda()` mean each process's own GPU, unless the script chooses one."""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from typing import Any

from . import _native
from ._errors import ShoalError


def _choose(cuda: Any, index_on_host: int) -> None:
    if not cuda.is_initialized():
        # It runs first thing when CUDA starts, and so before the script's own `set_device`.
        cuda._lazy_call(lambda: cuda.set_device(index_on_host % cuda.device_count()))


class _AfterImport:
    """For a script that imports Shoal before PyTorch."""

    def __init__(self, index_on_host: int) -> None:
        self._index_on_host = index_on_host

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != "torch.cuda":
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_choose(module: Any) -> None:
            execute(module)
            _choose(module, self._index_on_host)

        spec.loader.exec_module = execute_and_choose
        found: ModuleSpec = spec
        return found


def choose() -> None:
    try:
        launcher = _native.find_launcher()
    except ShoalError:
        # The first step will say what is wrong with its variables.
        return
    if launcher is None or launcher[3] == 0:
        return
    if cuda := sys.modules.get("torch.cuda"):
        _choose(cuda, launcher[3])
    else:
        sys.meta_path.insert(0, _AfterImport(launcher[3]))
