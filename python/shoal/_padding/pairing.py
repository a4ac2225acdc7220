"""Lays two graphs over each other, to find the numbers in which alone they differ.

It follows the operands back from the results, so an op of one graph may meet several of the other.
That happens where two sizes are equal by chance, and the trace has then merged two ops.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from .graph import Graph, Op, Region, Value

# The value in one trace of each number that varies.
Reading: TypeAlias = Mapping[Any, Any]


class Pairing:
    def __init__(self, general: Graph, trace: Graph) -> None:
        self._general, self._trace = general, trace
        # Each pair of ops, with the pairs of values that it takes.
        self._ops: dict[tuple[Op, Op], list[tuple[Value, Value]]] = {}
        self._regions: dict[tuple[Region, Region], list[tuple[Value, Value]]] = {}
        self._identities: dict[tuple[Value, Op], Value] = {}
        self._stack: list[tuple[Op, Op]] = []
        self.holds = general.marks == trace.marks and self._enter(general.body, trace.body)
        while self.holds and self._stack:
            self.holds = self._follow(*self._stack.pop())

    def _enter(self, ours: Region, theirs: Region) -> bool:
        if ours.ops[0].form != theirs.ops[0].form or len(ours.results) != len(theirs.results):
            return False
        self._ops[ours.ops[0], theirs.ops[0]] = []
        pairs = self._regions[ours, theirs] = []
        return self._meet(ours.results, theirs.results, pairs)

    def _follow(self, ours: Op, theirs: Op) -> bool:
        return (
            (ours.parent, theirs.parent) in self._regions
            and len(ours.regions) == len(theirs.regions)
            and self._meet(ours.operands, theirs.operands, self._ops[ours, theirs])
            and all(map(self._enter, ours.regions, theirs.regions))
        )

    def _meet(self, ours: Any, theirs: Any, pairs: list[tuple[Value, Value]]) -> bool:
        for a, b in zip(ours, theirs, strict=True):
            if a.op.form != b.op.form:
                if _may_be_left_out(a, b):
                    b = self._identity(b, a.op)
                elif _may_be_left_out(b, a):
                    a = self._identity(a, b.op)
                else:
                    return False
            if a.index != b.index:
                return False
            pairs.append((a, b))
            if (pair := (a.op, b.op)) not in self._ops:
                self._ops[pair] = []
                self._stack.append(pair)
        return True

    def _identity(self, value: Value, like: Op) -> Value:
        """A trace has no slice where it would take everything, as at a model's longest length."""
        if (value, like) not in self._identities:
            numbers = (*value.shape, *[0] * len(value.shape))
            op = Op(like.form, numbers, [value], value.op.parent)
            op.position, op.varies = value.op.position, bool(value.varying_dims)
            self._identities[value, like] = op.results[0]
        return self._identities[value, like]

    def read(self) -> Reading | None:
        """None if the trace varies in a way that the general graph does not."""
        reading: dict[Any, Any] = {}
        for ours, theirs in self._ops:
            if not ours.varies:
                if ours.numbers != theirs.numbers:
                    return None
                continue
            for general, number in zip(ours.numbers, theirs.numbers, strict=True):
                if number != (
                    reading.setdefault(general, number) if type(general) is tuple else general
                ):
                    return None
        return reading

    def join(self) -> Graph:
        """The graph of which both are cases."""
        count = self._general.trace_count
        regions = {pair: Region() for pair in self._regions}
        made: dict[tuple[Op, Op], Op] = {}

        def joined(old: Any, new: Any) -> Any:
            return (
                (*old, new) if type(old) is tuple else old if old == new else (*[old] * count, new)
            )

        def values(pairs: list[tuple[Value, Value]]) -> list[Value]:
            return [made[a.op, b.op].results[a.index] for a, b in pairs]

        for ours, theirs in sorted(
            self._ops, key=lambda pair: (pair[1].position, pair[0].position)
        ):
            region = regions[ours.parent, theirs.parent]
            numbers = tuple(map(joined, ours.numbers, theirs.numbers))
            op = made[ours, theirs] = Op(
                ours.form, numbers, values(self._ops[ours, theirs]), region
            )
            op.regions = [regions[pair] for pair in zip(ours.regions, theirs.regions, strict=True)]
            op.attributes, op.location = theirs.attributes or ours.attributes, theirs.location
            op.varies = any(type(number) is tuple for number in numbers)
            region.ops.append(op)
        for pair, region in regions.items():
            region.results = values(self._regions[pair])
        body = regions[self._general.body, self._trace.body]
        return self._trace._replace(body=body, trace_count=count + 1)


def _may_be_left_out(value: Value, other: Value) -> bool:
    is_plain_slice = value.op.name == "slice" and set(value.op.form.ints("strides")) == {1}
    return is_plain_slice and (value.element, len(value.shape)) == (other.element, len(other.shape))
