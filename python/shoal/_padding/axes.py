"""Where the padding lies in each dimension that varies.

A reshape moves no data, so rows times tokens has its padding after each row. Such a dimension is a
product of factors, each padded at its own end.
"""

import itertools
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TypeAlias

from .graph import Graph, Op, Size, UnpaddableError, Value, Varying

# Its factors, from the slowest.
Axis: TypeAlias = tuple[Size, ...]


def is_dense(axis: Axis) -> bool:
    """Whether all of its padding comes last."""
    return all(isinstance(factor, int) for factor in axis[1:])


def is_fixed(axis: Axis) -> bool:
    return all(isinstance(factor, int) for factor in axis)


class _Class:
    """Dimensions that have to be padded alike."""

    def __init__(self, size: Varying) -> None:
        self.size, self.leader = size, self
        # The products of its first few factors.
        self.cuts: set[Varying] = set()

    def find(self) -> "_Class":
        while self.leader.leader is not self.leader:
            self.leader.leader = self.leader.leader.leader
            self.leader = self.leader.leader
        return self.leader


class Axes:
    def __init__(self, graph: Graph) -> None:
        self._one = (1,) * graph.trace_count
        self._classes: dict[tuple[Value, int], _Class] = {}
        ops = list(graph.body.walk())
        for value in (value for op in ops if op.varies for value in op.results):
            for dim, size in enumerate(value.shape):
                if not isinstance(size, int):
                    self._classes[value, dim] = _Class(size)
        # In the order in which the program first has them.
        self.lengths = list(dict.fromkeys(each.size for each in self._classes.values()))
        if any(0 in length for length in self.lengths):
            raise UnpaddableError("a tensor is empty")
        reshapes = [op for op in ops if op.name == "reshape" and op.varies]
        for op in ops:
            if op.name != "reshape":
                self._unite(_values_of(op))
        for op in reshapes:
            self._unite_kept(op.operands[0], op.results[0])
        while sum(self._cut(op.operands[0], op.results[0]) for op in reshapes):
            pass
        leaders = dict.fromkeys(each.find() for each in self._classes.values())
        self._axes = {leader: self._factors(leader) for leader in leaders}
        self.products = {(each.size, axis) for each, axis in self._axes.items() if len(axis) > 1}
        if any(
            op.name == "reshape" and op.operands[0].varying_dims and not op.varies for op in ops
        ):
            raise UnpaddableError("it reshapes lengths that vary into one that does not")

    def of(self, value: Value) -> list[Axis]:
        return [
            (size,) if isinstance(size, int) else self._axes[self._classes[value, dim].find()]
            for dim, size in enumerate(value.shape)
        ]

    def _unite(self, values: Iterable[Value]) -> None:
        firsts: dict[Varying, _Class] = {}
        for value in values:
            for dim in value.varying_dims:
                own = self._classes[value, dim].find()
                own.leader = firsts.setdefault(own.size, own).find()

    def _spans(self, value: Value) -> list[tuple[Varying, Varying]]:
        """For each dimension, the product of the sizes before it, and up to it."""
        ends = itertools.accumulate(value.shape, self._times, initial=self._one)
        return list(itertools.pairwise(ends))

    def _times(self, a: Varying, b: Size) -> Varying:
        return tuple(
            x * y for x, y in zip(a, (b,) * len(a) if isinstance(b, int) else b, strict=True)
        )

    def _unite_kept(self, operand: Value, result: Value) -> None:
        dims = {span: dim for dim, span in enumerate(self._spans(operand))}
        spans = self._spans(result)
        for dim in result.varying_dims:
            if spans[dim] in dims:
                kept = self._classes[operand, dims[spans[dim]]]
                self._classes[result, dim].find().leader = kept.find()

    def _cut(self, *values: Value) -> int:
        """Gives each side of a reshape the other's factors. Returns how many were new."""
        dims = [
            (self._classes.get((value, dim)), *span)
            for value in values
            for dim, span in enumerate(self._spans(value))
        ]
        cuts = {self._one}
        for own, start, end in dims:
            cuts |= {end, *(self._times(start, cut) for cut in (own.find().cuts if own else ()))}
        varying = _varying_steps(cuts)
        count = 0
        for own, start, end in dims:
            steps = [step for step in varying if sum(start) <= sum(step[0]) < sum(end)]
            if own is None:
                if steps:
                    raise UnpaddableError("it reshapes lengths that vary into one that does not")
                continue
            found = {_quotient(cut, start) for step in steps for cut in step} - {
                self._one,
                own.size,
            }
            count += len(found - own.find().cuts)
            own.find().cuts |= found
        return count

    def _factors(self, leader: _Class) -> Axis:
        ends = {self._one, leader.size}
        cuts = ends.union(*_varying_steps(ends | leader.cuts))
        factors = [_quotient(b, a) for a, b in itertools.pairwise(sorted(cuts, key=sum))]
        if any(len(set(each)) > 1 and each not in self.lengths for each in factors):
            raise UnpaddableError("it reshapes across lengths that vary")
        return tuple(each if len(set(each)) > 1 else each[0] for each in factors)


def size_of(axis: Iterable[Size], sizes: Mapping[Varying, int]) -> int:
    return math.prod(each if isinstance(each, int) else sizes[each] for each in axis)


def _values_of(op: Op) -> Iterable[Value]:
    inner = (value for region in op.regions for value in (*region.arguments, *region.results))
    return (*op.operands, *op.results, *inner) if op.name != "arguments" else ()


def _varying_steps(cuts: Iterable[Varying]) -> list[tuple[Varying, Varying]]:
    """The neighbours between which lies a factor that varies."""
    steps = itertools.pairwise(sorted(cuts, key=sum))
    varying = [(a, b) for a, b in steps if len(set(map(Fraction, b, a))) > 1]
    for a, b in varying:
        _quotient(b, a)
    return varying


def _quotient(a: Varying, b: Varying) -> Varying:
    if any(x % y for x, y in zip(a, b, strict=True)):
        raise UnpaddableError("it reshapes across lengths that vary")
    return tuple(x // y for x, y in zip(a, b, strict=True))
