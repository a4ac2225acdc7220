"""All that a step's Python can get at, with a copy of each part as it was when it was found.

An attribute is followed only once some code that runs has named it, so a logger or a data set that
the step never touches is left out.
"""

import collections
import contextvars
import dataclasses
import decimal
import enum
import functools
import gc
import io
import operator
import pickle
import random
import re
import sys
import threading
import types
import weakref
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.optim.lr_scheduler import LRScheduler

from .. import private
from ..trees import MAX_ENTRIES

MISSING = object()
_Access = tuple[Callable[[], Any], Callable[[Any], object]]
_MOST_ARRAY_BYTES = 1 << 20
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_ATOMS = frozenset({type(None), bool, int, float, complex, bytes, object, type(Ellipsis)})
_UNCHANGING = (
    *(int, float, str, bytes, range, slice, re.Pattern, decimal.Decimal, enum.Enum, BaseException),
    *(np.generic, np.dtype, np.ufunc, type(np.concatenate), types.CodeType, io.IOBase),
    *(types.MemberDescriptorType, types.GetSetDescriptorType, types.MethodDescriptorType),
    *(types.WrapperDescriptorType, types.ClassMethodDescriptorType, types.GenericAlias),
    *(types.UnionType, type(threading.Lock()), type(threading.RLock()), dataclasses.Field),
    type(collections.namedtuple("Pair", "first").first),  # type: ignore[attr-defined]
)
_LRU_CACHE = type(functools.cache(len))
_SEEKABLE = tuple(map(type, map(iter, ([0], (0,), range(0), "", "\u0100"))))
_GLOBAL_HOOKS = [
    hooks
    for module in ("torch.nn.modules.module", "torch.optim.optimizer")
    for name, hooks in vars(sys.modules[module]).items()
    if name.startswith("_global_") and isinstance(hooks, dict)
]


@dataclasses.dataclass
class Attributes:
    """The dict of an object, a class or a module, of which only `picked` are read."""

    owner: Any
    store: dict[str, Any]
    copy: dict[str, Any]
    picked: set[str] = dataclasses.field(default_factory=set)

    @property
    def is_scope(self) -> bool:
        return self.owner is None or isinstance(self.owner, types.ModuleType)


class State(NamedTuple):
    """Of a native object."""

    owner: Any
    read: Callable[[], Any]
    write: Callable[[Any], object]
    copy: Any


class _OfScheduler(NamedTuple):
    kind: str
    name: str


class Reach:
    def __init__(self, roots: Iterable[tuple[str, Any]]) -> None:
        self.seen: dict[int, Any] = {}
        self.mappings: list[tuple[dict[Any, Any], dict[Any, Any]]] = []
        self.sequences: list[tuple[Any, list[Any]]] = []
        self.attributes: dict[int, Attributes] = {}
        self.states: list[State] = []
        self.tensors: list[torch.Tensor] = []
        # Native objects whose state cannot be read, with the names that led to them.
        self.opaque: list[tuple[str, Any]] = []
        self._names: set[str] = {"_shoal_resident"}
        self._module_names: set[str] = set()
        self._scheduler_names: set[str] = set()
        self._takes_all = False
        self._codes: set[types.CodeType] = set()
        # What to do when some code first names an attribute, or first runs.
        self._waiting: dict[Any, list[Callable[[], None]]] = collections.defaultdict(list)
        self._stack: list[tuple[str, Any]] = [*roots, ("hooks", _GLOBAL_HOOKS)]
        self._walk()

    def add_code(
        self, code: types.CodeType, names: Iterable[str], scope: dict[str, Any] | None
    ) -> None:
        """`scope` has its globals, unless it is PyTorch's or Python's own code."""
        self._codes.add(code)
        self._unlock(code)
        self.add_names(names, in_modules=scope is not None)
        if scope is not None:
            entry = self.attributes.setdefault(id(scope), Attributes(None, scope, dict(scope)))
            for name in code.co_names:
                self._pick(entry, name)
        self._walk()

    def add_names(self, names: Iterable[str], in_modules: bool = True) -> None:
        for name in names:
            if name not in self._names:
                self._add_name(name)
            if in_modules and name not in self._module_names:
                self._module_names.add(name)
                self._unlock((name,))
        self._walk()

    def take_all_names(self, variables: set[str] | None) -> None:
        """For code that computes the name of an attribute. A scheduler, which changes in every
        call, counts only if one of that code's variables leads to it, or they are not known."""
        self._takes_all = True
        for key in [key for key in self._waiting if isinstance(key, str)]:
            self._unlock(key)
        self._walk()
        if variables is None or not variables.isdisjoint(self._scheduler_names):
            self.add_names([key[1] for key in self._waiting if isinstance(key, _OfScheduler)])

    def _add_name(self, name: str) -> None:
        self._names.add(name)
        self._unlock(name)
        self._unlock(_OfScheduler("scheduler", name))

    def _unlock(self, key: Any) -> None:
        for action in self._waiting.pop(key, ()):
            action()

    def _when(self, key: Any, is_now: bool, action: Callable[[], None]) -> None:
        if is_now:
            action()
        else:
            self._waiting[key].append(action)

    def _pick(self, entry: Attributes, name: str) -> None:
        entry.picked.add(name)
        value = entry.copy.get(name)
        # PyTorch's own settings are part of a call's modes.
        if not _is_torchs(entry.owner) or isinstance(value, types.ModuleType):
            self._stack.append((name, value))

    def _walk(self) -> None:
        with private.functions_off():
            while self._stack:
                name, value = self._stack.pop()
                if issubclass(type(value), LRScheduler):
                    self._scheduler_names.add(name)
                if type(value) is str:
                    # It may be passed to getattr.
                    if value not in self._names and value.isidentifier():
                        self._add_name(value)
                elif type(value) not in _ATOMS and id(value) not in self.seen:
                    self.seen[id(value)] = value
                    self._visit(name, value)

    def _follow(self, name: str, values: Iterable[Any]) -> None:
        self._stack += [(name, value) for value in values]

    def _visit(self, name: str, value: Any) -> None:
        kind: Any = type(value)
        if issubclass(kind, type):
            self._visit_class(value)
        elif issubclass(kind, types.ModuleType):
            self._visit_module(value)
        elif kind is types.FunctionType:
            self._when(
                value.__code__, value.__code__ in self._codes, lambda: self._visit_function(value)
            )
        elif issubclass(kind, _UNCHANGING) or value is sys.modules:
            return
        elif kind.__module__ == "typing" or (kind is _LRU_CACHE and value.__module__ == "typing"):
            # Its caches lead to every class that any library has named in an annotation.
            return
        elif kind.__module__.partition(".")[0] == "shoal":
            self._follow(name, [getattr(value, "_function", None)])
        else:
            if not self._visit_native(name, value) and (_is_native(kind) or _is_loader(kind)):
                self.opaque.append((name, value))
            self._visit_instance(value)

    def _visit_native(self, name: str, value: Any) -> bool:
        """Whether it is of a native type that we understand."""
        kind = type(value)
        if issubclass(kind, torch.Tensor):
            self.tensors.append(value)
            self._follow(name, (value._backward_hooks, value._post_accumulate_grad_hooks))
        elif issubclass(kind, dict | list | set | collections.deque | tuple | frozenset):
            return self._visit_container(name, value)
        elif (state := _state_of(value)) is not None:
            self.states.append(State(value, *state, state[0]()))
            self._follow(name, _held_by(value))
        elif issubclass(kind, _HOLDERS):
            self._follow(name, _held_by(value))
        else:
            return issubclass(kind, types.SimpleNamespace | threading.local) or (
                kind.__module__.startswith("torch") and not _is_loader(kind)
            )
        return True

    def _visit_container(self, name: str, value: Any) -> bool:
        if len(value) > MAX_ENTRIES:
            # Its own entries cannot change, and those of a constant table are not objects.
            return isinstance(value, tuple | frozenset) and all(
                type(each) is str or type(each) in _ATOMS for each in value
            )
        if isinstance(value, dict):
            self.mappings.append((value, copy := dict(_items_of(value))))
            self._stack += [(key if type(key) is str else name, each) for key, each in copy.items()]
            self._follow(name, (key for key in copy if type(key) is not str))
        else:
            if not isinstance(value, tuple | frozenset):
                self.sequences.append((value, list(value)))
            self._follow(name, value)
        return True

    def _visit_function(self, function: types.FunctionType) -> None:
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            self._follow(name, [cell])
        if not (function.__module__ or "").startswith("torch."):
            for name in ("__code__", "__defaults__", "__kwdefaults__"):
                self._visit_slot(function, name, vars(types.FunctionType)[name])
        self._visit_instance(function)

    def _visit_module(self, module: types.ModuleType) -> None:
        store = vars(module)
        entry = self.attributes.setdefault(id(store), Attributes(module, store, dict(store)))
        for name in entry.copy:
            self._when(
                (name,), name in self._module_names, functools.partial(self._pick, entry, name)
            )

    def _visit_class(self, kind: type) -> None:
        if kind.__flags__ & _HEAP_TYPE and not kind.__flags__ & _IMMUTABLE_TYPE:
            [store] = gc.get_referents(vars(kind))
            self._watch(Attributes(kind, store, dict(store)), takes_all=False)
            self._follow("", kind.__mro__[1:])

    def _visit_instance(self, value: Any) -> None:
        kind = type(value)
        self._follow("", [kind])
        if kind.__dictoffset__ or issubclass(kind, threading.local):
            store = (
                value.__dict__
                if issubclass(kind, threading.local)
                else object.__getattribute__(value, "__dict__")
            )
            takes_all = issubclass(kind, torch.optim.Optimizer)
            self._watch(Attributes(value, store, dict(store)), takes_all)
        for base in kind.__mro__:
            for name in vars(base) if "__slots__" in vars(base) else ():
                if isinstance(member := vars(base)[name], types.MemberDescriptorType):
                    action = functools.partial(self._visit_slot, value, name, member)
                    self._when(name, self._takes_all or name in self._names, action)

    def _visit_slot(self, owner: Any, name: str, member: Any) -> None:
        def read() -> Any:
            try:
                return Same(member.__get__(owner))
            except AttributeError:
                return Same(MISSING)

        def write(old: Same) -> None:
            member.__delete__(owner) if old.value is MISSING else member.__set__(owner, old.value)

        self.states.append(State(owner, read, write, read()))
        self._follow(name, [read().value])

    def _watch(self, entry: Attributes, takes_all: bool) -> None:
        self.attributes[id(entry.store)] = entry
        is_scheduler = issubclass(type(entry.owner), LRScheduler)
        takes_all |= self._takes_all and not is_scheduler
        for name in entry.copy:
            key = _OfScheduler("scheduler", name) if is_scheduler else name
            is_named = takes_all or name in self._names
            self._when(key, is_named, functools.partial(self._pick, entry, name))


class Same:
    """Equal to another only if both hold one object, or equal plain values."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Same) and is_same(self.value, other.value)

    __hash__ = None  # type: ignore[assignment]


def is_same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and type(a) in (int, float, str) and repr(a) == repr(b))


_HOLDERS = (
    *(types.MethodType, types.BuiltinFunctionType, types.MethodWrapperType, types.MappingProxyType),
    *(functools.partial, property, staticmethod, classmethod, weakref.ReferenceType),
    *(operator.attrgetter, operator.itemgetter, operator.methodcaller),
    *(weakref.ProxyType, weakref.CallableProxyType, type(np.random.Generator.random)),
)


def _held_by(value: Any) -> list[Any]:
    if issubclass(type(value), weakref.ReferenceType):
        return [value()]
    if issubclass(type(value), weakref.ProxyTypes):
        return [value.__repr__.__self__]
    if isinstance(value, contextvars.ContextVar):
        return [value.get(None)]
    if isinstance(value, types.BuiltinFunctionType):
        return [None if isinstance(value.__self__, types.ModuleType) else value.__self__]
    if isinstance(value, _LRU_CACHE):
        # Its keys and results, without the table that a hit reorders.
        tables = [
            each
            for each in gc.get_referents(value)
            if type(each) is dict and each is not vars(value)
        ]
        held = [each for each in gc.get_referents(value) if type(each) is not dict]
        return [
            *held,
            *(
                each
                for table in tables
                for each in (*table, *table.values())
                if type(each).__name__ != "_lru_list_elem"
            ),
        ]
    if isinstance(
        value,
        np.ndarray | np.random.Generator | np.random.RandomState | random.Random | torch.Generator,
    ):
        return []
    if type(value) is type(np.random.Generator.random) and not isinstance(
        value, types.MethodDescriptorType
    ):
        return []
    return [
        each for each in gc.get_referents(value) if each is not getattr(value, "__dict__", None)
    ]


def _state_of(value: Any) -> _Access | None:
    """How to read and write the state of a native object."""
    kind = type(value)
    if kind is types.CellType:
        return functools.partial(_read_cell, value), functools.partial(_write_cell, value)
    if issubclass(kind, random.Random) and not issubclass(kind, random.SystemRandom):
        return value.getstate, value.setstate
    if issubclass(kind, np.random.Generator):
        return _by_pickling(
            lambda: value.bit_generator.state,
            functools.partial(setattr, value.bit_generator, "state"),
        )
    if issubclass(kind, np.random.RandomState):
        return _by_pickling(functools.partial(value.get_state, legacy=False), value.set_state)
    if issubclass(kind, torch.Generator):
        return lambda: bytes(value.get_state().numpy()), lambda old: value.set_state(
            torch.frombuffer(bytearray(old), dtype=torch.uint8)
        )
    if (
        issubclass(kind, np.ndarray)
        and value.nbytes <= _MOST_ARRAY_BYTES
        and not value.dtype.hasobject
    ):
        return value.tobytes, lambda old: np.copyto(
            value, np.frombuffer(old, value.dtype).reshape(value.shape)
        )
    if kind is _LRU_CACHE:
        return lambda: list(map(Same, _held_by(value))), lambda _: value.cache_clear()
    if kind is contextvars.ContextVar:
        return lambda: Same(value.get(None)), lambda old: value.set(old.value)
    if kind in _SEEKABLE:
        return lambda: value.__reduce__()[2:], lambda old: value.__setstate__(*old)
    return None


def _by_pickling(read: Callable[[], Any], write: Callable[[Any], object]) -> _Access:
    return lambda: pickle.dumps(read()), lambda old: write(pickle.loads(old))


def _read_cell(cell: types.CellType) -> Same:
    try:
        return Same(cell.cell_contents)
    except ValueError:
        return Same(MISSING)


def _write_cell(cell: types.CellType, old: Same) -> None:
    if old.value is MISSING:
        del cell.cell_contents
    else:
        cell.cell_contents = old.value


def _items_of(mapping: dict[Any, Any]) -> Any:
    """In its own order, whatever a subclass overrides."""
    is_ordered = isinstance(mapping, collections.OrderedDict)
    return (collections.OrderedDict if is_ordered else dict).items(mapping)


@functools.cache
def _is_native(kind: type) -> bool:
    return any(
        not base.__flags__ & _HEAP_TYPE
        or base.__flags__ & _IMMUTABLE_TYPE
        or "_pybind11_conduit_v1_" in vars(base)
        or type(base).__module__.startswith(("pybind11", "nanobind"))
        for base in kind.__mro__[:-1]
    )


def _is_loader(kind: type) -> bool:
    """Its workers hold its state."""
    return issubclass(kind, private.LoaderIterator)


def _is_torchs(owner: Any) -> bool:
    if isinstance(owner, types.ModuleType):
        return owner.__name__.partition(".")[0] in ("torch", "shoal")
    return isinstance(owner, type) and owner.__module__.partition(".")[0] == "torch"
