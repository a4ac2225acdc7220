"""Write steps/*.mlir: tiny steps, whose inputs and answers the tests work out by hand."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

FOLDER = Path(__file__).parent / "steps"
RATE = 0.1
Step = Callable[..., Any]


def tensor(*shape: int, dtype: str = "float32") -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, jnp.dtype(dtype))


def export(*arguments: jax.ShapeDtypeStruct, state: int = 0) -> Callable[[Step], Step]:
    """Write the function to a file of its name. Its first `state` arguments are donated."""

    def write(step: Step) -> Step:
        jitted = jax.jit(step, donate_argnums=tuple(range(state)), keep_unused=True)
        (FOLDER / f"{step.__name__}.mlir").write_text(jitted.lower(*arguments).as_text())
        return step

    return write


@export(tensor(2), tensor(4, 2), state=1)
def mean_loss(w: Array, x: Array) -> Any:
    loss, gradient = jax.value_and_grad(lambda w: jnp.mean((x @ w) ** 2))(w)
    return w - RATE * gradient, loss


@export(tensor(2), tensor(4, 2), state=1)
def summed_loss(w: Array, x: Array) -> Any:
    loss, gradient = jax.value_and_grad(lambda w: jnp.sum((x @ w) ** 2))(w)
    return w - RATE * gradient, loss


@export(tensor(2, 4), tensor(2, 4, dtype="bool"))
def masked_mean(losses: Array, live: Array) -> Any:
    return jnp.sum(losses * live) / jnp.sum(live)


@export(tensor(3))
def mean_of_three(x: Array) -> Any:
    return x.mean()


@export(tensor(1))
def mean_of_one(x: Array) -> Any:
    return x.mean()


@export(tensor(2), tensor(12, 2), state=1)
def accumulate(w: Array, x: Array) -> Any:
    def add_gradient(total: Array, micro_batch: Array) -> tuple[Array, None]:
        return total + jax.grad(lambda w: jnp.sum(micro_batch @ w))(w), None

    total, _ = lax.scan(add_gradient, jnp.zeros_like(w), x.reshape(4, 3, 2))
    return w - RATE * total, total


@export(tensor(2), tensor(2, 2), state=1)
def clip(w: Array, x: Array) -> Any:
    gradient = jax.grad(lambda w: jnp.sum(x @ w))(w)
    norm = jnp.linalg.norm(gradient)
    return w - gradient / jnp.maximum(norm, 1), norm


@export(tensor(2), tensor(), tensor(2, 2), state=2)
def norm_with_scalar(w: Array, s: Array, x: Array) -> Any:
    dw, ds = jax.grad(lambda w, s: jnp.sum(x @ w + 6 * s), (0, 1))(w, s)
    return w - dw, s - ds, jnp.sqrt(jnp.sum(dw**2) + ds**2)


@export(tensor(2), tensor(3, dtype="int32"), tensor(3, 2), state=1)
def tied(w: Array, tokens: Array, x: Array) -> Any:
    return w - RATE * jax.grad(lambda w: jnp.sum(w[tokens] + x @ w))(w)


@export(tensor(3), tensor(2, dtype="int32"), tensor(2), state=1)
def pick_weights(w: Array, picks: Array, x: Array) -> Any:
    return w - jax.grad(lambda w: jnp.sum(w[picks] * x))(w)


@export(tensor(), tensor(3), tensor(0, 4), tensor(3), state=3)
def odd_parameters(s: Array, w: Array, z: Array, x: Array) -> Any:
    def loss(s: Array, w: Array, z: Array) -> Array:
        return jnp.mean(x * (s * w.sum() + z.sum()))

    ds, dw, dz = jax.grad(loss, (0, 1, 2))(s, w, z)
    return s - RATE * ds, w - RATE * dw, z - RATE * dz


@export(tensor(3, 1), tensor(3, 1))
def batch_norm(x: Array, upstream: Array) -> Any:
    gradient = jax.grad(lambda x: jnp.sum(upstream * (x - x.mean(0)) / x.std(0)))(x)
    return x.mean(0), x.var(0), x.var(0, ddof=1), gradient


@export(tensor(2, dtype="uint32"), tensor(6, 64), state=1)
def dropout(key: Array, x: Array) -> Any:
    key, draw = jax.random.split(key)
    return key, jnp.where(jax.random.bernoulli(draw, 0.5, x.shape), 2 * x, 0)


@export(tensor(), tensor(3), state=1)
def sum_of_logs(w: Array, x: Array) -> Any:
    loss, gradient = jax.value_and_grad(lambda w: jnp.sum(jnp.log(w * x)))(w)
    return w - gradient, loss


@export(tensor(3))
def extremes(x: Array) -> Any:
    return x.max(), (-x).min(), x.prod(), jnp.all(x < 0), jnp.any(~(x < 0)), x.argmax(), jnp.sort(x)


@export(tensor(2, 2), tensor(2, 2), tensor(2, 2), state=1)
def whole_matrix_update(w: Array, x: Array, y: Array) -> Any:
    gradient = jax.grad(lambda w: jnp.sum((x @ w) * y))(w)
    return w + gradient @ gradient.T @ gradient


@export(tensor(5))
def row_numbers(x: Array) -> Any:
    numbered = x * jnp.arange(5)
    return numbered, numbered.sum()


@export(tensor(2), tensor(3, 2), tensor(3, dtype="int32"))
def counted_once(b: Array, x: Array, slots: Array) -> Any:
    from_initial_value = lax.reduce(x, jnp.float32(100), lax.add, (0,))
    return from_initial_value, x.sum(0) + b, b.at[slots].add(x[:, 0]), x.T @ x + b


@export(tensor(7, dtype="bfloat16"), tensor(7, dtype="float16"))
def half_sums(x: Array, y: Array) -> Any:
    # jnp.sum would widen its operand itself.
    sums = [lax.reduce(v, jnp.zeros((), v.dtype), lax.add, (0,)) for v in (x, y)]
    return *sums, x @ jnp.minimum(x, 1), y @ jnp.minimum(y, 1)


@export(tensor(4, 2), tensor(8, 20, 4))
def flatten_rows(w: Array, x: Array) -> Any:
    y = x.reshape(160, 4) @ w
    return y, y.sum()


@export(tensor(4, 2), tensor(3, 5, 4))
def flatten_time_major(w: Array, x: Array) -> Any:
    y = x.reshape(15, 4) @ w
    return y, y.sum()


@export(tensor(5, 4), tensor(5, 6))
def linear_chain(x: Array, y: Array) -> Any:
    return jnp.pad((3 * (x.T @ y)).T.reshape(24), (0, 1)) - jnp.pad((y.T @ x).reshape(24), (1, 0))


@export(tensor(5))
def branch_on_total(x: Array) -> Any:
    return lax.cond(x.sum() > 0, lambda: x + x.max(), lambda: x * x.min())


@export(tensor(3))
def double_until(x: Array) -> Any:
    return lax.while_loop(lambda c: c[0].sum() < 100, lambda c: (2 * c[0], c[1] + 1), (x, 0))


@export(tensor(3))
def all_pairs(x: Array) -> Any:
    loss, gradient = jax.value_and_grad(lambda x: jnp.sum((x[:, None] - x[None]) ** 2))(x)
    return loss, gradient


@export(tensor(2**31 + 8, dtype="int8"), tensor(2, dtype="int8"), state=1)
def huge_state(counters: Array, x: Array) -> Any:
    return counters + x.max()
