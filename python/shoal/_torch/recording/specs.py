"""What an op does to shapes, found once for each kind of call by lowering it on its own."""

import contextlib
import enum
import functools
import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from .. import private
from ..eager import outside_trace
from ..lowering import text
from ..lowering.cells import Cell, attach
from ..lowering.hlo import Value
from ..lowering.table import UPDATES
from ..lowering.tracer import FAKE, Tracer, each_tensor, name_of, plain_name_of, with_defaults
from ..state.stand_ins import Layout, outline
from ..trees import as_list, instances
from .checks import Bounds, bounds_of

# Ops whose Python numbers decide no shape or type, and whose lowerings take a Value for each.
_NAMES = (
    "add sub rsub mul div pow lerp addcmul addcdiv remainder floor_divide fmod clamp clamp_min "
    "clamp_max maximum minimum hardtanh hardtanh_backward leaky_relu leaky_relu_backward eq ne lt "
    "le gt ge masked_fill fill full full_like new_full scalar_tensor _fused_adam _fused_adamw "
    "_fused_sgd"
)
_TAKE_NUMBERS = frozenset(_NAMES.split())


class Kind(enum.Enum):
    FRESH = enum.auto()
    # Of the op's first tensor.
    VIEW = enum.auto()
    # One of the op's own tensors.
    SAME = enum.auto()
    # The same, but as another view of its storage, or on a new storage.
    REVIEWED = enum.auto()
    RESIZED = enum.auto()


class Output(NamedTuple):
    kind: Kind
    layout: Layout
    # Among the op's tensors.
    source: int = 0
    # From that tensor's own.
    offset: int = 0


class Spec(NamedTuple):
    """Tensors are numbered in the order in which the op's arguments hold them."""

    # An Output in the place of each tensor that the op returns.
    results: Any = None
    written: tuple[int, ...] = ()
    draws: bool = False
    checks: tuple[tuple[int, Bounds], ...] = ()
    # Why no program can hold it, if so. Its results are then known only if their shapes are.
    obstacle: Exception | None = None


@functools.cache
def takes_numbers(overload: str) -> bool:
    return overload.partition(".")[0].removesuffix("_").removeprefix("_foreach_") in _TAKE_NUMBERS


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Fake tensors log a traceback for a mistake that eager mode will then raise."""
    log = logging.getLogger(private.FakeTensor.__module__)
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled


def infer(op: Any, args: Sequence[Any], kwargs: dict[str, Any], layouts: Sequence[Layout]) -> Spec:
    with outside_trace(), _quietly(), text.writing() as function, FAKE:
        remaining = iter(layouts)
        make = outline if name_of(op) in UPDATES else Layout.allocate
        args, kwargs = each_tensor(lambda _: make(next(remaining)), (args, kwargs))
        fakes = instances(torch.Tensor, (args, kwargs))
        try:
            tracer = Tracer()
            for fake in fakes:
                name = function.add_argument(text.Type(tuple(fake.shape), fake.dtype), "")
                attach(fake, Cell(Value(name)))
            out = tracer.run(op, args, kwargs)
            # Views are lowered, and element types judged, only when they are read.
            for tensor in instances(torch.Tensor, as_list(out)):
                str(tracer.read(tensor).name.type)
        # Eager mode will then do the work, or raise its own error.
        except Exception as error:
            return Spec(_shapes_alone(op, args, kwargs), obstacle=error.with_traceback(None))
        numbers = {id(fake): number for number, fake in enumerate(fakes)}
        checks = bounds_of(plain_name_of(op), with_defaults(op, args, kwargs)[0])
        is_view = op.is_view or torch.Tag.inplace_view in op.tags
        return Spec(
            each_tensor(functools.partial(_describe, is_view, numbers, layouts), out),
            tuple(
                number
                for number, fake in enumerate(fakes)
                if not is_view
                and Layout.of(fake) == layouts[number]
                and tracer.cell(fake).root in tracer.written
            ),
            tracer.draws > 0,
            tuple((numbers[id(indices)], bounds) for indices, bounds in checks),
        )


def _describe(
    is_view: bool, numbers: dict[int, int], layouts: Sequence[Layout], tensor: torch.Tensor
) -> Output:
    layout, source = Layout.of(tensor), numbers.get(id(tensor))
    if source is None:
        return Output(Kind.VIEW if is_view else Kind.FRESH, layout, 0, tensor.storage_offset())
    if layout == layouts[source] and not tensor.storage_offset():
        return Output(Kind.SAME, layout, source)
    return Output(
        Kind.REVIEWED if is_view else Kind.RESIZED, layout, source, tensor.storage_offset()
    )


def _shapes_alone(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    try:
        return each_tensor(
            lambda tensor: Output(Kind.FRESH, Layout.of(tensor)), op(*args, **kwargs)
        )
    except Exception:
        return None
