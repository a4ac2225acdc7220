"""Write cases/: training steps, their inputs, and the results that XLA gives on one device."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from tensors import Tensor, save

FOLDER = Path(__file__).parent / "cases"


Tree = Any
Random = np.random.Generator


@dataclass(frozen=True)
class Case:
    """`step(state, *batch) -> (state, metrics...)`, run once for each of the batches."""

    step: Callable[..., tuple[Tree, ...]]
    state: Tree
    batches: list[tuple[Tensor, ...]]
    rtol: float = 1e-4
    atol: float = 1e-6


def normal(random: Random, *shape: int, dtype: str = "float32") -> Tensor:
    return (0.5 * random.standard_normal(shape)).astype(dtype)


def mlp_weights(random: Random, dtype: str = "float32") -> list[Tensor]:
    return [normal(random, 6, 12, dtype=dtype), normal(random, 12, 3, dtype=dtype)]


def mlp_batches(random: Random, count: int, dtype: str = "float32") -> list[tuple[Tensor, ...]]:
    shapes = [(10, 6), (10, 3)]
    return [tuple(normal(random, *shape, dtype=dtype) for shape in shapes) for _ in range(count)]


def mlp_errors(weights: Tree, x: Array, y: Array) -> Array:
    return jnp.tanh(x @ weights[0]) @ weights[1] - y


def mlp_loss(weights: Tree, x: Array, y: Array) -> Array:
    return jnp.mean(mlp_errors(weights, x, y) ** 2)


def descend(weights: Tree, gradients: Tree, rate: Array | float = 0.25) -> Tree:
    return jax.tree.map(lambda w, g: w - rate * g, weights, gradients)


def sgd(loss_of: Callable[..., Array]) -> Callable[..., tuple[Tree, ...]]:
    def step(weights: Tree, *batch: Array) -> tuple[Tree, ...]:
        loss, gradients = jax.value_and_grad(loss_of)(weights, *batch)
        return descend(weights, gradients), loss

    return step


def scaled_step(state: Tree, x: Array, y: Array) -> tuple[Tree, ...]:
    weights, momentum, scale, skipped = state
    scaled = jax.grad(lambda w: scale * mlp_loss(w, x, y))(weights)
    finite = jnp.all(jnp.stack([jnp.isfinite(g).all() for g in scaled]))

    def update() -> Tree:
        velocity = jax.tree.map(lambda m, g: 0.9 * m + g / scale, momentum, scaled)
        return descend(weights, velocity), velocity, 2 * scale, skipped

    return lax.cond(finite, update, lambda: (weights, momentum, scale / 2, skipped + 1)), finite


def scaled_case(random: Random, overflows: list[bool]) -> Case:
    batches = mlp_batches(random, len(overflows))
    for (_, y), overflow in zip(batches, overflows, strict=True):
        # Only the rank with the last row sees it.
        y[-1, 0] = 3e38 if overflow else y[-1, 0]
    state = (mlp_weights(random), mlp_weights(random), np.float32(1024), np.int32(0))
    return Case(scaled_step, state, batches)


def loss_scaling(random: Random) -> Case:
    """Loss scaling under lax.cond: an update, a skipped one, and another update."""
    return scaled_case(random, [False, True, False])


def loss_scaling_overflow(random: Random) -> Case:
    """Loss scaling whose only step overflows, and must leave the weights exactly as they were."""
    case = scaled_case(random, [True])
    return Case(case.step, case.state, case.batches, rtol=0, atol=0)


def line_search(random: Random) -> Case:
    """A while loop that halves the rate until the loss over the whole batch falls."""

    def step(weights: Tree, x: Array, y: Array) -> tuple[Tree, ...]:
        loss, gradients = jax.value_and_grad(mlp_loss)(weights, x, y)
        rate = lax.while_loop(
            lambda rate: mlp_loss(descend(weights, gradients, rate), x, y) > 0.9 * loss,
            lambda rate: rate / 2,
            jnp.float32(64),
        )
        return descend(weights, gradients, rate), rate

    return Case(step, mlp_weights(random), mlp_batches(random, 2))


def switch(random: Random) -> Case:
    """lax.switch on the step count among three losses, and its gradient; the last count clamps."""

    def step(state: Tree, x: Array, y: Array) -> tuple[Tree, ...]:
        weights, count = state
        losses = [lambda e: jnp.mean(e**2), lambda e: jnp.mean(jnp.abs(e)), lambda e: e.max()]
        loss, gradients = jax.value_and_grad(
            lambda w: lax.switch(count, losses, mlp_errors(w, x, y))
        )(weights)
        return (descend(weights, gradients), count + 1), loss

    return Case(step, (mlp_weights(random), np.int32(0)), mlp_batches(random, 4))


def top_k_router(random: Random) -> Case:
    """A mixture of experts that picks two with top_k, and a loss on each row's sorted errors."""

    def loss_of(weights: Tree, x: Array, y: Array) -> Array:
        router, experts = weights
        scores, chosen = lax.top_k(x @ router, 2)
        outputs = jnp.take_along_axis(jnp.einsum("bi,eio->beo", x, experts), chosen[..., None], 1)
        errors = jnp.einsum("bk,bko->bo", jax.nn.softmax(scores), outputs) - y
        return jnp.mean(jnp.sort(errors**2) * jnp.arange(1, 4))

    weights = [normal(random, 6, 5), normal(random, 5, 6, 3)]
    return Case(sgd(loss_of), weights, mlp_batches(random, 1))


def all_eight(random: Random) -> Case:
    """Attention whose batch, sequence and hidden size are all 8: no size gives the batch away."""

    def loss_of(weights: Tree, x: Array, y: Array) -> Array:
        position, query, key, value = weights
        x = x + position
        scores = jnp.einsum("bqh,bkh->bqk", x @ query, x @ key)
        mixed = jnp.einsum("bqk,bkh->qbh", jax.nn.softmax(scores), x @ value)
        return jnp.mean((mixed.transpose(1, 0, 2) - y) ** 2)

    weights = [normal(random, 8, 8) for _ in range(4)]
    return Case(sgd(loss_of), weights, [(normal(random, 8, 8, 8), normal(random, 8, 8, 8))])


def along_batch(random: Random) -> Case:
    """A sort, a top_k, a running sum, a softmax, a reversal and a shift, each along the batch."""

    def loss_of(weights: Tree, x: Array, y: Array) -> Array:
        errors = mlp_errors(weights, x, y)
        rows = jnp.sum(errors**2, 1)
        ranked = jnp.sort(rows) @ jnp.linspace(0, 1, rows.size) + lax.top_k(rows, 3)[0].sum()
        weighted = jnp.sum(jax.nn.softmax(errors, 0) * y) + jnp.mean(jnp.cumsum(errors, 0) ** 2)
        neighbours = jnp.mean(errors[::-1] * y) + jnp.mean(errors[1:] * errors[:-1])
        return 0.1 * (ranked + weighted + neighbours)

    return Case(sgd(loss_of), mlp_weights(random), mlp_batches(random, 1))


def convolution_1d(random: Random) -> Case:
    """A strided, dilated, grouped convolution and an average pool, on 5 rows."""

    def loss_of(weights: Tree, x: Array) -> Array:
        hidden = jnp.tanh(lax.conv_general_dilated(x, weights[0], (1,), "SAME"))
        hidden = lax.conv_general_dilated(
            hidden, weights[1], (2,), [(2, 1)], rhs_dilation=(2,), feature_group_count=2
        )
        return jnp.mean(lax.reduce_window(hidden, 0.0, lax.add, (1, 1, 2), (1, 1, 2), "VALID") ** 2)

    weights = [normal(random, 4, 3, 3), normal(random, 6, 2, 3)]
    return Case(sgd(loss_of), weights, [(normal(random, 5, 3, 13),)])


def dropout(random: Random) -> Case:
    """Dropout and noise drawn from a key in the state, over two steps."""

    def step(state: Tree, x: Array, y: Array) -> tuple[Tree, ...]:
        weights, key = state
        key, first, second = jax.random.split(key, 3)
        keep = jax.random.bernoulli(first, 0.5, x.shape)
        y += jax.random.uniform(second, y.shape)
        weights, loss = sgd(mlp_loss)(weights, x * keep, y)
        return (weights, key), loss, keep

    return Case(step, (mlp_weights(random), np.array([7, 9], np.uint32)), mlp_batches(random, 2))


def half_precision(random: Random) -> Case:
    """Weights, inputs and arithmetic in f16. The tolerance is two units in the last place."""
    weights, batches = mlp_weights(random, "float16"), mlp_batches(random, 1, "float16")
    return Case(sgd(mlp_loss), weights, batches, rtol=2**-9, atol=2**-11)


def double_precision(random: Random) -> Case:
    """All in f64, with a tolerance that any detour through f32 misses."""
    weights, batches = mlp_weights(random, "float64"), mlp_batches(random, 2, "float64")
    return Case(sgd(mlp_loss), weights, batches, rtol=1e-12, atol=1e-14)


def integers(random: Random) -> Case:
    """A perceptron on int8 rows, with unsigned counters that wrap, and 64-bit totals."""

    def step(state: Tree, x: Array, labels: Array) -> tuple[Tree, ...]:
        weights, seen, total = state
        rows = x.astype(jnp.int32)
        guesses = jnp.argmax(rows @ weights, 1)
        wanted, guessed = (jax.nn.one_hot(v, 3, dtype=jnp.int32) for v in (labels, guesses))
        weights += (rows.T @ (wanted - guessed)) // 3
        seen = seen.at[labels].add(jnp.uint16(20000))
        total += jnp.sum(x.astype(jnp.int64) << 40)
        hashed = x.astype(jnp.uint32) * jnp.uint32(2654435761)
        return (weights, seen, total), guesses, hashed.max(), x.min(), jnp.sum(hashed % 7)

    def batch() -> tuple[Tensor, ...]:
        return random.integers(-128, 128, (11, 6), np.int8), random.integers(0, 3, 11, np.uint8)

    state = (random.integers(-9, 9, (6, 3), np.int32), np.zeros(3, np.uint16), np.int64(-1))
    return Case(step, state, [batch(), batch()], rtol=0, atol=0)


def flatten(tree: Tree) -> list[Tensor]:
    return [np.asarray(leaf) for leaf in jax.tree.leaves(tree)]


def train(case: Case, batches: list[tuple[Tensor, ...]]) -> list[Tensor]:
    results: tuple[Tree, ...] = (case.state,)
    for batch in batches:
        results = jax.jit(case.step)(results[0], *batch)
    return flatten(results)


def write(name: str, about: str | None, case: Case) -> None:
    expected = train(case, case.batches)
    without_last_row = [tuple(np.concatenate([x[:-1], x[:1]]) for x in b) for b in case.batches]
    pairs = zip(train(case, without_last_row), expected, strict=True)
    if all(np.allclose(wrong, right, case.rtol, case.atol) for wrong, right in pairs):
        raise ValueError(f"{name}: the tolerance accepts a step that loses a row")

    folder = FOLDER / name
    folder.mkdir(exist_ok=True)
    state, batch = flatten(case.state), case.batches[0]
    lowered = jax.jit(case.step, donate_argnums=0, keep_unused=True).lower(case.state, *batch)
    (folder / "step.mlir").write_text(lowered.as_text())
    save(folder / "inputs.safetensors", "arg", dict(enumerate([*state, *batch])))
    save(folder / "expected.safetensors", "result", dict(enumerate(expected)))
    if len(case.batches) > 1:
        stacks = [np.stack(column) for column in zip(*case.batches, strict=True)]
        save(folder / "data.safetensors", "arg", dict(enumerate(stacks, len(state))))
    manifest = {
        "about": about,
        "batch": {str(len(state) + index): 0 for index in range(len(batch))},
        "state": {str(index): index for index in range(len(state))},
        "steps": len(case.batches),
        "rtol": case.rtol,
        "atol": case.atol,
    }
    (folder / "case.json").write_text(json.dumps(manifest, indent=2) + "\n")


def main() -> None:
    narrow = [loss_scaling, loss_scaling_overflow, line_search, switch, top_k_router, all_eight]
    narrow += [along_batch, convolution_1d, dropout, half_precision]
    wide = [double_precision, integers]
    for make in narrow + wide:
        with jax.enable_x64(make in wide):
            write(make.__name__, make.__doc__, make(np.random.default_rng(0)))


if __name__ == "__main__":
    main()
