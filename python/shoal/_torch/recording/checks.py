"""The ranges that an op's indices must lie in. Eager PyTorch raises where they do not."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from ..._errors import OutOfRangeError
from ..._user_code import Place, at_place
from ..lowering import hlo
from ..lowering.hlo import Value

# What a program reports for a check that has passed.
PASSED = -(1 << 63)
_ALONG_A_DIMENSION = "index_select gather scatter scatter_add scatter_reduce index_add index_copy"


class Bounds(NamedTuple):
    """From `low` up to, and without, `high`."""

    op: str
    low: int
    high: int
    ignored: int | None = None
    # If set, the tensor is a mask, and the index is this many times its count.
    repeats: int = 0

    def find_offender(self, indices: torch.Tensor) -> int:
        if not indices.numel():
            return PASSED
        indices = indices.sum() * self.repeats if self.repeats else indices.long()
        is_bad = indices.clamp(self.low, self.high - 1) != indices
        is_bad = is_bad if self.ignored is None else is_bad & (indices != self.ignored)
        return int(indices.where(is_bad, PASSED).max())

    def lower(self, indices: Value) -> Value:
        """`find_offender`, within a program."""
        indices = indices.to(torch.int64)
        indices = indices.sum(range(indices.ndim)) * self.repeats if self.repeats else indices
        is_bad = (indices < self.low) | (indices >= self.high)
        is_bad = is_bad if self.ignored is None else is_bad & indices.differs(self.ignored)
        return hlo.reduce("maximum", hlo.where(is_bad, indices, PASSED), range(indices.ndim))

    def raise_for(self, offender: int, place: Place | None) -> None:
        if offender == PASSED:
            return
        reason = f"{self.op} got the index {offender}, but takes {self.low} to {self.high - 1}"
        if self.repeats:
            reason = f"the mask selects {offender} elements, but the source has {self.high - 1}"
        elif self.op == "_is_all_true":
            reason = "a check of this line's arguments has failed, as for a negative scale or a NaN"
        raise OutOfRangeError(at_place(reason, place))


def bounds_of(name: str, args: Sequence[Any]) -> Iterator[tuple[torch.Tensor, Bounds]]:
    """`name` is the op's plain one, and `args` have their defaults."""
    if name == "embedding":
        yield args[1], Bounds(name, 0, args[0].shape[0])
    elif name in ("nll_loss_forward", "nll_loss2d_forward"):
        classes = args[0].shape[min(1, args[0].dim() - 1)]
        yield args[1], Bounds("the loss", 0, classes, args[4])
    elif name in _ALONG_A_DIMENSION.split() or name in ("index_fill", "index_reduce"):
        size = args[0].shape[args[1]] if args[0].dim() else 1
        yield args[2], Bounds(name, -size if name == "index_fill" else 0, size)
    elif name in ("take", "put"):
        yield args[1], Bounds(name, -args[0].numel(), args[0].numel())
    elif name in ("index", "index_put", "_index_put_impl") and not any(map(is_mask, args[1])):
        for size, indices in zip(args[0].shape, args[1], strict=False):
            if indices is not None:
                yield indices, Bounds("indexing", -size, size)
    elif name == "masked_scatter" and args[1].numel():
        repeats = torch.broadcast_shapes(args[0].shape, args[1].shape).numel() // args[1].numel()
        yield args[1], Bounds(name, 0, args[2].numel() + 1, None, repeats)
    elif name == "_is_all_true":
        yield args[0], Bounds(name, 1, 2)


def is_mask(index: torch.Tensor | None) -> bool:
    return index is not None and index.dtype in (torch.bool, torch.uint8)
