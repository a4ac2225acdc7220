"""Runs a step's Python on stand-ins, and records the ATen ops that it asks for."""

import contextlib
import math
import sys
import weakref
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any

import torch
from torch import Tensor

from ..._user_code import current_place, refusal
from .. import private
from ..lowering.tracer import COMPOSITE, is_composite, name_of, plain_name_of
from ..state import lazy, memory, stand_ins
from ..state.stand_ins import Layout, Unfilled, current, reinterpret
from ..trees import each_instance, instances
from . import on_cuda, specs
from .checks import is_mask
from .cones import cone_of
from .optimizers import HYPERPARAMETERS
from .positions import refuse_if_positional
from .python_level import PythonLevel
from .reader import Reader
from .record import SEED_LIMIT, Check, Literal, Node, Ref, Slot, StaleError
from .replacements import REPLACEMENTS, plain_kernels
from .session import Session
from .specs import Kind, Output, Spec

aten = torch.ops.aten
_INDEXING = frozenset({"index", "index_put", "_index_put_impl"})
_LEAST_INT, _MOST_INT = -(1 << 63), (1 << 63) - 1
_SHARED = "writes memory that NumPy shares"
_MOST_SPECS = 100_000
_specs: dict[Any, Spec] = {}


class _NotRecordableError(Exception):
    """A tensor is of a kind that no program takes."""


class Recorder(private.TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, session: Session, code: CodeType | None) -> None:
        super().__init__()
        self.session, self.fuser = session, session.fuser
        self.python_level = PythonLevel(self, code)
        self._reader = Reader(session, self._identify)
        self.look, self.make_real = self._reader.look, self._reader.make_real
        self.reopen = session.reopen
        self.draws_eagerly = self._indexes_by_mask = False
        # The GPU that the step has used so far.
        self.gpu: torch.device | None = None
        # Storages that NumPy can write at any moment.
        self._exposed: dict[int, torch.UntypedStorage] = {}
        self._forward_nodes: dict[int, Node] = {}
        handlers = {
            aten.alias.default: self._alias,
            aten.detach.default: self._alias,
            aten.as_strided.default: self._as_strided,
            aten.lift_fresh.default: self._lift,
            aten.lift_fresh_copy.default: self._lift,
            aten.record_stream.default: lambda *_: None,
            aten.select.int: self._slice,
            aten.slice.Tensor: self._slice,
            aten._is_all_true.default: self._assume,
        }
        # By the op's id, since its hash is written in Python.
        self._handlers: dict[int, Any] = {id(op): handler for op, handler in handlers.items()}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            enter = stack.enter_context
            stack.callback(private.set_lifts_only_on_cpu, private.lifts_only_on_cpu())
            private.set_lifts_only_on_cpu(True)
            # The cache of an autocast around the call would keep stand-ins alive.
            torch.clear_autocast_cache()
            stack.callback(torch.clear_autocast_cache)
            enter(plain_kernels())
            if "torch._dynamo" in sys.modules:
                # What the step would have PyTorch compile is ours to record.
                enter(torch.compiler.set_stance("force_eager"))
            enter(torch.autograd.set_multithreading_enabled(False))
            stack.callback(setattr, current, "recorder", None)
            current.recorder = self
            enter(self.fuser.watching())
            enter(self)
            enter(self.python_level.in_backward_passes())
            enter(self.python_level)
            yield

    def expose(self, tensor: Tensor) -> None:
        with private.functions_off():
            storage = tensor.untyped_storage()
        self._exposed[storage._cdata] = storage

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if types and any(
            kind.__torch_dispatch__ is not Tensor.__torch_dispatch__ for kind in types
        ):
            return NotImplemented
        with private.functions_off():
            handler = self._handlers.get(id(op))
            if handler is None:
                handler = self._handlers[id(op)] = self._choose_handler(op)
            if self._exposed and self._touches_exposed(args, kwargs):
                if op.is_view or op._schema.is_mutable:
                    return self._reader.run_eagerly(op, args, kwargs, _SHARED, Spec())
                args, kwargs = each_instance(Tensor, self._copy_if_exposed, (args, kwargs))
            while True:
                try:
                    return handler(op, args, kwargs)
                except StaleError:
                    self.session.end_program("uses a tensor that overlaps one that was written")
                except _NotRecordableError as error:
                    return self._reader.run_eagerly(op, args, kwargs, str(error), Spec())

    def _choose_handler(self, op: Any) -> Any:
        if isinstance(op, private.HigherOrderOperator):
            raise refusal(f"Shoal cannot run {op.name()}; write this with plain ops")
        if op.namespace in ("c10d", "_c10d_functional"):
            raise refusal("write the step for one device, without torch.distributed or DDP")
        if op.namespace in ("prim", "profiler"):
            return lambda op, args, kwargs: op(*args, **kwargs)
        return self._decompose if is_composite(op) else self._record

    def _touches_exposed(self, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
        return any(map(self._is_exposed, instances(Tensor, (args, kwargs))))

    def _is_exposed(self, tensor: Tensor) -> bool:
        return tensor.layout == torch.strided and tensor.untyped_storage()._cdata in self._exposed

    def _copy_if_exposed(self, tensor: Tensor) -> Tensor:
        return tensor.clone() if self._is_exposed(tensor) else tensor

    def _decompose(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        replacement = REPLACEMENTS.get(name_of(op))
        with self:
            if replacement:
                return replacement(*args, **kwargs)
            return op._op_dk(COMPOSITE, *args, **kwargs)

    def _identify(self, tensor: Tensor) -> int:
        session = self.session
        if type(tensor) is not Unfilled and (tensor.layout != torch.strided or tensor.is_nested):
            raise _NotRecordableError("uses a sparse or nested tensor")
        id = session.record.find(tensor)
        if id is not None:
            return id
        if lazy.resident_of(tensor):
            session.reopen(tensor)
        if tensor.dtype not in memory.NUMPY_DTYPES or tensor.is_neg() or tensor.is_meta:
            if tensor.is_meta:
                raise refusal(
                    f"{session.name_of(tensor)} is abstract: it has a shape but no values. "
                    "Give it some, or `load` a checkpoint that holds it"
                )
            raise _NotRecordableError(f"uses a tensor of {tensor.dtype}")
        self._note_device(tensor.device, tensor)
        return session.add_source(tensor)

    def _note_device(self, device: torch.device, tensor: Tensor | None = None) -> None:
        if device.type == "cuda" and self.gpu is None:
            self.gpu, self._first_on_gpu = device, tensor
        if device.type != "cpu" and device != self.gpu:
            name_of = self.session.name_of
            other = f"{name_of(self._first_on_gpu)} is on {self.gpu}, but " if self.gpu else ""
            raise refusal(
                f"{other}{name_of(tensor)} is on {device}; a step uses the CPU and one NVIDIA GPU"
            )

    def _alias(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Tensor:
        tensor = args[0]
        self._identify(tensor)
        return self._adopt(reinterpret(tensor, tensor.size(), tensor.stride(), 0))

    def _adopt(self, tensor: Tensor) -> Tensor:
        tensor.__class__ = Unfilled
        self.session.record.stand_ins.append(weakref.ref(tensor))
        return tensor

    def _as_strided(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """The record counts the offset from the tensor's own."""
        offset = 0 if len(args) < 4 or args[3] is None else args[3] - args[0].storage_offset()
        return self._record(op, (*args[:3], offset), kwargs, args)

    def _slice(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Rows of a data set are an input of their own, so that other rows need no new program."""
        tensor = args[0]
        if not any(args[1:2]) and self.session.is_data_set(tensor):
            return op(*args, **kwargs)
        return self._record(op, args, kwargs)

    def _lift(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        tensor = args[0]
        if not tensor.untyped_storage().resizable():
            self.expose(tensor)
        if not tensor.is_cpu or tensor.dtype not in memory.NUMPY_DTYPES or self._is_exposed(tensor):
            return op(*args, **kwargs)
        if self.session.record.buffer_of(tensor):
            return self._record(aten.clone.default, args, kwargs)
        record, layout = self.session.record, Layout.of(tensor)
        node = record.node.children.get(key := (op, layout))
        if node is None:
            arguments: Any = (Slot(len(record.numbers)),), {}
            node = Node(aten.clone.default, arguments, Spec(Output(Kind.FRESH, layout)))
            record.branch(key, node)
        record.numbers.append(Literal(tensor))
        record.append(node)
        return self._make_results(node, [])

    def _assume(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Tensor:
        """PyTorch asks this only in order to raise, which a check of the record does as well."""
        self._record(op, args, kwargs)
        return self._lift(aten.lift_fresh.default, [torch.tensor(True, device="cpu")], {})

    def _encode(
        self, values: Any, key: list[Any], tensors: list[Tensor], numbers: list[Any] | None
    ) -> None:
        """`numbers` gets those that may vary, if the op takes any."""
        for value in values:
            kind = type(value)
            if kind is Unfilled or isinstance(value, Tensor):
                key.append(self._identify(value))
                tensors.append(value)
            elif kind is list or kind is tuple:
                key.append(-1 - len(value))
                if (
                    value
                    and type(value[0]) is int
                    and not (numbers is not None and self._is_foreach)
                ):
                    key.append(tuple(value))
                else:
                    self._encode(value, key, tensors, numbers)
            elif numbers is not None and (
                kind is float or (kind is int and _LEAST_INT <= value <= _MOST_INT)
            ):
                key.append(kind)
                numbers.append(value)
            elif kind is not torch.Generator:
                key.append((kind, value.hex() if kind is float else value))

    def _record(
        self, op: Any, args: Sequence[Any], kwargs: dict[str, Any], original: Any = None
    ) -> Any:
        session = self.session
        key: list[Any] = [id(op)]
        tensors: list[Tensor] = []
        name = op.__name__
        takes_numbers = specs.takes_numbers(name) and op.namespace == "aten"
        numbers: list[Any] | None = [] if takes_numbers else None
        self._is_foreach = numbers is not None and name.startswith("_foreach_")
        self._encode(args, key, tensors, numbers)
        if kwargs:
            if (device := kwargs.get("device")) and device.type == "cpu":
                # A real tensor drops the index of "cpu:0", and a fake one would not.
                kwargs = kwargs | {"device": torch.device("cpu")}
            key += kwargs
            self._encode(kwargs.values(), key, tensors, numbers)
        backward = private.autograd_node()
        is_recomputed = backward is not None and torch.is_grad_enabled()
        tf32_kinds = on_cuda.tf32_kinds() if self.gpu else ()
        whole_key = *key, is_recomputed, tf32_kinds

        record = session.record
        node = record.node.children.get(whole_key)
        if node is None:
            node = self._make_node(op, args, kwargs, tensors, numbers is not None)
            if node.spec.obstacle or self._draws_eagerly(node):
                return self._run_otherwise(node, original or args, kwargs)
            forward = backward and self._forward_nodes.get(backward._sequence_nr())
            node.place = (forward and forward.place) or current_place()
            node.is_recomputed, node.tf32_kinds = is_recomputed, tf32_kinds
            # A backward pass repeats indices that have been checked.
            for at, bounds in node.spec.checks if backward is None else ():
                cone = cone_of(record, [node.ids[at]])
                node.checks.append(Check(node.ids[at], bounds, node.place, cone))
            if session.has_peers and backward is None and not self._indexes_by_mask:
                refuse_if_positional(session, node, args)
            record.branch(whole_key, node)
        for check in node.checks:
            if check.cone:
                session.check(check)
        if numbers:
            if name.startswith("_fused_"):
                self._note_hyperparameters(args[0][0], kwargs)
            elif self.fuser.is_stepping and "pow" not in name:
                slots = enumerate(numbers, len(record.numbers))
                record.changing += [slot for slot, number in slots if type(number) is float]
            record.numbers += numbers
        if node.spec.draws:
            self._draw_seed(
                kwargs.get("generator") or next(iter(instances(torch.Generator, [*args])), None)
            )
        record.append(node)
        if backward is None:
            self._forward_nodes.setdefault(private.next_autograd_number() - 1, node)
        else:
            session.forward_start = len(record.stand_ins)
        return self._make_results(node, tensors)

    def _make_node(
        self, op: Any, args: Any, kwargs: Any, tensors: list[Tensor], takes_numbers: bool
    ) -> Node:
        record = self.session.record
        ids = [self._identify(tensor) for tensor in tensors]
        layouts = [record.layouts[id] for id in ids]
        remaining, slots = iter(ids), [len(record.numbers)]
        outline: list[Any] = [op, torch.get_default_dtype(), *kwargs, *layouts]

        def encode(value: Any, may_vary: bool) -> Any:
            kind = type(value)
            if isinstance(value, Tensor):
                outline.append(Tensor)
                return Ref(next(remaining))
            if kind is list or kind is tuple:
                outline.append(len(value))
                are_sizes = bool(value) and type(value[0]) is int and not self._is_foreach
                return [encode(each, may_vary and not are_sizes) for each in value]
            if may_vary and (kind is float or (kind is int and _LEAST_INT <= value <= _MOST_INT)):
                outline.append(kind)
                slots[0] += 1
                return Slot(slots[0] - 1)
            value = None if kind is torch.Generator else value
            outline.append((kind, repr(value)))
            return value

        arguments = (
            tuple(encode(each, takes_numbers) for each in args),
            {name: encode(each, takes_numbers) for name, each in kwargs.items()},
        )
        if (key := tuple(outline)) not in _specs:
            if len(_specs) > _MOST_SPECS:
                _specs.clear()
            args, kwargs = each_instance(torch.Generator, lambda _: None, (args, kwargs))
            _specs[key] = specs.infer(op, args, kwargs, layouts)
        node = Node(op, arguments, _specs[key])
        for layout in node.layouts if not node.spec.obstacle else ():
            self._note_device(layout.device)
        return node

    def _note_hyperparameters(self, parameter: Tensor, kwargs: dict[str, Any]) -> None:
        if group := self.fuser.group_of(parameter):
            names = [name for name, value in kwargs.items() if type(value) in (int, float)]
            for slot, name in enumerate(names, len(self.session.record.numbers)):
                if name in HYPERPARAMETERS:
                    self.session.hyperparameters[slot] = group, *HYPERPARAMETERS[name]

    def _draw_seed(self, generator: torch.Generator | None) -> None:
        """Recomputation rewinds the generator, and so gets the same seed again."""
        record = self.session.record
        device = generator.device if generator else "cpu"
        seed = int(torch.randint(SEED_LIMIT, (), generator=generator, device=device))
        if generator:
            self.session.cannot_skip("draws from a generator of its own")
        record.seed_places.append(record.seeds.setdefault(seed, len(record.seeds)))

    def _make_results(self, node: Node, tensors: list[Tensor]) -> Any:
        results = node.spec.results
        if type(results) is Output:
            return self._make(results, node.first_id, tensors)
        ids = iter(range(node.first_id, node.first_id + len(node.outputs)))
        return each_instance(
            Output,
            lambda out: self._make(out, 0 if out.kind is Kind.SAME else next(ids), tensors),
            results,
        )

    def _make(self, output: Output, id: int, tensors: list[Tensor]) -> Tensor:
        kind, layout, source, offset = output
        if kind is Kind.SAME:
            return tensors[source]
        if kind is Kind.FRESH or kind is Kind.RESIZED:
            tensor = stand_ins.make(layout)
            self.session.record.add_fresh(tensor, id)
        else:
            if layout.dtype != tensors[source].dtype:
                tensor = tensors[source].view(layout.dtype)
            else:
                tensor = reinterpret(tensors[source], layout.shape, layout.strides, offset)
            self.session.record.add_view(tensor, id)
        if kind is Kind.FRESH or kind is Kind.VIEW:
            return self._adopt(tensor)
        tensors[source].data = tensor
        return tensors[source]

    def _run_otherwise(self, node: Node, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        op, obstacle = node.op, node.spec.obstacle
        if obstacle is None:
            return self._reader.draw_eagerly(op, args, kwargs)
        if plain_name_of(op) in _INDEXING and any(map(is_mask, args[1])):
            indices = [each for index in args[1] for each in self._places_of(index)]
            self._indexes_by_mask = True
            try:
                return self._record(op, (args[0], indices, *args[2:]), kwargs)
            finally:
                self._indexes_by_mask = False
        self._refuse_mixed_devices(op, args, kwargs)
        reason = f"runs {op._opname} in eager mode"
        if torch.Tag.data_dependent_output in op.tags:
            reason = "reads a value"
        return self._reader.run_eagerly(op, args, kwargs, reason, node.spec)

    def _places_of(self, index: Tensor | None) -> Sequence[Tensor | None]:
        if index is None or not is_mask(index):
            return [index]
        reason = "indexes with a mask, which gives a shape that depends on the data"
        places = self.look(
            lambda mask: mask.nonzero().T.cpu(), [index], {}, reason, can_guess=False
        )
        lifted = [self._lift(aten.lift_fresh.default, [row.clone()], {}) for row in places]
        return [
            self._record(aten._to_copy.default, [row], {"device": index.device}) for row in lifted
        ]

    def _refuse_mixed_devices(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        operands = instances(Tensor, (args, kwargs))
        on_cpu = [each for each in operands if each.is_cpu and each.dim()]
        on_gpu = [each for each in operands if each.is_cuda]
        if (
            on_cpu
            and on_gpu
            and plain_name_of(op) not in ("copy", "_ctc_loss", "_pack_padded_sequence")
        ):
            name_of = self.session.name_of
            raise refusal(
                f"{name_of(on_cpu[0])} is on the CPU, but {op._opname} also takes "
                f"{name_of(on_gpu[0])}, which is on {self.gpu}; move the first there"
            )

    def _draws_eagerly(self, node: Node) -> bool:
        """Python is about to branch on a single number, as LayerDrop does."""
        if not node.spec.draws or node.ids:
            return False
        return self.draws_eagerly or all(
            each.device.type == "cpu" and math.prod(each.shape) == 1 for each in node.layouts
        )
