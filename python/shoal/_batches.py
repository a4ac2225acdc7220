"""Which arguments hold the batch, and how the parts that processes give make up the whole."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ._errors import ShoalError
from ._front_end import Input
from ._lent import Lent
from ._pool import Value
from ._processes import Processes
from ._resident import InHostMemory, Resident
from ._runner import Runner
from ._spelling import suggest
from ._tensors import HOST, TensorType, digest, view_of


def named_batch_dims(named: Mapping[str, int | None], inputs: Sequence[Input]) -> dict[int, int]:
    """From an input to its batch dimension. A name is a parameter's, or one tensor's within it."""
    own = [input for input in inputs if input.parameter is not None]
    known = list(dict.fromkeys(name for input in own for name in (input.parameter, input.name)))
    for name in named.keys() - known:
        advice = suggest(name, [each for each in known if each])
        raise ShoalError(f"batch_dims names {name!r}, which holds no tensor of this call; {advice}")
    dims = {}
    for number, input in enumerate(inputs):
        if input.parameter is None:
            continue
        dim, count = named.get(input.name, named.get(input.parameter)), len(input.type.shape)
        if dim is None or (count == 0 and input.name != input.parameter):
            continue
        if not -count <= dim < count:
            raise ShoalError(
                f"batch_dims gives {input.name} dimension {dim}, but it is {input.type}"
            )
        dims[number] = dim % count
    return dims


class Division(NamedTuple):
    """How the processes' parts of one input lie end to end."""

    dim: int
    lengths: list[int]
    # Each part's other sizes.
    rests: list[tuple[int, ...]]

    @property
    def is_ragged(self) -> bool:
        return len(set(self.rests)) > 1


class Feeder:
    """Turns the inputs of several processes into those of one step."""

    def __init__(self, processes: Processes, named: Mapping[str, int | None] | None) -> None:
        self._processes = processes
        self._named = named
        # Remembered, since a short last batch may be too short to tell.
        self._inferred: dict[tuple[tuple[str, int], ...], dict[int, int]] = {}

    def divide(
        self, inputs: list[Input], infer: Callable[[], dict[int, int]]
    ) -> dict[int, Division]:
        """`infer` finds the batch in this process's own inputs. All get the same orders."""
        described = [[i.name, i.type.dtype.name, i.type.shape, i.order] for i in inputs]
        everyone = self._processes.exchange("calling a step", described)
        for process, theirs in enumerate(everyone):
            for ours, other in zip([*everyone[0], None], [*theirs, None], strict=False):
                if _outline(ours) != _outline(other):
                    raise ShoalError(
                        f"process 0 gives the step {_describe(ours)}, where process {process} "
                        f"gives {_describe(other)}; all must pass the same kinds of argument"
                    )
        dims = self._find_dims(inputs, infer)
        divisions = {}
        for number, input in enumerate(inputs):
            # A part of one row, or of none, may not show its order.
            if (order := tuple(max(theirs[number][3] for theirs in everyone))) != input.order:
                inputs[number] = input._replace(order=order)
            shapes, dim = [theirs[number][2] for theirs in everyone], dims.get(number)
            if dim is not None:
                lengths = [shape.pop(dim) for shape in shapes]
                divisions[number] = Division(dim, lengths, list(map(tuple, shapes)))
            elif any(shape != shapes[0] for shape in shapes):
                raise ShoalError(
                    f"the shape of {input.name} differs between processes, but it is no part of "
                    "the batch; pad it to one shape, or name its batch dimension in batch_dims"
                )
        return divisions

    def _find_dims(
        self, inputs: Sequence[Input], infer: Callable[[], dict[int, int]]
    ) -> dict[int, int]:
        if self._named is not None:
            return named_batch_dims(self._named, inputs)
        # By place among the function's own arguments, since an optimizer's state may come later.
        own = [number for number, input in enumerate(inputs) if input.parameter is not None]
        key = tuple((inputs[number].name, len(inputs[number].type.shape)) for number in own)
        if key not in self._inferred:
            found = infer()
            dims = [found.get(number) for number in own]
            # A batch of one row cannot be seen, and a sequence might be taken for it.
            is_doubtful = any(
                dim and 1 in inputs[number].type.shape[:dim]
                for number, dim in zip(own, dims, strict=True)
            )
            findings = self._processes.exchange("finding the batch", None if is_doubtful else dims)
            clear = [each for each in findings if each and any(dim is not None for dim in each)]
            # A process may have had no use for a tensor, as for a mask that hides nothing.
            votes = [{dim for dim in each if dim is not None} for each in zip(*clear, strict=True)]
            if not clear or any(len(each) > 1 for each in votes):
                raise ShoalError(
                    "each process gives its part of the batch, but it is not clear which dimension "
                    "that is; say so, as in parallelize(step, batch_dims={'x': 0, 'y': 0})"
                )
            self._inferred[key] = {at: each.pop() for at, each in enumerate(votes) if each}
        return {own[at]: dim for at, dim in self._inferred[key].items()}

    def feed(
        self,
        inputs: Sequence[Input],
        values: list[Value],
        divisions: Mapping[int, Division],
        runner: Runner,
    ) -> None:
        """Changes the values, so that all processes give the runner the same tensors."""
        marks = [
            None if number in divisions else self._mark(input, values[number], runner, number)
            for number, input in enumerate(inputs)
        ]
        everyone = self._processes.exchange("feeding a step", marks)
        for number, input in enumerate(inputs):
            if number in divisions:
                values[number] = self._feed_batch(input, divisions[number], runner, number)
            elif any(theirs[number] != marks[number] for theirs in everyone):
                self._processes.exchange(f"comparing {input.name}")
                if input.parameter is None:
                    values[number] = self._take_first(input, values[number], runner, number)
                else:
                    self._check_same(input, values[number], runner, number)

    def _mark(self, input: Input, value: Value, runner: Runner, number: int) -> str:
        """The same in all processes only if the tensor is."""
        if isinstance(value, Resident):
            return value.home.identity
        if isinstance(value, Lent) and (input.parameter is None or input.device != HOST):
            return "agreed" if value.is_agreed() else f"as in process {self._processes.index}"
        return _digest_of(input, value, runner, number)

    def _check_same(self, input: Input, value: Value, runner: Runner, number: int) -> None:
        name, own = input.name, _digest_of(input, value, runner, number)
        if len(set(self._processes.exchange(f"comparing {name}", own))) > 1:
            raise ShoalError(
                f"{name} differs between processes, but is not part of the batch. Give all "
                "the same value (a random key too), or name its batch dimension in batch_dims"
            )

    def _take_first(self, input: Input, value: Value, runner: Runner, number: int) -> Value:
        """Process 0's values, in place wherever the tensor can change."""
        pool, layout = runner.pool, runner.layouts[number]._replace(type=input.type)
        shape = list(layout.type.shape)
        everything = [([0] * len(shape), shape)]
        if isinstance(value, Lent) and not value.is_constant:
            view = value.view()
            pool.follow()
            pool.native.complete(view, everything)
            return value
        array = pool.to_host(value, layout)
        pool.native.complete(view_of(array), everything)
        if not isinstance(value, Resident):
            return array
        value.home, value.copy = InHostMemory(array), None
        return value

    def _feed_batch(self, input: Input, division: Division, runner: Runner, number: int) -> Value:
        pool, layout, value = runner.pool, runner.layouts[number], input.value
        assert value is not None
        dim, lengths, rests = division
        starts = list(itertools.accumulate(lengths, initial=0))
        boxes = [
            (
                [start * (at == dim) for at in range(len(layout.type.shape))],
                [*rest[:dim], length, *rest[dim:]],
            )
            for start, length, rest in zip(starts, lengths, rests, strict=False)
        ]
        own = pool.view_of(value.read() if isinstance(value, Resident) else value, layout)
        if all(
            starts[process] <= start[dim]
            and min(start[dim] + size[dim], starts[-1]) <= starts[process + 1]
            for process in range(len(lengths))
            for start, size in pool.native.boxes(layout.info, process)
            if start[dim] < starts[-1]
        ):
            return own.moved(boxes[self._processes.index][0])
        return pool.assemble(own, layout, boxes)


def _digest_of(input: Input, value: Value, runner: Runner, number: int) -> str:
    """Without padding."""
    return digest(runner.pool.to_host(value, runner.layouts[number]._replace(type=input.type)))


def is_ragged(divisions: Mapping[int, Division]) -> bool:
    """Whether the processes' rows differ in length. Each then traces the step at its own."""
    return any(division.is_ragged for division in divisions.values())


def with_length(type: TensorType, dim: int, length: int) -> TensorType:
    return TensorType((*type.shape[:dim], length, *type.shape[dim + 1 :]), type.dtype)


def _outline(described: list[Any] | None) -> object:
    return described and (described[0], described[1], len(described[2]))


def _describe(described: list[Any] | None) -> str:
    return f"{described[0]} as {described[1]}{described[2]}" if described else "nothing more"
