"""A step's Python is skipped where that is safe, and only there."""

import gc
import itertools
import re
import time
from unittest import mock

import oracle
import pytest
import shoal
import torch
import transformers
from shoal._torch.guarding.shortcut import Shortcut
from torch_steps import BATCHES, adamw, assert_same, make_model, train_step


@pytest.fixture
def skips():
    with mock.patch.object(Shortcut, "take", autospec=True, side_effect=Shortcut.take) as take:
        yield take


def test_a_library_model_with_dropout_and_a_scheduler_skips(skips, monkeypatch, cache):
    def run():
        torch.manual_seed(0)
        config = transformers.GPT2Config(vocab_size=20, n_embd=8, n_layer=1, n_head=2)
        model = transformers.GPT2LMHeadModel(config)
        optimizer = adamw(model)
        scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)

        @shoal.parallelize(ranks=2)
        def step(ids):
            loss = model(ids, labels=ids, use_cache=False).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            scheduler.step()
            return loss.item()

        return [step(torch.randint(20, (4, 5))) for _ in range(9)], model.state_dict()

    skipping = run()
    assert skips.call_count >= 5
    monkeypatch.setenv("SHOAL_SKIP", "0")
    skips.reset_mock()
    assert_same(run(), skipping, rtol=0, atol=0)
    assert (skips.call_count, len(list(cache.iterdir()))) == (0, 1)


def test_the_plan_says_why_python_runs(skips, capsys):
    counter = itertools.count()

    def printing(*arguments):
        print("a step")
        return train_step(*arguments)

    def counting(*arguments):
        return train_step(*arguments), next(counter)

    for function, reason in [(printing, r"py:\d+: it calls print"), (counting, "counter")]:
        model = make_model()
        optimizer, step = adamw(model), shoal.parallelize(function, ranks=2)
        for each in BATCHES * 2:
            step(model, optimizer, *each)
        assert re.search(f"its Python runs in every call: .*{reason}", str(step.plan()))
    assert (capsys.readouterr().out.count("a step"), next(counter), skips.call_count) == (8, 8, 0)


def test_the_collectors_callbacks_are_no_part_of_the_step(skips):
    def step(*arguments):
        [[] for _ in range(10_000)]
        return train_step(*arguments)

    def note(phase, info):
        time.perf_counter()

    model, step = make_model(), shoal.parallelize(step, ranks=2)
    optimizer = adamw(model)
    gc.callbacks.append(note)
    try:
        for each in BATCHES * 2:
            step(model, optimizer, *each)
    finally:
        gc.callbacks.remove(note)
    assert skips.call_count >= 4


def test_random_scripts_agree_with_eager_mode():
    assert sum(map(oracle.check, range(8))) > 0


def test_a_gradient_keeps_its_address_unless_somebody_holds_it(skips):
    def run(step):
        model, held, addresses = make_model(), [], []
        optimizer = adamw(model)
        for each in BATCHES * 2:
            step(model, optimizer, *each)
            held += [model[0].weight.grad, model[1].weight.grad[1:]]
            addresses.append(model[3].weight.grad.data_ptr())
        return held, addresses

    held, addresses = run(shoal.parallelize(train_step, ranks=2))
    assert_same(held, run(train_step)[0])
    assert skips.call_count >= 4
    assert len(set(addresses[-4:])) == 1
