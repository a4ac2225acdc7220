"""A loaded program. It owns no memory, and runs on whatever holds its arguments."""

import collections
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from . import _native
from ._errors import ShoalError
from ._lent import Lent, Room
from ._pool import InPool, Layout, Pool, Value
from ._resident import Resident
from ._tensors import HOST

# On a CPU, less than this is not worth taking from the user's tensor: it is copied in and out.
_LEAST_HANDED_OVER_BYTES = 1 << 20


class Runner:
    def __init__(self, program: _native.Program, pool: Pool, unchanged: Collection[int]) -> None:
        self.pool = pool
        if len(set(pool.processes.exchange("loading a step", program.fingerprint))) > 1:
            raise ShoalError(
                "the processes have compiled different programs; all must run the same script with "
                "the same options, on the same kind of processor or with one `target`"
            )
        with pool.ordered():
            self._native = _native.Runner.create(pool.native, program, sorted(unchanged))
        arguments = program.arguments
        self.layouts = [Layout.of(program, argument.tensor) for argument in arguments]
        # From an argument to the result that replaces it.
        self.state = {
            number: result
            for number, argument in enumerate(arguments)
            if (result := argument.state_result) is not None
        }
        self.result_count = len(program.results)
        self.frozen = {number for number, argument in enumerate(arguments) if argument.is_frozen}
        self._suits_arrays = [self._is_cheap_as_array(number) for number in range(len(arguments))]
        # The host is at most two steps ahead of the ranks.
        self._in_use: collections.deque[object] = collections.deque(maxlen=3)

    def _is_cheap_as_array(self, number: int) -> bool:
        layout = self.layouts[number]
        return self._native.updates_in_place(number) or (
            self.pool.device == HOST
            and layout.type.size_bytes < _LEAST_HANDED_OVER_BYTES
            and self.pool.native.is_local(layout.info)
        )

    def suits_array(self, number: int, device: int) -> bool:
        """Whether the argument is best left in a whole array of the caller's on that device."""
        return self._suits_arrays[number] and device == self.pool.device

    def take(self, number: int, value: Value) -> Resident:
        """Makes the value state that lies in the ranks. A handle stays the same object."""
        layout = self.layouts[number]
        if not isinstance(value, Resident):
            home = self.pool.shard(value, layout)
            return Resident(layout.info.name, layout.type, home, layout.order)
        if not isinstance(value.home, InPool) or not value.home.suits(self.pool, layout):
            value.home = self.pool.shard(value, layout)
        return value

    def run(self, values: Sequence[Value], results: Mapping[int, Room], step_number: int) -> None:
        """State is updated where it lies; a handle on it must have come from `take`."""
        operands = [self._operand(number, value) for number, value in enumerate(values)]
        views = {number: result.view() for number, result in results.items()}
        if not self.pool.frees_in_order:
            self._in_use.append((operands, views))
        for number in self.state:
            if isinstance(value := values[number], Resident):
                value.copy = None
        # The framework may have made some of these just now.
        self.pool.follow()
        self._native.run(operands, views, step_number)
        for number in self.state:
            if isinstance(value := values[number], Resident):
                value.generation += 1

    def save(self, values: Mapping[int, Value], folder: Path, step_number: int) -> None:
        self.pool.processes.exchange("saving")
        with self.pool.ordered():
            operands = {number: self._operand(number, value) for number, value in values.items()}
            self.pool.follow()
            self._native.save(operands, folder, step_number)

    def _operand(self, number: int, value: Value) -> _native.View | _native.Shards:
        layout = self.layouts[number]
        if isinstance(value, Resident):
            if isinstance(value.home, InPool) and value.home.suits(self.pool, layout):
                return value.home.shards
            return self._copy_of(value, layout)
        view = self.pool.view_of(value, layout)
        if (
            isinstance(value, Lent)
            and value.is_constant
            and number in self.frozen
            and not self.suits_array(number, view.device)
        ):
            return self._copy_of(value, layout)
        return view

    def _copy_of(self, value: Resident | Lent, layout: Layout) -> _native.Shards:
        if value.copy is None or not value.copy.suits(self.pool, layout):
            value.copy = None
            value.copy = self.pool.shard(value, layout)
        shards: _native.Shards = value.copy.shards
        return shards
