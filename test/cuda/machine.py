"""Import this before PyTorch. It chooses between a real GPU and the test double."""

import os
from importlib.util import find_spec
from pathlib import Path

double, OBSTACLE = None, None
if os.environ.get("SHOAL_REAL_GPU") != "1":
    if (Path(find_spec("torch").origin).with_name("lib") / "libtorch_cuda.so").exists():
        OBSTACLE = "the test double needs a PyTorch that was built without CUDA"
    elif not (Path(__file__).parents[2] / "build/lib/libShoalCudaOnDouble.so").exists():
        OBSTACLE = "this build has no GPU back end"
    else:
        import on_double

        double = on_double


def take_peak_bytes():
    """The most that PyTorch's allocator has lent at once since the last call."""
    if double:
        return double.take_peak_bytes()
    import torch

    peak = torch.cuda.max_memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    return peak
