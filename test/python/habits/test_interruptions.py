"""Ctrl-C, other threads and damaged files cost no weight."""

import random
import signal
import threading
import time

import numpy as np
import pytest
import shoal
import torch
from harness import batches, flat, net, plain, same, sharded, train

[BATCH] = batches(1)


@pytest.fixture
def interrupt_after():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("skips", "01")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupted_call_has_either_happened_or_not(skips, interrupt_after, monkeypatch):
    monkeypatch.setenv("SHOAL_SKIP", skips)
    model, reference, step = net(), net(), sharded(train)
    optimizer, its_own = (torch.optim.SGD(each.parameters(), 0.01) for each in (model, reference))
    for _ in range(6):
        start = time.perf_counter()
        step(model, optimizer, *BATCH)
        model.state_dict()
        seconds = time.perf_counter() - start
    for moment in random.Random(0).choices(np.linspace(1e-5, seconds), k=100):
        reference.load_state_dict(model.state_dict())
        before = flat(reference.parameters())
        train(reference, its_own, *BATCH)
        try:
            interrupt_after(moment)
            step(model, optimizer, *BATCH)
            model.state_dict()
            time.sleep(0.05)
            interrupt_after(0)
        except KeyboardInterrupt:
            optimizer.zero_grad()
        now = flat(model.parameters())
        assert same(now, before) or same(now, flat(reference.parameters()))


def test_another_thread_may_read_the_weights():
    def run(wrap):
        model = net()
        optimizer, step = torch.optim.Adam(model.parameters(), 0.01), wrap(train)
        stop, seen = threading.Event(), []

        def watch():
            while not stop.wait(0.002):
                seen.append(flat(model.state_dict().values()))

        thread = threading.Thread(target=watch)
        thread.start()
        try:
            for _ in range(100):
                step(model, optimizer, *BATCH)
        finally:
            stop.set()
            thread.join()
        assert np.isfinite(seen).all()
        return flat(model.parameters())

    assert same(run(plain), run(sharded))


def test_a_damaged_checkpoint_replaces_nothing(tmp_path):
    model = net()
    optimizer, step = torch.optim.Adam(model.parameters(), 0.01), sharded(train)
    step(model, optimizer, *BATCH)
    step.save(tmp_path / "run")
    step(model, optimizer, *BATCH)
    before = flat(model.parameters())
    shard = sorted((tmp_path / "run").glob("*.safetensors"))[1]
    data = bytearray(shard.read_bytes())
    data[-1] ^= 1
    shard.write_bytes(data)
    with pytest.raises(shoal.ShoalError, match=shard.name):
        step.load(tmp_path / "run", model, optimizer)
    assert same(before, flat(model.parameters()))
