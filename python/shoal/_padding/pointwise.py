"""Rules for ops that pass padding on, or only have to keep it out of a sum."""

import math
import re
from collections.abc import Iterable, Sequence

from .axes import is_dense, is_fixed
from .graph import Op, Value
from .masks import Number
from .rewriting import NEEDS_ZEROS, Site, rule
from .writer import Tensor, is_splat

_ELEMENTWISE = [
    "abs",
    "acos",
    "acosh",
    "add",
    "and",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bessel_i1e",
    "bitcast_convert",
    "cbrt",
    "ceil",
    "clamp",
    "compare",
    "convert",
    "cosh",
    "cosine",
    "count_leading_zeros",
    "digamma",
    "divide",
    "erf",
    "erf_inv",
    "erfc",
    "exp2",
    "exponential",
    "exponential_minus_one",
    "floor",
    "fma",
    "is_finite",
    "is_inf",
    "is_neg_inf",
    "is_pos_inf",
    "lgamma",
    "log",
    "log2",
    "log_plus_one",
    "logistic",
    "map",
    "maximum",
    "minimum",
    "mulhi",
    "multiply",
    "negate",
    "next_after",
    "not",
    "or",
    "polygamma",
    "popcnt",
    "power",
    "reduce_precision",
    "remainder",
    "round_nearest_afz",
    "round_nearest_even",
    "rsqrt",
    "select",
    "shift_left",
    "shift_right_arithmetic",
    "shift_right_logical",
    "sign",
    "sine",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "xor",
    "zeta",
]
_ELEMENTWISE_CALLS = re.compile(
    r'"(AllocateBuffer|Sharding|cpu_(di|l)gamma_ffi|mhlo\.erf|mhlo\.tan)"'
)

rule(*_ELEMENTWISE, *(f"chlo.{name}" for name in _ELEMENTWISE))(Site.copy)
rule("case", "if", "optimization_barrier", "transpose", "while")(Site.copy)


@rule("reshape")
def _reshape(site: Site) -> Sequence[Tensor]:
    site.require(math.prod(site.operands[0].shape) == math.prod(site.result_shape))
    return site.copy()


@rule("broadcast_in_dim")
def _broadcast(site: Site) -> Sequence[Tensor]:
    for size, dim in zip(site.sizes(0), site.ints("broadcast_dimensions"), strict=True):
        site.require(size in (1, site.result_sizes[dim]))
    return site.copy()


@rule("custom_call", "chlo.top_k")
def _by_rows(site: Site) -> Sequence[Tensor]:
    if not _ELEMENTWISE_CALLS.search(site.op.attributes):
        is_top = site.op.name == "chlo.top_k" or '"mhlo.topk"' in site.op.attributes
        site.require(is_top and isinstance(site.sizes(0)[-1], int))
    return site.copy()


@rule("constant")
def _constant(site: Site) -> Sequence[Tensor]:
    writer, [literal], [result] = site.writer, site.op.settings, site.op.results
    if isinstance(literal, str):
        site.require(is_splat(literal))
        attributes = f"value = dense<{literal}> : tensor<{result.element}>"
        [tensor] = writer.ops("constant", [], [((), result.element)], attributes)
    elif all(map(is_splat, literal)):
        tensor = writer.argument(Number(literal, (), result.element))
    else:
        site.require(all(map(is_dense, site.result_axes)))
        tensor = writer.argument(Number(literal, result.shape, result.element), site.result_shape)
    return [writer.broadcast(tensor, site.result_shape)]


@rule("iota")
def _iota(site: Site) -> Sequence[Tensor]:
    [dim], writer = site.ints("iota_dimension"), site.writer
    if is_dense(axis := site.result_axes[dim]):
        return site.copy()
    positions = writer.convert(writer.positions(axis), site.op.results[0].element)
    return [writer.broadcast(positions, site.result_shape, [dim])]


@rule("get_dimension_size")
def _size(site: Site) -> Sequence[Tensor]:
    return [site.writer.number(site.sizes(0)[site.ints("dimension")[0]])]


@rule("reduce")
def _reduce(site: Site) -> Sequence[Tensor]:
    dims, initial = site.ints("dimensions"), site.operands[len(site.op.results) :]
    filled = [site.filled(at, dims, site.neutral(at, each)) for at, each in enumerate(initial)]
    return site.copy([*filled, *initial])


def _summed_over_padding(op: Op) -> Iterable[Value]:
    sizes = (op.operands[0].shape[dim] for dim in op.form.ints("lhs_contracting_dimensions"))
    return () if all(isinstance(size, int) for size in sizes) else op.operands


NEEDS_ZEROS["dot_general"] = _summed_over_padding
rule("dot_general")(Site.copy)

_BIAS, _QUERIES, _KEYS = 3, 2, 3
_SHAPING = frozenset(
    {"broadcast_in_dim", "convert", "optimization_barrier", "reshape", "transpose"}
)


def _of_attention(op: Op) -> Iterable[Value]:
    """Queries, keys and values, and the output's gradient."""
    gradient = op.operands[-1:] if "attention_grad" in op.form.attributes else ()
    return [*op.operands[:_BIAS], *gradient]


def _is_mask(value: Value) -> bool:
    """Whether it only chooses among constants, so that not even its padding is NaN."""
    op = value.op
    if op.name in _SHAPING or op.name == "select":
        return all(map(_is_mask, op.operands[op.name == "select" :]))
    return op.name == "constant" and isinstance(op.settings[0], str)


NEEDS_ZEROS["composite"] = _of_attention


@rule("composite")
def _attention(site: Site) -> Sequence[Tensor]:
    writer, operands, attributes = site.writer, list(site.operands), site.op.attributes
    queries, keys = site.axes(0), site.axes(1)
    site.require(is_fixed(queries[1]) and is_fixed(queries[3]) and is_fixed(site.axes(2)[3]))
    site.require(is_dense(queries[2]) and is_dense(keys[2]))
    axes, least = [*queries[:3], keys[2]], site.extreme(operands[0].element, is_least=True)
    # A causal query never sees the keys after the last.
    dims = [] if "causal" in attributes and queries[2] == keys[2] else [_KEYS]
    if "bias" in attributes:
        dims = dims if _is_mask(site.op.operands[_BIAS]) else [0, _QUERIES, _KEYS]
        operands[_BIAS] = site.rewriter.fill(
            operands[_BIAS], site.op.operands[0], axes, dims, least
        )
    elif dims and not is_fixed(keys[2]):
        zeros = writer.broadcast(writer.constant(0, least.element), list(map(writer.bound, axes)))
        operands.insert(_BIAS, site.rewriter.fill(zeros, site.op.operands[0], axes, dims, least))
        attributes = attributes.replace(
            "composite_attributes = {", "composite_attributes = {bias, "
        )
    return site.copy(operands, attributes=attributes)
