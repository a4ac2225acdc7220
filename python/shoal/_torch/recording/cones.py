"""Computes a small part of a record in eager mode: a count of steps, a mask, or shifted labels.

Python may then look at such a value without a program having to end.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from ..state.stand_ins import Layout
from ..trees import each_instance, instances
from .record import Literal, Node, Record, Ref, Slot
from .specs import Kind, Output

aten = torch.ops.aten
_MOST_OPS, _MOST_ELEMENTS = 300, 1 << 24
_LIKE = "zeros_like ones_like full_like empty_like new_zeros new_ones new_full"
_NEED_ONLY_SHAPES = [getattr(aten, name).default for name in _LIKE.split()]


class Reading(NamedTuple):
    """What Python has seen of values that the host can compute."""

    cone: "Cone"
    look: Callable[[dict[int, torch.Tensor]], Any]
    seen: Any
    # Whether it has looked at rows whose lengths differ between processes.
    is_ragged: bool


class Cone:
    def __init__(self, nodes: list[Node], layouts: Sequence[Layout]) -> None:
        self.nodes = nodes
        self.sources = [node.index for node in nodes if node.op is None]
        self._layouts = {id: layouts[id] for node in nodes for id in node.ids}
        self._writes = any(node.written_roots for node in nodes)
        self.is_constant = not self.sources and not instances(Slot, [n.arguments for n in nodes])

    def evaluate(
        self, source_at: Callable[[int], torch.Tensor], numbers: Sequence[Any]
    ) -> dict[int, torch.Tensor]:
        """By id. Nothing real is written."""
        values: dict[int, torch.Tensor] = {}

        def decode(token: Ref | Slot) -> Any:
            if isinstance(token, Ref):
                return (
                    values[token.id] if token.id in values else self._layouts[token.id].allocate()
                )
            number = numbers[token.index]
            return number.tensor.clone() if isinstance(number, Literal) else number

        for node in self.nodes:
            if node.op is None:
                tensor = source_at(node.index)
                is_usable = not self._writes and tensor.stride() == node.layouts[0].strides
                values[node.first_id] = tensor if is_usable else _copy(tensor, node.layouts[0])
            else:
                run_node(node, decode, values, lambda op, args, kwargs: op(*args, **kwargs))
        return values


def _copy(tensor: torch.Tensor, layout: Layout) -> torch.Tensor:
    return tensor.clone() if 0 in layout.strides else layout.allocate().copy_(tensor)


def run_node(
    node: Node, decode: Callable[[Any], Any], values: dict[int, Any], run: Callable[..., Any]
) -> None:
    args, kwargs = each_instance(Ref | Slot, decode, node.arguments)
    if node.op is aten.as_strided.default:
        args = (*args[:3], args[3] + args[0].storage_offset())
    # Its id goes on meaning what it did.
    if any(output.kind is Kind.REVIEWED for output in node.outputs):
        args = (run(aten.alias.default, args[:1], {}), *args[1:])
    results = instances(torch.Tensor, [run(node.op, args, kwargs)])
    outputs = instances(Output, node.spec.results)
    new = [
        tensor for tensor, out in zip(results, outputs, strict=False) if out.kind is not Kind.SAME
    ]
    values.update(enumerate(new, node.first_id))


def cone_of(record: Record, ids: Sequence[int], any_size: bool = False) -> Cone | None:
    """None if the tensors depend on weights or activations, or on chance."""
    key = "cone", *ids, any_size
    if key not in record.node.cache:
        nodes = record.nodes_for(ids, _NEED_ONLY_SHAPES)
        is_cheap = sum(not node.op or not node.op.is_view for node in nodes) <= _MOST_OPS and all(
            not node.spec.draws
            and (
                node.op is not None
                or not layout.dtype.is_floating_point
                or math.prod(layout.shape) <= 1
            )
            and (any_size or math.prod(layout.shape) <= _MOST_ELEMENTS)
            for node in nodes
            for layout in node.layouts or [record.layouts[id] for id in node.ids]
        )
        record.node.cache[key] = Cone(nodes, record.layouts) if is_cheap else None
    cone: Cone | None = record.node.cache[key]
    return cone
