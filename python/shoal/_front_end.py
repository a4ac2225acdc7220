"""What a framework's front end gives the core, and gets from it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ._lent import Gpus, Lent, Room
from ._resident import Resident
from ._tensors import HOST, HostArray, Order, TensorType


class Input(NamedTuple):
    """One tensor of a call."""

    # Unique within the call, and the same in every call. Checkpoints are matched by it.
    name: str
    type: TensorType
    # None if only the type is known, which is enough to plan.
    value: HostArray | Lent | Resident | None
    # The name of the function's parameter that it came in. None for a tensor of a model or an
    # optimizer: that is never a batch, and among several processes the first one's copy counts.
    parameter: str | None = None
    # Where the user sees it.
    device: int = HOST
    # The traced step takes it with its dimensions in this order.
    order: Order = ()


@dataclass(frozen=True)
class Traced:
    """The step for one device."""

    # StableHLO that takes the call's inputs and then `own_state`, under their names.
    text: str
    # From an argument to the result that replaces it, as the text also marks it. `Step.save`
    # writes these and the frozen weights.
    state: Mapping[int, int]
    # State that no object of the user's holds, with its first values. The core keeps it.
    own_state: Sequence[Input] = ()
    # The names among `own_state` that only make room for state that this call creates.
    placeholders: frozenset[str] = frozenset()
    # The state that the step leaves as it is.
    unchanged: frozenset[int] = frozenset()
    # Whatever `Call.finish` needs to know.
    details: Any = None
    # The GPU that it works on, if any.
    device: int = HOST


class BindAgain(Exception):  # noqa: N818
    """From `Call.trace`: the front end has learnt to take these arguments apart differently."""


class Call(Protocol):
    """The arguments of one call, taken apart. Making it must change nothing of the user's."""

    @property
    def key(self) -> Hashable:
        """All that the trace depends on, but for the inputs' types."""

    @property
    def inputs(self) -> list[Input]: ...

    @property
    def device(self) -> int:
        """The GPU that holds some of the inputs, if any."""

    def trace(self, types: Sequence[TensorType]) -> Traced:
        """The types are the inputs' own, except that a batch may be that of all processes."""

    def lend(self, traced: Traced, number: int) -> Lent | None:
        """Memory of the user's, with the values of this state, for the step to update."""

    def adopt(self, traced: Traced, number: int, resident: Resident) -> None:
        """This state now lies in the ranks, and the step is about to replace it there."""

    def make_result(self, traced: Traced, result: int) -> Room:
        """For one that is not state."""

    def finish(self, traced: Traced, results: Mapping[int, Any]) -> Any:
        """What the user gets, from what the three methods above gave or got."""


class FrontEnd(Protocol):
    """Made once for each Step, from the user's function."""

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call: ...

    def gpus(self) -> Gpus | None:
        """The same object each time, if the framework can use GPUs."""

    def restore(
        self, stored: Mapping[str, Resident], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Puts a checkpoint's tensors, by name, in the place of those in the arguments.

        The arguments may be only the first few of a call's, and may be abstract. Objects that
        can change are changed in place. Use `_resident.find_stored`, which checks the type.
        """
