"""Records `scaled_dot_product_attention` as one op each way, on any device.

PyTorch would choose among its kernels by the device, and on CPUs write dropout out in full.
"""

from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten
_PROBLEM = (
    "Tensor query, Tensor key, Tensor value, Tensor? bias, Tensor? seeds, float scale, "
    "bool is_causal, float dropout"
)
_SAVED = "Tensor output, Tensor logarithms, Tensor grad"
_library = torch.library.Library("shoal", "DEF")
_library.define(f"attention({_PROBLEM}) -> (Tensor, Tensor)")
_library.define(f"attention_grad({_PROBLEM}, {_SAVED}) -> (Tensor, Tensor, Tensor)")


def _tokens_first(like: Tensor, features: int) -> Tensor:
    """As PyTorch's kernels lay results out, on which some models' views rely."""
    batch, heads, tokens, _ = like.shape
    return like.new_empty(batch, tokens, heads, features).transpose(1, 2)


def _shapes(query: Tensor, key: Tensor, value: Tensor, *_: Any) -> tuple[Tensor, Tensor]:
    logarithms = query.new_empty(
        query.shape[:3], dtype=torch.promote_types(query.dtype, torch.float32)
    )
    if query.stride(1) > query.stride(2):
        return query.new_empty(*query.shape[:3], value.shape[3]), logarithms
    return _tokens_first(query, value.shape[3]), logarithms


def _shapes_of_gradients(*args: Any) -> tuple[Tensor, ...]:
    return tuple(_tokens_first(each, each.shape[3]) for each in args[:3])


torch.library.register_fake("shoal::attention", _shapes, lib=_library)
torch.library.register_fake("shoal::attention_grad", _shapes_of_gradients, lib=_library)


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *args: Any) -> Tensor:
        result, logarithms = torch.ops.shoal.attention.default(*args)
        context.save_for_backward(result, logarithms, *args[:5])
        context.options = args[5:]
        return result

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, grad: Tensor) -> Any:
        output, logarithms, *inputs = context.saved_tensors
        given = *inputs, *context.options, output, logarithms, grad
        grads = torch.ops.shoal.attention_grad.default(*given)
        return *grads, *[None] * 5


def attend(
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
    bias = attn_mask
    if bias is not None and bias.dtype == torch.bool:
        bias = torch.zeros_like(bias, dtype=query.dtype).masked_fill(~bias, -torch.inf)
    is_plain = bias is None or not (bias.requires_grad or is_causal or bias.device != query.device)
    if not (is_plain and 0 <= dropout_p < 1 and _fit(query, key, value, bias, enable_gqa)):
        return aten._scaled_dot_product_attention_math(
            query, key, value, bias, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
        )[0]
    # One for each row, so that it does not matter which rank has the row. cuDNN counts in fours.
    seeds = 4 * torch.randint(1 << 60, query.shape[:1], device=query.device) if dropout_p else None
    scale = query.shape[3] ** -0.5 if scale is None else scale
    return _Attention.apply(query, key, value, bias, seeds, scale, is_causal, dropout_p)


def _fit(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, may_share: bool) -> bool:
    """Else the op broadcasts, or PyTorch has an error to raise. It can turn its own kernels off."""
    if not (query.dim() == key.dim() == value.dim() == 4 and query.is_floating_point()):
        return False
    scores, heads, shared = (*query.shape[:3], key.shape[2]), query.shape[1], key.shape[1]
    sizes = () if bias is None else bias.shape[::-1]
    return (
        torch.backends.cuda.flash_sdp_enabled()
        or torch.backends.cuda.mem_efficient_sdp_enabled()
        or torch.backends.cuda.cudnn_sdp_enabled()
    ) and (
        key.shape[:3] == value.shape[:3]
        and query.shape[::3] == key.shape[::3]
        and query.numel() * value.numel() > 0
        and (heads == shared or (may_share and heads % shared == 0))
        and query.dtype == key.dtype == value.dtype
        and query.device == key.device == value.device
        and len(sizes) <= 4
        and all(size in (1, full) for size, full in zip(sizes, scores[::-1], strict=False))
    )
