"""A clone shares its arrays with the original. Training the one must leave the other as it was."""

import jax.numpy as jnp
import numpy as np
import optax
import pytest
from harness import judge

nnx = pytest.importorskip("flax.nnx", exc_type=ImportError)


def fit(model, target, optimizer, x):
    goal = 0.5 * target(x[::-1]) + 1
    optimizer.update(model, nnx.grad(lambda m: jnp.mean((m(x) - goal) ** 2))(model))


def run(wrap, after_two_steps):
    model = nnx.Linear(4, 2, rngs=nnx.Rngs(0))
    target, optimizer = nnx.clone(model), nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)
    step, kept = wrap(fit), None
    for at, x in enumerate(np.random.default_rng(0).normal(size=(4, 7, 4)).astype(np.float32)):
        if at == 2:
            kept = after_two_steps(model, target)
        step(model, target, optimizer, x)
    return np.concatenate([np.asarray(each.bias[...]) for each in (model, kept or target)])


def cloned_at_the_start(wrap, on):
    return run(wrap, lambda model, target: None if on else model)


def target_synchronized_midway(wrap, on):
    return run(wrap, lambda model, target: nnx.update(target, nnx.state(model)) if on else None)


def best_model_cloned_midway(wrap, on):
    return run(wrap, lambda model, target: nnx.clone(model) if on else model)


test_as_on_one_device = judge(
    cloned_at_the_start, target_synchronized_midway, best_model_cloned_midway
)
