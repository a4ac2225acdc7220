"""Compiles and runs one step's programs, whatever framework has traced them."""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _gpu_memory, _processes, _snapshots
from ._batches import Division, Feeder, named_batch_dims
from ._checkpoint import StoredTensors
from ._compiler import Compilation
from ._errors import ShoalError
from ._feedback import Journal
from ._front_end import Holder, Input, Saved, Traced, Variant, shapes_of
from ._lent import Gpus, Lent
from ._marks import Place, compile_marked, places_of
from ._options import Options
from ._padding.family import Fit
from ._padding.negotiation import Negotiator, Offer
from ._padding.padder import Padder
from ._pins import Pins
from ._pool import Value, pool_for
from ._processes import Processes
from ._resident import Resident, zeros
from ._runner import Operand, Runner
from ._state import place_state
from ._tensors import TensorType

# This process's own, and those that it has resumed. Only their checkpoints may be replaced.
_runs = [uuid.uuid4().hex]


@dataclass
class Binding:
    """Where a program's arguments lay in one run. Another run need only replace some."""

    runner: Runner
    inputs: list[Input]
    values: list[Value]
    operands: list[Operand]
    updated: list[Resident]

    def without(self, numbers: Iterable[int]) -> "Binding":
        """Lets go of the arguments that every run replaces."""
        nothing: Any = None
        for number in numbers:
            self.updated = [each for each in self.updated if each is not self.values[number]]
            self.values[number] = self.operands[number] = nothing
        self.inputs = [input._replace(value=None) for input in self.inputs]
        return self


class Engine:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.steps_done, self._run = 0, _runs[0]
        # The program that has last updated state, and whether it did so in this call.
        self.trained: Variant | None = None
        self.has_trained = False
        # What the compiler has added for error feedback, by name.
        self.feedback: dict[str, Resident] = {}
        self._feeder: Feeder | None = None
        self._runners: dict[tuple[str, int], Runner] = {}
        # How the first program to take some state has placed it, by name.
        self._places: dict[str, Place] = {}
        self.pins = Pins(options.placements or {}, options.axes)
        # The front end's, if its framework can use GPUs.
        self.find_gpus: Callable[[], Gpus | None] = lambda: None
        self._device_memory: dict[int, int] = {}
        self._has_compiled = False
        self._negotiator: Negotiator | None = None
        self._padder, self.journal = Padder(), Journal()

    @property
    def has_peers(self) -> bool:
        return _processes.expected_count(self.options) > 1

    def take_shards_of(self, stored: StoredTensors) -> None:
        """A reproducible run goes on as one, unless the user says otherwise."""
        shards = stored.virtual_shards
        if shards and not self._has_compiled:
            self.options = self.options.with_defaults(reproducible=shards)
        if shards and self.options.plan.get("reproducible") not in (shards, 0):
            raise ShoalError(
                f"{stored.path}: its run is reproducible with {shards} shards; give "
                f"reproducible={shards}, or reproducible=0 to go on as an ordinary run"
            )

    def resume(self, stored: StoredTensors) -> None:
        self.steps_done = stored.steps_done
        self.feedback = {
            name: stored.by_name[name]
            for name, role in stored.roles.items()
            if role == "error feedback"
        }
        if stored.run:
            _runs.append(stored.run)
            self._run = stored.run

    def start_call(self) -> None:
        self.has_trained = False
        self.journal.start_call()

    def join(self, device: int) -> Processes:
        return _processes.join(self.options.for_device(device))

    def processes(self) -> Processes:
        """Without the tensors of a call to tell how they are joined."""
        return _processes.join_if_known(self.options)

    def divide(
        self, inputs: list[Input], device: int, infer: Callable[[], dict[int, int]]
    ) -> dict[int, Division]:
        """How the processes' parts of the inputs make up the batch, if there are several."""
        if not self.has_peers:
            return {}
        self._feeder = self._feeder or Feeder(self.join(device), self.options.batch_dims)
        self._measure_memory(device)
        return self._feeder.divide(inputs, infer)

    def _measure_memory(self, device: int) -> None:
        options = self.options.for_device(device)
        if device not in self._device_memory and options.on_gpus and options.is_auto:
            ranks = options.count_ranks(count := _processes.expected_count(options))
            own = _gpu_memory.plannable_bytes(device, max(1, ranks // count), self.find_gpus())
            everyone = (
                self.join(device).exchange("calling a step", own) if self.has_peers else [own]
            )
            self._device_memory[device] = min(everyone)

    def batch_dims(
        self, inputs: Sequence[Input], divisions: Mapping[int, Division]
    ) -> dict[int, int]:
        """Those that are known before the compiler looks."""
        dims = {number: division.dim for number, division in divisions.items()}
        return dims or named_batch_dims(self.options.batch_dims or {}, inputs)

    def infer_batch(self, traced: Traced, inputs: Sequence[Input]) -> dict[int, int]:
        flags = ["--ranks=2", "--strategy=ddp", *_state_flags(traced)]
        found = Compilation(traced.source.text, flags).plan().report["batch"]
        return {
            number: inputs[number].order[dim] if inputs[number].order else dim
            for number, dim in zip(map(int, found), found.values(), strict=True)
            if number not in traced.state
        }

    def compile(
        self,
        traced: Traced,
        inputs: Sequence[Input],
        dims: Mapping[int, int],
        lendable: Iterable[int] = (),
        is_ragged: bool = False,
    ) -> Variant:
        """`dims` has the batch dimensions, and `lendable` the state that the user holds whole."""
        options, self._has_compiled = self.options.for_device(traced.device), True
        if is_ragged and options.virtual_shards:
            raise ShoalError(
                "the processes' rows differ in length, so the sums would depend on how the batch "
                "is dealt out; pad all to one length, or leave `reproducible` out"
            )
        if not self.has_peers:
            self._measure_memory(traced.device)
        if free_bytes := self._device_memory.get(traced.device):
            options = options.with_defaults(device_memory=free_bytes)
        flags = options.flags(_processes.expected_count(options)) + _state_flags(traced)
        stored = {n: inputs[n].order.index(d) if inputs[n].order else d for n, d in dims.items()}
        if stored:
            flags.append("--batch-args=" + ",".join(f"{n}:{dim}" for n, dim in stored.items()))
        marks = dict.fromkeys(dims if self.has_peers else (), "shoal.in_parts")
        if not self.has_peers and not options.on_gpus:
            marks |= dict.fromkeys(lendable, "shoal.sliced")
        placed = places_of(inputs) if options.is_auto else None
        inputs = [input._replace(value=None) for input in inputs]
        pins = {n: pin for n, input in enumerate(inputs) if (pin := self.pins.find(input))}

        def compile(text: str) -> Compilation:
            named = {
                n: at for n, input in enumerate(inputs) if (at := self._places.get(input.name))
            }
            return compile_marked(
                text, flags, marks, pins, {} if placed is None else named | placed
            )

        if options.virtual_shards:
            # Padding depends on the earlier batches, which a resumed run has not seen.
            obstacle = "the step is reproducible"
            return Variant(traced, options, inputs, compile(traced.source.text), None, obstacle)
        kind = (
            *flags,
            *marks.items(),
            traced.device,
            traced.unchanged,
            *(each.name for each in inputs),
        )
        if is_ragged:
            rows = (inputs[number].type.shape[dim] for number, dim in dims.items())
            offer = Offer(traced.source, (*kind, *rows), stored, compile)
            return Variant(
                traced, options, inputs, Compilation(traced.source.text, flags), offer=offer
            )
        fit = self._padder.fit(kind, shapes_of(inputs), traced.source, compile)
        if isinstance(fit, Fit) and fit.padded:
            return Variant(traced, options, inputs, fit.padded.compilation, fit)
        reason = fit if isinstance(fit, str) else None
        return Variant(traced, options, inputs, compile(traced.source.text), None, reason)

    def negotiate(self, variant: Variant, divisions: Mapping[int, Division]) -> None:
        """Before each run, and before `load`."""
        if variant.offer:
            self._negotiator = self._negotiator or Negotiator(self.join(variant.traced.device))
            rows = next((division.lengths for division in divisions.values()), [])
            agreed = self._negotiator.agree(variant.offer, rows)
            variant.fit, variant.runner = None, None
            if isinstance(agreed, Fit):
                variant.fit = agreed
            else:
                variant.compilation = agreed

    def choose(self, variant: Variant) -> None:
        padded = variant.fit and variant.fit.choose()
        if padded and padded.compilation is not variant.compilation:
            variant.compilation, variant.runner = padded.compilation, None

    def can_repeat(self, variant: Variant, holder: Holder, binding: Binding) -> bool:
        return self.load(variant, holder) is binding.runner

    def load(self, variant: Variant, holder: Holder) -> Runner:
        """This compiles it, which Ctrl-C may interrupt."""
        self.choose(variant)
        if variant.runner is None or not variant.runner.pool.native.is_usable:
            options, traced = variant.options, variant.traced
            key = variant.compilation.key, traced.device
            if key not in self._runners or not self._runners[key].pool.native.is_usable:
                self.journal.note(variant)
                program, processes = variant.compilation.program(), _processes.join(options)
                gpus = holder.gpus() if options.on_gpus else None
                pool = pool_for(program, processes, options, traced.device, gpus)
                self._runners[key] = Runner(program, pool, traced.unchanged)
            variant.runner = runner = self._runners[key]
            for layout in map(runner.layouts.__getitem__, runner.state):
                self._places.setdefault(layout.info.name, Place(runner.pool.mesh, layout.splits))
        return variant.runner

    def run(
        self,
        variant: Variant,
        holder: Holder,
        inputs: Sequence[Input],
        divisions: Mapping[int, Division],
    ) -> tuple[dict[int, Any], Binding]:
        """Gives each result as the holder has lent, adopted or made it. Hold Ctrl-C back."""
        runner = self.load(variant, holder)
        inputs = [*inputs, *_numbers_of(variant)]
        inputs += self._feedback_for(runner, len(inputs))
        self._padder.note_run(shapes_of(variant.inputs))
        values = [_value_of(input) for input in inputs]
        with runner.pool.ordered():
            if self._feeder is not None:
                self._feeder.feed(inputs, values, divisions, runner)
            place_state(holder, inputs, runner, values, runner.state)
            operands = [
                _operand(variant, runner, number, value) for number, value in enumerate(values)
            ]
            results = self._start(variant, runner, holder, operands)
        for number, result in runner.state.items():
            results[result] = value = values[number]
            if isinstance(value, Resident):
                value.count_update()
                if runner.roles[number] == "error feedback":
                    self.feedback[value.name] = value
        for value in values if self._feeder else ():
            if isinstance(value, Lent):
                value.agree()
        updated = [each for number in runner.state if isinstance(each := values[number], Resident)]
        return results, Binding(runner, inputs, values, operands, updated)

    def run_again(
        self, variant: Variant, holder: Holder, binding: Binding, changed: Mapping[int, Value]
    ) -> dict[int, Any]:
        """For one process. Of the state, the results hold only what has changed."""
        runner = binding.runner
        values, operands = list(binding.values), list(binding.operands)
        for number, value in changed.items():
            values[number] = value
        state = [number for number in changed if number in runner.state]
        with runner.pool.ordered():
            place_state(holder, binding.inputs, runner, values, state)
            for number in changed:
                operands[number] = _operand(variant, runner, number, values[number])
            results = self._start(variant, runner, holder, operands)
        for resident in (*binding.updated, *(values[number] for number in state)):
            if isinstance(resident, Resident):
                resident.count_update()
        return results | {runner.state[number]: values[number] for number in state}

    def _start(
        self, variant: Variant, runner: Runner, holder: Holder, operands: Sequence[Operand]
    ) -> dict[int, Any]:
        results = {result: holder.make_result(result) for result in runner.other_results}
        runner.run(operands, results, self.steps_done + 1, variant.offer is not None)
        if variant.fit:
            variant.fit.family.note_run(variant.fit)
        traced = variant.traced
        if len(traced.state) > len(traced.unchanged) + len(traced.fleeting):
            self.steps_done += not self.has_trained
            self.trained, self.has_trained = variant, True
        return results

    def _feedback_for(self, runner: Runner, first: int) -> Iterable[Input]:
        """It belongs to one plan, and starts anew under another."""
        for layout in runner.layouts[first:]:
            name, type = layout.info.name, layout.type
            kept = self.feedback.get(name)
            yield Input(name, type, kept if kept and kept.type == type else zeros(name, type))

    def save(self, folder: Path, saved: Sequence[Saved], objects: str, waits: bool) -> None:
        assert self.trained is not None and self.trained.runner is not None
        saved = [*saved, *(Saved(n, "error feedback", r.type, r) for n, r in self.feedback.items())]
        position = _snapshots.Position(self.steps_done, objects, [self._run, *_runs])
        _snapshots.save(self, self.trained.runner, saved, folder, position, waits)

    def fingerprint(self, saved: Sequence[Saved]) -> str:
        assert self.trained is not None and self.trained.runner is not None
        return _snapshots.fingerprint(self.trained.runner.pool, saved)


def _numbers_of(variant: Variant) -> list[Input]:
    arrays = variant.fit.numbers if variant.fit else []
    return [Input(f"size{at}", TensorType(x.shape, x.dtype), x) for at, x in enumerate(arrays)]


def _operand(variant: Variant, runner: Runner, number: int, value: Value) -> Operand:
    is_short = variant.fit is not None and number in variant.fit.short_inputs
    return runner.operand(number, value, is_short)


def _value_of(input: Input) -> Value:
    if input.value is None:
        raise ShoalError(
            f"{input.name} is abstract: it has a shape but no values. Give it some, or `load` a "
            "checkpoint that holds it"
        )
    return input.value


def _state_flags(traced: Traced) -> list[str]:
    """Without marks in the text, the compiler would guess."""
    return [] if traced.state else ["--state=none"]
