"""A traced program as a graph, in which a number may differ from one trace to the next."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

# A number that varies is the tuple of its values in the traces so far. Equal tuples are taken for
# one variable, which each later trace has to bear out.
Varying: TypeAlias = tuple[int, ...]
Size: TypeAlias = int | Varying

_positions = itertools.count()


class UnpaddableError(Exception):
    """Says what keeps the program at its exact shapes."""


class Form(NamedTuple):
    """What two ops must share in order to be one op at two lengths."""

    name: str
    # Without those that hold sizes.
    attributes: str
    # Each result's element type, and its count of dimensions.
    results: tuple[tuple[str, int], ...]
    operand_count: int

    def ints(self, name: str, default: Iterable[int] = ()) -> list[int]:
        pattern = rf"\b{name} = (?:array<i64:?([^>]*)>|\[([^\]]*)\]|(\d+))"
        found = re.search(pattern, self.attributes)
        return ints_in("".join(found.groups(""))) if found else list(default)


@dataclass(eq=False, slots=True)
class Value:
    op: "Op" = field(repr=False)
    index: int
    shape: tuple[Size, ...]
    element: str

    @property
    def varying_dims(self) -> list[int]:
        return [dim for dim, size in enumerate(self.shape) if not isinstance(size, int)]


@dataclass(eq=False, slots=True)
class Region:
    """Its first op gives its arguments."""

    ops: list["Op"] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)

    @property
    def arguments(self) -> list[Value]:
        return self.ops[0].results

    def walk(self) -> Iterable["Op"]:
        for op in self.ops:
            yield op
            for region in op.regions:
                yield from region.walk()


class Op:
    __slots__ = (
        *("attributes", "form", "location", "numbers", "operands"),
        *("parent", "position", "regions", "results", "varies"),
    )

    def __init__(
        self, form: Form, numbers: tuple[Any, ...], operands: Sequence[Value], parent: Region
    ) -> None:
        """`numbers` has the results' dimensions, and then the settings."""
        self.form, self.numbers, self.operands, self.parent = form, numbers, operands, parent
        self.position = next(_positions)
        self.regions: Sequence[Region] = ()
        # As a trace has spelled them.
        self.attributes = self.location = ""
        self.varies = False
        self.results: list[Value] = []
        start = 0
        for index, (element, count) in enumerate(form.results):
            self.results.append(Value(self, index, numbers[start : start + count], element))
            start += count

    @property
    def name(self) -> str:
        return self.form.name.removeprefix("stablehlo.")

    @property
    def settings(self) -> tuple[Any, ...]:
        """What its attributes say of sizes and places, or a constant's value."""
        return self.numbers[sum(count for _, count in self.form.results) :]


class Graph(NamedTuple):
    body: Region
    # The attributes of the arguments, and then of the results.
    marks: list[str]
    # The lines that define the ops' locations.
    locations: str
    trace_count: int = 1


def ints_in(text: str) -> list[int]:
    return [int(each) for each in re.findall(r"-?\d+", text)]
