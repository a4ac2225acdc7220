"""Under mpirun, where each process feeds its part of the batch. This file is also their script."""

import subprocess
import sys
from pathlib import Path

import pytest
import shoal

DOUBLE = Path(__file__).parents[2] / "build/lib/libShoalCudaOnDouble.so"
SETTINGS = {"btl": "self,vader", "oob_tcp_if_include": "lo"}


def launch(scenario, folder, processes=2):
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    command += [word for pair in SETTINGS.items() for word in ("--mca", *pair)]
    command += ["-n", str(processes), sys.executable, __file__, scenario.__name__, str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    return done.returncode, done.stdout + done.stderr


def own_part(rows, cut):
    return rows[cut:] if shoal.process_index() else rows[:cut]


def pytorch(folder):
    import torch
    from torch_steps import BATCHES, adamw, assert_same, batch, make_model, train, train_step

    # Even parts, uneven ones, and a short batch of which one process has nothing.
    batches, cuts = [*BATCHES[:3], batch(3, rows=3), BATCHES[0]], [3, 3, 1, 3, 3]
    parts = [[own_part(t, cut) for t in each] for each, cut in zip(batches, cuts, strict=True)]
    want = train(train_step, batches)
    for strategy, ranks in [("fsdp", 3), ("ddp", None)]:
        model = make_model()
        if shoal.process_index():
            torch.nn.init.zeros_(model[0].weight)
        optimizer, step = (
            adamw(model),
            shoal.parallelize(train_step, ranks=ranks, strategy=strategy),
        )
        losses = []
        for at, part in enumerate(parts):
            losses.append(step(model, optimizer, *part))
            if strategy == "ddp" and shoal.process_index() == at % 2:
                model.state_dict()
        step.save(f"{folder}/{strategy}")
        assert_same((losses, model.state_dict(), optimizer.state_dict()["state"]), want)

    resumed = make_model().eval()
    predict = shoal.parallelize(lambda model, x: model(x), strategy="fsdp")
    predict.load(f"{folder}/fsdp", resumed)
    assert_same(predict(resumed, parts[0][0]), model.eval()(batches[0][0]))

    scale = torch.tensor(1.0 + shoal.process_index())
    with pytest.raises(shoal.ShoalError, match="scale differs between processes"):
        shoal.parallelize(lambda model, x, scale: model(x) * scale)(model, parts[0][0], scale)
    with pytest.raises(shoal.ShoalError, match="not clear which dimension"):
        shoal.parallelize(lambda linear, x: linear(x).sum())(model[0], torch.ones(1, 7, 5))


def rows_by_position(folder):
    import torch
    from torch_steps import BATCHES, assert_same

    torch.manual_seed(0)
    linear, x, other = torch.nn.Linear(5, 3), BATCHES[0][0], BATCHES[1][0]

    def run(pair, wrap, *batch):
        def step(linear, batch):
            chosen, rejected = pair(linear(torch.cat(batch)))
            loss = (chosen - rejected).sigmoid().mean()
            return loss, torch.autograd.grad(loss, linear.weight)

        return wrap(step)(linear, batch)

    for pair in [
        lambda y: y.chunk(2),
        lambda y: y.view(2, -1),
        lambda y: (y, y.flip(0)),
        lambda y: (y, y.roll(1, 0)),
        lambda y: (y[torch.arange(len(y) // 2)], 0),
    ]:
        with pytest.raises(shoal.ShoalError, match=r"test_processes.py:\d+.*by their position"):
            run(pair, shoal.parallelize(batch_dims={"batch": 0}), x)
    for pair, batch in [
        (lambda y: y.chunk(2), (x, other)),
        (lambda y: y.view(-1, 2, 3).unbind(1), (x,)),
        (lambda y: (y[torch.arange(len(y)), y.argmax(1)], 0), (x,)),
        (lambda y: (y[y[:, 0] > y[:, 1]], 0), (x,)),
    ]:
        parts = [own_part(each, 2) for each in batch]
        got = run(pair, shoal.parallelize(batch_dims={"batch": 0}), *parts)
        assert_same(got, run(pair, lambda step: step, *batch))


def jax(folder):
    from jax_steps import assert_same, batch, train, train_step

    batches = [batch(0), batch(1), batch(2, rows=5), batch(3)]
    parts = [{name: own_part(rows, 3) for name, rows in each.items()} for each in batches]
    step = shoal.parallelize(train_step, strategy="fsdp")
    assert_same(train(step, parts), train(train_step, batches))
    assert step.plan().ranks == shoal.process_count() == 2


def gpus(folder):
    from torch_steps import BATCHES, assert_same, train, train_step

    parts = [[own_part(tensor, 3) for tensor in each] for each in BATCHES]
    step = shoal.parallelize(train_step, strategy="fsdp", backend="nccl")
    assert_same(train(step, parts), train(train_step))


def one_reads_alone(folder):
    from jax_steps import batch, train, train_step

    step = shoal.parallelize(train_step, strategy="fsdp")
    state, _ = train(step, [batch(0)])
    if shoal.process_index() == 0:
        shoal.gather(state)
    train(step, [batch(1)], state)


def one_fails(folder):
    from jax_steps import batch, train, train_step

    step = shoal.parallelize(train_step, strategy="ddp")
    state, _ = train(step, [batch(0)])
    if shoal.process_index() == 1:
        raise OSError("its data is gone")
    train(step, [batch(1)], state)


@pytest.mark.parametrize("scenario", [pytorch, rows_by_position, jax])
def test_processes_give_the_one_device_answer(scenario, tmp_path):
    status, printed = launch(scenario, tmp_path)
    assert status == 0, printed
    assert "has a view" not in printed


@pytest.mark.skipif(not DOUBLE.exists(), reason="this build has no GPU back end")
def test_processes_on_the_stand_in_for_cuda(tmp_path, monkeypatch):
    # Its NCCL does not cross processes, so they share one device.
    monkeypatch.setenv("SHOAL_DOUBLE_DEVICES", "1")
    monkeypatch.setenv("SHOAL_CUDA_MODULE", str(DOUBLE))
    monkeypatch.setenv("SHOAL_HOST_TWIN", "1")
    status, printed = launch(gpus, tmp_path)
    assert status == 0, printed


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (one_reads_alone, "while process 1 is calling a step"),
        (one_fails, "process 1 failed: OSError: its data is gone"),
    ],
)
def test_processes_that_part_ways_end_with_the_reason(scenario, message, tmp_path):
    status, printed = launch(scenario, tmp_path)
    assert status != 0
    assert message in printed


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
