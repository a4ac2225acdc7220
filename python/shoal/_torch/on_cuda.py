"""What tracing must know about PyTorch's ways on CUDA tensors."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format
from torch._subclasses.fake_tensor import FakeTensor

aten = torch.ops.aten


def allows_tf32(kind: str) -> bool:
    """`kind` is "matmul" or "conv"."""
    return bool(torch._C._get_fp32_precision_getter("cuda", kind) == "tf32")


def laid_out_as_by_cudnn(result: Tensor, image: Tensor, weight: Tensor) -> Tensor:
    """A convolution's result, which is traced with cuDNN off."""
    format = {4: torch.channels_last, 5: torch.channels_last_3d}.get(result.dim())
    if format in (suggest_memory_format(image), suggest_memory_format(weight)):
        return torch.empty_like(result, memory_format=format)
    return result


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """The one fused op that we lower. PyTorch would choose among others by the GPU's model."""
    mask = attn_mask
    if mask is not None and mask.dtype == torch.bool:
        mask = torch.zeros_like(mask, dtype=query.dtype).masked_fill(~mask, -torch.inf)
    is_fused = (
        query.dim() == key.dim() == value.dim() == 4
        and key.shape == value.shape
        and query.shape[::3] == key.shape[::3]
        and query.numel() * key.numel() > 0
        and (query.shape[1] == key.shape[1] or (enable_gqa and query.shape[1] % key.shape[1] == 0))
        and query.dtype == key.dtype == value.dtype
        and (mask is None or not (mask.requires_grad or is_causal))
        and dropout_p < 1
    )
    if is_fused:
        fused = aten._scaled_dot_product_flash_attention_for_cpu
        return fused(query, key, value, dropout_p, is_causal, attn_mask=mask, scale=scale)[0]
    return aten._scaled_dot_product_attention_math(
        query, key, value, mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
    )[0]


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    from_input: Tensor, from_state: Tensor, cell: Tensor, input_bias: Any = None, bias: Any = None
) -> tuple[Tensor, Tensor, Tensor]:
    gates = _biased(from_input, input_bias) + _biased(from_state, bias)
    admit, keep, candidate, show = gates.chunk(4, -1)
    cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return show.sigmoid() * cell.tanh(), cell, gates


def _gru_cell(
    from_input: Tensor, from_state: Tensor, state: Tensor, input_bias: Any = None, bias: Any = None
) -> tuple[Tensor, Tensor]:
    new, old = _biased(from_input, input_bias).chunk(3, -1), _biased(from_state, bias).chunk(3, -1)
    reset, keep = (new[0] + old[0]).sigmoid(), (new[1] + old[1]).sigmoid()
    candidate = (new[2] + reset * old[2]).tanh()
    return candidate + keep * (state - candidate), keep


# Ops that only CUDA has, or that choose such an op, in ops that autograd differentiates for us.
_REPLACEMENTS: dict[str, Callable[..., Any]] = {
    "scaled_dot_product_attention": _attention,
    "_thnn_fused_lstm_cell": _lstm_cell,
    "_thnn_fused_gru_cell": _gru_cell,
}


def _while_tracing(name: str, replacement: Callable[..., Any]) -> Callable[..., Any]:
    """Another thread may run the op on real tensors meanwhile."""
    usual = torch.library.get_kernel(f"aten::{name}", "AutogradCUDA")

    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(args[0], FakeTensor):
            return replacement(*args, **kwargs)
        return usual.call_boxed(keys, *args, **kwargs)

    return kernel


@contextlib.contextmanager
def plain_kernels() -> Iterator[None]:
    """Also keeps the backward pass on this thread, where the user's frames are."""
    was_enabled = torch._C._get_cudnn_enabled()
    torch._C._set_cudnn_enabled(False)
    try:
        with (
            torch.autograd.set_multithreading_enabled(False),
            torch.library._scoped_library("aten", "IMPL") as library,
        ):
            with warnings.catch_warnings(action="ignore"):
                for name, replacement in _REPLACEMENTS.items():
                    kernel = _while_tracing(name, replacement)
                    library.impl(name, kernel, "AutogradCUDA", with_keyset=True)
            yield
    finally:
        torch._C._set_cudnn_enabled(was_enabled)
