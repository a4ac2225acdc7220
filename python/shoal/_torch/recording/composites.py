"""Functions with backward ops of their own, written in ops that autograd differentiates for us.

Each returns NotImplemented for what it leaves to PyTorch.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .. import private


def _count(length: int, like: Tensor) -> Tensor:
    return torch.arange(length, dtype=like.dtype, device=like.device)


def _cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: Any = None) -> Tensor:
    if min(x1.dim(), x2.dim()) < 2 or not x1.numel() * x2.numel():
        return NotImplemented
    return torch.linalg.vector_norm(x1[..., :, None, :] - x2[..., None, :, :], p, -1)


def _bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    y = torch.einsum("...i,oij,...j->...o", input1, weight, input2)
    return y if bias is None else y + bias


def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    return v * (g / torch.norm_except_dim(v, 2, dim))


def _grouped_mm(
    a: Tensor, b: Tensor, offs: Tensor | None = None, bias: Any = None, out_dtype: Any = None
) -> Tensor:
    """A mixture of experts' product. With static shapes, every expert costs as much as all rows."""
    if offs is None or bias is not None or (a.dim(), b.dim()) != (2, 3):
        return NotImplemented
    groups = torch.searchsorted(offs, _count(len(a), offs), right=True)
    is_member = groups[:, None, None] == _count(len(b), groups)[:, None]
    return (a[:, None].where(is_member, 0).flatten(1) @ b.flatten(0, 1)).to(out_dtype or a.dtype)


def _grid_sample(
    input: Tensor, grid: Tensor, mode: str, padding_mode: str, align_corners: bool | None
) -> Tensor:
    if input.dim() != 4:
        return NotImplemented
    modes = functional.GRID_SAMPLE_INTERPOLATION_MODES, functional.GRID_SAMPLE_PADDING_MODES
    sample = private.decomposition_table[torch.ops.aten.grid_sampler_2d.default]
    return sample(input, grid, modes[0][mode], modes[1][padding_mode], bool(align_corners))


def _embedding_bag(input: Tensor, weight: Tensor, offsets: Tensor | None, **options: Any) -> Tensor:
    if options["sparse"]:
        return NotImplemented
    if input.dim() == 2:
        count = input.shape[0]
        bags = _count(count, input).long().repeat_interleave(input.shape[1])
    else:
        assert offsets is not None
        count = len(offsets) - options["include_last_offset"]
        bags = torch.searchsorted(offsets, _count(len(input), offsets), right=True) - 1
    ids, padding = input.flatten(), options["padding_idx"]
    frequency = options["scale_grad_by_freq"]
    rows = functional.embedding(ids, weight, None, options["max_norm"], 2.0, frequency)
    if options["per_sample_weights"] is not None:
        rows = rows * options["per_sample_weights"].reshape(-1, 1)
    # Padding goes to one more bag, which is dropped.
    if padding is not None:
        bags = bags.masked_fill(ids == padding % len(weight), count)
    totals = rows.new_zeros(count + 1, rows.shape[1])
    if options["mode"] == "max":
        spread = bags[:, None].expand_as(rows)
        return totals.scatter_reduce(0, spread, rows, "amax", include_self=False)[:count]
    totals = totals.index_add(0, bags, rows)
    if options["mode"] == "mean":
        sizes = bags.new_zeros(count + 1).index_add(0, bags, torch.ones_like(bags))
        totals = (totals / sizes.clamp_min(1)[:, None]).to(rows.dtype)
    return totals[:count]


COMPOSITES: dict[Any, Callable[..., Tensor]] = {
    private.weight_norm: _weight_norm,
    private.grouped_mm: _grouped_mm,
    torch.cdist: _cdist,
    torch.bilinear: _bilinear,
    functional.grid_sample: _grid_sample,
    functional.embedding_bag: _embedding_bag,
}
