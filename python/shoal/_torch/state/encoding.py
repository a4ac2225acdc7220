"""The state of Python objects as JSON, with each tensor by its name."""

import base64
import collections
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..trees import MAX_ENTRIES


class UnencodableError(Exception):
    """It is no plain state: a function, a module, a data set."""


def encode(value: Any, of_tensor: Callable[[torch.Tensor], Any], depth: int = 0) -> Any:
    def inner(each: Any) -> Any:
        return encode(each, of_tensor, depth + 1)

    if depth > 16:
        raise UnencodableError
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, torch.Tensor):
        return {"tensor": of_tensor(value)}
    if type(value) in (list, tuple, collections.deque) and len(value) <= MAX_ENTRIES:
        return {type(value).__name__: [inner(each) for each in value]}
    if isinstance(value, dict) and len(value) <= MAX_ENTRIES:
        return {"dict": [[inner(key), inner(each)] for key, each in value.items()]}
    if (
        isinstance(value, np.ndarray | np.generic)
        and value.size <= MAX_ENTRIES
        and value.dtype.kind in "biuf"
    ):
        return {"array": [value.tolist(), value.dtype.name, isinstance(value, np.generic)]}
    if isinstance(value, torch.Generator):
        return {"generator": base64.b64encode(value.get_state().numpy().tobytes()).decode()}
    if type(value) is random.Random:
        return {"generator": inner(value.getstate())}
    if isinstance(value, np.random.Generator):
        return {"generator": inner(value.bit_generator.state)}
    if isinstance(value, np.random.RandomState):
        return {"generator": inner(value.get_state(legacy=False))}
    raise UnencodableError


def decode(encoded: Any, present: Any, of_tensor: Callable[[str, Any], torch.Tensor]) -> Any:
    """In place of the present value where that can change, so that all who hold it see it."""
    if not isinstance(encoded, dict):
        return encoded
    [(kind, content)] = encoded.items()
    if kind == "tensor":
        return of_tensor(content, present)
    if kind == "array":
        values, dtype, is_scalar = content
        array = np.array(values, dtype)
        if isinstance(present, np.ndarray) and (present.shape, present.dtype) == (
            array.shape,
            array.dtype,
        ):
            present[...] = array
            return present
        return array[()] if is_scalar else array
    if kind == "generator":
        return _decode_generator(content, present)
    if kind == "dict":
        target = present if isinstance(present, dict) else {}
        keys = [decode(key, None, of_tensor) for key, _ in content]
        entries = {
            key: decode(each, target.get(key), of_tensor)
            for key, (_, each) in zip(keys, content, strict=True)
        }
        for key in [key for key in target if key not in entries]:
            del target[key]
        for key, each in entries.items():
            target[key] = each
        return target
    is_alike = type(present).__name__ == kind
    old = [*present, *[None] * len(content)] if is_alike else [None] * len(content)
    items = [decode(each, was, of_tensor) for each, was in zip(content, old, strict=False)]
    if kind == "tuple":
        return tuple(items)
    sequence = present if is_alike else [] if kind == "list" else collections.deque()
    sequence.clear()
    sequence.extend(items)
    return sequence


def _decode_generator(content: Any, present: Any) -> Any:
    if isinstance(content, str):
        state = torch.frombuffer(bytearray(base64.b64decode(content)), dtype=torch.uint8)
        return (present or torch.Generator()).set_state(state)
    state = decode(content, None, lambda *_: torch.empty(0))
    if isinstance(state, tuple):
        present = present or random.Random()
        present.setstate(state)
    elif isinstance(present, np.random.RandomState):
        present.set_state(state)
    else:
        present = present or np.random.Generator(getattr(np.random, state["bit_generator"])())
        present.bit_generator.state = state
    return present
