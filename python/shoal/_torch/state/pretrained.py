"""Reads a Hugging Face model's files as `from_pretrained` does, but without reading them yet."""

import copy
import functools
import re
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import torch
from torch import Tensor, nn

from ..._checkpoint import pieces_of
from ..._pieces import Pieces
from ..._resident import Resident
from ..._tensors import HostArray, from_dlpack
from .. import private
from . import memory


class _NotPiecewiseError(Exception):
    """A conversion does more than move whole blocks."""


class _Unread:
    """Stands for a tensor while the library's own conversions run on it."""

    def __init__(self, pieces: Pieces) -> None:
        self.pieces, self.shape = pieces, torch.Size(pieces.type.shape)

    def contiguous(self) -> "_Unread":
        return self

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else _NotPiecewiseError

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function not in _MOVES:
            raise _NotPiecewiseError
        return _MOVES[function](*args, **kwargs or {})


def _cat(parts: Sequence[_Unread], dim: int = 0) -> _Unread:
    return _Unread(Pieces.join([part.pieces for part in parts], dim % len(parts[0].shape)))


def _stack(parts: Sequence[_Unread], dim: int = 0) -> _Unread:
    dim %= len(parts[0].shape) + 1
    return _Unread(Pieces.join([part.pieces.with_unit(dim) for part in parts], dim))


def _chunk(x: _Unread, count: int, dim: int = 0) -> list[_Unread]:
    size, dim = x.shape[dim], dim % len(x.shape)
    step = -(-size // count)
    return [_Unread(x.pieces.narrow(dim, at, min(at + step, size))) for at in range(0, size, step)]


def _transpose(x: _Unread, dim0: int, dim1: int) -> _Unread:
    return _Unread(x.pieces.swap(dim0 % len(x.shape), dim1 % len(x.shape)))


_MOVES: dict[Any, Any] = {
    torch.cat: _cat,
    torch.stack: _stack,
    torch.chunk: _chunk,
    torch.transpose: _transpose,
}


def models_in(module: nn.Module) -> Iterator[Any]:
    """The outermost of the library's."""
    library = sys.modules.get("transformers.modeling_utils")
    if library and isinstance(module, library.PreTrainedModel):
        yield module
    elif library:
        for child in module.children():
            yield from models_in(child)


def _plain_name(name: str) -> str:
    """Without what PEFT has wrapped around a layer."""
    return re.sub(r"\.(base_layer|original_module|modules_to_save\.[^.]+)(?=\.)", "", name)


def find_weights(model: Any, stored: Mapping[str, Resident]) -> dict[int, Pieces]:
    """By the id of the model's tensor."""
    from transformers import core_model_loading as library
    from transformers.conversion_mapping import get_model_conversion_mapping

    own = model.state_dict(keep_vars=True)
    plain = {_plain_name(name): tensor for name, tensor in own.items()}
    rules = get_model_conversion_mapping(model)
    renamings = [each for each in rules if isinstance(each, library.WeightRenaming)]
    converters = [each for each in rules if isinstance(each, library.WeightConverter)]
    found: dict[str, Pieces] = {}
    groups: dict[str, list[tuple[str, str]]] = {}
    for key in sorted(stored, key=library.dot_natural_key):
        rename = functools.partial(
            library.rename_source_key,
            key,
            base_model_prefix=model.base_model_prefix,
            meta_state_dict=plain,
        )
        name, pattern = rename(renamings, converters)
        if name not in plain:
            name, pattern = rename([], [])
        if name in plain and pattern is None:
            found[name] = pieces_of(stored[key])
        elif name in plain:
            groups.setdefault(name, []).append((key, pattern))
    for name, members in groups.items():
        converter = next(each for each in converters if members[0][1] in each.source_patterns)
        found |= _Conversion(model, converter, name, members, stored).results()
    weights = {id(x): found[key] for name, x in own.items() if (key := _plain_name(name)) in found}
    return weights | _adapters(model, own, stored)


def _adapters(
    model: Any, own: Mapping[str, Tensor], stored: Mapping[str, Resident]
) -> dict[int, Pieces]:
    """PEFT's files have a prefix of their own, and leave the adapter's name out."""
    found = {}
    for adapter in getattr(model, "peft_config", ()):
        pattern = rf"(\.modules_to_save)?\.{re.escape(adapter)}(?=\.|$)"
        for name, tensor in own.items():
            key, count = re.subn(pattern, "", f"base_model.model.{name}")
            if count and key in stored:
                found[id(tensor)] = pieces_of(stored[key])
    return found


class _Conversion:
    def __init__(
        self,
        model: Any,
        converter: Any,
        name: str,
        members: Sequence[tuple[str, str]],
        stored: Mapping[str, Resident],
    ) -> None:
        self._model, self._converter, self._name = model, converter, name
        self._members = [(key, pattern, pieces_of(stored[key])) for key, pattern in members]

    def _run(self, stand_in: Any) -> dict[str, Any]:
        converter, model = copy.deepcopy(self._converter), self._model
        for key, pattern, pieces in self._members:
            converter.add_tensor(self._name, key, pattern, stand_in(pieces))
        results = converter.convert(self._name, model=model, config=model.config)
        return {name: each[0] if isinstance(each, list) else each for name, each in results.items()}

    def results(self) -> dict[str, Pieces]:
        try:
            return {name: each.pieces for name, each in self._run(_Unread).items()}
        except (_NotPiecewiseError, TypeError):
            # Each rank then converts the whole of this one tensor, and keeps its part.
            return {
                name: Pieces(
                    memory.type_of(each), functools.partial(self._read, name), f"stored {name}"
                )
                for name, each in self._run(_abstract).items()
            }

    def _read(self, name: str, box: tuple[slice, ...]) -> HostArray:
        return from_dlpack(self._run(lambda pieces: memory.tensor_of(pieces.read()))[name][box])


def _abstract(pieces: Pieces) -> Tensor:
    return torch.empty(
        pieces.type.shape, dtype=memory.TORCH_DTYPES[pieces.type.dtype], device="meta"
    )


def _adapter_weights(model: Any) -> set[int]:
    marks = [f".{name}." for name in getattr(model, "peft_config", ())]
    return {id(x) for name, x in model.named_parameters() if any(m in f"{name}." for m in marks)}


def may_be_new(model: Any) -> set[int]:
    """The ids of the weights that files need not hold: a head, a pooler and adapters."""
    body = {id(x) for name, x in model.base_model.named_parameters() if "pooler" not in name}
    return {id(x) for x in model.parameters()} - body | _adapter_weights(model)


def start_the_rest(model: Any, loaded: Set[int]) -> None:
    """Gives first values to what is still abstract, and says which weights no file held."""
    adapters = _adapter_weights(model)
    known = loaded | adapters
    new = [name for name, x in model.named_parameters() if id(x) not in known]
    # An adapter's files hold nothing else.
    if new and any(id(x) in loaded for x in model.parameters() if id(x) not in adapters):
        warnings.warn(f"no file holds {', '.join(new)}, so these start anew", stacklevel=1)
    abstract = {id(x) for x in (*model.parameters(), *model.buffers()) if x.is_meta}
    for module in model.modules():
        own = [*module.parameters(recurse=False), *module.buffers(recurse=False)]
        for tensor in (x for x in own if x.is_meta):
            zeros = torch.zeros_like(tensor, device="cpu").requires_grad_(tensor.requires_grad)
            private.swap(tensor, zeros)
        if any(id(x) in abstract for x in own):
            _initialize(model, module, [x for x in own if id(x) not in abstract])
    for module in model.modules():
        for adapter, weights in getattr(module, "lora_A", {}).items():
            if id(weights.weight) in abstract:
                module.reset_lora_parameters(adapter, model.peft_config[adapter].init_lora_weights)


def _initialize(model: Any, module: nn.Module, kept: Sequence[Tensor]) -> None:
    for tensor in kept:
        # The library's initializers pass such tensors by.
        tensor._is_hf_initialized = True
    owners = [each for each in model.modules() if hasattr(each, "_init_weights")]
    next(each for each in reversed(owners) if module in each.modules())._init_weights(module)
