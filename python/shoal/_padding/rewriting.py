"""Writes a graph out at its bounds. A rule for each op keeps the padding out of the results."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from .axes import Axes, Axis
from .graph import Graph, Op, Region, Size, UnpaddableError, Value, Varying
from .masks import MaskWriter, Number
from .writer import Tensor, names_of, types_of

Rule = Callable[["Site"], Sequence[Tensor]]
RULES: dict[str, Rule] = {}
# For an op, the operands that it needs with zeros for padding.
NEEDS_ZEROS: dict[str, Callable[[Op], Iterable[Value]]] = {}
_MOVING = frozenset({"convert", "optimization_barrier", "reshape", "transpose"})
_KEEPING_ZEROS = _MOVING | {"add", "dot_general", "negate", "subtract"}


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


class Rewritten(NamedTuple):
    text: str
    numbers: list[Number]
    # Pairs of which a rule has taken the first to be the second less one.
    predecessors: set[tuple[Varying, Varying]]


class Rewriter:
    def __init__(self, graph: Graph, axes: Axes, bounds: Mapping[Varying, int]) -> None:
        self._graph, self.axes, self.writer = graph, axes, MaskWriter(bounds)
        self.tensors: dict[Value, Tensor] = {}
        self.predecessors: set[tuple[Varying, Varying]] = set()
        # Zeros go in where a tensor is made, so that both passes share one copy of it.
        self.wanting_zeros = set(graph.body.arguments)
        for op in reversed(list(graph.body.walk())):
            if op.name in NEEDS_ZEROS:
                self.wanting_zeros.update(NEEDS_ZEROS[op.name](op))
            elif op.name in _MOVING and not self.wanting_zeros.isdisjoint(op.results):
                self.wanting_zeros.update(op.operands)
        self._with_zeros: set[Value] = set()

    def shape_of(self, value: Value) -> tuple[int, ...]:
        shape = tuple(map(self.writer.bound, self.axes.of(value)))
        if max(shape, default=0) >= 1 << 31 and value.varying_dims:
            raise UnpaddableError("a length is too large")
        return shape

    def write(self) -> Rewritten:
        body, marks = self._graph.body, self._graph.marks
        arguments = [
            Tensor(f"%arg{at}", self.shape_of(value), value.element)
            for at, value in enumerate(body.arguments)
        ]
        results = self.block(body, arguments)
        numbers = self.writer.numbers
        declared = [
            f"\n    {a.name}: {a.type} {mark}" for a, mark in zip(arguments, marks, strict=False)
        ]
        declared += [
            f'\n    {each.name}: {each.type} {{shoal.name = "size{at}"}}'
            for at, each in enumerate(numbers.values())
        ]
        types = [
            f"\n    {r.type} {mark}"
            for r, mark in zip(results, marks[len(arguments) :], strict=True)
        ]
        text = (
            f"func.func @main({','.join(declared)}) -> ({','.join(types)}) {{\n"
            f"{''.join(self.writer.lines)}  return {names_of(results)} : {types_of(results)}\n}}\n"
        )
        return Rewritten(text + self._graph.locations, list(numbers), self.predecessors)

    def block(self, region: Region, arguments: Sequence[Tensor]) -> list[Tensor]:
        for op in region.ops:
            self.writer.location = op.location
            results = arguments if op is region.ops[0] else self.rewrite(op)
            keeps_zeros = op.name in _KEEPING_ZEROS and all(map(self._has_zeros, op.operands))
            for value, tensor in zip(op.results, results, strict=True):
                if keeps_zeros:
                    self._with_zeros.add(value)
                elif value in self.wanting_zeros:
                    tensor = self.fill(tensor, value, self.axes.of(value), value.varying_dims, 0)
                    self._with_zeros.add(value)
                self.tensors[value] = tensor
        return [self.tensors[value] for value in region.results]

    def fill(
        self, x: Tensor, like: Value, axes: Sequence[Axis], dims: Iterable[int], value: Tensor | int
    ) -> Tensor:
        """`x` has its rows where `like` has them."""
        return self.writer.fill(x, axes, dims, value)

    def _has_zeros(self, value: Value) -> bool:
        return value in self._with_zeros or not value.varying_dims

    def rewrite(self, op: Op) -> Sequence[Tensor]:
        site = Site(self, op)
        if not op.varies and not any(value.varying_dims for value in op.operands):
            return site.copy()
        if op.name not in RULES:
            raise UnpaddableError(f"{op.name} meets a length that varies")
        return RULES[op.name](site)


class Site:
    """One op, as its rule sees it."""

    def __init__(self, rewriter: Rewriter, op: Op) -> None:
        self.rewriter, self.op, self.writer, self.ints = rewriter, op, rewriter.writer, op.form.ints
        self.operands = [rewriter.tensors[value] for value in op.operands]

    def axes(self, operand: int) -> list[Axis]:
        return self.rewriter.axes.of(self.op.operands[operand])

    def sizes(self, operand: int) -> tuple[Size, ...]:
        return self.op.operands[operand].shape

    @property
    def result_axes(self) -> list[Axis]:
        return self.rewriter.axes.of(self.op.results[0])

    @property
    def result_sizes(self) -> tuple[Size, ...]:
        return self.op.results[0].shape

    @property
    def result_shape(self) -> tuple[int, ...]:
        return self.rewriter.shape_of(self.op.results[0])

    def require(self, condition: object) -> None:
        if not condition:
            raise UnpaddableError(f"{self.op.name} cannot be padded in the way that it is used")

    def filled(
        self, operand: int, dims: Iterable[int], value: Tensor | int, x: Tensor | None = None
    ) -> Tensor:
        """`x` stands for the operand, if that has been changed in other dimensions."""
        like = self.op.operands[operand]
        return self.rewriter.fill(
            x or self.operands[operand], like, self.axes(operand), dims, value
        )

    def region(self, region: Region) -> str:
        rewriter = self.rewriter
        arguments = [
            self.writer.fresh(rewriter.shape_of(each), each.element) for each in region.arguments
        ]
        return self.writer.region(arguments, lambda: rewriter.block(region, arguments))

    def copy(
        self,
        operands: Sequence[Tensor] | None = None,
        sized: str | None = None,
        attributes: str | None = None,
    ) -> list[Tensor]:
        """The same op. `sized` stands for its attributes that hold sizes."""
        op = self.op
        if sized is not None:
            attributes = ", ".join(filter(None, [attributes or op.form.attributes, sized]))
        types = [(self.rewriter.shape_of(value), value.element) for value in op.results]
        regions = list(map(self.region, op.regions))
        self.writer.location = op.location
        given = self.operands if operands is None else operands
        return self.writer.ops(op.form.name, given, types, attributes or op.attributes, regions)

    def extreme(self, element: str, is_least: bool) -> Tensor:
        if "f" in element:
            return self.writer.constant(-math.inf if is_least else math.inf, element)
        bits, is_signed = int(element.lstrip("ui")), element.startswith("i") and element != "i1"
        least = -(1 << bits - 1) * is_signed
        return self.writer.constant(least if is_least else least + (1 << bits) - 1, element)

    def neutral(self, operand: int, initial: Tensor) -> Tensor | int:
        """What leaves the op's reduction as it is. Its initial value ought to, but may not."""
        last = self.op.regions[0].ops[-1]
        name = last.name if len(self.op.regions[0].ops) == 2 else ""
        if name in ("maximum", "minimum"):
            return self.extreme(self.operands[operand].element, name == "maximum")
        return {"add": 0, "xor": 0, "multiply": 1}.get(name, initial)
