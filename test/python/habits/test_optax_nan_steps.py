"""One NaN row, on one rank, in a run that accumulates gradients and guards against NaN."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from harness import judge


def run(wrap, optimizer):
    def fit(params, state, x, y):
        gradients = jax.grad(lambda p: jnp.mean((jnp.tanh(x @ p["w"]) + p["b"] - y) ** 2))(params)
        updates, state = optimizer.update(gradients, state, params)
        return optax.apply_updates(params, updates), state

    source = np.random.default_rng(0)
    params = {"w": jnp.asarray(source.normal(size=(4, 5)), jnp.float32), "b": jnp.zeros(5)}
    state, step = optimizer.init(params), wrap(fit)
    for at in range(6):
        x, y = (source.normal(size=(7, n)).astype(np.float32) for n in (4, 5))
        if at == 2:
            y[6, 1] = np.nan
        params, state = step(params, state, x, y)
    return np.concatenate([np.asarray(leaf).ravel() for leaf in jax.tree.leaves((params, state))])


def zero_nans_around_accumulation(wrap, on):
    slow = optax.MultiSteps(optax.adam(0.1), 2).gradient_transformation()
    return run(wrap, optax.chain(optax.zero_nans() if on else optax.identity(), slow))


def zero_nans_inside_accumulation(wrap, on):
    inner = optax.chain(optax.zero_nans() if on else optax.identity(), optax.adam(0.1))
    return run(wrap, optax.MultiSteps(inner, 2))


def skipping_the_micro_batch(wrap, on):
    skip = optax.skip_not_finite if on else None
    return run(wrap, optax.MultiSteps(optax.adam(0.1), 2, should_skip_update_fn=skip))


def apply_if_finite(wrap, on):
    inner = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(0.1))
    return run(wrap, optax.apply_if_finite(inner, 3) if on else inner)


test_as_on_one_device = judge(
    zero_nans_around_accumulation,
    zero_nans_inside_accumulation,
    skipping_the_micro_batch,
    apply_if_finite,
    reference=jax.jit,
)
