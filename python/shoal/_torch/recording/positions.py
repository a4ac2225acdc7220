"""Refuses ops that take rows of the batch by numbers which each process meant for its own part.

The compiler finds slices of the batch. Indices are judged here, where their values are known.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from ..._user_code import refusal
from ..eager import outside_trace
from .cones import Cone
from .record import Node
from .session import Session

aten = torch.ops.aten
_CARRYING = aten._to_copy.default, aten.clone.default


def refuse_if_positional(session: Session, node: Node, args: Sequence[Any]) -> None:
    """Before the node joins the record."""
    record = session.record
    for dim, id, cone in _indexings(node, args):
        sources = (record.sources[n.index] for n in record.nodes_for(node.ids[:1]) if not n.op)
        rows = {(s.part.division.dim, sum(s.part.division.lengths)) for s in sources if s.part}
        size = args[0].shape[dim]
        if (dim, size) in rows and (cone is None or _is_positional(session, cone, id, size)):
            raise refusal(
                "this picks rows of the batch by their position, but the processes' parts lie end "
                "to end, so it would pick other rows than in one process. Pick them before the "
                "call, and pass them as arguments of their own"
            )


def _indexings(node: Node, args: Sequence[Any]) -> Iterator[tuple[int, int, Cone | None]]:
    """Each dimension that the op indexes, with its indices. A roll has none."""
    if node.op is aten.roll.default:
        yield from ((dim % args[0].dim(), 0, None) for dim in (args[2] if args[2:] else ()))
    elif node.op in (aten.index.Tensor, aten.index_select.default, aten.gather.default):
        is_list = node.op is aten.index.Tensor
        dims = [d for d, each in enumerate(args[1]) if each is not None] if is_list else args[1:2]
        for dim, check in zip(dims, node.checks, strict=False):
            if check.cone and args[0].dim():
                yield dim % args[0].dim(), check.id, check.cone


def _is_positional(session: Session, cone: Cone, id: int, size: int) -> bool:
    if cone.sources:
        # What is worked out from the whole batch, as by a sort, counts all its rows.
        is_as_given = all(not n.op or n.op.is_view or n.op in _CARRYING for n in cone.nodes)
        return is_as_given and any(session.record.sources[at].part for at in cone.sources)
    with outside_trace():
        indices = session.evaluate(cone)[id].flatten().unique_consecutive()
        return bool(indices.tolist() != list(range(size)))
