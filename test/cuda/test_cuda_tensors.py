"""Steps on CUDA tensors give what eager PyTorch gives on the CPU."""

import gc
import time
import warnings
from unittest import mock

import machine
import pytest
import shoal
import torch
from shoal._pool import InPool
from torch import nn, optim
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from torch_steps import BATCHES, adamw, batch, make_model, train, train_step


def assert_same(got, want, rtol=1e-4, atol=1e-5):
    torch.testing.assert_close(got, want, rtol=rtol, atol=atol, check_device=False)


def on_gpu(batches):
    return [[tensor.cuda() for tensor in each] for each in batches]


def descend(model, optimizer, x):
    loss = model(x).float().square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss


def assert_trains_as_on_cpu(make, x, **options):
    def run(step, device):
        torch.manual_seed(0)
        model = make().to(device)
        return train(step, [(x.to(device),)] * 2, model, optim.SGD(model.parameters(), 0.1))

    step = shoal.parallelize(descend, **options)
    assert_same(run(step, "cuda"), run(descend, "cpu"))
    return step


@pytest.mark.parametrize("form", ["fused", "foreach", "capturable"])
def test_the_parameters_own_storage_is_the_state(form, cache):
    model = make_model().cuda()
    optimizer = optim.AdamW(model.parameters(), lr=1e-2, **{form: True})
    kept, address = model.state_dict(), model[0].weight.data_ptr()
    losses, _, state = train(shoal.parallelize(train_step), on_gpu(BATCHES), model, optimizer)
    assert_same((losses, kept, state), train(train_step))
    assert model[0].weight.data_ptr() == address
    assert {type(each) for each in model.parameters()} == {nn.Parameter}
    assert losses[0].is_cuda
    assert state[0]["exp_avg"].is_cuda
    assert len(list(cache.iterdir())) == 1


@pytest.mark.parametrize(("strategy", "ranks"), [("ddp", 2), ("zero1", 2), ("fsdp", 3)])
def test_several_ranks_in_one_process(strategy, ranks, tmp_path):
    model, step = make_model().cuda(), shoal.parallelize(train_step, ranks=ranks, strategy=strategy)
    batches = [*BATCHES[:2], batch(2, rows=2), BATCHES[3]]
    assert_same(train(step, on_gpu(batches), model), want := train(train_step, batches))
    assert model[0].weight.is_cuda

    step.save(tmp_path / "run")
    with torch.device("meta"):
        resumed = make_model().eval()
    predict = shoal.parallelize(lambda model, x: model(x))
    predict.load(tmp_path / "run", resumed)
    (reference := make_model().eval()).load_state_dict(want[1])
    assert_same(predict(resumed, BATCHES[0][0].cuda()), reference(BATCHES[0][0]))


@pytest.mark.parametrize("skips", "01")
def test_sharded_state_is_not_fetched_between_steps(skips, monkeypatch):
    monkeypatch.setenv("SHOAL_SKIP", skips)
    model, step = make_model().cuda(), shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    optimizer = adamw(model)
    with mock.patch.object(InPool, "read_into") as fetch:
        losses = [step(model, optimizer, *each) for each in on_gpu(BATCHES * 2)]
    assert fetch.call_count == 0
    assert_same(losses, train(train_step, BATCHES * 2)[0])
    want = train(train_step, BATCHES * 2)[1]
    with warnings.catch_warnings(action="ignore"):
        assert_same(torch.tensor(model[0].weight), want["0.weight"])
    (other := torch.zeros(3, device="cuda")).data = model[3].bias
    assert_same(other + 1, want["3.bias"] + 1)
    with torch._C.DisableTorchFunction(), pytest.raises(shoal.ShoalError, match="gather"):
        model[3].weight.t().sum()


def test_a_view_of_a_sharded_weight_stays_true():
    model = make_model().cuda()
    kept = model.state_dict()
    with pytest.warns(UserWarning, match="has a view"):
        train(shoal.parallelize(train_step, ranks=2, strategy="fsdp"), on_gpu(BATCHES), model)
    assert_same(kept, train(train_step)[1])


@pytest.mark.double
def test_a_call_only_enqueues_and_then_replays_a_graph():
    model, batches = make_model().cuda(), [(x,) for x, _ in BATCHES]
    optimizer, step, given = adamw(model), shoal.parallelize(descend), on_gpu(batches)
    train(step, given[:2], model, optimizer)[0][-1].item()
    launches, products = map(machine.double.times_run, ("cudaGraphLaunch", "cublasLtMatmul"))
    losses = [step(model, optimizer, *each) for each in given[2:]]
    assert machine.double.times_run("cublasLtMatmul") == products
    assert_same(losses, train(descend, batches)[0][2:])
    assert machine.double.times_run("cublasLtMatmul") > products
    assert machine.double.times_run("cudaGraphLaunch") == launches + 2


def test_a_bad_label_is_named_and_changes_nothing():
    model, batches = make_model().cuda(), on_gpu(BATCHES * 2)
    optimizer, step = adamw(model), shoal.parallelize(train_step)
    for x, y in batches:
        step(model, optimizer, x, y)
        with pytest.raises(IndexError, match=r"torch_steps.py:\d+: the loss got the index 3"):
            step(model, optimizer, x, torch.full_like(y, 3))
    assert_same(model.state_dict(), train(train_step, BATCHES * 2)[1])


def test_three_programs_take_the_memory_of_the_largest():
    def peak(row_counts, evaluates):
        gc.collect()
        machine.take_peak_bytes()
        before = machine.take_peak_bytes()
        model = nn.Sequential(nn.Linear(64, 1024), nn.GELU(), nn.Linear(1024, 64)).cuda()
        optimizer, step = adamw(model), shoal.parallelize(descend)
        evaluate = shoal.parallelize(torch.no_grad()(lambda model, x: model(x).sum()))
        for rows in row_counts:
            step(model, optimizer, torch.ones(rows, 64, device="cuda"))
            if evaluates:
                evaluate(model, torch.ones(200, 64, device="cuda"))
        return machine.take_peak_bytes() - before, step.plan().peak_bytes

    alone, planned = peak([256] * 2, evaluates=False)
    assert planned <= alone <= 1.05 * planned
    assert peak([200, 256] * 2, evaluates=True)[0] <= 1.05 * alone


def test_autocast_follows_cudas_rules():
    def mixed(model, x):
        with torch.autocast("cuda", torch.bfloat16):
            logits = model(x)
            return logits, logits.softmax(-1), logits.sum()

    model, x = nn.Linear(5, 3), BATCHES[0][0]
    want = model(x).detach()
    results = shoal.parallelize(mixed)(model.cuda(), x.cuda())
    assert [each.dtype for each in results] == [torch.bfloat16, torch.float32, torch.float32]
    assert_same(results[0].float(), want, rtol=2e-2, atol=2e-2)
    with pytest.warns(UserWarning, match="does nothing here"):
        shoal.parallelize(mixed, ranks=1)(nn.Linear(5, 3), x)


def test_a_step_may_move_and_make_tensors():
    def moving(weight, x, device):
        x = x.to(device, non_blocking=True)
        x = x + torch.arange(5, device=x.device) + torch.tensor([1.0, 2, 3, 4, 5], device=device)
        y = x @ weight.to(device) * torch.tensor(2.0)
        return y, y.cpu(), y.sum().item()

    weight, x = torch.randn(5, 2), BATCHES[0][0]
    for given in (weight.cuda(), weight):
        got = shoal.parallelize(moving)(given, x, "cuda")
        assert_same(got, moving(weight, x, "cpu"))
        assert (got[0].is_cuda, got[1].is_cuda) == (True, False)


def test_any_strides_are_taken():
    step, x = shoal.parallelize(lambda x: x * 2), torch.randn(6, 8, 4)
    for take in [lambda x: x[:, 1:], lambda x: x[..., ::2], lambda x: x.permute(2, 0, 1)]:
        assert_same(step(take(x.cuda())), take(x) * 2)


def test_a_tensor_on_the_wrong_device_is_named():
    model, (x, y) = make_model().cuda(), BATCHES[0]
    with pytest.raises(shoal.TraceError, match=r"torch_steps.py:\d+: x is on the CPU.*0\.(weight)"):
        shoal.parallelize(train_step)(model, adamw(model), x, y.cuda())
    with pytest.raises(shoal.TraceError, match="y is on the CPU"):
        shoal.parallelize(train_step)(model, adamw(model), x.cuda(), y)
    with pytest.raises(shoal.ShoalError, match='backend="local" runs on CPUs'):
        shoal.parallelize(train_step, backend="local")(model, adamw(model), x.cuda(), y.cuda())


@pytest.mark.double
def test_the_tensors_choose_the_gpu():
    model, (x, y) = make_model().to("cuda:3"), BATCHES[0]
    step = shoal.parallelize(train_step)
    with pytest.raises(shoal.TraceError, match="weight is on cuda:3, but x is on cuda:0"):
        step(model, adamw(model), x.cuda(), y.to("cuda:3"))
    losses = train(step, [(x.to("cuda:3"), y.to("cuda:3"))], model)[0]
    assert losses[0].device == torch.device("cuda:3")
    assert_same(losses, train(train_step, BATCHES[:1])[0])


def test_a_step_without_room_leaves_the_weights_as_they_were():
    model = make_model().cuda()
    optimizer, step = adamw(model), shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    train(step, on_gpu(BATCHES[:1]), model, optimizer)
    empty = torch.empty

    def refuse_much(size, *args, **kwargs):
        if kwargs.get("dtype") == torch.uint8 and size > 100_000:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return empty(size, *args, **kwargs)

    with mock.patch("torch.empty", refuse_much), pytest.raises(shoal.ShoalError, match="of memory"):
        train(step, on_gpu([batch(0, rows=6000)]), model, optimizer)
    assert_same(train(step, on_gpu(BATCHES[1:]), model, optimizer)[1:], train(train_step)[1:])


@pytest.mark.double
def test_a_lost_rank_interrupts_a_wait_in_pytorch():
    model, batches = make_model().cuda(), on_gpu(BATCHES)
    optimizer = adamw(model)
    step = shoal.parallelize(train_step, ranks=2, strategy="fsdp", timeout=0.3)
    step(model, optimizer, *batches[0]).item()
    with machine.double.trouble("stall"), pytest.raises(shoal.ShoalError, match="no word"):
        while step(model, optimizer, *batches[1]).item():
            time.sleep(0.1)
    with pytest.raises(shoal.ShoalError, match="was lost when a step failed"):
        model.state_dict()


def test_tf32_follows_pytorchs_flags():
    # Tensor cores drop the last thirteen bits.
    x = torch.full((64, 64), 1 + 2**-20).cuda()
    step, identity = shoal.parallelize(torch.matmul), torch.eye(64).cuda()
    assert step(x, identity)[0, 0].item() == 1 + 2**-20
    torch.set_float32_matmul_precision("high")
    assert step(x, identity)[0, 0].item() == 1


CONVOLUTIONS = {
    "plain": lambda: nn.Conv2d(6, 8, 3, padding=1),
    "strided": lambda: nn.Conv2d(6, 5, (3, 2), stride=2, padding=(2, 0)),
    "dilated": lambda: nn.Conv2d(6, 4, 3, dilation=2),
    "grouped": lambda: nn.Conv2d(6, 4, 3, stride=2, groups=2),
    "depthwise": lambda: nn.Conv2d(6, 6, 3, padding=1, groups=6),
    "pointwise": lambda: nn.Conv2d(6, 4, 1, stride=2),
    "transposed": lambda: nn.ConvTranspose2d(6, 4, 3, 2, 1, output_padding=1, groups=2),
    "1d": lambda: nn.Sequential(nn.Flatten(2), nn.Conv1d(6, 4, 5, stride=3)),
    "3d": lambda: nn.Sequential(nn.Unflatten(1, (2, 3)), nn.Conv3d(2, 4, 2, padding=1)),
}


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_convolutions_and_their_gradients_reach_cudnn(name, capfd):
    def make():
        first = nn.Conv2d(3, 6, 3, padding=1).to(memory_format=torch.channels_last)
        return nn.Sequential(first, nn.Tanh(), CONVOLUTIONS[name]())

    x = torch.randn(2, 3, 9, 8).to(memory_format=torch.channels_last)
    assert_trains_as_on_cpu(make, x)
    assert "general kernel" not in capfd.readouterr().err


def test_channels_last_stays_so_and_costs_no_copy():
    def plan(format):
        model = nn.Conv2d(8, 8, 3, bias=False).cuda().to(memory_format=format)
        x = torch.randn(4, 8, 6, 6).cuda().to(memory_format=format)
        step = shoal.parallelize(lambda model, x: model(x))
        assert step(model, x).is_contiguous(memory_format=format)
        return step.plan().report["kernel_bytes_per_rank"]

    assert plan(torch.channels_last) == 0 < plan(torch.contiguous_format)


class Applying(nn.Module):
    def __init__(self, inner, apply):
        super().__init__()
        self.inner, self._apply_inner = inner, apply

    def forward(self, x):
        return self._apply_inner(self.inner, x)


def attend(linear, x, **options):
    query, key, value = linear(x).unflatten(-1, (3, 2, 4)).permute(2, 0, 3, 1, 4)
    if options.get("enable_gqa"):
        key, value = key[:, :1], value[:, :1]
    return functional.scaled_dot_product_attention(query, key, value, **options)


LAYERS = {
    "LSTM": lambda: Applying(nn.LSTM(8, 6, batch_first=True), lambda rnn, x: rnn(x)[0]),
    "GRU": lambda: Applying(nn.GRU(8, 6, batch_first=True), lambda rnn, x: rnn(x)[0]),
    "norms": lambda: nn.Sequential(
        nn.Linear(8, 8), nn.RMSNorm(8), nn.LayerNorm(8), nn.BatchNorm1d(5), nn.LogSigmoid()
    ),
    "encoder": lambda: nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True),
    "grouped heads": lambda: Applying(
        nn.Linear(8, 24), lambda linear, x: attend(linear, x, is_causal=True, enable_gqa=True)
    ),
    "masked": lambda: Applying(
        nn.Linear(8, 24), lambda linear, x: attend(linear, x, attn_mask=x[:, None, :, :5] > -1)
    ),
    "learnt mask": lambda: Applying(
        nn.Linear(8, 24), lambda linear, x: attend(linear, x, attn_mask=linear.weight[:5, :5])
    ),
    "recomputed": lambda: Applying(
        nn.Linear(8, 24),
        lambda linear, x: checkpoint(
            attend, linear, x, use_reentrant=False, preserve_rng_state=not machine.double
        ),
    ),
    "bags": lambda: Applying(
        nn.EmbeddingBag(4, 3), lambda bags, x: bags(x[..., 0].abs().long().clamp_max(3))
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers_that_take_other_ops_on_cuda(name):
    assert_trains_as_on_cpu(LAYERS[name], torch.randn(3, 5, 8))


@pytest.mark.double
def test_auto_plans_for_the_gpus_free_memory():
    """The double's GPUs have 4 GiB, and the profile's 80."""
    with torch.device("meta"):
        model = nn.Sequential(*(nn.Sequential(nn.Linear(256, 256), nn.Tanh()) for _ in range(24)))
    arguments = model, optim.SGD(model.parameters(), 0.1), torch.zeros(2**18, 256, device="cuda")
    given, free = (
        shoal.parallelize(descend, **options).plan(*arguments).peak_bytes
        for options in ({"device_memory": "80GiB"}, {})
    )
    assert free < 3.5 * 2**30 < given
