"""What an NNX step adds to its module, or takes from it, must show outside as under nnx.jit."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from harness import judge

nnx = pytest.importorskip("flax.nnx", exc_type=ImportError)


class Model(nnx.Module):
    def __init__(self):
        self.layer, self.is_warm = nnx.Linear(4, 2, rngs=nnx.Rngs(0)), False

    def __call__(self, x, sows):
        out = self.layer(x) * (2 if self.is_warm else 1)
        if sows:
            self.sow(nnx.Intermediate, "size", jnp.abs(out).mean())
        return out


def run(wrap, inside=None, outside=None, sows=True):
    def fit(model, optimizer, x):
        optimizer.update(model, nnx.grad(lambda m: jnp.mean(m(x, sows) ** 2))(model))
        return inside(model) if inside else None

    model, step, seen = Model(), wrap(fit), []
    optimizer = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)
    for x in np.random.default_rng(0).normal(size=(3, 7, 4)).astype(np.float32):
        seen += jax.tree.leaves([step(model, optimizer, x), outside and outside(model)])
    return [*map(float, seen), *np.asarray(model.layer.bias[...]), model.is_warm]


def pop(model):
    return nnx.pop(model, nnx.Intermediate)


def popped_in_the_step(wrap, on):
    return run(wrap, inside=pop, sows=on)


def popped_between_steps(wrap, on):
    return run(wrap, outside=pop, sows=on)


def flag_set_in_the_step(wrap, on):
    return run(wrap, inside=lambda model: setattr(model, "is_warm", on), sows=False)


test_as_on_one_device = judge(
    popped_in_the_step, popped_between_steps, flag_set_in_the_step, reference=nnx.jit
)
