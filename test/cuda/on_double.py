"""Import this before PyTorch: its CUDA tensors and Shoal's GPU ranks then use the test double."""

import contextlib
import ctypes
import os
import sys
import types
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = Path(__file__).parents[2] / "build/lib"
os.environ["SHOAL_CUDA_MODULE"] = str(LIBRARIES / "libShoalCudaOnDouble.so")
os.environ["SHOAL_HOST_TWIN"] = "1"

assert "torch" not in sys.modules
_torch_libraries = Path(find_spec("torch").origin).with_name("lib")
for _name in ("libtorch_global_deps.so", "libtorch_cpu.so"):
    ctypes.CDLL(str(_torch_libraries / _name), ctypes.RTLD_GLOBAL)
_library = ctypes.CDLL(str(LIBRARIES / "libTorchOnDouble.so"))
_library.takePeakBytes.restype = ctypes.c_size_t
_library.cudaDoubleTimesRun.restype = ctypes.c_int64
take_peak_bytes = _library.takePeakBytes


def times_run(name):
    return _library.cudaDoubleTimesRun(name.encode())


@contextlib.contextmanager
def trouble(name):
    """As in CudaDouble.h."""
    _library.cudaDoubleSetTrouble(name.encode())
    try:
        yield
    finally:
        _library.cudaDoubleSetTrouble(b"")


def _integer_from(function):
    value = ctypes.c_int()
    function(ctypes.byref(value))
    return value.value


def _start():
    if not cuda._initialized:
        cuda._initialized = True
        for call, _ in cuda._queued_calls:
            if call.__module__.startswith("shoal"):
                call()


def _set_device(index):
    _start()
    _library.cudaSetDevice(getattr(index, "index", index))


import torch  # noqa: E402

cuda = torch.cuda
vars(cuda).update(
    _lazy_init=_start,
    is_available=lambda: True,
    is_bf16_supported=lambda *_, **__: True,
    is_current_stream_capturing=lambda: False,
    device_count=lambda: _integer_from(_library.cudaGetDeviceCount),
    current_device=lambda: _start() or _integer_from(_library.cudaGetDevice),
    set_device=_set_device,
    empty_cache=lambda: None,
    memory_reserved=lambda *_: 0,
    current_stream=lambda *_: types.SimpleNamespace(cuda_stream=0),
)
