"""Under mpirun, where each process feeds its part of the batch. This file is also their script."""

import functools
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import shoal

DOUBLE = Path(__file__).parents[2] / "build/lib/libShoalCudaOnDouble.so"
SETTINGS = {"btl": "self,vader", "oob_tcp_if_include": "lo"}


def mpirun(processes):
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    command += [word for pair in SETTINGS.items() for word in ("--mca", *pair)]
    return [*command, "-n", str(processes)]


def launch(scenario, folder, processes=2):
    command = [*mpirun(processes), sys.executable, __file__, scenario.__name__, str(folder)]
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


def lengths_of_their_own(folder):
    import hugging_face
    import torch
    from torch_steps import assert_same

    def run(step, kind, head, own):
        model = hugging_face.make(kind, head).eval()
        optimizer, losses = torch.optim.SGD(model.parameters(), 0.1), []
        for at, longest in enumerate([9, 14, 11, 12, 10, 14, 14, 14, 14, 13]):
            rows = hugging_face.rows(3, (3, longest - at % 3)) + hugging_face.rows(
                2, (longest, longest + 1)
            )
            batch = hugging_face.collate(own_part(rows, 3) if own else rows)
            losses.append(step(model, optimizer, batch))
        return losses, model.state_dict()

    for model in [("llama", "CausalLM"), ("bert", "MaskedLM")]:
        step = shoal.parallelize(hugging_face.fit, strategy="fsdp")
        assert_same(run(step, *model, own=True), run(hugging_face.fit, *model, own=False))
        assert step.compile_count <= 3

    def pooled(weight, x):
        y = torch.nn.functional.scaled_dot_product_attention(*[(x @ weight + 1)[:, None]] * 3)[:, 0]
        return y.mean(1), y.square().mean(), y[:, 1:].cumsum(1), y.amax((0, 1))

    def with_gradient(weight, x):
        means, square, sums, most = pooled(weight, x)
        return means, square, sums, most, torch.autograd.grad(means.sum() + square, weight)[0]

    torch.manual_seed(0)
    weight, step = torch.randn(4, 4, requires_grad=True), shoal.parallelize(with_gradient)
    for lengths in [(5, 7), (8, 3), (6, 7)]:
        parts = [torch.randn(rows, length, 4) for rows, length in zip((3, 2), lengths, strict=True)]
        means, squares, sums, most = zip(*(pooled(weight, x) for x in parts), strict=True)
        square = sum(s * x.numel() for s, x in zip(squares, parts, strict=True)) / sum(
            x.numel() for x in parts
        )
        gradient = torch.autograd.grad(torch.cat(means).sum() + square, weight)[0]
        got = list(step(weight, parts[shoal.process_index()]))
        got[2] = own_part(got[2], 3)
        assert_same(
            got,
            [torch.cat(means), square, sums[shoal.process_index()], torch.maximum(*most), gradient],
        )

    x = torch.ones(2, 5 + shoal.process_index(), 4)
    for function, reason in [
        (lambda x: 2 * x[:, -1], "from a row's end"),
        (lambda x: x.sum() / x.shape[1], "other than for a mean"),
        (lambda x: x.sum() if x.shape[1] > 5 else x.max(), "their ops differ"),
    ]:
        with pytest.raises(shoal.TraceError, match=f"differ in length.*{reason}"):
            shoal.parallelize(function, batch_dims={"x": 0})(x)


def lengths_in_jax(folder):
    import jax
    import jax.numpy as jnp
    import numpy as np

    def tokens(weight, x):
        y = jnp.tanh(x @ weight + 1)
        return jnp.einsum(
            "bqk,bkd->bqd", jax.nn.softmax(jnp.einsum("bqd,bkd->bqk", y, y)), y
        ) - y.mean(1, keepdims=True)

    source = np.random.default_rng(0)
    weight = source.normal(size=(4, 4)).astype(np.float32)
    step = shoal.parallelize(lambda w, x: jax.grad(lambda w: (tokens(w, x) ** 2).mean())(w).sum(0))
    for lengths in [(5, 7), (8, 6)]:
        parts = [source.normal(size=(3, length, 4)).astype(np.float32) for length in lengths]

        def loss(weight, parts=parts):
            return jnp.concatenate([tokens(weight, x).ravel() ** 2 for x in parts]).mean()

        got = step(weight, parts[shoal.process_index()])
        np.testing.assert_allclose(got, jax.grad(loss)(weight).sum(0), rtol=1e-4, atol=1e-6)


def same_varying_lengths(folder):
    import torch
    from torch_steps import assert_same

    torch.manual_seed(0)
    linear = torch.nn.Linear(4, 2)
    step = shoal.parallelize(lambda linear, x: linear(x).softmax(1), batch_dims={"x": 0})
    for rows, length in [(6, 9), (6, 12), (6, 10), (6, 15), (5, 11), (3, 13)]:
        x = torch.randn(rows, length, 4)
        assert_same(step(linear, own_part(x, 3)), linear(x).softmax(1))
    assert step.compile_count == 4


def trainers(folder):
    import hugging_face
    import lightning_modules
    import transformers
    from shoal.integrations.lightning import ShoalStrategy
    from shoal.integrations.transformers import Trainer

    def train(kind, rows, resume=None):
        arguments = {"save_strategy": "steps", "save_steps": 2, "eval_strategy": "epoch"}
        arguments |= dict.fromkeys(
            ["per_device_train_batch_size", "per_device_eval_batch_size"], rows
        )
        more = {
            "train_dataset": hugging_face.rows(13),
            "compute_metrics": hugging_face.sum_of_predictions,
        }
        made = hugging_face.trainer(
            kind, hugging_face.make(), f"{folder}/{rows}", arguments, **more
        )
        made.train(resume)
        return hugging_face.logged(made), made.model.state_dict()

    if shoal.process_count() == 1:
        return train(transformers.Trainer, 4), lightning_modules.run("auto", folder, rows=22)[1]
    import torch
    from torch_steps import assert_same

    want, sharded = torch.load(f"{folder}/want.pt"), functools.partial(Trainer, strategy="fsdp")
    assert_same(train(sharded, 2), want[0])
    assert_same(train(sharded, 2, f"{folder}/2/checkpoint-2"), want[0])
    _, (log, *rest) = lightning_modules.run(
        ShoalStrategy(strategy="fsdp"), f"{folder}/lightning", rows=11
    )
    assert_same(rest, want[1][1:])
    assert_same(log, want[1][0])
    return None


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


def one_ends_early(folder):
    from jax_steps import batch, train, train_step

    step = shoal.parallelize(train_step, strategy="ddp")
    train(step, [batch(at) for at in range(2 - shoal.process_index())])


def one_fails(folder):
    from jax_steps import batch, train, train_step

    step = shoal.parallelize(train_step, strategy="ddp")
    state, _ = train(step, [batch(0)])
    if shoal.process_index() == 1:
        raise OSError("its data is gone")
    train(step, [batch(1)], state)


@pytest.mark.parametrize(
    "scenario",
    [pytorch, rows_by_position, jax, same_varying_lengths, lengths_of_their_own, lengths_in_jax],
)
def test_processes_give_the_one_device_answer(scenario, tmp_path):
    status, printed = launch(scenario, tmp_path)
    assert status == 0, printed
    assert "has a view" not in printed


def test_trainers_give_the_one_device_answer(tmp_path, monkeypatch):
    import torch

    torch.save(trainers(tmp_path), tmp_path / "want.pt")
    # Accelerate joins the processes too, on a port that another test must not have.
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setenv("MASTER_PORT", str(free.getsockname()[1]))
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    status, printed = launch(trainers, tmp_path)
    assert status == 0, printed


@pytest.mark.skipif(not DOUBLE.exists(), reason="this build has no GPU back end")
def test_processes_on_the_stand_in_for_cuda(tmp_path, monkeypatch):
    if pytest.importorskip("torch").version.cuda:
        pytest.skip("this PyTorch loads the real CUDA runtime")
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
        (one_ends_early, "while process 1 is at its end"),
        (one_fails, "process 1 failed: OSError: its data is gone"),
    ],
)
def test_processes_that_part_ways_end_with_the_reason(scenario, message, tmp_path):
    status, printed = launch(scenario, tmp_path)
    assert status != 0
    assert message in printed


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
