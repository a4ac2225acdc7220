"""Runs a training step that was written for one device on many ranks.

step = shoal.parallelize(train_step, ranks=4)
loss = step(model, optimizer, x, y)                         # PyTorch
params, opt_state, loss = step(params, opt_state, batch)    # JAX
"""

from . import _loader  # isort: skip  # noqa: F401
from . import _own_gpu
from ._errors import ShoalError, TraceError
from ._pins import Replicate, Shard
from ._plan import Plan
from ._processes import process_count, process_index
from ._step import Step, gather, parallelize

_own_gpu.choose()

__version__ = "0.1.0"

__all__ = [
    "Plan",
    "Replicate",
    "Shard",
    "ShoalError",
    "Step",
    "TraceError",
    "gather",
    "parallelize",
    "process_count",
    "process_index",
]
