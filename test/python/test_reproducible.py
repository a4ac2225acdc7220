"""`reproducible=V`, and fingerprints."""

import jax
import jax.numpy as jnp
import optax
import pytest
import shoal
import torch
from torch_steps import BATCHES, adamw, assert_same, batch, make_model, train, train_step

LAYOUTS = [{"ranks": 1}, {"ranks": 3, "strategy": "fsdp"}, {"mesh": (2, 2), "strategy": "hsdp"}]


@pytest.mark.parametrize("optimizer", [torch.optim.Adafactor, torch.optim.Muon])
def test_optimizers_that_reduce_over_a_parameter(optimizer):
    def run(step):
        torch.manual_seed(0)
        sizes = (5, 96), (96, 70), (70, 3)
        model = torch.nn.Sequential(*(torch.nn.Linear(*each, bias=False) for each in sizes))
        return train(step, BATCHES[:2], model, optimizer(model.parameters(), lr=1e-2))

    steps = [shoal.parallelize(train_step, reproducible=4, **layout) for layout in LAYOUTS]
    first, *others = map(run, steps)
    for other in others:
        assert_same(other, first, rtol=0, atol=0)
    assert len({step.fingerprint() for step in steps}) == 1


def test_lamb_in_jax():
    optimizer = optax.chain(optax.clip_by_global_norm(0.1), optax.lamb(1e-2))

    def lamb_step(weights, state, x):
        gradients = jax.grad(lambda w: jnp.mean(jnp.tanh(x @ w["a"]) @ w["b"]) ** 2)(weights)
        updates, state = optimizer.update(gradients, state, weights)
        return optax.apply_updates(weights, updates), state

    def run(**options):
        keys = jax.random.split(jax.random.key(0), 3)
        weights = {
            "a": jax.random.normal(keys[0], (90, 130)),
            "b": jax.random.normal(keys[1], (130,)),
        }
        step, state = shoal.parallelize(lamb_step, **options), optimizer.init(weights)
        for _ in range(2):
            weights, state = step(weights, state, jax.random.normal(keys[2], (11, 90)))
        return step.fingerprint()

    assert len({run(reproducible=4, **layout) for layout in LAYOUTS}) == 1
    assert run(**LAYOUTS[0]) != run(**LAYOUTS[1])


def test_a_fingerprint_sees_one_bit_and_no_layout(tmp_path, in_shards):
    def idle_step(model, optimizer, x, y):
        train_step(model, optimizer, x, y)
        optimizer.zero_grad()

    def fingerprint(nudges, **options):
        model, step = make_model(), shoal.parallelize(idle_step, **options)
        if nudges:
            with torch.no_grad():
                model[3].bias[1] = torch.nextafter(model[3].bias[1], torch.tensor(9.0))
        model[1].eval()
        train(step, BATCHES[:1], model, torch.optim.SGD(model.parameters(), 0.0))
        return step.fingerprint()

    same = {fingerprint(False, **layout) for layout in LAYOUTS}
    assert len(same) == 1
    assert fingerprint(True, **LAYOUTS[1]) not in same
    with pytest.raises(shoal.ShoalError, match="no fingerprint until"):
        shoal.parallelize(train_step).fingerprint()


def test_a_checkpoint_remembers_the_shards_while_shapes_and_rates_vary(tmp_path):
    batches = [batch(seed, rows) for seed, rows in enumerate([6, 9, 7, 5, 7])]

    def run(until, loads=False, **options):
        model, step = make_model(), shoal.parallelize(train_step, **options)
        optimizer = adamw(model)
        if loads:
            step.load(tmp_path, model, optimizer)
        for each in batches[step.steps_done : until]:
            step(model, optimizer, *each)
            optimizer.param_groups[0]["lr"] *= 0.7
            optimizer.param_groups[0]["weight_decay"] *= 3
        return step

    run(3, ranks=2, reproducible=4).save(tmp_path)
    resumed = run(5, loads=True, ranks=3)
    assert resumed.plan().report["reproducible"] == 4
    assert resumed.fingerprint() == run(5, ranks=1, reproducible=4).fingerprint()
    with pytest.raises(shoal.ShoalError, match="give reproducible=4, or reproducible=0"):
        run(5, loads=True, reproducible=2)
    assert run(4, loads=True, reproducible=0).plan().report["reproducible"] == 0


def test_more_ranks_than_shards_are_refused():
    with pytest.raises(shoal.ShoalError, match="2 shards cannot use 3 ranks"):
        train(shoal.parallelize(train_step, ranks=3, reproducible=2))
