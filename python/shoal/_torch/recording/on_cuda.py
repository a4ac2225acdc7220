"""What tracing must know about PyTorch's ways on CUDA tensors."""

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format


def tf32_kinds() -> tuple[str, ...]:
    """The kinds of product that PyTorch's flags let a GPU round."""
    precision_of = torch._C._get_fp32_precision_getter
    return tuple(kind for kind in ("matmul", "conv") if precision_of("cuda", kind) == "tf32")


def laid_out_as_by_cudnn(result: Tensor, image: Tensor, weight: Tensor) -> Tensor:
    """A convolution's result, which is traced with cuDNN off."""
    format = {4: torch.channels_last, 5: torch.channels_last_3d}.get(result.dim())
    if format in (suggest_memory_format(image), suggest_memory_format(weight)):
        return torch.empty_like(result, memory_format=format)
    return result
