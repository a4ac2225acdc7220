"""Names the tensors, optimizers and settings of a step, for plans, messages and checkpoints.

It looks through the arguments, modules and optimizers, and the variables that user code names. What
a step computes never depends on it.
"""

import collections
import dataclasses
import enum
import functools
import inspect
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import nn, optim

from ..._arguments import Distinct
from .. import private
from ..trees import MAX_ENTRIES
from . import scope

_MODULE_INTERNALS = frozenset(vars(nn.Module()))
_WATCHED = torch.Tensor, nn.Module, optim.Optimizer, int, float, str


class Kind(enum.Enum):
    """Where a tensor was found. All but the last two are state."""

    PARAMETER = "parameter"
    BUFFER = "buffer"
    OPTIMIZER_STATE = "optimizer state"
    GRADIENT = "gradient"
    ATTRIBUTE = "attribute"
    ARGUMENT = "argument"


STAYING = Kind.PARAMETER, Kind.BUFFER, Kind.OPTIMIZER_STATE, Kind.GRADIENT


class Context(NamedTuple):
    kind: Kind
    # The function's parameter, or the variable, that led here.
    root: str
    is_in_arguments: bool = False
    # The outermost object among the arguments that has led here.
    holder: Any = None

    @property
    def parameter(self) -> str | None:
        return self.root if self.kind is Kind.ARGUMENT else None


@dataclasses.dataclass
class Found:
    tensor: torch.Tensor
    name: str
    context: Context
    # All its names, if it is tied.
    aliases: list[str]
    number: int


class Attribute(NamedTuple):
    """An object's attribute, or a variable."""

    store: Any
    key: str
    # For a variable: whether the step assigns to it.
    is_own: bool = True
    holder: Any = None


class Survey:
    def __init__(self, function: Callable[..., Any], named: Sequence[tuple[str, Any]]) -> None:
        self.tensors: list[Found] = []
        self.modules: list[tuple[str, nn.Module]] = []
        self.optimizers: list[tuple[str, optim.Optimizer]] = []
        self.schedulers: list[tuple[str, Any]] = []
        self._attributes: dict[str, Attribute] = {}
        self._stores: dict[str, Any] = {}
        self._by_object: dict[int, Found] = {}
        self._seen: dict[int, Any] = {}
        self._names: list[str] = []
        self._deferred: list[Callable[[], object]] = []
        self._module_depth = 0

        with private.functions_off():
            self._visit_function(function, is_step=True)
            self._hold(dict(named), "", Context(Kind.ARGUMENT, "", is_in_arguments=True))
            # Names come from the arguments if they can, and optimizers need their models.
            for visit in self._deferred:
                visit()
            for name, optimizer in self.optimizers:
                self._visit_optimizer(optimizer, name)
            for found in list(self.tensors):
                tensor = found.tensor
                if tensor.is_leaf and tensor.grad is not None:
                    self._visit(tensor.grad, f"{found.name}.grad", Context(Kind.GRADIENT, ""))
        distinct = Distinct()
        for found in self.tensors:
            found.name = distinct(self.short_name(found.name))
        self.attributes = {self.short_name(name): each for name, each in self._attributes.items()}

    def find(self, tensor: torch.Tensor) -> Found | None:
        return self._by_object.get(id(tensor))

    def place_of_attribute(self, name: str) -> tuple[Any, str] | None:
        """Also of one that its object does not have yet."""
        if attribute := self.attributes.get(name):
            return attribute.store, attribute.key
        owner, _, key = name.rpartition(".")
        stores = {self.short_name(prefix): store for prefix, store in self._stores.items()}
        store = stores.get(f"{owner}." if owner else "")
        return None if store is None else (store, key)

    def name_of_group(self, group: dict[str, Any]) -> str:
        for name, optimizer in self.optimizers:
            for at, each in enumerate(optimizer.param_groups):
                if each is group:
                    return f"{name}.param_groups.{at}"
        return "optimizer"

    def short_name(self, name: str) -> str:
        """The tensors of the only model are named as in its `state_dict()`."""
        owners = self._owners_of_tensors
        return name.removeprefix(f"{owners[0]}.") if len(owners) == 1 else name

    @functools.cached_property
    def _owners_of_tensors(self) -> list[str]:
        return [
            name for name, module in self.modules if next(module.parameters(), None) is not None
        ]

    def _hold(
        self, store: Any, prefix: str, context: Context, keys: Iterable[Any] | None = None
    ) -> None:
        for key in list(store) if keys is None else [key for key in keys if key in store]:
            own = context if context.root else context._replace(root=key)
            self._visit(
                store[key], f"{prefix}{'tensor' if isinstance(key, torch.Tensor) else key}", own
            )

    def _hold_attributes(
        self, store: Any, prefix: str, context: Context, keys: Sequence[str], own: Any = None
    ) -> None:
        if prefix:
            self._stores[prefix] = store
        for key in keys:
            if key in store:
                attribute = Attribute(store, key, own is None or key in own, context.holder)
                self._attributes.setdefault(f"{prefix}{key}", attribute)
        self._hold(store, prefix, context, keys)

    def _visit(self, value: Any, name: str, context: Context) -> None:
        if isinstance(value, torch.Tensor):
            self._visit_tensor(value, name, context)
        elif isinstance(value, tuple):
            self._hold(dict(enumerate(value[:MAX_ENTRIES])), f"{name}.", context)
        elif not isinstance(value, str | int | float | None) and id(value) not in self._seen:
            self._seen[id(value)] = value
            self._visit_object(value, name, context)

    def _visit_tensor(self, tensor: torch.Tensor, name: str, context: Context) -> None:
        if found := self.find(tensor):
            found.aliases.append(name)
            is_better = context.kind in (Kind.PARAMETER, Kind.BUFFER)
            if is_better and found.context.kind in (Kind.ARGUMENT, Kind.ATTRIBUTE):
                found.name, found.context = name, context
        else:
            self._by_object[id(tensor)] = Found(tensor, name, context, [name], len(self.tensors))
            self.tensors.append(self._by_object[id(tensor)])

    def _visit_object(self, value: Any, name: str, context: Context) -> None:
        if isinstance(value, nn.Module):
            self._visit_module(value, name, context)
        elif isinstance(value, optim.Optimizer):
            # A library may have wrapped it.
            inner = vars(value).get("optimizer") or vars(value).get("_optimizer")
            if isinstance(inner, optim.Optimizer):
                self._visit(inner, name, context)
            else:
                self.optimizers.append((name, value))
        elif isinstance(value, optim.lr_scheduler.LRScheduler):
            self.schedulers.append((name, value))
            self._visit(value.optimizer, "optimizer", context)
        elif isinstance(value, dict | collections.UserDict | list | collections.deque):
            if len(value) <= MAX_ENTRIES:
                is_sequence = isinstance(value, list | collections.deque)
                self._hold(dict(enumerate(value)) if is_sequence else value, f"{name}.", context)
        elif isinstance(value, types.FunctionType | types.MethodType | functools.partial):
            self._visit_function(value)
        elif type(value).__module__ == "shoal":
            # Of another step, only its function is the user's.
            self._visit(getattr(value, "__wrapped__", None), name, context)
        elif hasattr(value, "__dict__") and not isinstance(
            value, type | types.ModuleType | enum.Enum
        ):
            self._visit_attributes(value, name, context)

    def _visit_module(self, module: nn.Module, name: str, context: Context) -> None:
        if not self._module_depth:
            self.modules.append((name, module))
        self._module_depth += 1
        attributes, prefix, context = vars(module), f"{name}.", context._replace(holder=module)
        self._hold(attributes["_parameters"], prefix, context._replace(kind=Kind.PARAMETER))
        buffers = attributes["_buffers"]
        self._hold_attributes(buffers, prefix, context._replace(kind=Kind.BUFFER), list(buffers))
        context = context._replace(kind=Kind.ATTRIBUTE)
        self._hold(attributes["_modules"], prefix, context)
        own = [key for key in attributes if key not in _MODULE_INTERNALS]
        self._hold_attributes(attributes, prefix, context, own)
        for method in scope.methods_of_module(module.__class__):
            self._visit(method, name, context)
        self._module_depth -= 1

    def _visit_attributes(self, owner: Any, name: str, context: Context) -> None:
        """Those that user code names. Of an argument, also all tensors and settings."""
        names = ["__call__", *self._names] if callable(owner) else list(self._names)
        is_in_module = self._module_depth > 0
        if not is_in_module:
            for method in scope.methods_named(type(owner), names):
                self._visit(method, name, context)
        attributes = vars(owner)
        if context.is_in_arguments and context.holder is None:
            context = context._replace(holder=owner)
        takes_all = dataclasses.is_dataclass(owner) or hasattr(type(owner), "state_dict")
        takes_simple = context.is_in_arguments and not is_in_module
        others = [
            key
            for key, value in attributes.items()
            if takes_all or (takes_simple and isinstance(value, _WATCHED))
        ]
        self._hold_attributes(attributes, f"{name}.", context, [*dict.fromkeys([*others, *names])])

    def _visit_function(self, function: Any, is_step: bool = False) -> None:
        context = Context(Kind.ARGUMENT, "")
        if isinstance(function, functools.partial):
            self._visit_function(function.func, is_step)
            given = {f"arg{at}": value for at, value in enumerate(function.args)}
            self._deferred.append(lambda: self._hold(given | function.keywords, "", context))
        elif isinstance(function, types.MethodType):
            self._visit_function(function.__func__, is_step)
            self._deferred.append(lambda: self._hold({"self": function.__self__}, "", context))
        elif not isinstance(function, types.FunctionType):
            self._deferred.append(lambda: self._hold({"self": function}, "", context))
        else:
            self._visit_code(inspect.unwrap(function), is_step)

    def _visit_code(self, function: Any, is_step: bool) -> None:
        code = getattr(function, "__code__", None)
        if code is None or not (is_step or scope.is_own_code(function)):
            return
        names, own, context = (
            scope.names_in(code),
            scope.assigned_in(code),
            Context(Kind.ARGUMENT, ""),
        )
        self._names += [name for name in names if name not in self._names]

        def visit_variables() -> None:
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
                self._hold_attributes(scope.CellStore(name, cell), "", context, [name], own)
            self._hold_attributes(function.__globals__, "", context, names, own)

        self._deferred.append(visit_variables)

    def _visit_optimizer(self, optimizer: optim.Optimizer, name: str) -> None:
        context = Context(Kind.ATTRIBUTE, name)
        for at, group in enumerate(optimizer.param_groups):
            prefix = f"{name}.param_groups.{at}."
            self._hold(dict(enumerate(group["params"])), f"{prefix}params.", context)
            self._hold(group, prefix, context, [key for key in group if key != "params"])
        context = context._replace(kind=Kind.OPTIMIZER_STATE)
        for group in optimizer.param_groups:
            for parameter in group["params"]:
                found = self._by_object[id(parameter)]
                found.context = found.context._replace(kind=Kind.PARAMETER)
                state = optimizer.state.get(parameter, {})
                prefix = f"{name}.state.{self.short_name(found.name)}."
                self._hold(state, prefix, context, sorted(state, key=str))
