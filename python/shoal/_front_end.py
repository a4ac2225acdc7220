"""What a framework's front end gives the core, and gets from it."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ._checkpoint import StoredTensors
from ._compiler import Compilation
from ._lent import Gpus, Lent, Room
from ._options import Options
from ._resident import Resident
from ._runner import Runner
from ._tensors import HOST, HostArray, Order, TensorType

if TYPE_CHECKING:
    from ._padding.family import Fit
    from ._padding.negotiation import Offer

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Input(NamedTuple):
    """One argument of a program."""

    # Unique within the program, and the same in every call. Checkpoints are matched by it.
    name: str
    type: TensorType
    # None if only the type is known, which is enough to plan.
    value: HostArray | Lent | Resident | None
    # The name of the function's parameter that it came in. None for a tensor of a model or an
    # optimizer: that is never a batch, and among several processes the first one's copy counts.
    parameter: str | None = None
    # Where the user sees it.
    device: int = HOST
    # The program takes it with its dimensions in this order.
    order: Order = ()


class Source:
    """StableHLO that takes the inputs under their names. Each length has one, so it is packed."""

    def __init__(self, text: str, generic: str | None = None) -> None:
        """`generic` is the same in the generic form, if the text is not."""
        self.size = len(text)
        self._packed = [zlib.compress(each.encode(), 1) for each in (text, generic) if each]

    @property
    def text(self) -> str:
        return zlib.decompress(self._packed[0]).decode()

    @property
    def generic(self) -> str:
        return zlib.decompress(self._packed[-1]).decode()


@dataclass(frozen=True)
class Traced:
    """A program for one device."""

    source: Source
    # From an argument to the result that replaces it, as the text also marks it.
    state: Mapping[int, int]
    # The GPU that it works on, if any.
    device: int = HOST
    # The state that it leaves as it is.
    unchanged: frozenset[int] = frozenset()
    # The state whose new value the front end does not keep.
    fleeting: frozenset[int] = frozenset()


@dataclass(eq=False)
class Variant:
    """A traced program, on its way to the ranks."""

    traced: Traced
    options: Options
    # The types of the trace's inputs, and their names.
    inputs: list[Input]
    # Of the trace itself, or of the padded program that serves it for now.
    compilation: Compilation
    fit: "Fit | None" = None
    # Why it is not padded, although shapes vary.
    obstacle: str | None = None
    runner: Runner | None = None
    # If the processes' lengths differ, they choose its program together before each run.
    offer: "Offer | None" = None


def shapes_of(inputs: Sequence[Input]) -> tuple[tuple[int, ...], ...]:
    """Of the function's own arguments."""
    return tuple(input.type.shape for input in inputs if input.parameter and input.type.shape)


@dataclass
class Course:
    """What one call does."""

    programs: list[Variant] = field(default_factory=list)
    # For the plan: lines that end a program, and the reason why its Python cannot be skipped.
    remarks: list[str] = field(default_factory=list)
    # The line, if any, after which the rest of the step may depend on a tensor's value.
    first_read: str | None = None

    @property
    def main(self) -> Variant:
        return max(self.programs, key=lambda variant: variant.traced.source.size)


class Holder(Protocol):
    """The user's side of one run of a program."""

    def gpus(self) -> Gpus | None:
        """The same object each time, if the framework can use GPUs."""

    def must_stay(self, number: int) -> bool:
        """Whether this state has to be updated in the user's memory, even if that takes copies."""

    def lend(self, number: int) -> Lent | None:
        """Memory of the user's, with the values of this state, for the program to update."""

    def adopt(self, number: int, resident: Resident) -> None:
        """This state now lies in the ranks, and the program is about to replace it there."""

    def make_result(self, result: int) -> Room:
        """For one that is not state."""


class Saved(NamedTuple):
    name: str
    # As the runtime spells it.
    role: str
    type: TensorType
    value: HostArray | Lent | Resident


class FrontEnd(Protocol):
    """Made once for each Step, from the user's function and an engine."""

    def call(self, arguments: Arguments, course: Course) -> Any: ...

    def rehearse(self, arguments: Arguments | None, for_export: bool) -> Course:
        """Runs no program, and changes nothing of the user's.

        Only a front end whose courses read values is asked without arguments, for the last call's.
        """

    def list_tensors(
        self, arguments: Arguments
    ) -> dict[str, tuple[Sequence[str], tuple[int, ...]]]:
        """The other names and the shape of each that the step can reach."""

    def save(self) -> tuple[Sequence[Saved], str]:
        """The state of the last call's objects: their tensors, and a text for all else."""

    def restore(self, stored: StoredTensors, arguments: Arguments) -> Arguments:
        """Puts a checkpoint's state in the place of that in the arguments, or changes nothing.

        The arguments may be only the first few of a call's, and may be abstract. Objects that
        can change are changed in place.
        """
