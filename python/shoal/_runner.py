"""A loaded program. It owns no memory, and runs on whatever holds its arguments."""

import collections
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from . import _native
from ._errors import ShoalError
from ._lent import Lent, Room
from ._pool import InPool, Layout, Pool, Value
from ._resident import Resident
from ._tensors import HOST

Operand: TypeAlias = _native.View | _native.Shards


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
        arguments, self._results = program.arguments, program.results
        self.layouts = [Layout.of(program, argument.tensor) for argument in arguments]
        # From an argument to the result that replaces it.
        self.state = {
            number: result
            for number, argument in enumerate(arguments)
            if (result := argument.state_result) is not None
        }
        self.other_results = sorted(set(range(len(program.results))) - set(self.state.values()))
        self.roles, self.program = [argument.role for argument in arguments], program
        self._in_place = [self._native.updates_in_place(n) for n in range(len(arguments))]
        self._is_local = [pool.native.is_local(layout.info) for layout in self.layouts]
        # The host is at most two steps ahead of the ranks.
        self._in_use: collections.deque[object] = collections.deque(maxlen=3)

    def suits_array(self, number: int, device: int) -> bool:
        """Whether the argument is best left in a whole array of the caller's on that device."""
        is_cheap = self._is_local[number] if device == HOST else self._in_place[number]
        return is_cheap and device == self.pool.device

    def take(self, number: int, value: Value) -> Resident:
        """Makes the value state that lies in the ranks. A handle stays the same object."""
        layout = self.layouts[number]
        if not isinstance(value, Resident):
            home = self.pool.shard(value, layout)
            return Resident(layout.info.name, layout.type, home, layout.order)
        if not isinstance(value.home, InPool) or not value.home.suits(self.pool, layout):
            value.home = self.pool.shard(value, layout)
        return value

    def run(
        self, operands: Sequence[Operand], results: Mapping[int, Room], number: int, is_ragged: bool
    ) -> None:
        """If the processes' lengths differ, each takes its own share of the padded results."""
        views = wholes = {result: room.view() for result, room in results.items()}
        if is_ragged:
            wholes = {
                result: self.pool.native.allocate_whole(self._results[result]) for result in views
            }
        if not self.pool.frees_in_order:
            self._in_use.append((operands, views, wholes))
        # The framework may have made some of these just now.
        self.pool.follow()
        self._native.run(operands, wholes, number)
        for result in views if is_ragged else ():
            self.pool.native.copy(wholes[result], views[result])

    def operand(self, number: int, value: Value, is_short: bool = False) -> Operand:
        """A handle on state must have come from `take`. A short value lacks the padding."""
        layout = self.layouts[number]
        if is_short:
            return self.pool.view_of(
                value.read() if isinstance(value, Resident) else value, layout
            ).short()
        if isinstance(value, Resident):
            if isinstance(value.home, InPool) and value.home.suits(self.pool, layout):
                return value.home.shards
            return self._copy_of(value, layout)
        view = self.pool.view_of(value, layout)
        if (
            isinstance(value, Lent)
            and value.is_constant
            and self.roles[number] == "frozen weight"
            and not (self._in_place[number] and view.device == self.pool.device)
        ):
            return self._copy_of(value, layout)
        return view

    def _copy_of(self, value: Resident | Lent, layout: Layout) -> _native.Shards:
        if value.copy is None or not value.copy.suits(self.pool, layout):
            value.copy = None
            value.copy = self.pool.shard(value, layout)
        shards: _native.Shards = value.copy.shards
        return shards
