"""PyTorch's fused optimizers, and the ops of its loss scaler."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from . import hlo
from .hlo import Operand, Value
from .table import UPDATES, lowers

Values = Sequence[Value]
_updates = functools.partial(lowers, table=UPDATES)


def _wide(number: Operand) -> Value:
    """Hyperparameters are combined as Python would, before they meet a tensor."""
    return hlo.full(number.reshape(()) if isinstance(number, Value) else number, (), torch.float64)


def _is_zero(number: Operand) -> bool:
    return not isinstance(number, Value) and number == 0


def _finish(
    new: dict[int, list[Value]], old: dict[int, Values], found_inf: Value | None
) -> dict[int, list[Value]]:
    if found_inf is None:
        return new
    skips = found_inf.reshape(()).equals(1)
    return {
        at: [hlo.where(skips, was, now) for was, now in zip(old[at], values, strict=True)]
        for at, values in new.items()
    }


def _unscaled(grads: Values, scale: Value | None) -> list[Value]:
    return [g.widened() if scale is None else g.widened() / scale.reshape(()) for g in grads]


def _adam(
    is_decoupled: bool,
    params: Values,
    grads: Values,
    means: Values,
    squares: Values,
    peaks: Values,
    steps: Values,
    *,
    lr: Operand,
    beta1: Operand,
    beta2: Operand,
    weight_decay: Operand,
    eps: Operand,
    amsgrad: bool,
    maximize: bool,
    grad_scale: Value | None = None,
    found_inf: Value | None = None,
) -> dict[int, list[Value]]:
    rate, first, second, decay = map(_wide, (lr, beta1, beta2, weight_decay))
    unscaled = _unscaled(grads, grad_scale)
    new: dict[int, list[Value]] = {0: [], 2: [], 3: [], **({4: []} if amsgrad else {})}
    for at, grad in enumerate(unscaled):
        param, mean, square = (each[at].widened() for each in (params, means, squares))
        grad = -grad if maximize else grad
        if not _is_zero(weight_decay) and is_decoupled:
            param *= 1 - rate * decay
        elif not _is_zero(weight_decay):
            grad += param * decay
        mean += (grad - mean) * (1 - first)
        bound = square = square * second + grad * (1 - second) * grad
        if amsgrad:
            new[4].append(bound := hlo.elementwise("maximum", peaks[at].widened(), square))
        count = _wide(steps[at])
        size = rate / (1 - hlo.elementwise("power", first, count))
        correction = hlo.sqrt(1 - hlo.elementwise("power", second, count))
        new[0].append(param - mean * size / (hlo.sqrt(bound) / correction + eps))
        new[2].append(mean)
        new[3].append(square)
    new |= {} if grad_scale is None else {1: unscaled}
    return _finish(new, dict(enumerate((params, grads, means, squares, peaks))), found_inf)


_updates("_fused_adam_")(functools.partial(_adam, False))
_updates("_fused_adamw_")(functools.partial(_adam, True))


@_updates("_fused_sgd_")
def _sgd(
    params: Values,
    grads: Values,
    buffers: Values,
    *,
    weight_decay: Operand,
    momentum: Operand,
    lr: Operand,
    dampening: Operand,
    nesterov: bool,
    maximize: bool,
    is_first_step: bool,
    grad_scale: Value | None = None,
    found_inf: Value | None = None,
) -> dict[int, list[Value]]:
    unscaled = _unscaled(grads, grad_scale)
    new: dict[int, list[Value]] = {0: [], **({2: []} if buffers else {})}
    for at, grad in enumerate(unscaled):
        param, grad = params[at].widened(), -grad if maximize else grad
        grad = grad if _is_zero(weight_decay) else grad + param * weight_decay
        if buffers:
            kept = buffers[at].widened() * momentum + grad * (1 - _wide(dampening))
            new[2].append(kept := grad if is_first_step else kept)
            grad = grad + kept * momentum if nesterov else kept
        new[0].append(param - grad * _wide(lr))
    new |= {} if grad_scale is None else {1: unscaled}
    return _finish(new, dict(enumerate((params, grads, buffers))), found_inf)


@_updates("_amp_foreach_non_finite_check_and_unscale_")
def _unscale(grads: Values, found_inf: Value, inverse: Value) -> dict[int, Any]:
    for grad in grads:
        is_odd = ~hlo.pointwise("is_finite", [grad], torch.bool)
        found_inf = hlo.where(hlo.reduce("or", is_odd, range(grad.ndim)), 1, found_inf)
    return {0: [grad.widened() * inverse.reshape(()) for grad in grads], 1: found_inf}


@_updates("_amp_update_scale_")
def _update_scale(
    scale: Value, successes: Value, found_inf: Value, growth: float, backoff: float, interval: int
) -> dict[int, Any]:
    has_failed, grown = found_inf.reshape(()).differs(0), scale * growth
    is_due = (successes + 1).equals(interval)
    grows = is_due & hlo.pointwise("is_finite", [grown], torch.bool)
    return {
        0: hlo.where(has_failed, scale * backoff, hlo.where(grows, grown, scale)),
        1: hlo.where(has_failed | is_due, 0, successes + 1),
    }
