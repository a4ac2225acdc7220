"""Which arguments hold the batch, and how the parts that processes give make up the whole."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arena import Arena, Part, Value
from ._errors import ShoalError
from ._front_end import Input
from ._options import suggest
from ._processes import Processes
from ._resident import Resident
from ._tensors import HostArray, TensorType, digest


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


class Feeder:
    """Turns the inputs of several processes into those of one step."""

    def __init__(self, processes: Processes, named: Mapping[str, int | None] | None) -> None:
        self._processes = processes
        self._named = named
        # Remembered, since a short last batch may be too short to tell.
        self._inferred: dict[tuple[tuple[str, int], ...], dict[int, int]] = {}

    def divide(
        self, inputs: Sequence[Input], infer: Callable[[], dict[int, int]]
    ) -> dict[int, Division]:
        """`infer` finds the batch in this process's own inputs."""
        described = [[input.name, input.type.dtype.name, input.type.shape] for input in inputs]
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
            shapes, dim = [theirs[number][2] for theirs in everyone], dims.get(number)
            if dim is not None:
                divisions[number] = Division(dim, [shape.pop(dim) for shape in shapes])
            if any(shape != shapes[0] for shape in shapes):
                raise ShoalError(
                    f"the shape of {input.name} differs between processes, and not only in a batch "
                    "dimension; pad it to one shape, or name its batch dimension in batch_dims"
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
            if not clear or any(each != clear[0] for each in clear):
                raise ShoalError(
                    "each process gives its part of the batch, but it is not clear which dimension "
                    "that is; say so, as in parallelize(step, batch_dims={'x': 0, 'y': 0})"
                )
            self._inferred[key] = {at: dim for at, dim in enumerate(clear[0]) if dim is not None}
        return {own[at]: dim for at, dim in self._inferred[key].items()}

    def feed(
        self,
        inputs: Sequence[Input],
        values: Sequence[HostArray | Resident],
        divisions: Mapping[int, Division],
        arena: Arena,
    ) -> list[Value]:
        """All processes then give the arena the same tensors."""
        digests = [
            None if number in divisions else _digest(value) for number, value in enumerate(values)
        ]
        everyone = self._processes.exchange("feeding a step", digests)
        fed: list[Value] = []
        for number, (input, value) in enumerate(zip(inputs, values, strict=True)):
            if number in divisions:
                fed.append(self._feed_batch(_on_host(value), divisions[number], arena, number))
            elif all(theirs[number] == everyone[0][number] for theirs in everyone):
                fed.append(value)
            else:
                fed.append(self._reconcile(input, value))
        return fed

    def _reconcile(self, input: Input, value: HostArray | Resident) -> HostArray:
        self._processes.exchange(f"comparing {input.name}")
        array = _on_host(value)
        if input.parameter is None:
            return self._processes.share(0, array, input.type)
        if len(set(self._processes.exchange(f"comparing {input.name}", _digest(array)))) > 1:
            raise ShoalError(
                f"{input.name} differs between processes, but is not part of the batch. Give all "
                "the same value (a random key too), or name its batch dimension in batch_dims"
            )
        return array

    def _feed_batch(self, own: HostArray, division: Division, arena: Arena, number: int) -> Value:
        dim, lengths = division
        ends = np.cumsum(lengths).tolist()
        if all(
            end - length <= start[dim] and start[dim] + size[dim] <= end
            for process, (end, length) in enumerate(zip(ends, lengths, strict=True))
            for start, size in arena.boxes(number, process)
        ):
            start = [0] * own.ndim
            start[dim] = sum(lengths[: self._processes.index])
            return Part(own, start)
        type = TensorType(own.shape, own.dtype)
        parts = [
            self._processes.share(process, own, with_length(type, dim, length))
            for process, length in enumerate(lengths)
        ]
        return np.concatenate(parts, dim)


def with_length(type: TensorType, dim: int, length: int) -> TensorType:
    return TensorType((*type.shape[:dim], length, *type.shape[dim + 1 :]), type.dtype)


def _on_host(value: HostArray | Resident) -> HostArray:
    return value.read() if isinstance(value, Resident) else value


def _digest(value: HostArray | Resident) -> str:
    return value.identity if isinstance(value, Resident) else digest(value)


def _outline(described: list[Any] | None) -> object:
    return described and (described[0], described[1], len(described[2]))


def _describe(described: list[Any] | None) -> str:
    return f"{described[0]} as {described[1]}{described[2]}" if described else "nothing more"
