"""JAX steps give what jax.jit gives."""

import copy
import pickle

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import shoal
from flax.training.train_state import TrainState
from jax_steps import assert_same, batch, loss_of, predict, start, train, train_step
from shoal._jax.arrays import ShardedArray

BATCHES = [batch(seed) for seed in range(4)]


@pytest.mark.parametrize(("strategy", "ranks"), [("ddp", 2), ("fsdp", 3), ("auto", 4)])
def test_training_matches(strategy, ranks):
    step = shoal.parallelize(train_step, ranks=ranks, strategy=strategy)
    assert_same(train(step, BATCHES), train(jax.jit(train_step), BATCHES))


def test_a_new_shape_keeps_the_state(cache):
    batches = [batch(0), batch(1, rows=1), batch(2), batch(3, rows=1)]
    step = shoal.parallelize(train_step, ranks=3, strategy="fsdp")
    assert_same(train(step, batches), train(jax.jit(train_step), batches))
    assert len(list(cache.iterdir())) == 2


def test_the_plan_has_pytree_names_and_needs_no_values():
    step = shoal.parallelize(train_step, ranks=4, strategy="fsdp")
    plan = step.plan(*jax.eval_shape(start), jax.eval_shape(lambda: batch(0, rows=8)))
    arguments = {argument["name"]: argument for argument in plan.report["arguments"]}
    assert arguments["params.hidden.w"]["role"] == "parameter"
    assert arguments["params.hidden.w"]["local_shape"] == [5, 2]
    assert arguments["opt_state.1.0.mu.out"]["role"] == "optimizer state"
    assert arguments["batch.x"]["local_shape"] == [2, 5]


def test_state_reads_like_an_array():
    (params, _), _ = train(shoal.parallelize(train_step, ranks=2, strategy="fsdp"), BATCHES)
    (want, _), _ = train(jax.jit(train_step), BATCHES)
    x = BATCHES[0]["x"].astype("float32")
    assert isinstance(params["out"], ShardedArray)
    assert not any(isinstance(leaf, ShardedArray) for leaf in jax.tree.leaves(shoal.gather(params)))
    for use in [
        lambda p: predict(p, x),
        lambda p: jax.jit(predict)(p, x),
        lambda p: jax.grad(loss_of)(p, BATCHES[0]),
        lambda p: jax.tree.map(lambda leaf: (2 * leaf - leaf / 3).T.sum(), p),
        lambda p: (p["out"][1], jnp.linalg.norm(p["out"]), p["out"].astype("float16")),
        lambda p: np.from_dlpack(p["out"]),
        lambda p: pickle.loads(pickle.dumps(p)),
        copy.deepcopy,
        jax.device_get,
    ]:
        assert_same(use(params), use(want))


def test_replaced_state_says_so():
    step = shoal.parallelize(train_step, ranks=2)
    old, _ = train(step, BATCHES[:1])
    train(step, BATCHES[1:2], old)
    with pytest.raises(shoal.ShoalError, match=r"params.out was given to a step.*shoal.gather"):
        np.asarray(old[0]["out"])
    with pytest.raises(shoal.ShoalError, match="was given to a step"):
        step(*old, BATCHES[0])


def test_two_models_take_turns_in_one_step():
    step = shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    states = [start(), start()]
    for at, each in enumerate(BATCHES):
        states[at % 2], _ = train(step, [each], states[at % 2])
    assert_same(states, [train(jax.jit(train_step), BATCHES[at::2])[0] for at in (0, 1)])


def test_another_step_reads_the_state_as_it_changes():
    step = shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    evaluate = shoal.parallelize(loss_of, ranks=3, strategy="fsdp")
    state = start()
    for each in BATCHES:
        state, _ = train(step, [each], state)
        for other in BATCHES[:2]:
            assert_same(evaluate(state[0], other), loss_of(shoal.gather(state[0]), other))


def test_large_arguments_that_change_are_sent_again():
    step = shoal.parallelize(lambda table, x: (x @ table).sum(), ranks=2, strategy="fsdp")
    x, array = jnp.ones((2, 200)), np.ones((200, 200), "float32")
    for scale in (1, 2, 3):
        table = jnp.full((200, 200), scale, "float32")
        assert step(table, x) == step(table, x) == 80_000 * scale
        array[...] = -scale
        assert step(array, x) == -80_000 * scale


def test_numbers_keys_and_settings(cache):
    def noisy(w, key, x, rate, repeats, mode, *, is_noisy):
        key, own = jax.random.split(key)
        for _ in range(repeats):
            noise = jax.random.normal(own, x.shape) if is_noisy else 0
            w -= rate * getattr(jnp, mode)(x + noise, 0).astype(w.dtype)
        return {"w": w, "key": key, "mode": mode, "nothing": None}

    step = shoal.parallelize(noisy, ranks=2)
    x = jnp.arange(12.0).reshape(4, 3)
    got = want = {"w": jnp.ones(3, jnp.bfloat16), "key": jax.random.key(1)}
    for rate, repeats, mode in [(0.5, 1, "sum"), (0.25, 1, "sum"), (0.5, 2, "max")]:
        got = step(got["w"], got["key"], x, rate, repeats, mode, is_noisy=True)
        want = noisy(want["w"], want["key"], x, rate, repeats, mode, is_noisy=True)
        assert (got["mode"], got["nothing"], got["w"].dtype) == (mode, None, jnp.bfloat16)
        assert got["key"] == want["key"]
        np.testing.assert_array_equal(got["w"], want["w"])
    assert len(list(cache.iterdir())) == 2


def test_flax_train_state(cache):
    class Model(nn.Module):
        @nn.compact
        def __call__(self, x):
            x = nn.BatchNorm(use_running_average=False)(nn.Dense(8, use_bias=False)(x))
            return nn.Dense(1)(nn.Dropout(0.25, deterministic=False)(nn.relu(x)))

    class State(TrainState):
        statistics: dict

    def flax_step(state, x, key):
        def loss(params):
            variables = {"params": params, "batch_stats": state.statistics}
            rngs = {"dropout": jax.random.fold_in(key, state.step)}
            y, new = state.apply_fn(variables, x, rngs=rngs, mutable="batch_stats")
            return jnp.mean(y**2), new["batch_stats"]

        (value, statistics), gradients = jax.value_and_grad(loss, has_aux=True)(state.params)
        return state.apply_gradients(grads=gradients, statistics=statistics), {"loss": value}

    key = jax.random.key(0)
    variables = Model().init(key, BATCHES[0]["x"])
    got = want = State.create(
        apply_fn=Model().apply,
        params=variables["params"],
        statistics=variables["batch_stats"],
        tx=optax.adam(1e-2),
    )
    step = shoal.parallelize(flax_step, ranks=3, strategy="fsdp")
    for each in BATCHES:
        got, metrics = step(got, each["x"], key)
        want, wanted = jax.jit(flax_step)(want, each["x"], key)
        assert_same((got, metrics), (want, wanted))
    assert len(list(cache.iterdir())) == 1


def test_nnx_objects_change_in_place():
    # Flax 0.12.12 cannot import it beside JAX 0.12.2.
    nnx = pytest.importorskip("flax.nnx", exc_type=ImportError)

    def nnx_step(model, optimizer, x):
        loss, gradients = nnx.value_and_grad(lambda model: jnp.mean(model(x) ** 2))(model)
        optimizer.update(model, gradients)
        return loss

    def run(step):
        rngs = nnx.Rngs(0)
        layers = (
            nnx.Linear(5, 8, rngs=rngs),
            nnx.Dropout(0.5, rngs=rngs),
            nnx.LayerNorm(8, rngs=rngs),
        )
        model = nnx.Sequential(*layers, nnx.Linear(8, 2, rngs=rngs))
        optimizer = nnx.Optimizer(model, optax.adam(1e-2), wrt=nnx.Param)
        losses = [step(model, optimizer, each["x"]) for each in BATCHES]
        return losses, nnx.state(model, nnx.Param), model(jnp.ones((2, 5)))

    assert_same(run(shoal.parallelize(nnx_step, ranks=2, strategy="fsdp")), run(nnx.jit(nnx_step)))


def test_state_and_batch_can_be_named():
    def odd_order(x, w):
        return jnp.mean(x), w - 0.1 * jnp.einsum("tbd->d", x * w)

    step = shoal.parallelize(odd_order, ranks=2, state=["w"], batch_dims={"x": 1})
    x, w = jnp.arange(48.0).reshape(4, 4, 3), jnp.ones(3)
    assert_same(step(x, w), odd_order(x, w))
    assert step.plan().report["state"] == {"1": 1}
    assert step.plan().report["batch"] == {"0": 1}
    with pytest.raises(shoal.ShoalError, match=r"batch_dims names 'xs'.*did you mean 'x'"):
        shoal.parallelize(odd_order, batch_dims={"xs": 1})(x, w)


def test_a_checkpoint_loads_into_abstract_state_on_other_ranks(tmp_path):
    first = shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    train(first, BATCHES[:2])
    first.save(tmp_path / "run")
    want, _ = train(jax.jit(train_step), BATCHES)

    second = shoal.parallelize(train_step, ranks=3, strategy="zero1")
    state = second.load(tmp_path / "run", *jax.eval_shape(start))
    assert_same(train(second, BATCHES[2:], state)[0], want)
    assert second.steps_done == 4

    second.load(tmp_path / "run")
    assert_same(train(second, BATCHES[2:])[0], want)

    with pytest.raises(shoal.ShoalError, match=r"run: .*params.hidden.b is float32\[8\]"):
        second.load(tmp_path / "run", *start(width=4))
    with pytest.raises(shoal.ShoalError, match=r"params\.hidden\.b is abstract"):
        second(*jax.eval_shape(start), BATCHES[0])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if x.sum() > 0 else -x, "needs a tensor's value in Python"),
        (lambda x: x[x > 0], "needs a tensor's value in Python"),
        (lambda x: jnp.fft.fft(x).real, "fft|complex"),
        (lambda x: jax.debug.print("{}", x) or x, "callback"),
    ],
)
def test_what_cannot_run_points_to_the_line(function, message):
    line = function.__code__.co_firstlineno
    with pytest.raises(shoal.ShoalError, match=rf"(?s)test_jax.py:{line}:.*({message})"):
        shoal.parallelize(function, ranks=2)(jnp.ones(4))
