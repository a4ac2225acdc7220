"""What tracing must know about PyTorch's ways on CUDA tensors."""

import torch
from torch import Tensor

from .. import private


def tf32_kinds() -> tuple[str, ...]:
    """The kinds of product that PyTorch's flags let a GPU round."""
    precision_of = private.precision_of
    return tuple(kind for kind in ("matmul", "conv") if precision_of("cuda", kind) == "tf32")


def laid_out_as_by_cudnn(result: Tensor, image: Tensor, weight: Tensor) -> Tensor:
    """A convolution's result, which is traced with cuDNN off."""
    format = {4: torch.channels_last, 5: torch.channels_last_3d}.get(result.dim())
    if format in (private.suggest_memory_format(image), private.suggest_memory_format(weight)):
        return torch.empty_like(result, memory_format=format)
    return result
