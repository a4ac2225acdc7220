"""Random numbers as a hash of a seed and the element's place, so that no layout changes them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import hlo, reductions
from .hlo import Operand, Value
from .table import Lowering, lowers
from .text import Shape

# These get a Stream before the arguments that other lowerings get.
DRAWS: dict[str, Lowering] = {}
_GOLDEN = 0x9E3779B97F4A7C15


def _mix64(x: Value) -> Value:
    """The finalizer of SplitMix64."""
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return x ^ (x >> 31)


def mix32(x: Value) -> Value:
    """The finalizer of MurmurHash3. Vector units multiply 32 bits much faster than 64."""
    x = (x ^ (x >> 16)) * 0x85EBCA6B
    x = (x ^ (x >> 13)) * 0xC2B2AE35
    return x ^ (x >> 16)


def advance(seeds: Value) -> Value:
    """For the next step, where nothing else gives them new values."""
    return _mix64(seeds.to(torch.uint64) + _GOLDEN).to(torch.int64)


class Stream:
    """The numbers of one op in one step."""

    def __init__(self, start: Callable[[], tuple[Value, int, int]]) -> None:
        """`start` gives all seeds, the op's place in them, and a count of its draws so far."""
        self._start, self._count = functools.cache(start), 0

    def _next_key(self) -> Value:
        seeds, place, number = self._start()
        self._count += 1
        # All ops' keys are mixed at once, so that no kernel repeats that for each of its threads.
        keys = _mix64(_mix64(_mix64(seeds.to(torch.uint64)) + number) + self._count * _GOLDEN)
        return keys.slice(0, place, place + 1).reshape(())

    def bits(self, shape: Shape) -> Value:
        key = self._next_key()
        inner, outer = key.to(torch.uint32), (key >> 32).to(torch.uint32)
        if math.prod(shape) > 1 << 32:
            return _mix64(hlo.positions(shape, torch.uint64) + key).to(torch.uint32)
        return mix32(mix32(hlo.positions(shape, torch.uint32) + inner) ^ outer)

    def wide_bits(self, shape: Shape) -> Value:
        return (self.bits(shape).to(torch.uint64) << 32) | self.bits(shape).to(torch.uint64)

    def uniform(self, shape: Sequence[int], dtype: torch.dtype = torch.float32) -> Value:
        """From 0 up to 1, and exact in `dtype`."""
        digits = 1 - round(math.log2(torch.finfo(dtype).eps))
        if dtype == torch.float64:
            whole = (self.wide_bits(tuple(shape)) >> 64 - digits).to(torch.int64)
        else:
            whole = (self.bits(tuple(shape)) >> 32 - digits).to(torch.int32)
        return whole.to(hlo.math_type(dtype)) * 2.0**-digits

    def exponential(self, shape: Sequence[int], dtype: torch.dtype = torch.float32) -> Value:
        """Never 0."""
        dtype = hlo.math_type(dtype)
        least = torch.finfo(dtype).eps / 4
        return -hlo.log(hlo.elementwise("maximum", self.uniform(shape, dtype), least))


_draws = functools.partial(lowers, table=DRAWS)


@_draws("bernoulli")
def _bernoulli(stream: Stream, out: Any, x: Value, p: "Operand | None" = None, **_: Any) -> Value:
    return stream.uniform(out.shape) < (x if p is None else p)


@_draws("native_dropout")
def _dropout(
    stream: Stream, outs: Any, x: Value, p: float, is_training: bool | None
) -> list[Value]:
    p = 0 if is_training is False else p
    kept = stream.uniform(x.shape) < 1 - p
    return [x.widened() * kept * (1 / (1 - p) if p < 1 else 0), kept]


_draws("rand", "rand_like")(lambda stream, out, *args, **_: stream.uniform(out.shape, out.dtype))


@_draws("uniform")
def _uniform(
    stream: Stream, out: Any, x: Value, low: float = 0, high: float = 1, **_: Any
) -> Value:
    return stream.uniform(out.shape, out.dtype) * (high - low) + low


@_draws("exponential")
def _exponential(stream: Stream, out: Any, x: Value, rate: float = 1, **_: Any) -> Value:
    return stream.exponential(out.shape, out.dtype) / rate


@_draws("randn", "randn_like")
def _standard_normal(stream: Stream, out: Any, *args: Any, **_: Any) -> Value:
    angle = stream.uniform(out.shape, hlo.math_type(out.dtype)) * (2 * math.pi)
    return hlo.sqrt(2 * stream.exponential(out.shape, out.dtype)) * hlo.elementwise("cosine", angle)


@_draws("normal")
def _normal(
    stream: Stream, out: Any, mean: Operand = 0, std: Operand = 1, *_: Any, **__: Any
) -> Value:
    return _standard_normal(stream, out) * std + mean


_draws("normal_")(lambda stream, out, x, *args, **_: _normal(stream, out, *args))
_draws("log_normal")(
    lambda stream, out, x, mean=1, std=2, **_: hlo.exp(_normal(stream, out, mean, std))
)


@_draws("randint", "randint_like", "random")
def _integers(stream: Stream, out: Any, *args: Any, **_: Any) -> Value:
    bounds = [bound for bound in args if isinstance(bound, int)]
    if not bounds:
        is_narrow = out.dtype.is_floating_point or out.dtype == torch.bool
        bounds = [2 if is_narrow else torch.iinfo(out.dtype).max + 1]
    low, high = [0, *bounds][-2:]
    return (stream.wide_bits(tuple(out.shape)) % (high - low)).to(torch.int64) + low


@_draws("randperm")
def _permutation(stream: Stream, out: Any, length: int, **_: Any) -> Value:
    return reductions.sort(None, stream.wide_bits((length,)))[1]


@_draws("multinomial")
def _multinomial(
    stream: Stream, out: Any, weights: Value, count: int, replaces: bool = False, **_: Any
) -> Value:
    """The first to arrive, of exponential clocks with these rates."""
    weights = weights.widened()
    if replaces:
        shape = (*out.shape, weights.shape[-1])
        weights, count = weights.expand(shape, hlo.others(len(shape), [len(shape) - 2])), 1
    speeds = weights / stream.exponential(weights.shape, weights.dtype)
    return reductions.top(None, speeds, count)[1].reshape(out.shape)
