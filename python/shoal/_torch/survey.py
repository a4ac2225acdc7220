"""Finds all that a call depends on: its tensors, its numbers, and the settings that steer Python.

It looks through the arguments, modules and optimizers, and the variables that user code names.
"""

import collections
import dataclasses
import enum
import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn, optim

from .._arguments import Distinct, setting_key
from .._tensors import digest
from . import optimizers, scope

# A longer list or dict is taken for a data set, and not for a structure of settings.
_MAX_ENTRIES = 10_000
_MODULE_STORES = ("_parameters", "_buffers", "_modules")
_MODULE_INTERNALS = frozenset(vars(nn.Module())) - {"training"}
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_PLAIN = frozenset({bool, str, bytes, type(None), torch.dtype, torch.device, torch.Size})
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


class Number(NamedTuple):
    value: float
    name: str
    context: Context
    # The holder, the key in it, and then the places within tuples.
    position: tuple[Any, ...]


@dataclasses.dataclass
class Holder:
    """A dict, a list, or the like, whose entries the step may read and replace."""

    store: Any
    prefix: str
    context: Context
    # None for all.
    watched: Sequence[Any] | None = None
    # For an optimizer's state: the optimizer and the parameter, and whether it is not there yet.
    owner: tuple[Any, torch.Tensor] | None = None
    is_new: bool = False
    # Whether it is part of a module or an optimizer's state, and so seldom changes.
    is_settled: bool = False

    def entries(self) -> dict[Any, Any]:
        if self.watched is not None:
            return {key: self.store[key] for key in self.watched if key in self.store}
        if isinstance(self.store, list):
            return dict(enumerate(self.store))
        return {key: self.store[key] for key in self.store}


class Survey:
    def __init__(
        self,
        function: Callable[..., Any],
        named: Sequence[tuple[str, Any]],
        is_input: Callable[[str, float, bool], bool],
    ) -> None:
        """`is_input` takes a number's name and value, and whether it is expected to change."""
        self.arguments = dict(named)
        self.key: list[Any] = []
        self.holders: list[Holder] = []
        self.tensors: list[Found] = []
        self.numbers: list[Number] = []
        # Containers, modules and other objects, in the order in which they were met.
        self.objects: list[Any] = []
        self.modules: list[tuple[str, nn.Module]] = []
        self.optimizers: list[tuple[str, optim.Optimizer]] = []
        self.schedulers: list[Any] = []
        # From a tensor's number to that of its gradient.
        self.gradients: dict[int, int] = {}
        self.tensor_numbers: dict[int, int] = {}
        self.object_numbers: dict[int, int] = {}
        self.shared_objects: set[int] = set()
        # More dicts and lists whose contents this survey has relied on.
        self.consulted: list[Any] = []
        self.has_arrays = False
        self._is_input = is_input
        self._names: list[str] = []
        self._deferred: list[Callable[[], object]] = []
        self._module_depth = 0

        self._visit_function(function, is_step=True)
        self._hold(self.arguments, "", Context(Kind.ARGUMENT, "", is_in_arguments=True))
        # An object gets its name from the arguments if it can, and optimizers need their models.
        for visit in self._deferred:
            visit()
        for name, optimizer in self.optimizers:
            self._visit_optimizer(optimizer, name)
        self._visit_gradients()
        self._name_tensors()

    def _hold(
        self, store: Any, prefix: str, context: Context, watched: Sequence[Any] | None = None
    ) -> Holder:
        holder, number = Holder(store, prefix, context, watched), len(self.holders)
        holder.is_settled = self._module_depth > 0 or context.kind is Kind.OPTIMIZER_STATE
        self.holders.append(holder)
        entries = holder.entries()
        self.key.append(tuple(self.tensor_numbers.get(id(key), key) for key in entries))
        for key, value in entries.items():
            if type(value) in _PLAIN:
                self.key.append(value)
            else:
                own = context if context.root else context._replace(root=key)
                label = "tensor" if isinstance(key, torch.Tensor) else key
                self._visit(value, f"{prefix}{label}", own, (number, key))
        return holder

    def _visit(self, value: Any, name: str, context: Context, position: tuple[Any, ...]) -> None:
        if type(value) in _PLAIN:
            self.key.append(value)
        elif isinstance(value, torch.Tensor):
            self._visit_tensor(value, name, context)
        elif isinstance(value, int | float) and not isinstance(value, enum.Enum):
            self._visit_number(value, name, context, position)
        elif isinstance(value, tuple):
            self.key.append((type(value), len(value)))
            for at, item in enumerate(value):
                self._visit(item, f"{name}.{at}", context, (*position, at))
        elif isinstance(value, np.ndarray):
            self.has_arrays = True
            self.key.append((value.shape, value.dtype, value.dtype.hasobject or digest(value)))
        elif id(value) in self.object_numbers:
            self.key.append(("object", self.object_numbers[id(value)]))
            self.shared_objects.add(self.object_numbers[id(value)])
        else:
            self.object_numbers[id(value)] = len(self.objects)
            self.objects.append(value)
            self._visit_object(value, name, context)

    def _visit_tensor(self, tensor: torch.Tensor, name: str, context: Context) -> None:
        number = self.tensor_numbers.setdefault(id(tensor), len(self.tensors))
        if number == len(self.tensors):
            self.tensors.append(Found(tensor, name, context, [name]))
        else:
            found = self.tensors[number]
            found.aliases.append(name)
            if found.context.kind in (Kind.ARGUMENT, Kind.ATTRIBUTE) and context.kind in (
                Kind.PARAMETER,
                Kind.BUFFER,
            ):
                found.name, found.context = name, context
        self.key.append(("tensor", number))

    def _visit_number(
        self, value: float, name: str, context: Context, position: tuple[Any, ...]
    ) -> None:
        changes = context.kind is Kind.OPTIMIZER_STATE or position[1:] == ("lr",)
        if self._is_input(name, value, changes):
            self.numbers.append(Number(value, name, context, position))
            self.key.append("number")
        else:
            self.key.append(setting_key(value))

    def _visit_object(self, value: Any, name: str, context: Context) -> None:
        self.key.append(type(value))
        if isinstance(value, nn.Module):
            self._visit_module(value, name, context)
        elif isinstance(value, optim.Optimizer):
            self.optimizers.append((name, value))
        elif isinstance(value, optim.lr_scheduler.LRScheduler):
            self.schedulers.append(value)
            self._visit(value.optimizer, "optimizer", context, ())
        elif isinstance(value, dict | list | collections.UserDict) and len(value) <= _MAX_ENTRIES:
            store = value.data if isinstance(value, collections.UserDict) else value
            self._hold(store, f"{name}.", context)
        elif isinstance(value, types.FunctionType | types.MethodType | functools.partial):
            self._visit_function(value)
        elif isinstance(value, dict | list | types.GeneratorType):
            self.key.append(id(value))
        elif isinstance(value, type | types.ModuleType | enum.Enum) or not hasattr(
            value, "__dict__"
        ):
            self.key.append(setting_key(value))
        else:
            self._visit_attributes(value, name, context)

    def _visit_module(self, module: nn.Module, name: str, context: Context) -> None:
        if not self._module_depth:
            self.modules.append((name, module))
        self._module_depth += 1
        attributes = vars(module)
        for store, kind in zip(
            _MODULE_STORES, (Kind.PARAMETER, Kind.BUFFER, Kind.ATTRIBUTE), strict=True
        ):
            if attributes[store]:
                self._hold(attributes[store], f"{name}.", context._replace(kind=kind))
        self.consulted += [attributes[store] for store in (*_MODULE_STORES, *_HOOKS)]
        watched = [key for key in attributes if key not in _MODULE_INTERNALS]
        holder = self._hold(attributes, f"{name}.", context._replace(kind=Kind.ATTRIBUTE), watched)
        # The step may add attributes.
        holder.watched = None
        for hooks in _HOOKS:
            for hook in attributes[hooks].values():
                self._visit(hook, f"{name}.hook", context, ())
        for method in scope.methods_of_module(module.__class__):
            self._visit(method, name, context, ())
        self._module_depth -= 1

    def _visit_attributes(self, owner: Any, name: str, context: Context) -> None:
        """Those that user code names. Of an argument, also all tensors and settings."""
        names = ["__call__", *self._names] if callable(owner) else list(self._names)
        is_in_module = self._module_depth > 0
        if not is_in_module:
            for method in scope.methods_named(type(owner), names):
                self._visit(method, name, context, ())
        attributes = vars(owner)
        takes_all = dataclasses.is_dataclass(owner)
        takes_simple = context.is_in_arguments and not is_in_module
        others = [
            key
            for key, value in attributes.items()
            if takes_all or (takes_simple and isinstance(value, _WATCHED))
        ]
        self._hold(attributes, f"{name}.", context, [*others, *names])
        if takes_all or takes_simple:
            self.consulted.append(attributes)

    def _visit_function(self, function: Any, is_step: bool = False) -> None:
        context = Context(Kind.ARGUMENT, "")
        if isinstance(function, functools.partial):
            self._visit_function(function.func, is_step)
            # Its positional arguments are a tuple that cannot be replaced.
            given = {f"arg{at}": value for at, value in enumerate(function.args)}
            self._deferred.append(lambda: self._hold(given, "", context))
            self._deferred.append(lambda: self._hold(function.keywords, "", context))
        elif isinstance(function, types.MethodType):
            self._visit_function(function.__func__, is_step)
            self._deferred.append(lambda: self._hold({"self": function.__self__}, "", context))
        elif not isinstance(function, types.FunctionType):
            self._deferred.append(lambda: self._hold({"self": function}, "", context))
        else:
            self._visit_code(inspect.unwrap(function), is_step)

    def _visit_code(self, function: Any, is_step: bool) -> None:
        code = getattr(function, "__code__", None)
        self.key.append(code)
        if code is None or not (is_step or scope.is_own_code(function)):
            return
        names, context = scope.names_in(code), Context(Kind.ARGUMENT, "")
        self._names += [name for name in names if name not in self._names]

        def visit_variables() -> None:
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
                self._hold(scope.CellStore(name, cell), "", context)
            self._hold(function.__globals__, "", context, names)

        self._deferred.append(visit_variables)

    def _visit_optimizer(self, optimizer: optim.Optimizer, name: str) -> None:
        context = Context(Kind.ATTRIBUTE, name)
        self.consulted += [optimizer.param_groups, optimizer.state, *optimizer.state.values()]
        for at, group in enumerate(optimizer.param_groups):
            prefix = f"{name}.param_groups.{at}."
            self._hold(group["params"], f"{prefix}params.", context).is_settled = True
            self._hold(group, prefix, context, [key for key in group if key != "params"])
        context = context._replace(kind=Kind.OPTIMIZER_STATE)
        for group in optimizer.param_groups:
            for parameter in group["params"]:
                found = self.tensors[self.tensor_numbers[id(parameter)]]
                found.context = found.context._replace(kind=Kind.PARAMETER)
                existing = optimizer.state.get(parameter)
                state = existing or optimizers.first_state(optimizer, group, parameter)
                prefix = f"{name}.state.{self.short_name(found.name)}."
                holder = self._hold(state, prefix, context, sorted(state, key=str))
                holder.watched, holder.owner, holder.is_new = (
                    None,
                    (optimizer, parameter),
                    not existing,
                )

    def _visit_gradients(self) -> None:
        for number, found in enumerate(list(self.tensors)):
            tensor = found.tensor
            self.key.append(tensor.requires_grad)
            if tensor.requires_grad and tensor.is_leaf and tensor.grad is not None:
                self._visit_tensor(tensor.grad, f"{found.name}.grad", Context(Kind.GRADIENT, ""))
                self.gradients[number] = self.tensor_numbers[id(tensor.grad)]
        self.key.append(tuple(self.gradients))

    def short_name(self, name: str) -> str:
        """The tensors of the only model are named as in its `state_dict()`."""
        owners = self._owners_of_tensors
        return name.removeprefix(f"{owners[0]}.") if len(owners) == 1 else name

    @functools.cached_property
    def _owners_of_tensors(self) -> list[str]:
        return [
            name for name, module in self.modules if next(module.parameters(), None) is not None
        ]

    def _name_tensors(self) -> None:
        distinct = Distinct()
        for found in self.tensors:
            found.name = distinct(self.short_name(found.name))
        self.numbers = [
            number._replace(name=distinct(f"{number.name}:number")) for number in self.numbers
        ]
