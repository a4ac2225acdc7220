"""Flax, Equinox, Optax and Orbax treat a step as they do their own `jit`."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import orbax.checkpoint as orbax
import pytest
import shoal
from flax import linen, serialization
from flax.training.train_state import TrainState

X = np.random.default_rng(0).normal(size=(7, 4)).astype(np.float32)
ON_RANKS = shoal.parallelize(ranks=3, strategy="fsdp")


def assert_same(got, want):
    assert jax.tree.structure(got) == jax.tree.structure(want)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        if eqx.is_array(theirs):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)
        else:
            assert (type(ours), ours) == (type(theirs), theirs)


@pytest.mark.parametrize("is_filtered", [False, True], ids=["alone", "around its jit"])
def test_equinox(is_filtered):
    optimizer = optax.adamw(1e-2)

    def fit(model, state, x, key):
        def loss(model):
            keys = jax.random.split(key, len(x))
            return jnp.mean(jax.vmap(lambda row, key: model(row, key=key))(x, keys) ** 2)

        updates, state = optimizer.update(
            eqx.filter_grad(loss)(model), state, eqx.filter(model, eqx.is_array)
        )
        return eqx.apply_updates(model, updates), state

    def run(step):
        model = eqx.nn.Sequential(
            [eqx.nn.MLP(4, 3, 5, 1, jax.nn.gelu, key=jax.random.key(0)), eqx.nn.Dropout(0.25)]
        )
        state = optimizer.init(eqx.filter(model, eqx.is_array))
        for at in range(3):
            model, state = step(model, state, X, jax.random.key(at))
        return model, state, eqx.filter_jit(eqx.nn.inference_mode(model))(X[0])

    assert_same(
        run(ON_RANKS(eqx.filter_jit(fit) if is_filtered else fit)), run(eqx.filter_jit(fit))
    )


class Network(linen.Module):
    @linen.compact
    def __call__(self, x):
        x = linen.BatchNorm(use_running_average=False)(linen.Dense(6, use_bias=False)(x))
        return linen.Dense(2)(linen.Dropout(0.25, deterministic=False)(x))


def fit_linen(state, statistics, x):
    def loss(params):
        keys = {"dropout": jax.random.key(state.step)}
        y, new = state.apply_fn(
            {"params": params} | statistics, x, rngs=keys, mutable=["batch_stats"]
        )
        return jnp.mean((y - 1) ** 2), new

    gradients, statistics = jax.grad(loss, has_aux=True)(state.params)
    return state.apply_gradients(grads=gradients), statistics


def test_linen_and_both_ways_of_saving(tmp_path):
    variables = Network().init(jax.random.key(0), X)
    optimizer = optax.chain(
        optax.clip_by_global_norm(1.0), optax.adam(optax.cosine_decay_schedule(1e-2, 5))
    )
    start = (
        TrainState.create(apply_fn=Network().apply, params=variables.pop("params"), tx=optimizer),
        variables,
    )
    step, want = ON_RANKS(fit_linen), jax.jit(fit_linen)(*start, X)
    got = step(*start, X)
    assert_same(serialization.from_bytes(start, serialization.to_bytes(got)), want)
    with orbax.StandardCheckpointer() as keeper:
        keeper.save(tmp_path / "run", got)
        # It has taken its copies, so the state may be used up while it writes.
        later = step(*got, X)
        keeper.wait_until_finished()
        restored = keeper.restore(tmp_path / "run", later)
    assert_same(restored, want)
    assert_same(step(*restored, X), later)


def test_random_numbers_and_special_functions():
    def function(key, x):
        x = jnp.abs(x) + 0.5
        special = (
            jax.scipy.special.gammaln(x) + jax.scipy.special.digamma(x) + jnp.exp2(x) + jnp.log2(x)
        )
        incomplete = (
            jax.scipy.special.gammainc(x, x[::-1]),
            jax.scipy.special.gammaincc(x, 3 * x[::-1]),
        )
        drawn = jax.random.normal(key, x.shape), jax.random.truncated_normal(key, -1, 2, x.shape)
        return {"special": special, "incomplete": incomplete, "drawn": drawn}

    assert_same(ON_RANKS(function)(jax.random.key(0), X), jax.jit(function)(jax.random.key(0), X))
