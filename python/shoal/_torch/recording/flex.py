"""`flex_attention`, whose functions would otherwise need PyTorch's own compiler."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .. import private


def flex_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    score_mod: Any,
    block_mask: Any,
    scale: float,
    *rest: Any,
) -> Any:
    """Gives the output, and each row's log-sum-exp and maximum. What nobody uses is not run."""
    from torch.nn.attention.flex_attention import create_mask

    results = private.written_out_flex_attention(
        query, key, value, score_mod, block_mask, scale, *rest
    )
    score, place = query.new_zeros(()), query.new_zeros((), dtype=torch.int32)
    if score_mod(score, *[place] * 4) is not score or len(query) != len(key):
        return results
    # With a mask alone, it is the fused op.
    mask = create_mask(block_mask[-1], *query.shape[:3], key.shape[2], query.device)
    output = functional.scaled_dot_product_attention(
        query, key, value, mask, scale=scale, enable_gqa=True
    )
    return output, *results[1:]
