"""Watches which code a call really runs, in libraries as in the user's files."""

import collections
import contextlib
import contextvars
import dis
import functools
import os
import re
import sys
import sysconfig
import threading
import types
import typing
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.optim.lr_scheduler import LRScheduler

from ..._collector import collector_paused
from ..._tools import PACKAGE
from ..._user_code import briefly_at, current_place
from .. import private
from ..trees import instances

_IMPURE_BUILTINS = frozenset(["breakpoint", "eval", "exec", "globals", "input", "open", "print"])
_PURE_MODULES = re.compile(
    r"(builtins|math|cmath|_?operator|_functools|itertools|_abc|_weakref|_collections"
    r"|_bisect|_heapq|_sre|_warnings|_struct|torch(\..*)?|numpy(\._?core.*)?)"
)
_PURE_CALLS = {
    sys._getframe,
    sys.exc_info,
    sys.intern,
    sys.getrecursionlimit,
    threading.get_ident,
    os.fspath,
}
# Their state is seen by whoever reaches them.
_PLAIN_OWNERS: tuple[type, ...] = (
    *(int, float, str, bytes, tuple, list, dict, set, frozenset, collections.deque, range, slice),
    *(type({}.keys()), types.MappingProxyType, re.Pattern, re.Match, contextvars.ContextVar),
    *(types.GeneratorType, type(threading.Lock()), type(threading.RLock()), np.ndarray, np.generic),
    *(torch.Tensor, torch.Generator, BaseException),
)
_BY_NAME = getattr, hasattr, setattr, delattr
_LISTING = frozenset({"vars", "dir", "attrgetter", "__dict__"})
_COMPUTING = ("FORMAT_", "BUILD_STRING", "BINARY_", "CALL")


class Observer:
    is_observer = True

    def __init__(self, on_code: Callable[[types.FrameType, bool], None] | None = None) -> None:
        """`on_code` sees each code's first frame before it runs, and whether it is trusted."""
        # Each with its globals, unless it is PyTorch's or Python's own.
        self.codes: dict[types.CodeType, dict[str, Any] | None] = {}
        # Strings that may have been used as the names of attributes, or that any may have been.
        self.names: set[str] = set()
        self.computes_names = False
        # The variables of the code that computes names, and whether one has held a scheduler.
        self.near_computed: set[str] = set()
        self.has_scheduler_near = False
        self.obstacle: str | None = None
        # The schedulers that were stepped, whose own code is not watched.
        self.schedulers: list[Any] = []
        self.on_scheduler: Callable[[], None] | None = None
        self.on_names: Callable[[], None] | None = None
        self._on_code = on_code
        self._muted_until: types.FrameType | None = None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        previous = sys.getprofile()
        # It runs finalizers and callbacks, such as JAX's, that are no part of the step.
        with collector_paused():
            sys.setprofile(self)
            try:
                yield
            finally:
                if sys.getprofile() is not self:
                    self.obstacle = self.obstacle or "it sets a profiler"
                sys.setprofile(previous)

    def include(self, other: "Observer") -> None:
        self.codes = other.codes | self.codes
        self.names |= other.names
        self.near_computed |= other.near_computed
        self.computes_names |= other.computes_names
        self.has_scheduler_near |= other.has_scheduler_near

    def __call__(self, frame: types.FrameType, event: str, argument: Any) -> None:
        if self._muted_until is not None:
            if event == "return" and frame is self._muted_until:
                self._muted_until = None
        elif event == "call":
            self._enter(frame)
        elif event == "c_call":
            self._call_native(frame, argument)

    def _enter(self, frame: types.FrameType) -> None:
        code = frame.f_code
        origin = _origin_of(code.co_filename)
        if origin == "shoal":
            return
        if origin == "import" or (code.co_name == "step" and self._is_scheduler(frame)):
            self._muted_until = frame
            return
        if code not in self.codes:
            self.codes[code] = frame.f_globals if origin == "user" else None
            if self._on_code:
                self._on_code(frame, origin != "user")
        if origin == "user" and code.co_name in ("__getattr__", "__getattribute__"):
            self._note_strings(frame)
        elif origin == "user" and not _LISTING.isdisjoint(code.co_names):
            self._note_computed(frame)

    def _note_computed(self, frame: types.FrameType) -> None:
        code, is_first = frame.f_code, not self.computes_names
        self.computes_names = True
        self.near_computed.update(code.co_names, code.co_varnames, code.co_freevars)
        self.has_scheduler_near |= bool(instances(LRScheduler, [*frame.f_locals.values()]))
        if self.on_names and is_first:
            self.on_names()

    def _is_scheduler(self, frame: types.FrameType) -> bool:
        if self.on_scheduler is None or not frame.f_code.co_argcount:
            return False
        owner, *others = (
            frame.f_locals[name] for name in frame.f_code.co_varnames[: frame.f_code.co_argcount]
        )
        is_plain = isinstance(owner, LRScheduler) and all(each is None for each in others)
        if is_plain:
            self.schedulers.append(owner)
            self.on_scheduler()
        return is_plain

    def _note_strings(self, frame: types.FrameType) -> None:
        count = len(self.names)
        self.names.update(each for each in frame.f_locals.values() if type(each) is str)
        if self.on_names and (len(self.names) > count or self.computes_names):
            self.on_names()

    def _call_native(self, frame: types.FrameType, function: Any) -> None:
        origin = _origin_of(frame.f_code.co_filename)
        owner = getattr(function, "__self__", None)
        if origin == "shoal":
            return
        if function in _BY_NAME:
            if origin == "user" and _computes_name(frame.f_code, frame.f_lasti):
                self._note_computed(frame)
            self._note_strings(frame)
        elif isinstance(owner, torch.Generator):
            # Recomputation rewinds it, and afterwards puts it back.
            is_rewinding = private.autograd_node() is not None
            if function.__name__ != "get_state" and not is_rewinding:
                self._block("seeds a generator")
        elif origin != "torch" and not _is_pure(function, owner):
            self._block(f"calls {function.__qualname__}")

    def _block(self, reason: str) -> None:
        self.obstacle = self.obstacle or briefly_at(f"it {reason}", current_place())


def _is_pure(function: Any, owner: Any) -> bool:
    if owner is None or isinstance(owner, types.ModuleType):
        module = function.__module__ or ""
        is_impure = module == "builtins" and function.__name__ in _IMPURE_BUILTINS
        return function in _PURE_CALLS or (bool(_PURE_MODULES.fullmatch(module)) and not is_impure)
    kind = owner if isinstance(owner, type) else type(owner)
    is_objects_own = function.__name__ in vars(object) or function.__name__ in vars(type)
    return (
        is_objects_own
        or issubclass(kind, _PLAIN_OWNERS)
        or kind.__module__.startswith(("torch", "builtins"))
        or any(base.__module__.startswith("torch._C") for base in kind.__mro__)
    )


@functools.cache
def _origin_of(file: str) -> str:
    if file.startswith(f"{PACKAGE}{os.sep}"):
        return "shoal"
    # Their work is done once, or whenever a cache has dropped it.
    if file.startswith("<frozen importlib") or file == typing.__file__:
        return "import"
    if file.startswith(os.path.dirname(torch.__file__) + os.sep):
        return "torch"
    is_standard = file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file
    return "python" if is_standard or file.startswith("<frozen") else "user"


@functools.cache
def _computes_name(code: types.CodeType, offset: int) -> bool:
    """Whether the arguments of this call of getattr, or the like, may build a new string."""
    before = [each for each in dis.get_instructions(code) if each.offset < offset]
    for instruction in reversed(before):
        if instruction.opname == "LOAD_GLOBAL" and instruction.argval.endswith("attr"):
            return False
        if instruction.opname.startswith(_COMPUTING):
            return True
    return True


@functools.cache
def names_in(code: types.CodeType) -> frozenset[str]:
    constants = [each for each in code.co_consts if type(each) is str]
    constants += [
        item
        for each in code.co_consts
        if type(each) in (tuple, frozenset)
        for item in each
        if type(item) is str
    ]
    return frozenset([code.co_name, *code.co_names, *constants])
