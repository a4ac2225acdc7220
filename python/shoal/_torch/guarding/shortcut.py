"""Does all that one observed call did, without its Python."""

import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..._engine import Binding, Engine
from ..._exclusive import uninterrupted
from ..._front_end import Course
from .. import private
from ..recording.batch import Batch
from ..recording.bytecode import Item
from ..recording.checks import PASSED
from ..recording.cones import Reading
from ..recording.record import SEED_LIMIT, Source
from ..recording.session import Session
from ..state import lazy, memory
from ..state.run import Landing, Run
from ..state.stand_ins import Layout, reinterpret
from ..trees import children_of, with_children
from .snapshot import Snapshot

_GRADIENT = operator.attrgetter("grad")
_IMMUTABLE = (bool, int, float, complex, str, bytes, type(None), torch.dtype, torch.device)
# From the batch, and the tensors that the program has made.
Template = Callable[[Batch, Sequence[Tensor]], Any]


class UnrepeatableError(Exception):
    """Says what the call did that only its Python can."""


def gradients_of(snapshot: Snapshot) -> list[Tensor | None]:
    return list(map(_GRADIENT, snapshot.parameters))


def _outline(gradients: Sequence[Tensor | None]) -> list[Layout | bool]:
    return [
        each is not None and (each.layout != torch.strided or lazy.layout_of(each))
        for each in gradients
    ]


class Shortcut:
    """Make and use it with PyTorch's subclasses off."""

    def __init__(
        self,
        snapshot: Snapshot,
        session: Session,
        batch: Batch,
        gradients: list[Tensor | None],
        returned: Any,
        schedulers: Sequence[Any],
        free: Callable[[dict[str, Any], str], bool],
    ) -> None:
        """`gradients` are those before the call. `free` tells the hyperparameters that may vary."""
        if len(session.endings) != 1 or len(session.programs) != 1:
            raise UnrepeatableError("it is not one program")
        [ending], [self._program] = session.endings, session.programs
        self.snapshot, self._family, self._schedulers = snapshot, ending.family, schedulers
        record = ending.record
        self._numbers, self._seed_count = record.numbers, len(record.seeds)
        self._readings, self._checks = session.readings, record.checks
        self._hyperparameters = [
            (slot, *place, not record.numbers[slot])
            for slot, place in ending.hyperparameters.items()
            if free(*place[:2])
        ]
        self._gradient_outline = _outline(gradients)
        self._fixed: dict[int, Tensor] = {}
        self._in_batch: dict[int, int] = {}
        self._in_gradients: dict[int, int] = {}
        self._pinned: dict[int, Tensor] = {}
        self._locate_sources(ending.owners, batch, gradients)
        self._storages = {
            storage._cdata: at
            for at, place in enumerate(ending.landings)
            if not isinstance(place, int) and (storage := place()) is not None
        }
        self._claimed: set[int] = set()
        self._template = self._template_of(returned, batch)
        self._new_gradients = self._locate_gradients(gradients, ending.landings)
        if len(self._claimed) < len(ending.landings):
            raise UnrepeatableError("it keeps a tensor that it has computed")
        self.fingerprint = self._program.variant.compilation.key
        if batch.is_ragged:
            # Each process has a trace of its own.
            self.fingerprint = repr([(each.is_ragged and each.seen) for each in self._readings])
        self.first_read = session.course.first_read
        self._gradients: list[Any] = []
        self._binding: Binding | None = None
        self._homes: list[Any] = []
        self._prepare_runs()

    def _locate_sources(
        self, owners: Sequence[Tensor], batch: Batch, gradients: Sequence[Any]
    ) -> None:
        reached = {id(tensor) for tensor in self.snapshot.tensors}
        storages = {
            _storage_of(each) for each in self.snapshot.tensors if each.layout == torch.strided
        }
        gradient_numbers = {id(each): number for number, each in enumerate(gradients)}
        for index, owner in enumerate(owners):
            if (number := batch.number_of(owner)) is not None:
                self._in_batch[index] = number
                if id(owner) in reached:
                    self._pinned[number] = owner
            elif id(owner) in gradient_numbers and id(owner) not in reached:
                self._in_gradients[index] = gradient_numbers[id(owner)]
            elif id(owner) in reached or _storage_of(owner) in storages:
                self._fixed[index] = owner
            else:
                raise UnrepeatableError("it uses a tensor from a place that cannot be watched")
        written = [self._program.sources[argument] for argument in self._program.written]
        if any(index in self._in_batch for index in written):
            raise UnrepeatableError("it writes one of its arguments")
        self._written = [self._fixed[index] for index in written if index in self._fixed]
        self._written_storages = set(map(_storage_of, self._written))

    def _locate_gradients(
        self, before: Sequence[Any], landings: Sequence[Any]
    ) -> list[tuple[Tensor, int | None]]:
        changed: list[tuple[Tensor, int | None]] = []
        for parameter, old in zip(self.snapshot.parameters, before, strict=True):
            new = parameter.grad
            if new is not old:
                if new is not None and id(new) not in landings:
                    raise UnrepeatableError("it sets a gradient")
                changed.append((parameter, None if new is None else landings.index(id(new))))
        self._claimed.update(at for _, at in changed if at is not None)
        return changed

    def _template_of(self, value: Any, batch: Batch) -> Template:
        if isinstance(value, Item):
            inner = self._template_of(value.tensor, batch)
            return lambda batch, made: inner(batch, made).item()
        if isinstance(value, Tensor):
            return self._template_of_tensor(value, batch)
        if isinstance(value, _IMMUTABLE):
            return lambda batch, made: value
        children = children_of(value)
        if children is None or id(value) in self.snapshot.seen or batch.has_container(value):
            raise UnrepeatableError(f"it returns a {type(value).__name__}")
        parts = [(key, self._template_of(child, batch)) for key, child in children]
        # It must keep no tensor alive.
        blank = (
            with_children(value, [(key, None) for key, _ in children])
            if type(value) is not torch.Size
            else value
        )
        return lambda batch, made: with_children(
            blank, [(key, part(batch, made)) for key, part in parts]
        )

    def _template_of_tensor(self, tensor: Tensor, batch: Batch) -> Template:
        if (number := batch.number_of(tensor)) is not None:
            return lambda batch, made: batch.tensors[number]
        if id(tensor) in self.snapshot.seen:
            return lambda batch, made: tensor
        at = self._storages.get(_storage_of(tensor)) if tensor.layout == torch.strided else None
        if (
            at is None
            or tensor.requires_grad
            or tensor.dtype != self._program.outputs[at].layout.dtype
        ):
            raise UnrepeatableError("it returns a view of its state or of its arguments")
        self._claimed.add(at)
        place = tensor.shape, tensor.stride(), tensor.storage_offset()
        return lambda batch, made: reinterpret(made[at], *place)

    def _prepare_runs(self) -> None:
        program = self._program
        self._sources = {
            argument: Source(self._fixed[index], self._fixed[index])
            for argument, index in enumerate(program.sources)
            if index in self._fixed
        }
        settled = {
            argument
            for argument, source in self._sources.items()
            if argument in program.traced.state
            or not (
                lazy.resident_of(source.owner)
                or memory.dense_order(Layout.of(source.owner)) is None
            )
        }
        self._changed = [number for number in range(len(program.inputs)) if number not in settled]
        self._moving = [n for n in range(len(program.sources)) if n not in self._sources]

    def applies(self, batch: Batch) -> bool:
        """As far as this process can tell alone."""
        if not self.snapshot.holds():
            return False
        self._gradients = gradients_of(self.snapshot)
        if _outline(self._gradients) != self._gradient_outline:
            return False
        if any(batch.tensors[number] is not tensor for number, tensor in self._pinned.items()):
            return False
        if not self._written_storages.isdisjoint(map(_storage_of, batch.tensors)):
            return False
        numbers = self._numbers = list(self._numbers)
        for slot, group, key, at, was_zero in self._hyperparameters:
            value = group[key] if at is None else group[key][at]
            if type(value) not in (int, float) or (key != "lr" and was_zero != (not value)):
                return False
            numbers[slot] = float(value)
        return self._family.serves(numbers) and self._family.program is self._program

    def _source_at(self, index: int, batch: Batch, has_peers: bool) -> Source:
        part = None
        if index in self._in_batch:
            tensor, part = batch.tensors[self._in_batch[index]], batch.part(self._in_batch[index])
        else:
            tensor = (
                self._fixed[index]
                if index in self._fixed
                else self._gradients[self._in_gradients[index]]
            )
        return Source(tensor, tensor, 0, has_peers and memory.is_agreed(tensor), part)

    def sees_the_same(self, batch: Batch) -> bool:
        """Whether Python would read the same values, and find no bad index. Call it everywhere."""

        def tensor_at(index: int) -> Tensor:
            source = self._source_at(index, batch, False)
            return batch.whole_of(source.part) if source.part else lazy.whole_copy(source.tensor)

        def look(reading: Reading) -> Any:
            seen = reading.look(reading.cone.evaluate(tensor_at, numbers))
            return batch.agree_on(seen) if reading.is_ragged else seen

        numbers = self._numbers
        if batch.is_ragged:
            # No process may stop short of an exchange for what it alone has seen.
            cones = [each.cone for each in self._readings] + [each.cone for each in self._checks]
            for index in sorted(
                self._in_batch.keys() & {at for each in cones for at in each.sources}
            ):
                tensor_at(index)
        # A later reading may be valid only where the earlier ones hold.
        seen = (list if batch.is_ragged else iter)(map(look, self._readings))
        is_same = all(map(_equal, seen, (each.seen for each in self._readings))) and all(
            check.cone.is_constant
            or check.bounds.find_offender(check.cone.evaluate(tensor_at, numbers)[check.id])
            == PASSED
            for check in self._checks
        )
        return all(batch.processes.exchange("reading", is_same)) if batch.is_ragged else is_same

    def _clear_gradients(self) -> dict[int, Landing]:
        """A new one takes the memory of the old, if nobody holds that. A GPU's graph then stays."""
        spare = {}
        for parameter, at in self._new_gradients:
            old, parameter.grad = parameter.grad, None
            if at is None or type(old) is not Tensor or old.layout != torch.strided:
                continue
            layout, storage = self._program.outputs[at].layout, old.untyped_storage()
            if Layout.of(old) == layout and storage.nbytes() == old.nbytes and storage.resizable():
                tensor, alias = weakref.ref(old), reinterpret(old, layout.shape, layout.strides, 0)
                del old
                if tensor() is None and not memory.other_users(alias):
                    spare[at] = Landing(storage, alias)
        return spare

    def take(self, batch: Batch, engine: Engine, course: Course) -> Any:
        program, has_peers = self._program, engine.has_peers
        course.programs.append(program.variant)
        course.first_read = self.first_read
        sources = dict(self._sources)
        for argument in range(len(program.sources)) if has_peers else self._moving:
            sources[argument] = self._source_at(program.sources[argument], batch, has_peers)
        # This may compile a tighter padded program, which Ctrl-C must be able to stop.
        engine.choose(program.variant)
        with uninterrupted():
            self._gradients = []
            spare = self._clear_gradients()
            seeds = (
                torch.randint(SEED_LIMIT, (self._seed_count,), device="cpu").tolist()
                if self._seed_count
                else []
            )
            landings = [
                spare.get(at) or Landing.anew(output.layout)
                for at, output in enumerate(program.outputs)
            ]
            run = Run(program, sources, self._numbers, seeds, landings)
            binding = self._binding
            if (
                binding
                and all(map(operator.is_, _homes_of(binding), self._homes))
                and engine.can_repeat(program.variant, run, binding)
            ):
                run.repeat(engine, binding, self._changed)
            else:
                binding = run.start(engine)
                self._binding, self._homes = (
                    None if has_peers else binding.without(self._changed),
                    _homes_of(binding),
                )
            made: Any = [landing.keeper for landing in landings]
            for parameter, at in self._new_gradients:
                if at is not None:
                    parameter.grad = made[at]
            private.count_write(self._written)
            for tensor in (*self._written, *made) if has_peers else ():
                memory.agree(tensor)
            run.raise_for_bad_data()
            for scheduler in self._schedulers:
                scheduler.step()
        return self._template(batch, made)


def _homes_of(binding: Binding) -> list[Any]:
    return [resident.home for resident in binding.updated]


def _storage_of(tensor: Tensor) -> int:
    address: int = tensor.untyped_storage()._cdata
    return address


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, Tensor):
        return a.shape == b.shape and bool(torch.equal(a, b))
    return type(a) in (*_IMMUTABLE, list) and repr(a) == repr(b) and "tensor" not in repr(a)
