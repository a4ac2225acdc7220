"""Where the rows of the batch lie in each tensor, for programs in which each has its own length."""

import collections
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .graph import Graph, Op, Size, UnpaddableError, Value, Varying
from .windows import layouts_of

# Two dimensions that are one axis.
Link = tuple[Value, int, Value, int]
_SUMMING = frozenset({"convolution", "dot_general", "reduce", "scatter"})


class Place(NamedTuple):
    dim: int
    # The product of that dimension's factors before the rows.
    outer: Varying


class Rows:
    def __init__(self, graph: Graph, batch_dims: Mapping[int, int]) -> None:
        self._one, arguments = (1,) * graph.trace_count, graph.body.arguments
        counts = {arguments[number].shape[dim] for number, dim in batch_dims.items()}
        if len(counts) != 1 or not isinstance(count := counts.pop(), int):
            raise UnpaddableError("its arguments differ in their number of rows")
        self.count = count
        if any(each.varying_dims and each.index not in batch_dims for each in arguments):
            raise UnpaddableError("a tensor of a process's own length comes from outside its batch")
        ops = list(graph.body.walk())
        self.from_batch = {arguments[number] for number in batch_dims}
        for op in ops:
            if not self.from_batch.isdisjoint(op.operands):
                self.from_batch.update(op.results, *(region.arguments for region in op.regions))
        self.places: dict[Value, Place] = {}
        self._spread(ops, [(arguments[n], Place(dim, self._one)) for n, dim in batch_dims.items()])
        for op in ops:
            self._check(op)

    def _spread(self, ops: Sequence[Op], found: list[tuple[Value, Place]]) -> None:
        links: dict[tuple[Value, int], list[tuple[Value, int]]] = collections.defaultdict(list)
        reshapes: dict[Value, list[Value]] = collections.defaultdict(list)
        for op in ops:
            for before, dim, after, its_dim in links_of(op):
                links[after, its_dim].append((before, dim))
                if self._is_telling(before):
                    links[before, dim].append((after, its_dim))
            if op.name == "reshape":
                reshapes[op.results[0]].append(op.operands[0])
                if self._is_telling(op.operands[0]):
                    reshapes[op.operands[0]].append(op.results[0])
        while found:
            value, place = found.pop()
            if value in self.places:
                if self.places[value] != place and value.varying_dims:
                    raise UnpaddableError("it pairs each row with the others, token by token")
                continue
            self.places[value] = place
            found += [(other, place._replace(dim=dim)) for other, dim in links[value, place.dim]]
            found += [
                (other, at) for other in reshapes[value] if (at := self._reshaped(value, other))
            ]

    def _is_telling(self, value: Value) -> bool:
        """A constant may serve the rows in one place, and as many heads in another."""
        return bool(value.varying_dims) or value in self.from_batch

    def product(self, sizes: Iterable[Size]) -> Varying:
        columns = [(size,) * len(self._one) if isinstance(size, int) else size for size in sizes]
        return tuple(map(math.prod, zip(self._one, *columns, strict=True)))

    def _reshaped(self, value: Value, other: Value) -> Place | None:
        dim, outer = self.places[value]
        before = self.product([*value.shape[:dim], outer])
        for at in range(len(other.shape)):
            start, end = self.product(other.shape[:at]), self.product(other.shape[: at + 1])
            if not any(
                b % s or e % (b * self.count) for s, b, e in zip(start, before, end, strict=True)
            ):
                return Place(at, tuple(b // s for s, b in zip(start, before, strict=True)))
        return None

    def _check(self, op: Op) -> None:
        """No op may lose track of which row a token belongs to."""
        long = [value for value in op.operands if value.varying_dims and value in self.places]
        if not long or op.name in _SUMMING or not any(x.varying_dims for x in op.results):
            return
        linked = {(before, dim) for before, dim, *_ in links_of(op)}
        for value in long:
            is_kept = (
                op.results[0] in self.places
                if op.name == "reshape"
                else (value, self.places[value].dim) in linked
            )
            if not is_kept and not (op.name == "gather" and _takes_elements(op)):
                raise UnpaddableError(f"its {op.name} moves tokens between rows")


def _takes_elements(gather: Op) -> bool:
    return all(isinstance(size, int) for size in gather.settings)


def links_of(op: Op) -> Iterator[Link]:
    """From an operand's dimension to a result's, or to another operand's."""
    links = _LINKS.get(op.name, _in_place)(op)
    return (link for link in links if link[0].shape[link[1]] == link[2].shape[link[3]])


def _pairs(before: Value, dims: Iterable[int], after: Value, its_dims: Iterable[int]) -> list[Link]:
    return [(before, a, after, b) for a, b in zip(dims, its_dims, strict=False)]


def _alike(before: Value, after: Value) -> list[Link]:
    dims = range(len(before.shape)) if len(before.shape) == len(after.shape) else ()
    return _pairs(before, dims, after, dims)


def _others(value: Value, *taken: Iterable[int]) -> list[int]:
    return sorted(set(range(len(value.shape))).difference(*taken))


def _in_place(op: Op) -> list[Link]:
    return [link for pair in itertools.product(op.operands, op.results) for link in _alike(*pair)]


def _one_by_one(op: Op) -> list[Link]:
    lists: list[Sequence[Value]] = [
        *(region.results for region in op.regions[op.name == "while" :]),
        op.results,
    ]
    if op.name not in ("case", "if"):
        lists += [op.operands, *(region.arguments for region in op.regions)]
    return [
        link
        for first, second in itertools.permutations(lists, 2)
        for pair in zip(first, second, strict=True)
        for link in _alike(*pair)
    ]


def _reduce(op: Op) -> list[Link]:
    operands, kept = (
        op.operands[: len(op.results)],
        _others(op.operands[0], op.form.ints("dimensions")),
    )
    links = [link for x in operands for link in _pairs(x, kept, op.results[0], itertools.count())]
    return links + [link for pair in itertools.permutations(operands, 2) for link in _alike(*pair)]


def _dot(op: Op) -> list[Link]:
    (a, b), [result] = op.operands, op.results
    batch, summed = (
        [op.form.ints(f"{side}_{kind}_dimensions") for side in ("lhs", "rhs")]
        for kind in ("batching", "contracting")
    )
    first = [*batch[0], *_others(a, batch[0], summed[0])]
    return [
        *_pairs(a, first, result, itertools.count()),
        *_pairs(b, batch[1], result, itertools.count()),
        *_pairs(b, _others(b, batch[1], summed[1]), result, itertools.count(len(first))),
        *_pairs(a, summed[0], b, summed[1]),
        *_pairs(b, summed[1], a, summed[0]),
    ]


def _indexed(op: Op, x: Value, indices: Value, part: Value, names: Sequence[str]) -> list[Link]:
    """`part` is what a gather gives, or a scatter takes."""
    window, dropped, batch, its_batch = map(op.form.ints, names)
    return [
        *_pairs(x, _others(x, dropped, batch), part, window),
        *_pairs(
            indices,
            _others(indices, op.form.ints("index_vector_dim", [0])),
            part,
            _others(part, window),
        ),
        *_pairs(x, batch, indices, its_batch),
        *_pairs(indices, its_batch, x, batch),
    ]


def _gather(op: Op) -> list[Link]:
    names = "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims"
    return _indexed(op, op.operands[0], op.operands[1], op.results[0], names.split())


def _scatter(op: Op) -> list[Link]:
    names = (
        "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims"
    )
    x, indices, updates = op.operands[0], *op.operands[len(op.results) :][:2]
    links = _indexed(op, x, indices, updates, names.split())
    return [*links, *((b, d, a, c) for a, c, b, d in links), *_alike(x, op.results[0])]


def _convolution(op: Op) -> list[Link]:
    (x, kernel), (own, its, result) = op.operands, layouts_of(op)
    summed = x, own.index("f"), kernel, its.index("i")
    return [
        (x, own.index("b"), op.results[0], result.index("b")),
        summed,
        (*summed[2:], *summed[:2]),
    ]


_LINKS = {
    **dict.fromkeys(["case", "if", "optimization_barrier", "while"], _one_by_one),
    "broadcast_in_dim": lambda op: _pairs(
        op.operands[0], itertools.count(), op.results[0], op.form.ints("broadcast_dimensions")
    ),
    "composite": lambda op: [(a, 0, b, 0) for a, b in itertools.product(op.operands, op.results)],
    "convolution": _convolution,
    "dot_general": _dot,
    "gather": _gather,
    "reduce": _reduce,
    "reshape": lambda op: [],
    "scatter": _scatter,
    "transpose": lambda op: _pairs(
        op.operands[0], op.form.ints("permutation"), op.results[0], itertools.count()
    ),
}
