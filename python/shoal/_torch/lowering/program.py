"""Lowers a record to a program."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch

from ..._front_end import Input, Source, Traced, Variant
from ..._tensors import DTYPES, HOST, TensorType
from ..recording import specs
from ..recording.checks import PASSED
from ..recording.cones import run_node
from ..recording.record import Check, Literal, Node, Record, Ref, Slot
from ..state import memory
from ..state.stand_ins import Layout, outline
from ..state.survey import STAYING, Found, Kind, Survey
from ..trees import each_instance, instances
from . import hlo, random, text
from .cells import Cell, attach
from .hlo import Number, Value
from .tracer import FAKE, Tracer, Varying

SEEDS = "random_key"
# Buffers would pass for an optimizer's state, which an export of the weights leaves out.
_ROLES = {Kind.PARAMETER: "parameter", Kind.BUFFER: "other"}


class Request(NamedTuple):
    """What a program is to compute of a record."""

    # The tensors that are still wanted, and those of them that are new state, such as gradients.
    outputs: tuple[int, ...]
    kept: frozenset[int] = frozenset()
    # Whether it only looks, and writes nothing.
    is_peek: bool = False


class Output(NamedTuple):
    layout: Layout
    result: int
    # That which makes room for it, if it is state.
    argument: int | None


@dataclass
class Program:
    """Its arguments are real tensors, then numbers, then the seeds, then room for new state."""

    inputs: list[Input] = field(default_factory=list)
    # For the arguments of the first two kinds: their places among the record's.
    sources: list[int] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)
    takes_seeds: bool = False
    outputs: list[Output] = field(default_factory=list)
    written: list[int] = field(default_factory=list)
    # State that may leave the user's memory.
    movable: set[int] = field(default_factory=set)
    # From a result to the argument that it is copied to, since a batch is never state.
    copied_back: dict[int, int] = field(default_factory=dict)
    # Its last results are what these have found.
    checks: list[Check] = field(default_factory=list)
    result_count: int = 0
    traced: Traced = field(init=False)
    variant: Variant = field(init=False)


def lower(
    record: Record,
    request: Request,
    varying: Mapping[int, int],
    survey: Survey,
    number_names: Mapping[int, str],
    result_names: Mapping[int, str],
    named_state: Sequence[str],
) -> Program:
    """`varying` maps each number that is an argument to the first that has its value."""
    with text.writing() as function, FAKE:
        lowering = _Lowering(record, request, survey, named_state)
        lowering.declare_tensors()
        lowering.declare_numbers(varying, number_names)
        lowering.replay()
        lowering.add_results(result_names)
        program = lowering.program
        gpus = {memory.number_of(each.device) for node in lowering.nodes for each in node.layouts}
        program.traced = Traced(
            Source(function.finish(lowering.state)),
            lowering.state,
            max(gpus, default=HOST),
            frozenset(lowering.unchanged),
            frozenset({len(program.sources) + len(program.slots)} if program.takes_seeds else ()),
        )
    return program


class _Lowering:
    def __init__(
        self, record: Record, request: Request, survey: Survey, named_state: Sequence[str]
    ) -> None:
        self.program = Program()
        self.state: dict[int, int] = {}
        self.unchanged: list[int] = []
        self._record, self._request, self._survey = record, request, survey
        self._named_state = named_state
        self._written = (
            set() if request.is_peek else {s.id for s in record.sources} & record.written
        )
        checks = self.program.checks = [] if request.is_peek else record.program_checks()
        self.nodes = record.nodes_for([*request.outputs, *self._written, *(c.id for c in checks)])
        self._tracer, self._function = Tracer(), text.current()
        self._fakes: dict[int, torch.Tensor] = {}
        self._numbers: dict[int, Any] = {}
        self._arguments: list[tuple[int, Found | None, Value]] = []
        self._offenders: list[Value] = []
        self._seeds: Value | None = None

    def _add_argument(self, input: Input, role: str | None = None) -> Value:
        self.program.inputs.append(input)
        type = text.Type(input.type.shape, memory.TORCH_DTYPES[input.type.dtype])
        name = self._function.add_argument(type, input.name, role, input.order)
        return Value(name).from_memory(input.order)

    def _add_tensor(
        self, layout: Layout, name: str, parameter: str | None, role: str | None
    ) -> Value:
        device, order = memory.number_of(layout.device), memory.order_of(layout)
        return self._add_argument(
            Input(name, memory.type_of(layout), None, parameter, device, order), role
        )

    def declare_tensors(self) -> None:
        """In the order in which the user's objects hold them."""
        sources, survey = self._record.sources, self._survey
        used = [
            (node, survey.find(sources[node.index].owner)) for node in self.nodes if not node.op
        ]
        used.sort(key=lambda pair: pair[1].number if pair[1] else len(survey.tensors))
        names: set[str] = set()
        for node, found in used:
            name = found.name if found and found.name not in names else f"tensor{node.index}"
            names.add(name)
            role = _ROLES.get(found.context.kind) if found else None
            value = self._add_tensor(
                node.layouts[0], name, found.context.parameter if found else name, role
            )
            self.program.sources.append(node.index)
            self._arguments.append((node.first_id, found, value))
            self._bind(node.first_id, node.layouts[0], Cell(value, is_weight=role is not None))

    def _bind(self, id: int, layout: Layout, cell: Cell) -> None:
        self._fakes[id] = outline(layout)
        attach(self._fakes[id], cell)

    def declare_numbers(self, varying: Mapping[int, int], names: Mapping[int, str]) -> None:
        used = {slot.index for slot in instances(Slot, [node.arguments for node in self.nodes])}
        values: dict[int, Value] = {}
        for slot in sorted(used):
            number = self._numbers[slot] = self._record.numbers[slot]
            if slot not in varying:
                continue
            if (first := varying[slot]) not in values:
                array = as_array(number)
                name = names.get(slot, f"number{len(values)}")
                values[first] = self._add_argument(
                    Input(name, TensorType(array.shape, array.dtype), None, name)
                )
                self.program.slots.append(slot)
            if isinstance(number, Literal):
                self._bind(-1, Layout.of(number.tensor), Cell(values[first]))
                self._numbers[slot] = self._fakes[-1]
            else:
                self._numbers[slot] = Varying.of(Number(values[first].name, number))
        if any(node.spec.draws for node in self.nodes):
            type = TensorType((len(self._record.seeds),), DTYPES["i64"])
            self._seeds, self.program.takes_seeds = (
                self._add_argument(Input(SEEDS, type, None)),
                True,
            )

    def _decode(self, token: Ref | Slot) -> Any:
        if isinstance(token, Ref):
            return self._fakes[token.id]
        number = self._numbers[token.index]
        return number.tensor if isinstance(number, Literal) else number

    def _seed_of(self, node: Node) -> tuple[Value, int]:
        assert self._seeds is not None
        return self._seeds, self._record.seed_places[node.index]

    def replay(self) -> None:
        tracer, included = self._tracer, set(self.nodes)
        for node in self._record.nodes:
            self._function.place, self._function.tf32_kinds = node.place, node.tf32_kinds
            for check in node.checks:
                if check in self.program.checks:
                    self._offenders.append(check.bounds.lower(tracer.read(self._fakes[check.id])))
            if node.op and node in included:
                tracer.recomputed = (tracer.recomputed or set()) if node.is_recomputed else None
                tracer.find_seed, tracer.draws = functools.partial(self._seed_of, node), 0
                run_node(node, self._decode, self._fakes, functools.partial(self._run, node))
        self._function.place = None

    def _run(self, node: Node, op: Any, args: Any, kwargs: Any) -> Any:
        results = node.spec.results if op is node.op else None
        out = each_instance(specs.Output, lambda output: outline(output.layout), results)
        return self._tracer.replay(op, args, kwargs, out)

    def _add_result(self, value: Value, name: str, layout: Layout | None = None) -> int:
        order = memory.order_of(layout) if layout else ()
        self.program.result_count += 1
        return self._function.add_result(value.to_memory(order).name, name, order)

    def _unless_bad(self, new: Value, old: hlo.Operand) -> Value:
        """A bad index leaves the state as it was."""
        passed = [offender.equals(PASSED) for offender in self._offenders]
        return hlo.where(functools.reduce(Value.__and__, passed), new, old) if passed else new

    def add_results(self, names: Mapping[int, str]) -> None:
        self._add_written()
        program = self.program
        if self._seeds is not None:
            self.state[len(program.inputs) - 1] = self._add_result(
                random.advance(self._seeds), SEEDS
            )
        for id in self._request.outputs:
            layout, value = self._record.layouts[id], self._tracer.read(self._fakes[id])
            name, argument = names.get(id, f"value{id}"), None
            if id in self._request.kept:
                if any(input.name == name for input in program.inputs):
                    name += ".new"
                argument, value = len(program.inputs), self._unless_bad(value, 0)
                self._add_tensor(layout, name, None, None)
            program.outputs.append(Output(layout, self._add_result(value, name, layout), argument))
            if argument is not None:
                self.state[argument] = program.outputs[-1].result
                program.movable.add(argument)
        for number, offender in enumerate(self._offenders):
            self._add_result(offender, f"check{number}")

    def _add_written(self) -> None:
        program, kinds = self.program, (Kind.PARAMETER, Kind.GRADIENT)
        trains = bool(self._request.kept) or any(
            found and found.context.kind in kinds and id in self._written
            for id, found, _ in self._arguments
        )
        for argument, (id, found, old) in enumerate(self._arguments):
            layout, name = self._record.layouts[id], program.inputs[argument].name
            stays = found and (
                found.context.kind in STAYING or found.context.root in self._named_state
            )
            if id in self._written:
                program.written.append(argument)
                new = self._unless_bad(self._tracer.read(self._fakes[id]), old)
                result = self._add_result(new, name, layout)
                if (
                    found
                    and found.context.parameter
                    and not stays
                    and not found.tensor.requires_grad
                ):
                    program.copied_back[result] = argument
                    continue
                self.state[argument] = result
            # A frozen weight is then sharded, and stays so, as the others do.
            elif trains and found and found.context.kind is Kind.PARAMETER:
                self.state[argument] = self._add_result(old, name, layout)
                self.unchanged.append(argument)
            if stays:
                program.movable.add(argument)


def as_array(number: Any) -> np.ndarray[Any, Any]:
    if isinstance(number, Literal):
        return number.array
    return np.array(number, np.float64 if isinstance(number, float) else np.int64)
