"""Python numbers that are not known while tracing: a learning rate, or what `item()` gives.

Each is a 64-bit tensor with no dimensions, which is made to act as the number would.
"""

import contextlib
import functools
import math
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode

from .._user_code import refusal
from .cells import attach
from .composites import COMPOSITES
from .tracer import Tracer, each_tensor

_MARK = "_shoal_is_number"
_ARITHMETIC = {"add", "sub", "mul", "div", "true_divide", "floor_divide", "remainder", "pow"}
_OPERATORS = _ARITHMETIC | {"neg", "abs", "positive", "eq", "ne", "lt", "le", "gt", "ge"}
# Arguments that take only a true number, each with the operand that it multiplies.
_FACTORS = {
    **dict.fromkeys(("add", "add_", "sub", "sub_"), ("alpha", 1)),
    **dict.fromkeys(("addcmul", "addcmul_", "addcdiv", "addcdiv_"), ("value", 1)),
}
_PRODUCTS = {"linear", "matmul", "conv2d"}
_MATH = ("sqrt", "exp", "log", "sin", "cos", "tanh", "pow")


def is_number(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and _MARK in value.__dict__


def as_number(tensor: torch.Tensor) -> torch.Tensor:
    tensor.__dict__[_MARK] = True
    return tensor


def dtype_of(number: float) -> torch.dtype:
    return torch.float64 if isinstance(number, float) else torch.int64


class PythonLevel(TorchFunctionMode):
    """Sees PyTorch's Python calls, before they become ATen ops."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self._tracer = tracer
        self.numbers: list[weakref.ref[torch.Tensor]] = []

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        tensors: list[torch.Tensor] = []

        def substitute(tensor: torch.Tensor) -> torch.Tensor:
            tensors.append(self._tracer.stand_ins.get(id(tensor), tensor))
            return tensors[-1]

        args, kwargs = each_tensor(substitute, (args, kwargs or {}))
        name = getattr(function, "__name__", "")
        if name == "item" and args[0].numel() == 1 and not self._tracer.is_constant(args[0]):
            return self._item(args[0])
        if name == "__format__" and args[0].dim() == 0:
            return format(args[0].item(), *args[1:])
        if name == "__set__" and function.__self__ is torch._C.TensorBase.data:
            self._set_data(*args)
            return None
        if name == "data_ptr":
            # Good for checks of alignment and of sharing.
            return (
                args[0].untyped_storage()._cdata * 64 + args[0].storage_offset() * args[0].itemsize
            )
        if name in ("numpy", "__array__"):
            raise refusal("a step cannot hand a tensor's memory to other code; return the tensor")
        if name in _PRODUCTS and torch.is_autocast_enabled("cuda") and not self._tracer.gpu:
            warnings.warn(
                'torch.autocast("cuda") does nothing here, since the tensors are on the CPU; move '
                "the model and the batch to the GPU",
                stacklevel=1,
            )
        if function in COMPOSITES:
            return COMPOSITES[function](*args, **kwargs)
        if any(map(is_number, tensors)):
            return self._with_numbers(function, name, tensors, list(args), kwargs)
        return _call(function, name, list(args), kwargs)

    def number(self, tensor: torch.Tensor) -> torch.Tensor:
        self.numbers.append(weakref.ref(tensor))
        return as_number(tensor)

    def _item(self, tensor: torch.Tensor) -> torch.Tensor:
        wide = torch.float64 if tensor.is_floating_point() else torch.int64
        dtype = torch.bool if tensor.dtype == torch.bool else wide
        return self.number(tensor.detach().reshape(()).to("cpu", dtype, copy=True))

    def _set_data(self, tensor: torch.Tensor, new: torch.Tensor) -> None:
        if (tensor.shape, tensor.dtype) != (new.shape, new.dtype):
            raise refusal("a step cannot give a tensor another shape or type through `.data`")
        attach(tensor, self._tracer.cell(new))

    def _with_numbers(
        self, function: Any, name: str, tensors: list[Any], args: list[Any], kwargs: dict[str, Any]
    ) -> Any:
        others = [tensor for tensor in tensors if not is_number(tensor)]
        if is_number(args[0] if args else None):
            if name == "fill_":
                raise refusal("the step calls a scheduler that it was not given; pass it in")
            # `x += 1` makes a new number.
            if name.endswith("_") and name[:-1] in _ARITHMETIC:
                function, name = getattr(torch.Tensor, name[:-1]), name[:-1]
        is_operator = name in _OPERATORS or (name.startswith("__") and name != "__get__")
        if not others and is_operator:
            if ("div" in name and "floor" not in name) or any(isinstance(a, float) for a in args):
                args = each_tensor(torch.Tensor.double, args)
            result = function(*args, **kwargs)
            return self.number(result) if isinstance(result, torch.Tensor) else result
        if others or name in ("tensor", "as_tensor"):
            args, kwargs = each_tensor(functools.partial(_weaken, others), (args, kwargs))
        return _call(function, name, args, kwargs)

    @contextlib.contextmanager
    def in_math(self) -> Iterator[None]:
        """Schedules and hand-written optimizers call `math`, which would ask for the value."""

        def lift(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
            def function(*args: Any) -> Any:
                if not any(map(is_number, args)) or (name != "pow" and len(args) > 1):
                    return original(*args)
                return self.number(getattr(torch, name)(*each_tensor(torch.Tensor.double, args)))

            return function

        with mock.patch.dict(vars(math), {name: lift(name, getattr(math, name)) for name in _MATH}):
            yield


def _call(function: Any, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    keyword, operand = _FACTORS.get(name, ("", 0))
    if isinstance(kwargs.get(keyword), torch.Tensor) and len(args) > operand:
        args[operand] = args[operand] * kwargs.pop(keyword)
    return function(*args, **kwargs)


def _weaken(others: Sequence[torch.Tensor], tensor: torch.Tensor) -> torch.Tensor:
    """A Python float takes the type of the tensors that it meets."""
    if not is_number(tensor) or not tensor.is_floating_point():
        return tensor
    floats = [other for other in others if other.is_floating_point()]
    if not floats:
        return tensor.to(torch.get_default_dtype())
    # Beside a tensor with dimensions it cannot widen the result, and so keeps its precision.
    is_half = floats[0].dim() and floats[0].dtype.itemsize == 2
    return tensor.to(torch.float32 if is_half else floats[0].dtype)
