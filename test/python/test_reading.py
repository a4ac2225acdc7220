"""A step may read values, use ops that no program holds, and meet bad data."""

import math
import re

import pytest
import shoal
import torch
from torch import nn, optim
from torch.nn import functional
from torch_steps import BATCHES, adamw, assert_as_eager, assert_same, make_model, train


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x if (x * x).sum() > 0 else -x, "reads a value"),
        (lambda x: x * float(x.exp().sum()), "reads a value"),
        (lambda x: x * len(f"{x.exp().sum():.2f}"), "reads a value"),
        (lambda x: x[x * 2 > 0] + 1, "indexes with a mask"),
        (lambda x: x.round().unique() + 1, "in eager mode"),
        (lambda x: x + (x * 2).numpy().max(), "takes a tensor's memory"),
        (lambda x: torch.linalg.svdvals(x * 2) + 1, "in eager mode"),
        (lambda x: torch.fft.rfft(x * 2).abs() + 1, "in eager mode"),
    ],
)
def test_a_program_ends_where_python_needs_a_value(function, reason):
    step = shoal.parallelize(function, ranks=2)
    for x, _ in BATCHES:
        assert_same(step(x), function(x))
    line = function.__code__.co_firstlineno
    assert re.search(rf"test_reading.py:{line}: it .*{reason}.*stores \d+ bytes", str(step.plan()))


@pytest.mark.parametrize("holds", [bool, lambda y: y.item() > 1e4, lambda y: math.isnan(y.item())])
def test_a_step_that_branches_on_data_is_not_exported(holds, tmp_path):
    step = shoal.parallelize(lambda x: x * 2 if holds(x.sum()) else -x, ranks=2)
    with pytest.raises(shoal.TraceError, match=r"test_reading.py:\d+: it reads a value"):
        step.export(tmp_path / "step.mlir", BATCHES[0][0])
    assert not (tmp_path / "step.mlir").exists()
    shoal.parallelize(lambda x: (-x, math.exp(x.sum().item()))).export(
        tmp_path / "it", BATCHES[0][0]
    )
    assert "stablehlo.negate" in (tmp_path / "it").read_text()


def test_a_gradient_scaler_skips_an_overflow():
    def scaled(model, optimizer, scaler, x, y):
        optimizer.zero_grad()
        scaler.scale(functional.cross_entropy(model(x), y)).backward()
        scaler.step(optimizer)
        scaler.update()

    def run(step):
        model = nn.Sequential(make_model()[0], nn.Linear(8, 3))
        optimizer, scaler = adamw(model), torch.GradScaler("cpu", growth_interval=2)
        scales = []
        for at, (x, y) in enumerate(BATCHES * 2):
            step(model, optimizer, scaler, x * (1e38 if at == 2 else 1), y)
            scales.append(scaler.get_scale())
        assert scales[2] < scales[1]
        return scales, model.state_dict()

    assert_as_eager(run, scaled)


@pytest.mark.parametrize("kind", [optim.Adafactor, optim.LBFGS])
def test_optimizers_that_read_values(kind):
    def descend(model, optimizer, x, y):
        def closure():
            optimizer.zero_grad()
            (loss := functional.cross_entropy(model(x), y)).backward()
            return loss

        return optimizer.step(closure).detach()

    def run(step):
        model, options = make_model(), {"max_iter": 2} if kind is optim.LBFGS else {}
        return train(step, BATCHES[:2], model, kind(model.parameters(), 0.1, **options))[:2]

    assert_as_eager(run, descend)


def test_tensors_that_overlap_or_are_sparse_see_each_others_writes():
    def overlapping(x):
        return x[:-1].add_(1) + x[1:]

    def sparse(x):
        rows = x.to_sparse()
        before = rows._values() * 2
        rows.mul_(3)
        rows._values().add_(1)
        return before, rows.to_dense()

    for function in (overlapping, sparse):
        assert_as_eager(lambda step: step(torch.arange(5.0)), function)


def test_lengths_in_a_tensor_are_read_in_every_call():
    def run(step):
        return [step(BATCHES[0][0], torch.tensor([2 + at // 6])) for at in range(8)]

    assert_as_eager(run, lambda x, cuts: [part.sum() for part in x.tensor_split(cuts)])


def fit(model, optimizer, ids, labels, is_computed):
    # The host cannot work these out, so the program has to check them.
    shift = (model[1].weight.detach().sum() * 0).long() if is_computed else 0
    loss = functional.cross_entropy(model(ids + shift), labels + shift)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


@pytest.mark.parametrize("is_computed", [False, True])
@pytest.mark.parametrize(("token", "label", "bad"), [(7, 0, 7), (-3, 0, -3), (0, 2, 2)])
def test_a_bad_index_is_named_and_changes_nothing(token, label, bad, is_computed):
    def run(step, fails):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Embedding(5, 4), nn.Linear(4, 2))
        optimizer, good = adamw(model), (torch.arange(4), torch.tensor([0, 1, -100, 1]))
        for at in range(8):
            if fails and at in (0, 6):
                with pytest.raises(IndexError, match=rf"(?s)reading.py:\d+: .* {bad}\D.*cross_ent"):
                    ids, labels = torch.tensor([[0, 0, 0, token], [0, 0, 0, label]])
                    step(model, optimizer, ids.clone(), labels.clone(), is_computed)
            step(model, optimizer, *good, is_computed)
        return model.state_dict(), optimizer.state_dict()["state"]

    assert_same(run(shoal.parallelize(fit, ranks=2, strategy="fsdp"), True), run(fit, False))


def test_masked_scatter_needs_enough_of_its_source():
    step = shoal.parallelize(lambda x, source: x.masked_scatter(x > 0, source), ranks=2)
    x, source = torch.tensor([1.0, -1, 2, 3]), torch.arange(3.0)
    assert_same(step(x, source), torch.tensor([0.0, -1, 1, 2]))
    assert "eager" not in str(step.plan())
    with pytest.raises(shoal.ShoalError, match="selects 4 elements, but the source has 3"):
        step(x.abs(), source)
