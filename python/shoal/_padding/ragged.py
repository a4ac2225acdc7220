"""Rewrites a graph so that each row has the length which its own process has given it.

The tokens that a row lacks count in no sum, no attention and no mean. What addresses tokens from a
row's end is refused.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .axes import Axes, Axis
from .graph import Graph, Op, Size, UnpaddableError, Value, Varying
from .masks import Number, Spread
from .rewriting import Rewriter
from .rows import Rows, links_of
from .writer import Tensor, is_splat, values_in

_SHAPING = frozenset({"broadcast_in_dim", "convert", "reshape"})
_COUNTING = _SHAPING | {"add", "concatenate", "multiply", "slice", "transpose"}


class RaggedRewriter(Rewriter):
    def __init__(self, graph: Graph, axes: Axes, bounds: Mapping[Varying, int], rows: Rows) -> None:
        super().__init__(graph, axes, bounds)
        self._rows, self.writer.is_ragged = rows, True
        self._users: dict[Value, list[Op]] = {}
        ops = list(graph.body.walk())
        for op in ops:
            for value in op.operands:
                self._users.setdefault(value, []).append(op)
            if op.name == "dot_general" and self._sums_rows(op):
                self.wanting_zeros.update(op.operands)
        self.wanting_zeros.update(graph.body.results)
        # For each constant that a mean divides by: whether that mean takes in all rows.
        self._is_total: dict[object, bool] = {}
        for op in ops:
            if op.name == "divide":
                self._note_mean(op)

    def _sums_rows(self, dot: Op) -> bool:
        place = self._rows.places.get(dot.operands[0])
        return place is not None and place.dim in dot.form.ints("lhs_contracting_dimensions")

    def _note_mean(self, division: Op) -> None:
        divisor = _source_of(division.operands[1])
        if divisor.name != "constant" or isinstance(literal := divisor.settings[0], str):
            return
        element = divisor.results[0].element
        counts = tuple(is_splat(each) and values_in(each, (), element).item() for each in literal)
        for x, dims in self._averaged(division):
            if (
                x in self._rows.places
                and self._rows.product(x.shape[dim] for dim in dims) == counts
            ):
                is_total = self._rows.places[x].dim in dims
                if self._is_total.setdefault(literal, is_total) != is_total:
                    raise UnpaddableError("two of its means cannot be told apart")

    def _averaged(self, division: Op) -> Iterator[tuple[Value, list[int]]]:
        """What it may be the mean of, or the gradient of a mean of, and along which dimensions."""
        if (total := _source_of(division.operands[0])).name == "reduce":
            yield total.operands[0], total.form.ints("dimensions")
        near = [division.operands[0].op, *self._users.get(division.results[0], ())]
        for op in near:
            if op.name in _SHAPING and op is not near[0]:
                near += self._users.get(op.results[0], ())
            if op.name == "broadcast_in_dim":
                [x], sizes = op.results, op.operands[0].shape
                old = dict(zip(op.form.ints("broadcast_dimensions"), sizes, strict=True))
                yield x, [dim for dim, size in enumerate(x.shape) if old.get(dim) != size]

    def fill(
        self, x: Tensor, like: Value, axes: Sequence[Axis], dims: Iterable[int], value: Tensor | int
    ) -> Tensor:
        place, dims = self._rows.places.get(like), list(dims)
        if place is None:
            return super().fill(x, like, axes, dims, value)
        # Each factor with its dimension. That of the rows is None.
        factors = [
            (dim, factor)
            for dim, axis in enumerate(axes)
            for factor in (self._split(axis, place.outer) if dim == place.dim else axis)
        ]
        shape = [
            self._rows.count if factor is None else self.writer.bound((factor,))
            for _, factor in factors
        ]
        rows, writer = factors.index((place.dim, None)), self.writer
        for at, (dim, factor) in enumerate(factors):
            if isinstance(factor, tuple) and (dim in dims or place.dim in dims):
                lengths = writer.argument(Number(factor, spread=Spread.BY_ROW), [self._rows.count])
                places = writer.broadcast(writer.iota(shape[at]), shape, [at])
                mask = writer.compare("LT", places, writer.broadcast(lengths, shape, [rows]))
                x = writer.select(writer.reshape(mask, x.shape), x, value)
        return x

    def _split(self, axis: Axis, outer: Varying) -> list[Size | None]:
        for at, factor in enumerate(axis):
            before, count = self._rows.product(axis[:at]), self._rows.count
            ratios = {divmod(a, b) for a, b in zip(outer, before, strict=True)}
            (head, rest), *others = ratios
            if isinstance(factor, int) and head and not (rest or others or factor % (head * count)):
                return [*axis[:at], head, None, factor // (head * count), *axis[at + 1 :]]
        raise UnpaddableError("it reshapes across the rows")

    def rewrite(self, op: Op) -> Sequence[Tensor]:
        if op.name == "constant" and not isinstance(op.settings[0], str):
            return [self._constant(op)]
        if op.name == "broadcast_in_dim" and self._is_by_row(source := _source_of(op.operands[0])):
            return [self._by_row(source, op.results[0])]
        if op.name not in _SHAPING and any(
            self._is_by_row(_source_of(x)) and x not in self._rows.places for x in op.operands
        ):
            raise UnpaddableError("it uses a row's length apart from that row")
        if op.name in ("dot_general", "reduce", "scatter"):
            self._check_sum(op)
        return super().rewrite(op)

    def _check_sum(self, op: Op) -> None:
        kept = {(value, dim) for value, dim, after, _ in links_of(op) if after in op.results}
        for x in op.operands[: 2 if op.name == "dot_general" else len(op.results)]:
            is_summed = any((x, dim) not in kept for dim in x.varying_dims)
            if (
                is_summed
                and self._rows.from_batch.isdisjoint(op.operands)
                and x not in self._rows.places
            ):
                raise UnpaddableError("it sums over the length outside the rows")
        if op.name == "scatter":
            updates, window = op.operands[-1], op.form.ints("update_window_dims")
            if (
                set(updates.varying_dims) & set(window)
                and updates in self._rows.places
                and op.results[0] not in self._rows.places
            ):
                raise UnpaddableError("it adds whole rows to each other")

    def _is_by_row(self, op: Op) -> bool:
        return op.name == "constant" and self._is_total.get(op.settings[0]) is False

    def _constant(self, op: Op) -> Tensor:
        [literal], [result] = op.settings, op.results
        if self._is_by_row(op) and result.shape:
            return self._by_row(op, result)
        if self._is_total.get(literal):
            count = self.writer.argument(Number(literal, (), result.element, Spread.MEAN))
            return self.writer.broadcast(count, self.shape_of(result))
        # Unsigned ones place random numbers, which any length does as well.
        if literal in self._is_total or result.element.startswith("u") or self._is_unused(result):
            return super().rewrite(op)[0]
        raise UnpaddableError("it computes with the length, other than for a mean")

    def _by_row(self, constant: Op, result: Value) -> Tensor:
        writer, shape, place = self.writer, self.shape_of(result), self._rows.places.get(result)
        number = Number(constant.settings[0], (), constant.results[0].element, Spread.BY_ROW)
        counts = writer.convert(writer.argument(number, [self._rows.count]), result.element)
        if place is None:
            # `rewrite` refuses any use but a further broadcast.
            return writer.broadcast(writer.constant(0, result.element), shape)
        factors = self._split(self.axes.of(result)[place.dim], place.outer)
        sizes = [self._rows.count if each is None else writer.bound((each,)) for each in factors]
        spread = writer.reshape(
            writer.broadcast(counts, sizes, [factors.index(None)]), [math.prod(sizes)]
        )
        return writer.broadcast(spread, shape, [place.dim])

    def _is_unused(self, length: Value) -> bool:
        """Whether it only wraps indices that are never negative."""
        for op in self._users.get(length, ()):
            if op.name in _SHAPING:
                is_unused = self._is_unused(op.results[0])
            else:
                index, choices = op.operands[0], self._users.get(op.results[0], ())
                is_unused = (
                    op.name == "add"
                    and _counts_up(index)
                    and all(_wraps(each, index) for each in choices)
                )
            if not is_unused:
                return False
        return True


def _source_of(value: Value) -> Op:
    while value.op.name in _SHAPING:
        value = value.op.operands[0]
    return value.op


def _literal_of(value: Value) -> str:
    source = _source_of(value)
    return str(source.settings[0]) if source.name == "constant" else ""


def _counts_up(value: Value) -> bool:
    op = value.op
    return (
        all(map(_counts_up, op.operands))
        if op.name in _COUNTING
        else op.name == "iota" or _literal_of(value).isdigit()
    )


def _wraps(choice: Op, index: Value) -> bool:
    if choice.name != "select" or choice.operands[2] is not index:
        return False
    test = choice.operands[0].op
    return (
        "direction LT" in test.attributes
        and test.operands[0] is index
        and _literal_of(test.operands[1]) == "0"
    )
