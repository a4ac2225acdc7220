"""A graph whose lengths vary, and the padded programs that have been made from it."""

import collections
import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from . import indexing, movement, pointwise  # noqa: F401  (they register rules)
from .axes import Axes, Axis, size_of
from .graph import Graph, Op, Size, UnpaddableError, Varying
from .pairing import Pairing, Reading
from .ragged import RaggedRewriter
from .rewriting import Rewriter, Rewritten
from .rows import Rows
from .windows import slides_of

Bounds = Mapping[Varying, int]


class Pattern:
    def __init__(self, graph: Graph, batch_dims: Mapping[int, int] | None = None) -> None:
        """With the arguments' batch dimensions, each row may have a length of its own."""
        self.graph, self.axes = graph, Axes(graph)
        self._rows = None if batch_dims is None else Rows(graph, batch_dims)
        self._ops = [
            op for op in graph.body.walk() if op.varies or any(x.op.varies for x in op.operands)
        ]
        # Each with one of the arguments' dimensions that have it.
        self.free: dict[Varying, tuple[int, int]] = {}
        self.varying_dims = set()
        for number, value in enumerate(graph.body.arguments):
            for dim, size in enumerate(value.shape):
                if not isinstance(size, int):
                    self.free.setdefault(size, (number, dim))
                    self.varying_dims.add((number, dim))
        if any("aliasing_output" in graph.marks[number] for number, _ in self.varying_dims):
            raise UnpaddableError("its state varies in shape")
        if not self.free:
            raise UnpaddableError("no argument varies in shape")
        self._terms = self._count(filter(None, map(self._products_of, self._ops))) or self._count(
            self.axes.of(value) for op in self._ops for value in op.results
        )
        self._predecessors: set[tuple[Varying, Varying]] = set()

    def read(self, trace: Graph) -> Reading | None:
        pairing = Pairing(self.graph, trace)
        reading = pairing.read() if pairing.holds else None
        if reading is None or any(reading[length] < 1 for length in self.axes.lengths):
            return None
        is_alike = all(reading[size] == size_of(axis, reading) for size, axis in self.axes.products)
        return reading if is_alike else None

    def size_at(self, place: tuple[int, int], sizes: Bounds) -> int:
        """Of one dimension of one argument."""
        return size_of(self.axes.of(self.graph.body.arguments[place[0]])[place[1]], sizes)

    def admits(self, bounds: Bounds, reading: Reading) -> bool:
        return all(reading[length] <= bound for length, bound in bounds.items()) and all(
            reading[before] == reading[after] - 1 for before, after in self._predecessors
        )

    def _products_of(self, op: Op) -> list[Axis] | None:
        """The loops around its multiplications, roughly."""
        if op.name not in ("composite", "convolution", "dot_general"):
            return None
        first, second, result = map(self.axes.of, (*op.operands[:2], op.results[0]))
        if op.name == "composite":
            return [*first, second[2], (len(op.results),)]
        if op.name == "dot_general":
            return result + [first[dim] for dim in op.form.ints("lhs_contracting_dimensions")]
        return result + second[1:]

    def _count(self, loops: Iterable[Sequence[Axis]]) -> dict[Axis, int]:
        terms: dict[Axis, int] = collections.Counter()
        for axes in loops:
            factors: list[Size] = [factor for axis in axes for factor in axis]
            lengths = sorted(each for each in factors if not isinstance(each, int))
            terms[tuple(lengths)] += math.prod(each for each in factors if isinstance(each, int))
        return terms

    def work(self, sizes: Bounds) -> int:
        return sum(count * size_of(lengths, sizes) for lengths, count in self._terms.items())

    def derive(self, chosen: Bounds, reading: Reading) -> Bounds:
        """Bounds for all lengths, from those for the arguments'. Any would be right, but these
        should hold whatever the arguments' do, and little more."""
        bounds: dict[Varying, int] = {}
        products = dict(self.axes.products)
        for op in self._ops:
            for value in op.results:
                for dim, size in enumerate(value.shape):
                    if isinstance(size, int):
                        continue
                    for length in (*products.get(size, ()), size):
                        if not isinstance(length, int) and length not in bounds:
                            guess = _related(length, bounds) or (
                                length == size
                                and size in products
                                and size_of(products[size], bounds)
                            )
                            guess = (
                                guess
                                or chosen.get(length)
                                or _from_operands(op, dim, length, bounds, chosen, reading)
                            )
                            bounds[length] = max(guess, reading[length])
        return bounds

    def write(self, bounds: Bounds) -> Rewritten:
        given = self.graph, self.axes, bounds
        rewritten = (RaggedRewriter(*given, self._rows) if self._rows else Rewriter(*given)).write()
        self._predecessors |= rewritten.predecessors
        return rewritten


def _related(length: Varying, bounds: Bounds) -> int | None:
    """If it differs from another by a fixed amount, or a fixed factor."""
    for other, bound in bounds.items():
        if len({a - b for a, b in zip(length, other, strict=True)}) == 1:
            return bound + length[0] - other[0]
    for other, bound in bounds.items():
        if len(ratios := set(map(Fraction, length, other))) == 1:
            return math.ceil(bound * ratios.pop())
    return None


def _from_operands(
    op: Op, dim: int, length: Varying, bounds: Bounds, chosen: Bounds, reading: Reading
) -> int:
    if op.name == "concatenate":
        return sum(size_of([x.shape[dim]], bounds) for x in op.operands)
    slides = slides_of(op) if op.name in ("convolution", "reduce_window") else []
    for slide in (each for each in slides if each.result_dim == dim):
        size = [op.operands[0].shape[slide.dim]]
        more = (size_of(size, bounds) - size_of(size, reading)) * slide.dilation
        return int(reading[length] + math.ceil(more / slide.stride))
    near = [size for x in op.operands for size in x.shape if not isinstance(size, int)]
    growths = [bounds[size] / reading[size] for size in near] or [
        bound / reading[size] for size, bound in chosen.items()
    ]
    present: int = reading[length]
    growth: float = max(growths)
    return math.ceil((present + 1) * growth)
