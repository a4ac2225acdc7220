"""Writes a model for `from_pretrained`, with one tensor at a time in memory."""

import itertools
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..._files import write_whole
from ..._processes import process_index
from ..._tensors import DTYPES
from ..._torch.state import lazy, memory

_ELEMENTS = {dtype: name.upper() for name, dtype in DTYPES.items()}


def save_pretrained(
    model: Any, folder: str | os.PathLike[str], is_main_process: bool | None = None
) -> None:
    """As `model.save_pretrained`, which would first gather all weights. Every process calls this.

    Args:
        model: One of `transformers` or PEFT, or any other module.
        folder: Where the files go.
        is_main_process: Whether this process writes them. By default only the first does.
    """
    writes = process_index() == 0 if is_main_process is None else is_main_process
    if writes:
        Path(folder).mkdir(parents=True, exist_ok=True)
    if hasattr(model, "peft_config"):
        _save_adapters(model, folder, writes)
        return
    chunks = _as_safetensors(_without_tied(model))
    if not writes:
        # A tensor is gathered by all processes together.
        for _ in chunks:
            pass
        return
    write_whole(Path(folder, "model.safetensors"), chunks)
    if hasattr(model, "config") and hasattr(model, "save_pretrained"):
        model.config.architectures = [type(model).__name__]
        model.config.dtype = model.dtype
        model.config.save_pretrained(folder)
        if model.can_generate():
            model.generation_config.save_pretrained(folder)


def _without_tied(model: Any) -> dict[str, Tensor]:
    """Of a tensor's names, `from_pretrained` looks for the one that the others are tied to."""
    tensors, tied = model.state_dict(keep_vars=True), getattr(model, "all_tied_weights_keys", {})
    return {
        name: tensor
        for name, tensor in tensors.items()
        if name not in tied or tensors.get(tied[name]) is not tensor
    }


def _as_safetensors(tensors: Mapping[str, Tensor]) -> Iterator[bytes | memoryview]:
    """The library's writer wants all tensors at once."""
    # The widest come first, so that each is aligned.
    names = sorted(tensors, key=lambda name: -tensors[name].itemsize)
    types = [memory.type_of(tensors[name]) for name in names]
    spans = itertools.pairwise(itertools.accumulate((each.size_bytes for each in types), initial=0))
    entries = {
        name: {"dtype": _ELEMENTS[type.dtype], "shape": type.shape, "data_offsets": span}
        for name, type, span in zip(names, types, spans, strict=True)
    }
    header = json.dumps({"__metadata__": {"format": "pt"}} | entries).encode()
    header += b" " * (-len(header) % 8)
    yield len(header).to_bytes(8, "little") + header
    for name in names:
        flat = lazy.whole_copy(tensors[name]).detach().cpu().contiguous().view(-1)
        yield flat.view(torch.uint8).numpy().data


def _save_adapters(model: Any, folder: str | os.PathLike[str], writes: bool) -> None:
    """PEFT chooses the tensors by their names, and never touches the others."""
    marks = [f".{name}." for name in model.peft_config] + ["embed", "lm_head"]
    tensors = {
        name: lazy.whole_copy(x).detach()
        if x.requires_grad or any(each in f"{name}." for each in marks)
        else x
        for name, x in model.state_dict(keep_vars=True).items()
    }
    if writes:
        model.save_pretrained(folder, state_dict=tensors)
