"""All that we use of PyTorch and that it does not promise to keep. A new version is ported here."""

import pkgutil
from typing import Any

import torch

from .._errors import ShoalError

_OLDEST, _NEWEST = "2.10", "2.16"


def _find(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError):
        raise ShoalError(
            f"PyTorch {torch.__version__} has no {path}, which Shoal needs. Install a version from "
            f"{_OLDEST} to {_NEWEST}, or a newer Shoal"
        ) from None


# Modes, and turning them off.
TorchDispatchMode = _find("torch.utils._python_dispatch.TorchDispatchMode")
DeviceContext = _find("torch.utils._device.DeviceContext")
function_modes = _find("torch.overrides._get_current_function_mode_stack")
modes_off = _find("torch.utils._python_dispatch._disable_current_modes")
count_dispatch_modes = _find("torch._C._len_torch_dispatch_stack")
functions_off = _find("torch._C.DisableTorchFunction")
subclasses_off = _find("torch._C.DisableTorchFunctionSubclass")
dispatch_off = _find("torch._C._DisableTorchDispatch")
autocast_off = _find("torch._C._DisableAutocast")
below_autograd = _find("torch._C._AutoDispatchBelowADInplaceOrView")
excluding_key = _find("torch._C._SetExcludeDispatchKeyGuard")
DispatchKey = _find("torch._C.DispatchKey")

# Settings.
uses_cudnn = _find("torch._C._get_cudnn_enabled")
set_cudnn = _find("torch._C._set_cudnn_enabled")
uses_mkldnn = _find("torch._C._get_mkldnn_enabled")
set_mkldnn = _find("torch._C._set_mkldnn_enabled")
lifts_only_on_cpu = _find("torch._C._only_lift_cpu_tensors")
set_lifts_only_on_cpu = _find("torch._C._set_only_lift_cpu_tensors")
precision_of = _find("torch._C._get_fp32_precision_getter")
foreach_types = _find("torch.utils._foreach_utils._foreach_supported_types")
optimizer_foreach_types = _find("torch.optim.optimizer._foreach_supported_types")

# Ops, and their shapes.
FakeTensor = _find("torch._subclasses.fake_tensor.FakeTensor")
FakeTensorMode = _find("torch._subclasses.fake_tensor.FakeTensorMode")
decomposition_table = _find("torch._decomp.decomposition_table")
suggest_memory_format = _find("torch._prims_common.suggest_memory_format")
HigherOrderOperator = _find("torch._ops.HigherOrderOperator")
scoped_library = _find("torch.library._scoped_library")
choose_overload = _find("torch._C._jit_resolve_packet")
has_kernel = _find("torch._C._dispatch_has_kernel_for_dispatch_key")
autograd_node = _find("torch._C._current_autograd_node")
next_autograd_number = _find("torch._C._autograd._get_sequence_nr")
AUTOGRAD_ENGINE = torch.autograd, "_engine_run_backward"
weight_norm = _find("torch._weight_norm")
grouped_mm = _find("torch._grouped_mm")
pad_packed_sequence = _find("torch._pad_packed_sequence")

# Tensors, and their memory.
to_dlpack = _find("torch._C._to_dlpack")
has_storage = _find("torch._C._has_storage")
count_users = _find("torch._C._storage_Use_Count")
count_write = _find("torch._C._increment_version")
swap = _find("torch._C._swap_tensor_impl")
set_negative_bit = _find("torch._C._set_neg")
tree_map_only = _find("torch.utils._pytree.tree_map_only")
tree_all = _find("torch.utils._pytree.tree_all")
LoaderIterator = _find("torch.utils.data.dataloader._BaseDataLoaderIter")
_reinterpret = _find("torch._C._dynamo.guards._reinterpret_tensor")

# Members are used where their objects are, and only checked here.
_MEMBERS = {
    "torch.Tensor": "_version _is_view _backward_hooks _post_accumulate_grad_hooks",
    "torch.autograd": AUTOGRAD_ENGINE[1],
    "torch.UntypedStorage": "_cdata",
    "torch.ops.aten.add.Tensor": "_schema _opname _op_dk",
    "torch.ops.aten.add": "_qualified_op_name",
}
for _owner, _members in _MEMBERS.items():
    for _member in _members.split():
        _find(f"{_owner}.{_member}")


def reinterpret(tensor: torch.Tensor, shape: Any, strides: Any, offset: int) -> torch.Tensor:
    """A view at an offset from the tensor's own, with no check of the storage's size."""
    return _reinterpret(tensor, tuple(shape), strides, offset)


def written_out_flex_attention(*args: Any) -> Any:
    """Its module takes a second to import."""
    return _find("torch._higher_order_ops.flex_attention.math_attention")(*args)
