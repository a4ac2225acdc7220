"""Takes a call's pytrees apart, traces the step with JAX, and puts the results together."""

import contextlib
import functools
import sys
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import jax
from jax.extend import source_info_util
from jax.extend.mlir import ir
from jax.interpreters.mlir import LoweringParameters

from .._arguments import Distinct, name_arguments, setting_key, split_arguments
from .._batches import Division, is_ragged, with_length
from .._checkpoint import StoredTensors
from .._engine import Engine
from .._errors import ShoalError
from .._exclusive import uninterrupted
from .._front_end import Arguments, Course, Input, Saved, Source, Traced, Variant
from .._lent import Gpus, Lent
from .._resident import InHostMemory, Resident, find_stored
from .._tensors import DTYPES, HOST, TensorType
from .._tools import PACKAGE
from .._user_code import place_of, refusal
from . import memory
from .arrays import Kind, describe, device_of, is_array, is_key, to_jax
from .interrupts import Postponer
from .memory import LentArray, NewArray
from .objects import Objects
from .state import Group, match_state

_ELEMENT_TYPES = frozenset(DTYPES.values())
_NEEDS_VALUES = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
    jax.errors.NonConcreteBooleanIndexError,
)


# Our own frames are then left out of the locations in the text.
source_info_util.register_exclusion(str(PACKAGE))


class _BindAgainError(Exception):
    """A trace has shown that the arguments must be taken apart differently."""


class JaxFrontEnd:
    def __init__(self, function: Callable[..., Any], engine: Engine) -> None:
        self.function, self.options, self._engine = function, engine.options, engine
        # Python numbers are inputs, as in `jax.jit`, until a trace has failed for want of a value.
        self.static_types: list[type] = [bool]
        self._variants: dict[Hashable, tuple[Variant, _Results]] = {}
        self._saved: list[Saved] = []
        self._postponer = Postponer()
        engine.find_gpus = memory.gpus

    def call(self, arguments: Arguments, course: Course) -> Any:
        self._postponer.deliver_now()
        call, variant, divisions = self._prepare(arguments)
        course.programs.append(variant)
        self._engine.negotiate(variant, divisions)
        runner = self._engine.load(variant, call)
        with uninterrupted(self._postponer.postpone):
            call.claim_state(variant.traced.state)
            results, binding = self._engine.run(variant, call, call.inputs, divisions)
            if variant.traced.state:
                self._saved = [
                    Saved(
                        input.name,
                        role,
                        input.type,
                        cast(Any, binding.values[number])
                        if number in runner.state
                        else input.value,
                    )
                    for number, (input, role) in enumerate(
                        zip(call.inputs, runner.roles, strict=False)
                    )
                    if input.value is not None
                    and (number in runner.state or role == "frozen weight")
                ]
            return call.finish(results)

    def rehearse(self, arguments: Arguments | None, for_export: bool) -> Course:
        assert arguments is not None
        return Course([self._prepare(arguments)[1]])

    def list_tensors(
        self, arguments: Arguments
    ) -> dict[str, tuple[Sequence[str], tuple[int, ...]]]:
        return {input.name: ((), input.type.shape) for input in JaxCall(self, *arguments).inputs}

    def save(self) -> tuple[Sequence[Saved], str]:
        return self._saved, ""

    def _prepare(self, arguments: Arguments) -> tuple["JaxCall", Variant, dict[int, Division]]:
        while True:
            call = JaxCall(self, *arguments)
            try:
                infer = functools.partial(self._infer_batch, call)
                divisions = self._engine.divide(call.inputs, call.device, infer)
                return call, self._find_variant(call, divisions), divisions
            except _BindAgainError:
                continue

    def _infer_batch(self, call: "JaxCall") -> dict[int, int]:
        return self._engine.infer_batch(call.trace([i.type for i in call.inputs]), call.inputs)

    def _find_variant(self, call: "JaxCall", divisions: Mapping[int, Division]) -> Variant:
        types = [input.type for input in call.inputs]
        for number, (dim, lengths, _) in divisions.items():
            types[number] = with_length(types[number], dim, sum(lengths))
        key = call.key, tuple(types), call.device, is_ragged(divisions)
        if key not in self._variants:
            dims = self._engine.batch_dims(call.inputs, divisions)
            inputs = [
                each._replace(type=type) for each, type in zip(call.inputs, types, strict=True)
            ]
            variant = self._engine.compile(
                call.trace(types), inputs, dims, (), is_ragged(divisions)
            )
            self._variants[key] = variant, call.results
        variant, call.results = self._variants[key]
        return variant

    def restore(self, checkpoint: StoredTensors, arguments: Arguments) -> Arguments:
        call, stored = JaxCall(self, *arguments), checkpoint.by_name
        found = [find_stored(stored, input.name, input.type) for input in call.inputs]
        parameters = {
            input.parameter for input, each in zip(call.inputs, found, strict=True) if each
        }
        if not parameters:
            raise ShoalError(
                f"it has none of the step's tensors: its names are like {next(iter(stored), '')!r}"
                + "".join(f", and the step's like {input.name!r}" for input in call.inputs[:1])
            )
        leaves = list(call.leaves)
        for input, kind, at, each in zip(call.inputs, call.kinds, call.places, found, strict=True):
            if each is not None:
                leaves[at] = to_jax(each, kind)
            elif input.parameter in parameters and input.type.size_bytes and is_array(leaves[at]):
                raise ShoalError(f"the checkpoint is of another model: it lacks {input.name}")
        # Other arguments' state may come later, or not be wanted.
        names = {input.name for input in call.inputs}
        for name in stored.keys() - names:
            if name.partition(".")[0] in {
                taken.partition(".")[0] for taken in names & stored.keys()
            }:
                raise ShoalError(f"the checkpoint is of another model: nothing takes its {name}")
        plain, state = jax.tree.unflatten(call.structure, leaves)
        call.objects.update(state)
        return call.assemble(plain, call.objects.members)


@dataclass
class _Results:
    """How the results are put together. Filled in while tracing."""

    structure: Any = None
    # For each leaf, the number of its tensor, or else its value in a list of one.
    leaves: list[int | list[Any]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    types: list[TensorType] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)
    # The structure and settings of the objects after the step.
    graph: Any = None


class JaxCall:
    def __init__(
        self, front_end: JaxFrontEnd, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._front_end = front_end
        self._keywords = tuple(kwargs)
        named = name_arguments(front_end.function, args, kwargs)
        self._names = [name for name, _ in named]
        self.objects = Objects(named)
        plain = [None if name in self.objects.members else value for name, value in named]
        self.leaves, self.structure = jax.tree.flatten((plain, self.objects.state))
        self.inputs: list[Input] = []
        self.kinds: list[Kind] = []
        # Where each input lies among the leaves.
        self.places: list[int] = []
        settings = []
        labels = _label_leaves(self.structure, tuple(self._names))
        in_modules = _leaves_of_equinox(self.structure)
        for at, (leaf, (name, parameter)) in enumerate(zip(self.leaves, labels, strict=True)):
            is_setting = at in in_modules and not is_array(leaf)
            if is_setting or not self._is_input(leaf, is_argument=name == parameter):
                settings.append((at, setting_key(leaf)))
                continue
            type, kind, value = describe(leaf)
            if type.dtype not in _ELEMENT_TYPES:
                raise refusal(f"{name} is {type}, and Shoal has no such element type")
            device = value.device if isinstance(value, LentArray) else HOST
            device = device_of(value) if isinstance(value, Resident) else device
            self.inputs.append(Input(name, type, value, parameter, device))
            self.kinds.append(kind)
            self.places.append(at)
        self.device = self._choose_device()
        self.results = _Results()
        self.key: Hashable = (
            self.structure,
            self._keywords,
            self.objects.graph,
            tuple(settings),
            tuple(self.kinds),
        )

    def _choose_device(self) -> int:
        on_gpus = {input.device: input.name for input in self.inputs if input.device != HOST}
        if len(on_gpus) > 1:
            first, second, *_ = (f"{name} is on GPU {device}" for device, name in on_gpus.items())
            raise refusal(f"{first}, but {second}; a step is written for one device")
        return next(iter(on_gpus), HOST)

    def _is_input(self, leaf: Any, is_argument: bool) -> bool:
        if type(leaf) in (bool, int, float):
            return type(leaf) not in (self._front_end.static_types if is_argument else (bool,))
        return is_array(leaf)

    def assemble(
        self, plain: Sequence[Any], objects: Mapping[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        values = [objects.get(name, value) for name, value in zip(self._names, plain, strict=True)]
        return split_arguments(values, self._keywords)

    def trace(self, types: Sequence[TensorType]) -> Traced:
        results = self.results = _Results()
        structs = [
            jax.ShapeDtypeStruct(type.shape, type.dtype, weak_type=kind.is_weak)
            for type, kind in zip(types, self.kinds, strict=True)
        ]

        def step(*tensors: Any) -> list[Any]:
            return self._run(tensors, results)

        try:
            with _named_axes(self._front_end.options.plan.get("mesh")):
                traced = jax.jit(step, keep_unused=True).trace(*structs)
        except (TypeError, ValueError, IndexError) as error:
            self._retry_with_static_numbers()
            if not isinstance(error, _NEEDS_VALUES):
                raise
            raise refusal(
                "the step needs a tensor's value in Python, which is not known when it is "
                "compiled; use jnp.where or jax.lax.cond, or move this out of the step",
                place_of(error),
            ) from error
        state = self._find_state(types, results)
        # JAX would pass what the step closes over as further arguments, which only it can give.
        inline = LoweringParameters(hoist_constants_as_args=False)
        module = traced.lower(lowering_platforms=("cpu",), _private_parameters=inline).compiler_ir()
        source = _annotate(module, [input.name for input in self.inputs], results.names, state)
        return Traced(source, state, self.device)

    def _retry_with_static_numbers(self) -> None:
        static = self._front_end.static_types
        plain, _ = jax.tree.unflatten(self.structure, self.leaves)
        for kind in (int, float):
            if kind not in static and any(type(value) is kind for value in plain):
                static.append(kind)
                raise _BindAgainError

    def _run(self, tensors: Sequence[Any], results: _Results) -> list[Any]:
        leaves = list(self.leaves)
        for at, kind, tensor in zip(self.places, self.kinds, tensors, strict=True):
            is_plain = kind.key_impl is None
            leaves[at] = (
                tensor if is_plain else jax.random.wrap_key_data(tensor, impl=kind.key_impl)
            )
        plain, state = jax.tree.unflatten(self.structure, leaves)
        objects = self.objects.rebuild(state)
        args, kwargs = self.assemble(plain, objects)
        returned = self._front_end.function(*args, **kwargs)
        results.graph, after = self.objects.split(objects)
        with_paths, results.structure = jax.tree.flatten_with_path((returned, after))
        outputs: list[Any] = []
        for path, leaf in with_paths:
            if not is_array(leaf):
                results.leaves.append([leaf])
                continue
            leaf = jax.numpy.asarray(leaf)
            kind = (
                Kind(key_impl=jax.random.key_impl(leaf)) if is_key(leaf) else Kind(leaf.weak_type)
            )
            leaf = jax.random.key_data(leaf) if is_key(leaf) else leaf
            results.leaves.append(len(outputs))
            results.names.append(".".join(["result", *map(_key_text, path[1:])]))
            results.types.append(TensorType(leaf.shape, leaf.dtype))
            results.kinds.append(kind)
            outputs.append(leaf)
        return outputs

    def _find_state(self, types: Sequence[TensorType], results: _Results) -> dict[int, int]:
        numbers = {at: number for number, at in enumerate(self.places)}
        plain, before = jax.tree.unflatten(
            self.structure, map(numbers.get, range(len(self.leaves)))
        )
        returned, after = jax.tree.unflatten(
            results.structure, [leaf if isinstance(leaf, int) else None for leaf in results.leaves]
        )
        groups = [Group(name, tree) for name, tree in zip(self._names, plain, strict=True)]
        named = self._front_end.options.state
        # The objects are the state, if there are any and the user names no more.
        if named is None and self.objects.members:
            named = ()
        state = match_state(groups, returned, types, results.types, named)
        successors = dict(jax.tree.leaves_with_path(after))
        for path, number in jax.tree.leaves_with_path(before):
            if path in successors and results.types[successors[path]] == types[number]:
                state[number] = successors[path]
        return state

    def claim_state(self, state: Collection[int]) -> None:
        """A handle serves as state only once, and only if no other object shares it."""
        shared = self.objects.find_shared(self.leaves, self.structure)
        owners = {id(self.inputs[number].value): number for number in state}
        for number, input in enumerate(self.inputs):
            value = input.value
            if isinstance(value, Resident) and (
                owners.get(id(value), number) != number or (number in state and id(value) in shared)
            ):
                copy = Resident(input.name, input.type, InHostMemory(value.read()))
                self.inputs[number] = input._replace(value=copy)

    def gpus(self) -> Gpus | None:
        return memory.gpus()

    def must_stay(self, number: int) -> bool:
        return False

    def lend(self, number: int) -> Lent | None:
        """JAX's arrays never change."""
        return None

    def adopt(self, number: int, resident: Resident) -> None:
        """The caller still holds its arrays, so there is nothing to let go."""

    def make_result(self, result: int) -> NewArray:
        return NewArray(self.results.types[result], self.device)

    def finish(self, results: Mapping[int, Any]) -> Any:
        layout = self.results
        leaves = [
            to_jax(results[leaf], layout.kinds[leaf]) if isinstance(leaf, int) else leaf[0]
            for leaf in layout.leaves
        ]
        returned, state = jax.tree.unflatten(layout.structure, leaves)
        self.objects.update(state, layout.graph)
        return returned


def _named_axes(mesh: object) -> contextlib.AbstractContextManager[Any]:
    """Lets the step's sharding constraints name the axes of our mesh."""
    if not isinstance(mesh, Mapping):
        return contextlib.nullcontext()
    types = (jax.sharding.AxisType.Auto,) * len(mesh)
    abstract = jax.sharding.AbstractMesh(tuple(mesh.values()), tuple(mesh), types)
    return cast(contextlib.AbstractContextManager[Any], jax.sharding.use_abstract_mesh(abstract))


@functools.lru_cache(maxsize=64)
def _label_leaves(structure: Any, arguments: Sequence[str]) -> list[tuple[str, str | None]]:
    """Each leaf's name, and the parameter that it came in unless it is part of an object."""
    labels: list[tuple[str, str | None]] = []
    distinct = Distinct()
    for path, _ in jax.tree.leaves_with_path(structure.unflatten(range(structure.num_leaves))):
        if path[0].idx == 0:
            parameter = arguments[path[1].idx]
            labels.append((distinct(".".join([parameter, *map(_key_text, path[2:])])), parameter))
        else:
            name = ".".join(map(_key_text, path[1:])).removesuffix(".value")
            labels.append((distinct(name), None))
    return labels


@functools.lru_cache(maxsize=64)
def _leaves_of_equinox(structure: Any) -> frozenset[int]:
    """Its filters tell weights by their being arrays, so its numbers have to stay numbers."""
    module = getattr(sys.modules.get("equinox"), "Module", ())
    numbered = structure.unflatten(range(structure.num_leaves))
    found = jax.tree.leaves(numbered, is_leaf=lambda node: isinstance(node, module))
    return frozenset(jax.tree.leaves([each for each in found if isinstance(each, module)]))


def _key_text(key: Any) -> str:
    for attribute in ("key", "name", "idx"):
        if hasattr(key, attribute):
            return str(getattr(key, attribute))
    return str(key)


def _annotate(
    module: Any, arguments: Sequence[str], results: Sequence[str], state: Mapping[int, int]
) -> Source:
    """The module's text, with our names for the tensors and the marks for state."""
    main = next(op for op in module.body if op.sym_name.value == "main")
    if len(main.arguments) != len(arguments):
        raise refusal(
            "the step has effects, such as jax.debug.print or a callback, which Shoal cannot run; "
            "return the values instead"
        )
    names = dict(enumerate(results)) | {result: arguments[at] for at, result in state.items()}
    with module.context:
        integer = ir.IntegerType.get_signless(32)
        marks = [{"shoal.name": ir.StringAttr.get(name)} for name in arguments]
        for number, result in state.items():
            marks[number]["tf.aliasing_output"] = ir.IntegerAttr.get(integer, result)
        main.attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(each) for each in marks])
        main.attributes["res_attrs"] = ir.ArrayAttr.get(
            [ir.DictAttr.get({"shoal.name": ir.StringAttr.get(name)}) for name in names.values()]
        )
    spell = functools.partial(module.operation.get_asm, enable_debug_info=True)
    return Source(spell(), spell(print_generic_op_form=True))
