"""Ops that choose among a device's own kernels, written as ops that we lower."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from .. import private
from ..state.stand_ins import current
from .attention import attend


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


REPLACEMENTS: dict[str, Callable[..., Any]] = {
    "scaled_dot_product_attention": attend,
    "_thnn_fused_lstm_cell": _lstm_cell,
    "_thnn_fused_gru_cell": _gru_cell,
}


@functools.cache
def _while_tracing(name: str, key: str) -> Callable[..., Any]:
    """Another thread may run the op on real tensors meanwhile."""
    usual = torch.library.get_kernel(f"aten::{name}", key)

    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        if current.recorder is not None:
            return REPLACEMENTS[name](*args, **kwargs)
        return usual.call_boxed(keys, *args, **kwargs)

    return kernel


@contextlib.contextmanager
def plain_kernels() -> Iterator[None]:
    """RNNs then come as the simple ops that they are made of."""
    places = [("scaled_dot_product_attention", "AutogradCPU")]
    places += [(name, "AutogradCUDA") for name in REPLACEMENTS if torch.cuda.is_available()]
    with contextlib.ExitStack() as stack:
        stack.callback(private.set_cudnn, private.uses_cudnn())
        stack.callback(private.set_mkldnn, private.uses_mkldnn())
        private.set_cudnn(False)
        private.set_mkldnn(False)
        library = stack.enter_context(private.scoped_library("aten", "IMPL"))
        with warnings.catch_warnings(action="ignore"):
            for name, key in places:
                library.impl(name, _while_tracing(name, key), key, with_keyset=True)
        yield
