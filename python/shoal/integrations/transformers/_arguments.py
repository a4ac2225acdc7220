"""What becomes of the `TrainingArguments`."""

import copy
import re
from typing import Any

from ... import ShoalError, process_count
from ..._options import Keywords, check_for_trainer

_SHARDING = 'Shoal shards the state itself; choose how with strategy="fsdp" or memory_budget'
_COMPILING = "Shoal compiles the step itself"
_REFUSED = {
    "deepspeed": _SHARDING,
    "fsdp": _SHARDING,
    "parallelism_config": "Shoal lays the ranks out itself; choose how with ranks or mesh",
    "torch_compile": _COMPILING,
    "use_liger_kernel": _COMPILING,
    "auto_find_batch_size": "Shoal knows the peak before it runs; give it a memory_budget",
}
_NATIVE_OPTIMIZERS = re.compile(r"bnb|\dbit|paged|apex|lomo|layerwise|xla|npu")


def adapt(args: Any, options: Keywords) -> tuple[Any, Keywords]:
    """A copy of the arguments, under which the trainer computes as for one device."""
    for name, reason in _REFUSED.items():
        if getattr(args, name):
            raise ShoalError(f"the training argument {name} cannot be honoured: {reason}")
    if _NATIVE_OPTIMIZERS.search(optimizer := str(getattr(args.optim, "value", args.optim))):
        raise ShoalError(
            f'the training argument optim="{optimizer}" cannot be honoured: it updates the weights '
            'with kernels or hooks of its own. Take "adamw_torch", whose state Shoal shards'
        )
    if args.world_size != process_count():
        raise ShoalError(
            f"the launcher has started {process_count()} processes, but the trainer finds "
            f"{args.world_size}; start GPU processes with torchrun, or set use_cpu=True"
        )
    check_for_trainer(options)
    args, options = copy.copy(args), options.copy()
    # The step sees the batch of all processes, so its loss needs no scaling.
    args.average_tokens_across_devices = False
    if args.ddp_bucket_cap_mb is not None:
        options.setdefault("bucket_size", args.ddp_bucket_cap_mb << 20)
    if (gpus := args.n_gpu) > 1:
        # These become ranks, where the trainer would use DataParallel.
        args.per_device_train_batch_size *= gpus
        args.per_device_eval_batch_size *= gpus
        args._n_gpu = 1
        if "mesh" not in options:
            options.setdefault("ranks", gpus)
    return args, options
