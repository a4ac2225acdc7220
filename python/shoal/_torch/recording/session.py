"""One call of a step: ends its records where Python needs a value, and runs them."""

import contextlib
import dataclasses
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..._arguments import name_arguments
from ..._collector import collector_paused
from ..._engine import Engine
from ..._errors import ShoalError
from ..._exclusive import deliver_postponed, uninterrupted
from ..._front_end import Arguments, Course
from ..._tensors import digest
from ..._user_code import briefly_at, current_place, refusal
from .. import private
from ..eager import outside_trace
from ..lowering.program import Program, Request, as_array, lower
from ..state import lazy, memory, stand_ins
from ..state.run import Landing, Run
from ..state.stand_ins import Unfilled
from ..state.survey import Survey
from . import landings as _landings
from .batch import Batch
from .cones import Cone, Reading, cone_of
from .numbers import Family
from .optimizers import Fuser
from .record import Check, Node, Record
from .tree import Tree

# A peek repeats work, and ending a program moves all activations to the next.
_MOST_PEEKS = 2


@dataclasses.dataclass
class Ending:
    """How a call's last record ran."""

    family: Family
    record: Record
    # The user's objects for the record's sources.
    owners: list[Tensor]
    # Where its outputs went: the ids of their keepers, and else their storages.
    landings: list[int | weakref.ref[torch.UntypedStorage]]
    hyperparameters: dict[int, tuple[dict[str, Any], str, int | None]]


class Session:
    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Arguments,
        engine: Engine,
        tree: Tree,
        batch: Batch,
        course: Course,
        guess: float | None = None,
    ) -> None:
        """With a `guess` nothing runs, and that stands for each value that is not known."""
        self.record, self.course, self.guess, self.fuser = Record(tree.root), course, guess, Fuser()
        self._function, self._arguments, self._engine = function, arguments, engine
        self._tree, self.batch = tree, batch
        self.programs: list[Program] = []
        self.endings: list[Ending] = []
        # For skipping this Python next time: why that cannot be, and what it would have to redo.
        self.obstacle: str | None = None
        self.readings: list[Reading] = []
        # From a number's slot to its group, its key there, and its place in that.
        self.hyperparameters: dict[int, tuple[dict[str, Any], str, int | None]] = {}
        # Among the record's stand-ins, the first since the last backward pass.
        self.forward_start = 0
        self._opened: dict[int, Tensor] = {}
        self.looked_at: set[int] = set()
        self.has_peers = engine.has_peers
        self._peeks = self.guesses = 0
        self._evaluated: tuple[list[Node], dict[int, Tensor]] = [], {}
        self._remarked: set[str] = set()
        self._ended_by: str | None = None
        self.is_for_export = False

    def survey(self) -> Survey:
        return Survey(self._function, name_arguments(self._function, *self._arguments))

    def name_of(self, tensor: Tensor | None) -> str:
        if tensor is None:
            return "a new tensor"
        with outside_trace():
            survey, record = self.survey(), self.record
            if found := survey.find(tensor):
                return found.name
            id = None if tensor.is_meta else record.find(tensor)
            for node in record.nodes_for([] if id is None else [id]):
                if node.op is None and (found := survey.find(record.sources[node.index].owner)):
                    is_view = record.roots[id or 0] == node.first_id
                    return found.name if is_view else f"a tensor made from {found.name}"
        return "a tensor"

    def cannot_skip(self, reason: str) -> None:
        self.obstacle = self.obstacle or briefly_at(f"it {reason}", current_place())

    def note_read(self, reason: str) -> None:
        """What the step does from here on may depend on data."""
        if not self.course.first_read:
            self.course.first_read = briefly_at(f"it {reason}", current_place())

    def _remark(self, reason: str, cost: str) -> None:
        self.cannot_skip(reason)
        line = briefly_at(f"it {reason}", current_place())
        if line not in self._remarked:
            self._remarked.add(line)
            self.course.remarks.append(f"{line}: {cost}")

    def add_source(self, tensor: Tensor) -> int:
        part = self.batch.part_of(tensor)
        is_elsewhere = part or lazy.resident_of(tensor) or self.guess is not None
        if not is_elsewhere and stand_ins.has_no_memory(tensor):
            raise refusal("this tensor has no values: the call that was to compute it failed")
        return self.record.add_source(tensor, self.has_peers and memory.is_agreed(tensor), part)

    def reopen(self, tensor: Tensor) -> None:
        with private.functions_off(), private.dispatch_off():
            lazy.reopen(tensor)
        self._opened[id(tensor)] = tensor

    def is_data_set(self, tensor: Tensor) -> bool:
        return (
            type(tensor) is Tensor
            and not tensor.requires_grad
            and tensor.layout == torch.strided
            and not self.batch.holds(tensor)
            # Its rows may be a table of positions, of which each process wants its own number.
            and not self.batch.is_ragged
            and not self.record.buffer_of(tensor)
            and not stand_ins.has_no_memory(tensor)
        )

    def check(self, check: Check) -> None:
        """On a GPU it waits for the step before, which the rest of this Python need not."""
        if self.record.layouts[check.id].device.type == "cpu":
            self._raise_for(check)
        self.record.checks.append(check)

    def _check_on_gpu(self) -> None:
        for check in self.record.checks:
            if self.record.layouts[check.id].device.type != "cpu":
                self._raise_for(check)

    def _raise_for(self, check: Check) -> None:
        if self.guess is None:
            with outside_trace():
                offender = check.bounds.find_offender(self.evaluate(check.cone)[check.id])
            check.bounds.raise_for(offender, check.place)

    def evaluate(self, cone: Cone) -> dict[int, Tensor]:
        """Call it outside the trace."""

        def source_at(index: int) -> Tensor:
            source = self.record.sources[index]
            if source.part:
                return self.batch.whole_of(source.part)
            is_away = lazy.resident_of(source.owner)
            return lazy.whole_copy(source.owner) if is_away else source.tensor

        if cone.nodes != self._evaluated[0]:
            self._evaluated = cone.nodes, cone.evaluate(source_at, self.record.numbers)
        return self._evaluated[1]

    def should_peek(self) -> bool:
        tensors = (reference() for reference in self.record.stand_ins[self.forward_start :])
        awaits_backward = any(each is not None and each.grad_fn is not None for each in tensors)
        # For an export, the step must stay in one piece.
        return (awaits_backward and self._peeks < _MOST_PEEKS) or self.is_for_export

    def peek(self, ids: Sequence[int], reason: str) -> list[Tensor]:
        """Computes the tensors by a program of their own, and leaves the record as it is."""
        self._peeks += 1
        self._check_on_gpu()
        request = Request(tuple(dict.fromkeys(ids)), is_peek=True)
        program = self._program_for(request, self._family_for(request))
        landings = [Landing.anew(output.layout) for output in program.outputs]
        self._run(program, landings)
        self._remark(reason, "a program of its own computes that, and the rest waits for it")
        if self.guess is None:
            self.note_read(reason)
        values = dict(zip(request.outputs, (landing.keeper for landing in landings), strict=True))
        return [value for id in ids if (value := values[id]) is not None]

    def end_program(self, reason: str) -> None:
        count = len(self.programs)
        self.flush()
        if len(self.programs) > count:
            stored = sum(memory.type_of(out.layout).size_bytes for out in self.programs[-1].outputs)
            self._remark(reason, f"a program ends there, and stores {stored:,} bytes for the next")
            self._ended_by = self._ended_by or briefly_at(f"it {reason}", current_place())

    def flush(self, returned: Any = None) -> None:
        """Runs the record, and starts another. If that fails, the state stays as it was."""
        with outside_trace():
            try:
                run = self._run_record(returned)
            except BaseException:
                self.abandon()
                raise
            with uninterrupted():
                self._start_anew()
            if run is not None:
                run.raise_for_bad_data()

    def _run_record(self, returned: Any) -> Run | None:
        record = self.record
        deliver_postponed()
        self._check_on_gpu()
        if self.has_peers and self.guess is None:
            own = _landings.find(record, self.fuser.optimizers)
            landings = _landings.join(own, record, self.batch.processes)
        else:
            landings = _landings.find_without_garbage(record, self.fuser.optimizers, returned)
        writes = not record.written.isdisjoint(source.id for source in record.sources)
        if not (landings or writes or record.program_checks()):
            return None
        request = _landings.request_for(landings)
        family = self._family_for(request)
        program = self._program_for(request, family, landings, returned)
        self.course.first_read = self.course.first_read or self._ended_by
        places = [
            weakref.ref(storage) if keeper is None else id(keeper)
            for storage, keeper in landings.values()
        ]
        owners = [source.owner for source in record.sources]
        self.endings.append(Ending(family, record, owners, places, self.hyperparameters))
        return self._run(program, list(landings.values()))

    def _family_for(self, request: Request) -> Family:
        rates = [slot for slot, (_, name, _) in self.hyperparameters.items() if name == "lr"]
        own: set[int] = set()
        if self.batch.is_ragged:
            marks = [digest(as_array(each))[:8] for each in self.record.numbers]
            everyone = self.batch.processes.exchange("comparing numbers", marks)
            own = {at for at, each in enumerate(zip(*everyone, strict=False)) if len(set(each)) > 1}
        return self._tree.family_for(self.record, request, rates, own)

    @collector_paused()
    def _program_for(
        self,
        request: Request,
        family: Family,
        landings: dict[int, Landing] | None = None,
        returned: Any = None,
    ) -> Program:
        record, engine = self.record, self._engine
        if not family.admits(record.numbers):
            survey = self.survey()
            number_names = {
                slot: f"{survey.name_of_group(group)}.{key}{'' if at is None else f'.{at}'}:number"
                for slot, (group, key, at) in self.hyperparameters.items()
            }
            names = _landings.names_of(landings or {}, survey, returned)
            program = lower(
                record,
                request,
                family.varying,
                survey,
                number_names,
                names,
                engine.options.state or (),
            )
            sources = [record.sources[index] for index in program.sources]
            run = Run(
                program,
                sources,
                record.numbers,
                list(record.seeds),
                [Landing.anew(out.layout) for out in program.outputs],
            )
            dims = {
                n: dim for n, s in enumerate(sources) if (dim := self.batch.dim_of(s)) is not None
            }
            program.variant = engine.compile(
                program.traced, run.inputs(), dims, program.traced.state, self.batch.is_ragged
            )
            family.program = program
        assert family.program is not None
        self.programs.append(family.program)
        self.course.programs.append(family.program.variant)
        return family.program

    def _run(self, program: Program, landings: Sequence[Landing]) -> Run | None:
        if self.guess is not None:
            return None
        record = self.record
        sources = [record.sources[index] for index in program.sources]
        run = Run(program, sources, record.numbers, list(record.seeds), landings, self.looked_at)
        run.start(self._engine)
        return run

    def _start_anew(self) -> None:
        record, self.record = self.record, Record(self._tree.root)
        record.release()
        self.looked_at, self._evaluated, self.forward_start, self._peeks = set(), ([], {}), 0, 0
        self.hyperparameters = {}
        if self.guess is None:
            self._fill_views()
        for reference in record.stand_ins:
            tensor = reference()
            if type(tensor) is Unfilled and not stand_ins.has_no_memory(tensor):
                tensor.__class__ = Tensor
                if self.has_peers:
                    memory.agree(tensor)

    def _fill_views(self) -> None:
        """A sharded tensor, or a batch, becomes whole if a view of it outlives the record."""
        opened = [each for each in self._opened.values() if lazy.resident_of(each)]
        candidates = [*opened, *self.batch.stand_ins()]
        viewed = [
            at
            for at, each in enumerate(candidates)
            if stand_ins.has_no_memory(each)
            and memory.other_users(each) > (at >= len(opened) and self.batch.is_installed)
        ]
        if self.has_peers:
            viewed = sorted(set().union(*self.batch.processes.exchange("ending a program", viewed)))
        for at in viewed:
            lazy.fetch(candidates[at])
            self.batch.make_whole(candidates[at])

    def salvage(self) -> None:
        """After the step has raised. That error matters more than any that this meets."""
        if self.guess is not None:
            self.abandon()
            return
        with contextlib.suppress(ShoalError):
            self.flush()

    def close(self) -> None:
        with outside_trace():
            for tensor in self._opened.values():
                if resident := lazy.resident_of(tensor):
                    lazy.hand_over(tensor, resident)

    def abandon(self) -> None:
        """Drops the record. Gradients go, and of the other stand-ins only constants get values."""
        with uninterrupted(), outside_trace():
            record = self.record
            for source in record.sources:
                tensor = source.owner
                if tensor.requires_grad and tensor.is_leaf and type(tensor.grad) is Unfilled:
                    tensor.grad = None
            for root, reference in record.fresh.items() if self.guess is None else ():
                storage = reference()
                if storage is not None and not storage.nbytes():
                    cone = cone_of(record, [root], any_size=True)
                    if cone and not cone.sources:
                        values = cone.evaluate(lambda _: torch.empty(0), record.numbers)
                        stand_ins.fill(storage, record.layouts[root]).copy_(values[root])
            record.release()
            self.record, self.hyperparameters = Record(self._tree.root), {}
            for reference_to_tensor in record.stand_ins:
                tensor = reference_to_tensor()
                if type(tensor) is Unfilled and not stand_ins.has_no_memory(tensor):
                    tensor.__class__ = Tensor
