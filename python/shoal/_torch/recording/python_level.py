"""Sees PyTorch's Python calls, some of which reach a tensor's memory without any ATen op."""

import contextlib
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..._exclusive import deliver_postponed, postponed
from ..._user_code import is_frameworks
from .. import private
from ..eager import outside_trace
from ..state import lazy, memory
from ..state.stand_ins import Unfilled, current
from ..trees import each_instance, instances
from .bytecode import Item, is_check_of_alignment, is_only_returned
from .composites import COMPOSITES
from .flex import flex_attention

if TYPE_CHECKING:
    from .recorder import Recorder

_Handler = Callable[[Any, Sequence[Any], dict[str, Any]], Any]
_READING = "tolist __bool__ __complex__ __float__ __format__ __index__ __int__ __repr__"
_TAKING_MEMORY = (
    "__array__ __dlpack__ __reduce_ex__ apply_ map_ map2_ numpy "
    "share_memory_ storage untyped_storage"
)
# PyTorch's C++ takes lengths out of their integer tensors without asking a mode.
_READING_LENGTHS = (
    *(torch.tensor_split, Tensor.tensor_split, private.pad_packed_sequence),
    *(torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu),
)
_ONLY_OURS = (), (Unfilled,), (Tensor,)


class PythonLevel(TorchFunctionMode):
    def __init__(self, recorder: "Recorder", code: CodeType | None) -> None:
        """`code` is the step's own."""
        super().__init__()
        self._recorder, self._code = recorder, code
        self._handlers: dict[Any, _Handler] = {
            **{getattr(Tensor, name): self._read for name in _READING.split()},
            **{getattr(Tensor, name): self._take_memory for name in _TAKING_MEMORY.split()},
            **dict.fromkeys((torch.tensor, torch.as_tensor, Tensor.new_tensor), self._construct),
            **dict.fromkeys(_READING_LENGTHS, self._read_lengths),
            **dict.fromkeys((torch.ctc_loss, torch.nn.functional.ctc_loss), self._ctc_loss),
            **dict.fromkeys((torch.svd_lowrank, torch.pca_lowrank), self._factorize),
            **dict.fromkeys(COMPOSITES, self._compose),
            **dict.fromkeys((torch.nn.functional.linear, torch.conv2d), self._multiply),
            Tensor.__cuda_array_interface__.__get__: self._take_memory,
            Tensor.__deepcopy__: self._deep_copy,
            Tensor.data.__set__: self._set_data,
            Tensor.data_ptr: self._data_ptr,
            Tensor.item: self._item,
        }

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if postponed:
            deliver_postponed()
        if types in _ONLY_OURS:
            return self.call(function, (), args, kwargs or {})
        if handler := self._handlers.get(function):
            self._reopen(args, kwargs)
            return handler(function, args, kwargs or {})
        return function(*args, **kwargs or {})

    def call(self, function: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Also for Shoal's own classes of tensor, which leave any other to its own handler."""
        if types and not all(map(lazy.is_ours, types)):
            return NotImplemented
        if types:
            self._reopen(args, kwargs)
        if handler := self._handlers.get(function):
            return handler(function, args, kwargs)
        if type(function).__name__ == "FlexAttentionHOP":
            with self:
                return flex_attention(*args, **kwargs)
        return _plainly(function, args, kwargs)

    def _reopen(self, args: Sequence[Any], kwargs: Any) -> None:
        for tensor in filter(lazy.resident_of, instances(Tensor, (args, kwargs))):
            self._recorder.reopen(tensor)

    def _read(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return self._recorder.look(function, args, kwargs, "reads a value")

    def _read_lengths(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        def read(tensor: Tensor) -> Any:
            with private.functions_off():
                if tensor.is_floating_point() or tensor.is_complex():
                    return tensor
            return self._recorder.look(_as_lengths, [tensor], {}, "reads lengths", can_guess=False)

        rest, options = each_instance(Tensor, read, (args[1:], kwargs))
        return _plainly(function, (*args[:1], *rest), options)

    def _ctc_loss(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """From a list of lengths, PyTorch's C++ would write into a tensor that has no memory."""

        def as_tensor(value: Any) -> Any:
            return torch.tensor(value, device="cpu") if type(value) in (list, tuple) else value

        options = {name: as_tensor(value) for name, value in kwargs.items()}
        return self._read_lengths(function, list(map(as_tensor, args)), options)

    def _item(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        frame = _caller()
        if (
            frame
            and frame.f_code is self._code
            and is_only_returned(frame.f_code, frame.f_lasti)
            and _returns_to_shoal(frame)
            and args[0].numel() == 1
        ):
            return Item(args[0].detach().clone())
        return self._read(function, args, kwargs)

    def _data_ptr(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if (frame := _caller()) and is_check_of_alignment(frame.f_code, frame.f_lasti):
            return args[0].storage_offset() * args[0].itemsize
        return self._take_memory(function, args, kwargs)

    def _take_memory(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        self._recorder.make_real(instances(Tensor, [*args]), "takes a tensor's memory")
        if function in (Tensor.numpy, Tensor.__array__, Tensor.__dlpack__):
            self._recorder.expose(args[0])
        return _plainly(function, args, kwargs)

    def _deep_copy(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        tensor, memo = args
        with private.functions_off():
            is_alone = memory.is_recordable(tensor) and not memory.other_users(tensor)
            if (
                is_alone
                and not (tensor.requires_grad or vars(tensor))
                and lazy.is_ours(type(tensor))
            ):
                return memo.setdefault(id(tensor), tensor.clone())
        self._recorder.make_real([tensor], "copies a tensor with its storage")
        with outside_trace():
            return function(tensor, memo)

    def _construct(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        at = int(function is Tensor.new_tensor)
        if len(args) > at and type(args[at]) in (list, tuple) and instances(Tensor, args[at]):
            data = self._recorder.look(lambda each: each, [args[at]], {}, "reads a value")
            args = (*args[:at], data, *args[at + 1 :])
        return _plainly(function, args, kwargs)

    def _compose(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = COMPOSITES[function](*args, **kwargs)
        return _plainly(function, args, kwargs) if result is NotImplemented else result

    def _factorize(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Other random numbers would flip the vectors' signs. PyTorch does this work anyway."""
        self._recorder.draws_eagerly = True
        try:
            with private.functions_off():
                return function(*args, **kwargs)
        finally:
            self._recorder.draws_eagerly = False

    def _multiply(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if torch.is_autocast_enabled("cuda") and not self._recorder.gpu and args[0].is_cpu:
            warnings.warn(
                'torch.autocast("cuda") does nothing here, since the tensors are on the CPU; move '
                "the model and the batch to the GPU",
                stacklevel=1,
            )
        return _plainly(function, args, kwargs)

    def _set_data(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        tensor, new = args
        if lazy.resident_of(tensor):
            self._recorder.make_real([tensor], "replaces a sharded tensor's data")
        if lazy.resident_of(new):
            self._recorder.reopen(new)
        return _plainly(function, args, kwargs)

    @contextlib.contextmanager
    def in_backward_passes(self) -> Iterator[None]:
        """Hooks and recomputation are the user's Python too, so this mode must be on for them."""
        usual = getattr(*private.AUTOGRAD_ENGINE)

        def run(*args: Any, **kwargs: Any) -> Any:
            is_ours = current.recorder is self._recorder and self not in private.function_modes()
            with self if is_ours else contextlib.nullcontext():
                return usual(*args, **kwargs)

        setattr(*private.AUTOGRAD_ENGINE, run)
        try:
            yield
        finally:
            setattr(*private.AUTOGRAD_ENGINE, usual)


def _as_lengths(tensor: Tensor) -> Tensor:
    return tensor.to("cpu", torch.int64, copy=True, memory_format=torch.contiguous_format)


def _caller() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("shoal."):
        frame = frame.f_back
    return frame


def _plainly(function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    with private.subclasses_off():
        return function(*args, **kwargs)


def _returns_to_shoal(frame: FrameType) -> bool:
    """A decorator of the user's might look at the result."""
    caller = frame.f_back
    while caller and not caller.f_globals.get("__name__", "").startswith("shoal."):
        if not is_frameworks(caller.f_code.co_filename):
            return False
        caller = caller.f_back
    return True
