"""Turns each ATen op that the step runs, forward and backward, into StableHLO as it comes.

The step runs on PyTorch's fake tensors, which have shapes and no data. So autograd, autocast and
the optimizers all work as they do in eager mode, and any error is raised at the user's line.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch._subclasses.fake_tensor import (
    DataDependentOutputException,
    DynamicOutputShapeException,
    FakeTensor,
    UnsupportedOperatorException,
)
from torch.utils._python_dispatch import TorchDispatchMode

from .._user_code import Place, current_place, refusal
from .cells import Cell, View, attach, cell_of
from .eager import outside_trace
from .lowering import hlo, random, shapes, text
from .lowering.hlo import Value
from .lowering.table import LOWERINGS, literal
from .on_cuda import laid_out_as_by_cudnn
from .recipes import Guard, Numbers, Recipe

aten = torch.ops.aten
RANDOM_KEY = "random_key"

_NEEDS_VALUE = (
    "the step needs a tensor's value in Python, which is not known when it is compiled; use "
    "torch.where in place of a branch, return what you want to print or keep (`.item()` works), or "
    "move this out of the step"
)
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_INDEXING = frozenset({"index", "index_put", "index_put_", "_index_put_impl_"})
# The arguments that an op writes although its schema does not say so.
_HIDDEN_WRITES = {"native_batch_norm": (3, 4)}


class Tracer(TorchDispatchMode):
    def __init__(self, numbers: Numbers) -> None:
        super().__init__()
        self.function = text.current()
        self.random_key: Value | None = None
        self.guards: dict[Any, Guard] = {}
        # Real tensors that the step found by itself, and that are now constants.
        self.constants: list[torch.Tensor] = []
        # From the id of a real tensor to the one that stands for it.
        self.stand_ins: dict[int, torch.Tensor] = {}
        # The GPU that the step has used so far.
        self.gpu: torch.device | None = None
        self._numbers = numbers
        self._recipes: dict[text.Name, Recipe] = {}
        self._uniform: set[text.Name] = set()
        # While activations are being recomputed: the tensors that this has made.
        self._recomputed: set[Cell] | None = None
        self._forward_places: dict[int, Place | None] = {}

    def read(self, tensor: torch.Tensor) -> Value:
        return self.cell(tensor).read()

    def cell(self, tensor: torch.Tensor) -> Cell:
        if cell := cell_of(tensor):
            return cell
        if isinstance(tensor, FakeTensor):
            raise refusal("this tensor is left over from an earlier trace, and has no values")
        if tensor.requires_grad or tensor.is_meta:
            raise refusal(
                "the step uses a parameter that it was not given; pass its module as an argument"
            )
        self.constants.append(tensor)
        return Cell(self._literal(tensor))

    def teach(self, value: Value, recipe: Recipe) -> None:
        self._recipes.setdefault(value.name, recipe)

    def is_constant(self, tensor: torch.Tensor) -> bool:
        recipe = self._recipes.get(self.read(tensor).name)
        return recipe is not None and not recipe.reads_numbers

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if op.namespace in ("prim", "profiler"):
            return op(*args, **kwargs)
        self._locate()
        args, kwargs = each_tensor(lambda t: self.stand_ins.get(id(t), t), (args, kwargs))
        if op.namespace in ("c10d", "_c10d_functional"):
            raise refusal("write the step for one device, without torch.distributed or DDP")
        if op is aten._local_scalar_dense.default:
            return self._evaluate(op, args, kwargs)
        # Autograd takes these apart before they come here, unless it is out of the way.
        if _is_composite(op):
            with self:
                return op._op_dk(_COMPOSITE, *args, **kwargs)
        args, kwargs = _with_defaults(op, args, kwargs)
        name = _name_of(op)
        if name in _INDEXING:
            args = (args[0], self._without_known_masks(args[1]), *args[2:])
        if name.startswith("_foreach_"):
            return self._for_each(name.removeprefix("_foreach_"), args, kwargs)
        if torch.Tag.inplace_view in op.tags:
            return self._view_in_place(op, args, kwargs)
        try:
            return self._run(op, args, kwargs)
        except (DataDependentOutputException, DynamicOutputShapeException):
            return self._evaluate(op, args, kwargs)
        except UnsupportedOperatorException:
            raise _unsupported(op) from None

    def note_device(self, device: torch.device) -> None:
        if device.type == "cuda":
            self.gpu = self.gpu or device
        if device.type not in ("cpu", "meta") and device != self.gpu:
            raise refusal(f"this puts a tensor on {device}; a step uses the CPU and one NVIDIA GPU")

    def _locate(self) -> None:
        """A backward op gets the line of its forward op."""
        node = torch._C._current_autograd_node()
        place = node and self._forward_places.get(node._sequence_nr())
        self.function.place = place or current_place()
        if node is None or not torch.is_grad_enabled():
            self._recomputed = None
        elif self._recomputed is None:
            self._recomputed = set()
        if node is None:
            last = torch._C._autograd._get_sequence_nr() - 1
            self._forward_places.setdefault(last, self.function.place)

    def _run(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        written = _written_by(op, args, kwargs)
        if not all(isinstance(tensor, FakeTensor) for tensor in written):
            raise refusal("the step changes a tensor that it was not given; pass it as an argument")
        try:
            out = op(*args, **kwargs)
        except RuntimeError as error:
            if type(error) is RuntimeError and (reason := self._explain_devices(op, args)):
                raise refusal(reason) from None
            raise
        if isinstance(first := next(iter(as_list(out)), None), torch.Tensor):
            self.note_device(device := first.device)
            self.function.is_on_gpu = device.type == "cuda"
        if op is aten.convolution.default and self.function.is_on_gpu:
            out = laid_out_as_by_cudnn(out, args[0], args[1])
        if op in (aten.lift_fresh.default, aten.lift_fresh_copy.default) and not cell_of(args[0]):
            attach(out, Cell(self._literal(args[0])))
        elif op.is_view:
            self._view(op, out, args, kwargs)
        elif written:
            kwargs = {key: value for key, value in kwargs.items() if key not in _outputs_of(op)}
            values = self._compute(op, out, args, kwargs)
            for tensor, value in zip(as_list(out), values, strict=True):
                self._write(tensor, value)
        elif any(isinstance(each, torch.Tensor) for each in as_list(out)):
            for tensor, value in zip(
                as_list(out), self._compute(op, out, args, kwargs), strict=True
            ):
                if tensor is not None:
                    attach(tensor, Cell(value, origin=_origin_of(args)))
                    if self._recomputed is not None:
                        self._recomputed.add(self.cell(tensor))
        return out

    def _explain_devices(self, op: Any, args: Sequence[Any]) -> str | None:
        operands: list[torch.Tensor] = []
        each_tensor(operands.append, args)
        on_cpu = [each for each in operands if each.device.type == "cpu" and each.dim()]
        on_gpu = [each for each in operands if each.device.type == "cuda"]
        if not on_cpu or not on_gpu:
            return None
        left, right = (self.cell(each[0]).root.origin or "a tensor" for each in (on_cpu, on_gpu))
        return (
            f"{left} is on the CPU, but {op._opname} also takes {right}, which is on {self.gpu}; "
            f'move the first with .to("{self.gpu}")'
        )

    def _read_operand(self, tensor: torch.Tensor) -> Value:
        """A barrier keeps the compiler from merging a recomputation with the forward pass."""
        cell = self.cell(tensor)
        value = cell.read()
        if self._recomputed is None or cell.root.is_weight or value.name in self._recipes:
            return value
        if cell.root in self._recomputed or not value.dtype.is_floating_point:
            return value
        return hlo.pointwise("optimization_barrier", [value], value.dtype)

    def _write(self, tensor: torch.Tensor, value: Value) -> None:
        cell = self.cell(tensor)
        if cell.read().shape == value.shape:
            cell.write(value)
        else:
            # `out=` has resized it.
            attach(tensor, Cell(value))

    def _compute(self, op: Any, out: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        name = _name_of(op)
        plain = name[:-1] if name.endswith("_") and not name.endswith("__") else name
        arguments = each_tensor(self._read_operand, (args, kwargs))
        if draw := random.DRAWS.get(name) or random.DRAWS.get(plain):
            values = _conform(
                draw(random.Stream(self._next_number), out, *arguments[0], **arguments[1]), out
            )
            if plain in ("rand", "rand_like"):
                self._uniform.add(values[0].name)
            return values
        if plain == "lt" and self._is_uniform_below_zero(*arguments[0]):
            return [self._literal_false(out)]
        if plain not in LOWERINGS:
            return self._decompose(op, plain, out, args, kwargs)
        results = as_list(LOWERINGS[plain](out, *arguments[0], **arguments[1]))
        hidden = _HIDDEN_WRITES.get(plain, ())
        for at, value in zip(hidden, results[len(results) - len(hidden) :], strict=True):
            if value is not None:
                self._write(args[at], value.to(args[at].dtype))
        values = _conform(results[: len(results) - len(hidden)], out)
        if not _outputs_of(op):
            self._note_recipes(op, arguments, values, isinstance(out, Sequence))
        return values

    def _decompose(
        self, op: Any, plain: str, out: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> list[Any]:
        """By PyTorch's own definition of the op in simpler ones."""
        if op.namespace == "aten" and op._schema.is_mutable:
            definition = getattr(aten, plain, None)
        else:
            definition = decomposition_table.get(op) or op.decompose
        with self:
            results = definition(*args, **kwargs) if definition else NotImplemented
        if results is NotImplemented:
            raise _unsupported(op)
        return _conform(each_tensor(self.read, as_list(results)), out)

    def _view(self, op: Any, out: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        name, base, rest = _name_of(op), self.cell(args[0]), args[1:]
        if name in ("alias", "detach"):
            attach(out, base)
            return
        if name not in LOWERINGS and name != "as_strided":
            raise _unsupported(op)
        # Copies of the layouts, which in-place views would change.
        with outside_trace():
            before, after = each_tensor(_layout_of, (args[0], out))
        last: list[Any] = [None, None]

        def take(at: int, value: Value) -> Any:
            if last[0] is not value:
                if name == "as_strided":
                    last[:] = value, [shapes.strided(value, before, after)]
                else:
                    last[:] = value, as_list(LOWERINGS[name](after, value, *rest, **kwargs))
                    self._note_recipes(
                        op, ((value, *rest), kwargs), last[1], isinstance(after, Sequence)
                    )
            return last[1][at]

        for at, tensor in enumerate(as_list(out)):
            own = functools.partial(take, at)
            attach(
                tensor, View(base, own, functools.partial(shapes.write_through, name, rest, own))
            )

    def _view_in_place(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        name = op._opname[:-1]
        if name not in LOWERINGS and name != "as_strided":
            raise _unsupported(op)
        with self:
            view = getattr(aten, name)(*args, **kwargs)
        attach(args[0], self.cell(view))
        return op(*args, **kwargs)

    def _for_each(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        renamed = {"norm": "linalg_vector_norm", "maximum": "clamp_min", "minimum": "clamp_max"}
        plain = name.removesuffix("_")
        op = getattr(aten, renamed.get(plain, plain) + name[len(plain) :])
        count = next(len(each) for each in args if isinstance(each, Sequence))
        results = []
        with self:
            for at in range(count):
                own = [each[at] if isinstance(each, Sequence) else each for each in args]
                more = {"value": own.pop()} if name.startswith("addc") and len(own) == 4 else {}
                results.append(op(*own, **kwargs, **more))
        return results if plain == name else None

    def _next_number(self) -> tuple[Value, int]:
        if self.random_key is None:
            self.random_key = Value(
                self.function.add_argument(text.Type((2,), torch.int64), RANDOM_KEY)
            )
        # Activation checkpointing rewinds this generator, and so gets the same mask again.
        with outside_trace():
            number = int(torch.randint(1 << 62, ()))
        return self.random_key, number

    def _is_uniform_below_zero(self, x: Value, bound: Any) -> bool:
        """LayerDrop branches on `torch.rand([]) < p`, which is never true where it is off."""
        return x.name in self._uniform and isinstance(bound, int | float) and bound <= 0

    def _literal_false(self, out: torch.Tensor) -> Value:
        with outside_trace():
            return self._literal(torch.zeros((), dtype=out.dtype).expand(out.shape))

    def _literal(self, tensor: torch.Tensor) -> Value:
        value = literal(tensor)
        with outside_trace():
            self.teach(value, Recipe.of_literal(tensor.detach().clone()))
        return value

    def _recipes_for(self, arguments: Any) -> Any:
        try:
            return each_instance(Value, lambda value: self._recipes[value.name], arguments)
        except KeyError:
            return None

    def _note_recipes(self, op: Any, arguments: Any, values: list[Any], is_list: bool) -> None:
        if (recipes := self._recipes_for(arguments)) is not None:
            for at, value in enumerate(values):
                if value is not None:
                    self.teach(value, Recipe.of_op(op, recipes, at if is_list else None))

    def _evaluate(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """An op whose result, or its shape, depends on values. Possible only if those are known."""
        arguments = each_tensor(self.read, (args, kwargs))
        recipes = self._recipes_for(arguments)
        recipe = recipes and Recipe.of_op(op, recipes)
        if op is aten._local_scalar_dense.default and recipe:
            seen = recipe.evaluate(self._numbers)
            if recipe.reads_numbers:
                self.guards.setdefault(arguments[0][0].name, Guard(recipe, seen))
            return seen
        if recipe and not recipe.reads_numbers:
            with self:
                return each_tensor(aten.lift_fresh.default, recipe.evaluate(self._numbers))
        if torch.Tag.dynamic_output_shape not in op.tags:
            raise refusal(_NEEDS_VALUE)
        raise refusal(
            f"the shape of what {op._opname} gives depends on the data, and shapes must be static; "
            "in place of a mask or nonzero(), use torch.where or masked_fill"
        )

    def _without_known_masks(self, indices: Sequence[Any]) -> list[Any]:
        places: list[Any] = []
        with self:
            for index in indices:
                is_mask = index is not None and index.dtype in (torch.bool, torch.uint8)
                places += (
                    index.nonzero().unbind(1) if is_mask and self.is_constant(index) else [index]
                )
        return places


def _name_of(op: Any) -> str:
    name: str = op._opname
    return name if op.namespace in ("aten", "prims") else f"{op.namespace}::{name}"


def _origin_of(args: Sequence[Any]) -> str:
    cell = cell_of(args[0]) if args and isinstance(args[0], FakeTensor) else None
    origin = cell.root.origin if cell else ""
    return origin and "a tensor made from " + origin.removeprefix("a tensor made from ")


def _unsupported(op: Any) -> Exception:
    return refusal(f"Shoal has no lowering for {op}; write this with other ops")


def _layout_of(tensor: torch.Tensor) -> torch.Tensor:
    storage = torch.empty(tensor.untyped_storage().nbytes(), dtype=tensor.dtype, device="meta")
    return storage.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


@functools.cache
def _defaults_of(op: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    arguments = op._schema.arguments
    keywords = {each.name: each.default_value for each in arguments if each.kwarg_only}
    return (
        tuple(each.default_value for each in arguments if not each.kwarg_only),
        {name: value for name, value in keywords.items() if value is not None},
    )


def _with_defaults(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """The dispatcher leaves out arguments that equal their defaults."""
    positional, keywords = _defaults_of(op)
    given = [*args, *positional[len(args) :]]
    while len(given) > len(args) and given[-1] is None:
        given.pop()
    return tuple(given), keywords | kwargs


@functools.cache
def _is_composite(op: Any) -> bool:
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), _COMPOSITE))


@functools.cache
def _outputs_of(op: Any) -> frozenset[str]:
    return frozenset(argument.name for argument in op._schema.arguments if argument.is_out)


def _written_by(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    if not op._schema.is_mutable:
        return []
    written = [kwargs[name] for name in _outputs_of(op)] or [args[0]]
    declared = [a for a in op._schema.arguments if a.alias_info and a.alias_info.is_write]
    if len(declared) != len(written) or len(op._schema.returns) != len(written):
        raise _unsupported(op)
    return written


def _conform(results: Any, out: Any) -> list[Any]:
    """Gives each value the type and shape that PyTorch gave its tensor."""
    return [
        None
        if tensor is None
        else hlo.full(0 if value is None else value, tensor.shape, tensor.dtype)
        for value, tensor in zip(as_list(results), as_list(out), strict=True)
    ]


def as_list(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple | list) else [results]


def each_instance(kind: type, function: Callable[[Any], Any], tree: Any) -> Any:
    """Many times faster than PyTorch's pytrees, for the few containers that ops take."""
    if isinstance(tree, kind):
        return function(tree)
    if type(tree) in (list, tuple):
        return type(tree)([each_instance(kind, function, item) for item in tree])
    if type(tree) is dict:
        return {key: each_instance(kind, function, item) for key, item in tree.items()}
    return tree


each_tensor = functools.partial(each_instance, torch.Tensor)
