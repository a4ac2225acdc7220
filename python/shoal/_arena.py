"""A loaded program, and the handles on the tensors that lie in its ranks' memory."""

import math
import os
import weakref
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from . import _native
from ._errors import ShoalError
from ._options import Options
from ._processes import Processes
from ._resident import InHostMemory, Resident
from ._tensors import DTYPES, HostArray, TensorType, as_bits, empty

Box = tuple[list[int], list[int]]


class Part(NamedTuple):
    """This process's part of a tensor."""

    array: HostArray
    start: Sequence[int]


Value = HostArray | Part | Resident


class Arena:
    """Tensors are numbered with the arguments first, and then the results."""

    def __init__(self, program: _native.Program, processes: Processes, options: Options) -> None:
        self.processes = processes
        fingerprints = processes.exchange("loading a step", program.fingerprint)
        if len(set(fingerprints)) > 1:
            raise ShoalError(
                "the processes have compiled different programs; all must run the same script with "
                "the same options, on the same kind of processor or with one `target`"
            )
        poison = os.environ.get("SHOAL_POISON") == "1"
        self.ranks = _native.Ranks.create(
            program, processes.job, options.threads, options.timeout, poison
        )
        arguments = program.arguments
        tensors = [argument.tensor for argument in arguments] + program.results
        self.names = [tensor.name for tensor in tensors]
        self.types = [TensorType(tuple(tensor.shape), DTYPES[tensor.type]) for tensor in tensors]
        self.argument_count = len(arguments)
        # From an argument to the result that replaces it.
        self.state = {
            number: result
            for number, argument in enumerate(arguments)
            if (result := argument.state_result) is not None
        }
        # Whether the state is all there, as the last step left it.
        self.is_whole = False
        self._is_on_host = not options.on_gpus
        # The value that each argument holds: its own, or a copy of one that lives elsewhere.
        self._held: list[weakref.ref[Resident] | None] = [None] * len(arguments)
        self._generations = [0] * len(arguments)

    def place(self, values: Sequence[Value]) -> dict[int, Resident]:
        """Sets the arguments, and returns a handle on each that is state."""
        self.is_whole = False
        self._write(values)
        state = {}
        for number in self.state:
            tenant = self._tenant(number)
            if tenant is None:
                tenant = Resident(self.names[number], self.types[number], self, number)
                self._hold(number, tenant)
            state[number] = tenant
        return state

    def run(self, state: Mapping[int, Resident], step_number: int) -> list[HostArray | Resident]:
        """The handles on the state, and whole copies of the other results."""
        try:
            self.ranks.step(step_number)
        except ShoalError:
            for tenant in state.values():
                tenant.home = None
            raise
        self.is_whole = True
        results = {}
        for number, tenant in state.items():
            self._generations[number] = tenant.generation = tenant.generation + 1
            results[self.state[number]] = tenant
        return [
            results.get(result) or self.read(self.argument_count + result)
            for result in range(len(self.types) - self.argument_count)
        ]

    def boxes(self, number: int, process: int) -> list[Box]:
        return self.ranks.boxes(number, process)

    def is_local(self, index: int) -> bool:
        whole = math.prod(self.types[index].shape)
        return self.processes.count == 1 or all(
            sum(math.prod(size) for _, size in self.boxes(index, process)) == whole
            for process in range(self.processes.count)
        )

    def read(self, index: int) -> HostArray:
        type = self.types[index]
        whole = empty(type)
        self.ranks.read(index, as_bits(whole), [0] * len(type.shape))
        if self.is_local(index):
            return whole
        self.processes.exchange(f"reading {self.names[index] or 'a result'}")
        shared: list[Box] = []
        for process in range(self.processes.count):
            for start, size in self.boxes(index, process):
                if (start, size) not in shared:
                    shared.append((start, size))
                    box = tuple(slice(at, at + n) for at, n in zip(start, size, strict=True))
                    part_type = TensorType(tuple(size), type.dtype)
                    whole[box] = self.processes.share(process, whole[box], part_type)
        return whole

    def source(self, index: int) -> _native.Source:
        if self._is_on_host and self.is_local(index):
            return self.ranks.source(index)
        return _native.Source(as_bits(self.read(index)))

    def identify(self, index: int) -> str:
        return f"resident {self.names[index]}"

    def release(self, keeps_state: bool) -> None:
        """Gives back the memory of all that nobody holds, while another program runs."""
        self.is_whole &= keeps_state
        numbers = range(self.argument_count)
        kept = self._among_all([n for n in numbers if self.is_whole or self._tenant(n) is not None])
        for number in set(numbers).difference(kept):
            self._held[number] = None
        self.ranks.discard_all_but(kept)

    def _tenant(self, number: int) -> Resident | None:
        """The live handle whose only copy is this argument."""
        held = self._value_of(number)
        return held if held is not None and held.home is self and held.index == number else None

    def _value_of(self, number: int) -> Resident | None:
        reference = self._held[number]
        return None if reference is None else reference()

    def _hold(self, number: int, value: Resident) -> None:
        self._held[number], self._generations[number] = weakref.ref(value), value.generation

    def _holds(self, number: int, value: Value) -> bool:
        if not isinstance(value, Resident):
            return False
        value.find_home()
        return value is self._value_of(number) and value.generation == self._generations[number]

    def _write(self, values: Sequence[Value]) -> None:
        changed = [number for number, value in enumerate(values) if not self._holds(number, value)]
        self._evict([number for number in changed if self._tenant(number) is not None])
        sources = {}
        for number in changed:
            self._held[number] = None
            value = values[number]
            if isinstance(value, Resident):
                self._bring(number, value)
            elif isinstance(value, Part):
                sources[number] = _native.Source(as_bits(value.array), value.start)
            else:
                sources[number] = _native.Source(as_bits(value))
        self.ranks.write(sources)

    def _among_all(self, numbers: list[int]) -> list[int]:
        """Handles die at different times in different processes, and all must help to read one."""
        return sorted(set().union(*self.processes.exchange("making room for a call", numbers)))

    def _evict(self, numbers: list[int]) -> None:
        for number in self._among_all(numbers):
            array = self.read(number)
            if (tenant := self._tenant(number)) is not None:
                tenant.home = InHostMemory(array)

    def _bring(self, number: int, value: Resident) -> None:
        """One tensor at a time, so that state which moves between programs is never held twice."""
        home = value.find_home()
        self.ranks.write({number: home.source(value.index)})
        if number in self.state and isinstance(home, Arena) and home is not self:
            home._give_up(value.index)
            value.home, value.index = self, number
        self._hold(number, value)

    def _give_up(self, number: int) -> None:
        self.is_whole = False
        self._held[number] = None
        self.ranks.discard(number)
