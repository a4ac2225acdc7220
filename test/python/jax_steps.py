"""A small JAX model with its step."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(1e-2))


def start(width=8):
    first, second = jax.random.split(jax.random.key(0))
    params = {
        "hidden": {"w": jax.random.normal(first, (5, width)), "b": jnp.zeros(width)},
        "out": jax.random.normal(second, (width, 3)),
    }
    return params, optimizer.init(params)


def batch(seed, rows=6):
    random = np.random.default_rng(seed)
    return {"x": random.normal(size=(rows, 5)), "y": random.integers(3, size=rows)}


def predict(params, x):
    return jnp.tanh(x @ params["hidden"]["w"] + params["hidden"]["b"]) @ params["out"]


def loss_of(params, batch):
    logits = predict(params, batch["x"])
    return optax.softmax_cross_entropy_with_integer_labels(logits, batch["y"]).mean()


def train_step(params, opt_state, batch):
    loss, gradients = jax.value_and_grad(loss_of)(params, batch)
    updates, opt_state = optimizer.update(gradients, opt_state, params)
    return optax.apply_updates(params, updates), opt_state, loss


def train(step, batches, state=None):
    state, losses = state or start(), []
    for each in batches:
        *state, loss = step(*state, each)
        losses.append(loss)
    return state, losses


def assert_same(got, want):
    assert jax.tree.structure(got) == jax.tree.structure(want)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)
        assert ours.dtype == theirs.dtype
