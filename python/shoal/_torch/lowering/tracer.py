"""Turns ATen ops on fake tensors into StableHLO, and follows their writes and views."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..._user_code import refusal
from .. import private
from ..eager import outside_trace
from ..recording.on_cuda import laid_out_as_by_cudnn
from ..state.stand_ins import Layout
from ..trees import as_list, each_instance
from . import hlo, random, shapes, text
from .cells import Cell, View, attach, cell_of
from .hlo import Number, Value
from .table import LOWERINGS, UPDATES, literal

aten = torch.ops.aten
COMPOSITE = private.DispatchKey.CompositeImplicitAutograd
FAKE = private.FakeTensorMode(allow_non_fake_inputs=True, allow_fallback_kernels=False)
# The arguments that an op writes although its schema does not say so.
_HIDDEN_WRITES = {"native_batch_norm": (3, 4)}
# Their fake kernels give other shapes than the real ones.
_MISJUDGED = frozenset({"multilabel_margin_loss_forward"})
_FOREACH_NAMES = {"norm": "linalg_vector_norm", "maximum": "clamp_min", "minimum": "clamp_max"}

each_tensor = functools.partial(each_instance, torch.Tensor)


class Varying:
    """A Python number that is an argument of the program. PyTorch sees its present value."""

    value: Number

    @staticmethod
    def of(value: Number) -> "Varying":
        number: Varying = (_Float if isinstance(value.example, float) else _Int)(value.example)
        number.value = value
        return number


class _Float(Varying, float): ...


class _Int(Varying, int): ...


class Tracer(private.TorchDispatchMode):
    """Use it within `FAKE` and `text.writing()`. It is a mode only while an op is decomposed."""

    def __init__(self) -> None:
        super().__init__()
        self.function = text.current()
        # Gives all seeds, and the place of that of the op which is being lowered.
        self.find_seed: Callable[[], tuple[Value, int]] = lambda: (hlo.iota([1], 0), 0)
        self.draws = 0
        # Also those that keep their values, as under `pow_(1)`: other numbers would change them.
        self.written: set[Cell] = set()
        # While activations are being recomputed: the tensors that this has made.
        self.recomputed: set[Cell] | None = None

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def read(self, tensor: torch.Tensor) -> Value:
        return self.cell(tensor).read()

    def cell(self, tensor: torch.Tensor) -> Cell:
        return cell_of(tensor) or Cell(literal(tensor))

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        return self.run(op, args, kwargs or {})

    def replay(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any], out: Any) -> Any:
        """`run`, with tensors that need not be fake. Knowing the results makes it much faster."""
        name = name_of(op)
        is_direct = name in LOWERINGS or name in ("alias", "detach")
        if out is not None and is_direct and not op._schema.is_mutable:
            return self._apply(op, out, *_normalized(op, args, kwargs))
        if name in UPDATES:
            return self._update(op, *_normalized(op, args, kwargs))
        return self.run(op, *each_tensor(self._as_fake, (args, kwargs)))

    def _as_fake(self, tensor: torch.Tensor) -> torch.Tensor:
        if isinstance(tensor, private.FakeTensor) or not (cell := cell_of(tensor)):
            return tensor
        attach(fake := Layout.of(tensor).allocate(), cell)
        return fake

    def run(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if op.namespace in ("prim", "profiler"):
            return op(*args, **kwargs)
        if is_composite(op):
            with self:
                return op._op_dk(COMPOSITE, *args, **kwargs)
        args, kwargs = _normalized(op, args, kwargs)
        name = name_of(op)
        if name in _MISJUDGED:
            raise _unsupported(op)
        if name in UPDATES:
            return self._update(op, args, kwargs)
        if name.startswith("_foreach_"):
            return self._for_each(name.removeprefix("_foreach_"), args, kwargs)
        if torch.Tag.inplace_view in op.tags:
            return self._view_in_place(op, args, kwargs)
        out = op(*args, **kwargs)
        if op is aten.convolution.default and out.device.type == "cuda":
            out = laid_out_as_by_cudnn(out, args[0], args[1])
        return self._apply(op, out, args, kwargs)

    def _apply(self, op: Any, out: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if isinstance(first := next(iter(as_list(out)), None), torch.Tensor):
            self.function.is_on_gpu = first.device.type == "cuda"
        if op in (aten.lift_fresh.default, aten.lift_fresh_copy.default) and not cell_of(args[0]):
            attach(out, Cell(literal(args[0])))
        elif op.is_view:
            self._view(op, out, args, kwargs)
        elif _written_by(op, args, kwargs):
            kwargs = {key: value for key, value in kwargs.items() if key not in _outputs_of(op)}
            for tensor, value in zip(
                as_list(out), self._compute(op, out, args, kwargs), strict=True
            ):
                self._write(tensor, value)
        elif any(isinstance(each, torch.Tensor) for each in as_list(out)):
            for tensor, value in zip(
                as_list(out), self._compute(op, out, args, kwargs), strict=True
            ):
                if tensor is not None:
                    attach(tensor, Cell(value))
                    if self.recomputed is not None:
                        self.recomputed.add(self.cell(tensor))
        return out

    def _read_operand(self, operand: Any) -> Value:
        """A barrier keeps the compiler from merging a recomputation with the forward pass."""
        if isinstance(operand, Varying):
            return operand.value
        cell = self.cell(operand)
        value = cell.read()
        if self.recomputed is None or cell.root.is_weight or cell.root in self.recomputed:
            return value
        if not value.dtype.is_floating_point or not value.ndim:
            return value
        return hlo.pointwise("optimization_barrier", [value], value.dtype)

    def _read_operands(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return each_instance(torch.Tensor | Varying, self._read_operand, (args, kwargs))

    def _write(self, tensor: torch.Tensor, value: Value) -> None:
        cell = self.cell(tensor)
        if cell.read().shape == value.shape:
            cell.write(value)
            self.written.add(cell.root)
        else:
            # `out=` has resized it.
            attach(tensor, Cell(value))

    def _update(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        values, options = self._read_operands(args, kwargs)
        for at, new in UPDATES[name_of(op)](*values, **options).items():
            for tensor, value in zip(as_list(args[at]), as_list(new), strict=True):
                self._write(tensor, value.to(tensor.dtype).expand(tensor.shape))
        return args[0] if op._schema.returns else None

    def _compute(self, op: Any, out: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        name, plain = name_of(op), plain_name_of(op)
        if draw := random.DRAWS.get(name) or random.DRAWS.get(plain):
            values, options = self._read_operands(args, kwargs)
            return _conform(draw(random.Stream(self._start_stream), out, *values, **options), out)
        if plain not in LOWERINGS:
            return self._decompose(op, plain, out, args, kwargs)
        values, options = self._read_operands(args, kwargs)
        results = as_list(LOWERINGS[plain](out, *values, **options))
        hidden = _HIDDEN_WRITES.get(plain, ())
        for at, value in zip(hidden, results[len(results) - len(hidden) :], strict=True):
            if value is not None:
                self._write(args[at], value.to(args[at].dtype))
        return _conform(results[: len(results) - len(hidden)], out)

    def _start_stream(self) -> tuple[Value, int, int]:
        self.draws += 1
        return *self.find_seed(), self.draws

    def _decompose(
        self, op: Any, plain: str, out: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> list[Any]:
        """By PyTorch's own definition of the op in simpler ones."""
        if op.namespace == "aten" and op._schema.is_mutable:
            definition = getattr(aten, plain, None)
        else:
            definition = private.decomposition_table.get(op) or op.decompose
        with self:
            results = definition(*args, **kwargs) if definition else NotImplemented
        if results is NotImplemented:
            raise _unsupported(op)
        return _conform(each_tensor(self.read, as_list(results)), out)

    def _view(self, op: Any, out: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        name, base, rest = name_of(op), self.cell(args[0]), args[1:]
        if name in ("alias", "detach"):
            attach(out, base)
            return
        if name not in LOWERINGS and name != "as_strided":
            raise _unsupported(op)
        # Copies of the layouts, which in-place views would change.
        before, after = args[0], out
        if isinstance(as_list(out)[0] if as_list(out) else None, private.FakeTensor):
            with outside_trace():
                before, after = each_tensor(_layout_of, (before, after))
        last: list[Any] = [None, None]

        def take(at: int, value: Value) -> Any:
            if last[0] is not value:
                if name == "as_strided":
                    last[:] = value, [shapes.strided(value, before, after)]
                else:
                    last[:] = value, as_list(LOWERINGS[name](after, value, *rest, **kwargs))
            return last[1][at]

        for at, tensor in enumerate(as_list(out)):
            own = functools.partial(take, at)
            put = functools.partial(shapes.write_through, name, rest, own)
            attach(tensor, View(base, own, put))

    def _view_in_place(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        name = op._opname[:-1]
        if name not in LOWERINGS and name != "as_strided":
            raise _unsupported(op)
        with self:
            view = getattr(aten, name)(*args, **kwargs)
        attach(args[0], self.cell(view))
        return op(*args, **kwargs)

    def _for_each(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        plain = name.removesuffix("_")
        packet = getattr(aten, _FOREACH_NAMES.get(plain, plain) + name[len(plain) :])
        count = next(len(each) for each in args if isinstance(each, Sequence))
        results = []
        for at in range(count):
            own = [each[at] if isinstance(each, Sequence) else each for each in args]
            more = kwargs | (
                {"value": own.pop()} if name.startswith("addc") and len(own) == 4 else {}
            )
            # Not through the dispatcher, which would take a Varying for its present value.
            overload = private.choose_overload(packet._qualified_op_name, *own, **more)
            results.append(self.run(getattr(packet, overload), own, more))
        return results if plain == name else None


@functools.cache
def name_of(op: Any) -> str:
    name: str = op._opname
    return name if op.namespace in ("aten", "prims") else f"{op.namespace}::{name}"


def plain_name_of(op: Any) -> str:
    """That of its form that does not write in place."""
    name = name_of(op)
    return name[:-1] if name.endswith("_") and not name.endswith("__") else name


def _unsupported(op: Any) -> Exception:
    return refusal(f"Shoal has no lowering for {op}")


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


def with_defaults(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """The dispatcher leaves out arguments that equal their defaults."""
    positional, keywords = _defaults_of(op)
    given = [*args, *positional[len(args) :]]
    while len(given) > len(args) and given[-1] is None:
        given.pop()
    return tuple(given), keywords | kwargs


def _normalized(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    args, kwargs = with_defaults(op, args, kwargs)
    if name_of(op) == "linalg_vector_norm" and len(args) > 2 and args[2]:
        # PyTorch's fake kernel keeps a dimension of size 1 that is counted from the end.
        args = (*args[:2], [dim % max(args[0].dim(), 1) for dim in args[2]], *args[3:])
    return args, kwargs


@functools.cache
def is_composite(op: Any) -> bool:
    """Autograd takes these apart before they come to a mode, unless it is out of the way."""
    if op.namespace == "prim":
        return False
    return bool(private.has_kernel(op.name(), COMPOSITE))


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
