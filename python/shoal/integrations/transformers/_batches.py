"""Makes the batches of several processes the parts of the batch that one device would get."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_IGNORED_LABEL = -100


def without_repeats(batch: Mapping[str, Any], accelerator: Any) -> dict[str, Any]:
    """Accelerate fills the last batch up with rows from the first."""
    state, count = accelerator.gradient_state, _rows_of(batch)
    if not state.end_of_dataloader or state.remainder <= 0:
        return dict(batch)
    kept = max(state.remainder - accelerator.process_index * count, 0)
    return {
        name: value[:kept] if isinstance(value, Tensor) and value.shape[:1] == (count,) else value
        for name, value in batch.items()
    }


def _rows_of(batch: Mapping[str, Any]) -> int:
    return next(len(each) for each in batch.values() if isinstance(each, Tensor) and each.dim())


def padded_alike(batch: dict[str, Any], accelerator: Any, tokenizer: Any) -> dict[str, Any]:
    """As a collator would have padded all rows together, if a mask tells the model of padding."""
    if "attention_mask" not in batch:
        return batch
    names = [name for name, each in batch.items() if isinstance(each, Tensor) and each.dim() > 1]
    lengths = torch.tensor([[batch[name].shape[1] for name in names]], device=accelerator.device)
    for name, longest in zip(names, accelerator.gather(lengths).amax(0).tolist(), strict=True):
        value = batch[name]
        fill = _IGNORED_LABEL if "label" in name else 0
        if name.endswith("input_ids"):
            fill = getattr(tokenizer, "pad_token_id", None) or 0
        amounts = [0, longest - value.shape[1]]
        if getattr(tokenizer, "padding_side", "right") == "left":
            amounts.reverse()
        batch[name] = functional.pad(value, [0, 0] * (value.dim() - 2) + amounts, value=fill)
    return batch


def own_rows(whole: Any, count: int, process: int) -> Any:
    """Of an evaluation's results. The trainer gathers them, and drops those past the end."""
    if isinstance(whole, tuple | list):
        return type(whole)(own_rows(each, count, process) for each in whole)
    if not isinstance(whole, Tensor) or not whole.dim():
        return whole
    rows = torch.arange(process * count, (process + 1) * count, device=whole.device)
    return whole[rows.clamp(max=len(whole) - 1)]
