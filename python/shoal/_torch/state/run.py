"""Runs a program on the user's tensors, and fills the stand-ins that it computes."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..._engine import Binding, Engine
from ..._exclusive import uninterrupted
from ..._front_end import Input
from ..._lent import Gpus, Lent, Room
from ..._pool import Value
from ..._resident import Resident, zeros
from ..._tensors import HOST
from ..lowering.program import Program, as_array
from ..recording.record import Source
from . import lazy, memory, stand_ins
from .memory import LentTensor
from .stand_ins import Layout


class Landing(NamedTuple):
    """Where an output goes."""

    storage: torch.UntypedStorage
    # The user's object for it, if it is state.
    keeper: torch.Tensor | None = None

    @staticmethod
    def anew(layout: Layout) -> "Landing":
        tensor = stand_ins.make(layout)
        return Landing(tensor.untyped_storage(), tensor)


class Run:
    def __init__(
        self,
        program: Program,
        sources: Mapping[int, Source] | Sequence[Source],
        numbers: Sequence[Any],
        seeds: Sequence[int],
        landings: Sequence[Landing],
        looked_at: Collection[int] = (),
    ) -> None:
        """`sources` is by argument. Python reads the tensors whose ids are in `looked_at`."""
        self._program, self._sources, self._numbers = program, sources, numbers
        self._seeds, self._looked_at = np.array(seeds, np.int64), looked_at
        pairs = list(zip(program.outputs, landings, strict=True))
        self._by_result = {output.result: (output.layout, landing) for output, landing in pairs}
        self._by_argument = {
            output.argument: (output.layout, landing)
            for output, landing in pairs
            if output.argument is not None
        }

    def inputs(self) -> list[Input]:
        return [
            Input(name, type, self.value_of(number), parameter, device, order)
            for number, (name, type, _, parameter, device, order) in enumerate(self._program.inputs)
        ]

    def value_of(self, number: int) -> Any:
        program = self._program
        if number < len(program.sources):
            return self._value_of_source(number)
        if number < len(program.sources) + len(program.slots):
            return as_array(self._numbers[program.slots[number - len(program.sources)]])
        input = program.inputs[number]
        return (
            zeros(input.name, input.type, input.order)
            if number in self._by_argument
            else self._seeds
        )

    def _value_of_source(self, number: int) -> Lent | Resident | None:
        source = self._sources[number]
        if resident := lazy.resident_of(source.owner):
            return resident
        tensor = source.part.tensor if source.part else source.tensor
        if stand_ins.has_no_memory(tensor):
            return None
        # A GPU's copies gather scattered elements slowly.
        is_scattered = tensor.is_cuda and memory.dense_order(Layout.of(tensor)) is None
        if is_scattered and number not in self._program.traced.state:
            tensor = tensor.contiguous()
        return LentTensor(tensor, source.was_agreed)

    def start(self, engine: Engine) -> Binding:
        sources = [self._sources[number] for number in range(len(self._program.sources))]
        divisions = {number: each.part.division for number, each in enumerate(sources) if each.part}
        engine.negotiate(self._program.variant, divisions)
        engine.load(self._program.variant, self)
        with uninterrupted():
            results, binding = engine.run(self._program.variant, self, self.inputs(), divisions)
            for source in sources if engine.has_peers else ():
                if not source.part and _still_owns(source):
                    memory.agree(source.owner)
            # Its aliases would count as the user's views.
            self._results, self._sources = results, ()
        return binding

    def repeat(self, engine: Engine, binding: Binding, changed: Sequence[int]) -> None:
        values: dict[int, Value] = {number: self.value_of(number) for number in changed}
        self._results = engine.run_again(self._program.variant, self, binding, values)

    def raise_for_bad_data(self) -> None:
        program = self._program
        for result, check in enumerate(program.checks, program.result_count - len(program.checks)):
            check.bounds.raise_for(int(self._results[result].tensor), check.place)

    def gpus(self) -> Gpus | None:
        return memory.GPUS if torch.cuda.is_available() else None

    def must_stay(self, number: int) -> bool:
        if number not in self._program.movable:
            return number < len(self._program.sources)
        if number in self._by_argument:
            keeper = self._by_argument[number][1].keeper
            return keeper is None or memory.other_users(keeper) > 0
        source = self._sources[number]
        storage = source.owner.untyped_storage()
        if source.id in self._looked_at or getattr(storage, "shoal_stays", False):
            return True
        if lazy.resident_of(source.owner):
            return False
        # The tensors of one mapped file share a storage, and yet are no views of each other.
        has_view = memory.other_users(source.owner) > (source.tensor is not source.owner)
        if has_view and (storage.resizable() or storage.nbytes() == source.tensor.nbytes):
            warnings.warn(
                f"{self._program.inputs[number].name} has a view, such as a state_dict() that was "
                "kept, so it stays whole and is copied in each step; drop or clone the view",
                stacklevel=1,
            )
            return True
        return not _still_owns(source)

    def lend(self, number: int) -> Lent | None:
        if number in self._by_argument:
            layout, landing = self._by_argument[number]
            return LentTensor(stand_ins.fill(landing.storage, layout))
        if number >= len(self._program.sources):
            return None
        source = self._sources[number]
        lazy.fetch(source.owner)
        return LentTensor(source.tensor)

    def adopt(self, number: int, resident: Resident) -> None:
        if number in self._by_argument:
            keeper = self._by_argument[number][1].keeper
            assert keeper is not None
            lazy.hand_over(keeper, resident)
        elif number < len(self._program.sources):
            source = self._sources[number]
            if lazy.resident_of(source.owner) is not resident:
                lazy.hand_over(source.owner, resident)
                if source.tensor is not source.owner:
                    # The alias must not keep the memory either.
                    source.tensor.data = source.owner

    def make_result(self, result: int) -> Room:
        if result in self._by_result:
            layout, landing = self._by_result[result]
            return LentTensor(stand_ins.fill(landing.storage, layout))
        if result in self._program.copied_back:
            source = self._sources[self._program.copied_back[result]]
            if source.part or lazy.resident_of(source.owner):
                lazy.fetch(source.owner)
                stand_ins.fill(source.tensor.untyped_storage(), Layout.of(source.tensor))
            return LentTensor(source.tensor)
        return LentTensor(torch.empty((), dtype=torch.int64, device=memory.torch_device(HOST)))


def _still_owns(source: Source) -> bool:
    return source.owner.untyped_storage() is source.tensor.untyped_storage()
