"""PyTorch steps do to models and optimizers what they do in eager mode."""

import copy
import functools
import io
import math

import pytest
import shoal
import torch
from safetensors.torch import save_file
from torch import nn, optim
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from torch_steps import (
    BATCHES,
    adamw,
    assert_as_eager,
    assert_same,
    batch,
    make_model,
    train,
    train_step,
)


def programs(cache):
    return len(list(cache.iterdir()))


@pytest.mark.parametrize(("strategy", "ranks"), [("ddp", 2), ("fsdp", 3), ("auto", 4)])
def test_training_matches_with_one_program(strategy, ranks, cache):
    assert_as_eager(train, train_step, strategy=strategy, ranks=ranks)
    assert programs(cache) == 1


class HandWritten(optim.Optimizer):
    def __init__(self, parameters, lr):
        super().__init__(parameters, {"lr": lr})

    def step(self):
        for group in self.param_groups:
            for p in group["params"]:
                state = self.state[p]
                if not state:
                    state.update(step=0, mean=torch.zeros_like(p.data))
                state["step"] += 1
                state["mean"] = 0.9 * state["mean"] + 0.1 * p.grad
                p.data.add_(state["mean"], alpha=-group["lr"] / math.sqrt(1 - 0.9 ** state["step"]))


OPTIMIZERS = {
    **{
        f"{kind.__name__}-{form}": functools.partial(kind, **{form: True}, **extra)
        for kind, extra in [(optim.SGD, {"momentum": 0.9}), (optim.Adam, {}), (optim.AdamW, {})]
        for form in ("foreach", "fused", "maximize")
    },
    "nesterov": functools.partial(optim.SGD, momentum=0.9, nesterov=True, weight_decay=0.1),
    "dampened": functools.partial(optim.SGD, momentum=0.9, dampening=0.5),
    "amsgrad": functools.partial(optim.Adam, amsgrad=True, weight_decay=0.1),
    **{name: getattr(optim, name) for name in ("SGD", "RMSprop", "Adagrad", "Adadelta", "Adamax")},
    **{name: getattr(optim, name) for name in ("NAdam", "RAdam", "ASGD", "Rprop")},
    "by hand": HandWritten,
    "tensor rate": lambda groups, lr: optim.Adam(groups, torch.tensor(lr)),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_optimizers_with_groups_and_a_schedule(name, cache):
    def run(step):
        model = make_model()
        groups = [{"params": model[:2].parameters(), "lr": 0.02}, {"params": model[3].parameters()}]
        optimizer = OPTIMIZERS[name](groups, lr=0.01)
        # From a rate of 0, at which Adam's capturable form gives NaN.
        scheduler = optim.lr_scheduler.LambdaLR(optimizer, lambda at: at / 4)
        losses = []
        for each in BATCHES:
            losses.append(step(model, optimizer, *each))
            scheduler.step()
        return losses, model.state_dict(), optimizer.state_dict()["state"]

    assert_as_eager(run, train_step)
    assert programs(cache) <= 3


@pytest.mark.parametrize("kind", [optim.AdamW, functools.partial(optim.SGD, momentum=0.9)])
def test_a_scheduler_in_the_step_that_also_cycles_momentum(kind, cache):
    def scheduled(model, optimizer, scheduler, x, y):
        loss = train_step(model, optimizer, x, y)
        scheduler.step()
        return {"loss": loss.item(), "rows": len(x)}

    def run(step):
        model = make_model()
        optimizer = kind(model.parameters())
        scheduler = optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=10)
        metrics = [step(model, optimizer, scheduler, *each) for each in BATCHES * 2]
        assert type(metrics[0]["loss"]) is float
        return metrics, model.state_dict(), scheduler.get_last_lr()

    assert_as_eager(run, scheduled)
    assert programs(cache) == 2


def test_tied_frozen_and_unused_parameters():
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.frozen, self.last, self.unused = (nn.Linear(5, 5) for _ in range(4))
            self.last.weight = self.first.weight
            self.frozen.requires_grad_(False)

        def forward(self, x):
            return self.last(self.frozen(self.first(x).tanh()))

    def run(step):
        torch.manual_seed(0)
        model = Model()
        optimizer = adamw(model)
        before = copy.deepcopy(train(step, BATCHES[:2], model, optimizer)[1:])
        model.frozen.requires_grad_(True)
        return before, train(step, BATCHES[2:], model, optimizer)

    assert_as_eager(run, train_step)


def test_the_model_is_ordinary_between_steps():
    def run(step):
        model, seen = make_model(), []
        optimizer = adamw(model)

        def reload():
            file = io.BytesIO()
            torch.save((model.state_dict(), optimizer.state_dict()), file)
            file.seek(0)
            weights, state = torch.load(file)
            model.load_state_dict(weights)
            optimizer.load_state_dict(state)
            return weights, state["state"]

        for use in [
            lambda: model(BATCHES[0][0]),
            lambda: copy.deepcopy(model).state_dict(),
            lambda: model[0].weight.data.mul_(2).clone(),
            lambda: nn.init.ones_(model[3].bias).clone(),
            lambda: len(repr(model[3].bias)) > 0,
            lambda: torch.cat([p.flatten() for p in model.parameters()]),
            lambda: copy.deepcopy(reload()),
            lambda: model.eval().training,
            lambda: model.train().double().float().training,
            lambda: shoal.gather(model)[0].weight.detach().numpy().sum(),
        ]:
            seen += [step(model, optimizer, *BATCHES[len(seen) % 4]), use()]
        assert {type(parameter) for parameter in model.parameters()} == {nn.Parameter}
        return seen

    assert_as_eager(run, train_step)


def test_a_short_last_batch_keeps_the_state(cache):
    batches = [batch(0), batch(1, rows=2), batch(2), batch(3, rows=2)]
    assert_as_eager(lambda step: train(step, batches), train_step, ranks=3)
    assert programs(cache) == 2


def test_gradients_accumulate_over_calls():
    def accumulate(model, optimizer, x, y, updates):
        functional.cross_entropy(model(x), y).backward()
        if updates:
            optimizer.step()
            optimizer.zero_grad()

    def run(step):
        model = make_model()
        optimizer = adamw(model)
        for at, each in enumerate(BATCHES * 2):
            step(model, optimizer, *each, updates=at % 3 == 2)
        return model.state_dict(), [parameter.grad for parameter in model.parameters()]

    assert_as_eager(run, accumulate)


def test_a_step_finds_what_it_closes_over(cache):
    def run(wrap):
        model, average = make_model(), make_model()
        optimizer, parameters = adamw(model), list(model.parameters())
        total, count, weight = torch.zeros(()), 0, 1.0

        @wrap
        def step(x, y):
            nonlocal count
            count += 1
            loss = weight * functional.cross_entropy(model(x), y)
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            optimizer.step()
            model.zero_grad()
            with torch.no_grad():
                total.add_(loss)
                for slow, fast in zip(average.parameters(), parameters, strict=True):
                    slow.lerp_(fast, 1 / count)

        for each in BATCHES * 2:
            step(*each)
            weight *= 0.9
        return total, count, model.state_dict(), average.state_dict()

    assert_same(run(shoal.parallelize(ranks=2, strategy="fsdp")), run(lambda step: step))
    assert programs(cache) == 2


def test_a_method_is_a_step_and_branches_follow_its_numbers():
    def run(wrap):
        class Trainer:
            def __init__(self):
                self.model, self.steps, self.history = make_model(), 0, []
                self.optimizer = adamw(self.model)

            @wrap
            def step(self, batch):
                self.steps += 1
                x = batch["x"] if self.steps < 4 else -batch["x"]
                self.last = train_step(self.model, self.optimizer, x, batch["y"]).detach()

        trainer = Trainer()
        for x, y in BATCHES * 2:
            trainer.step({"x": x, "y": y})
            trainer.history.append(trainer.last)
        return trainer.history, trainer.steps, trainer.model.state_dict()

    assert_same(run(shoal.parallelize(ranks=2, strategy="ddp")), run(lambda step: step))


def test_whatever_changes_between_calls_is_seen(caplog):
    def on_batch(model, optimizer, batch, scale):
        return train_step(model, optimizer, batch["x"] * batch["z"] * scale[0], batch["y"])

    def run(step):
        model = make_model()
        optimizer, seen = optim.SGD(model[0].parameters(), 0.1, momentum=0.9), []
        x, y = BATCHES[0]
        call = {"batch": {"x": x, "y": y, "z": x + 1}, "scale": (1, 2)}
        for change in [
            lambda: call.update(batch={"x": x + 2, "y": y.flip(0), "z": x * 3}),
            lambda: call["batch"].update(z=call["batch"]["x"]),
            lambda: call["batch"].update(z=-x),
            lambda: call.update(scale=(2, 2)),
            lambda: call.update(scale=(0.5, 2)),
            lambda: setattr(model[1], "eps", 0.5),
            lambda: model.__setitem__(2, nn.ReLU()),
            lambda: setattr(model[3], "bias", nn.Parameter(torch.arange(3.0))),
            lambda: model[0].register_forward_hook(lambda module, x, y: y.flip(1)),
            lambda: optimizer.add_param_group({"params": model[3].parameters(), "lr": 0.3}),
            lambda: optimizer.param_groups[0].update(nesterov=True),
            lambda: optimizer.state.clear(),
            lambda: model[3].weight.requires_grad_(False),
        ]:
            change()
            model.zero_grad()
            seen += [step(model, optimizer, **call) for _ in range(2)]
        return seen, model.state_dict()

    step = assert_as_eager(run, on_batch, strategy="ddp")
    causes = [record.getMessage() for record in caplog.records if record.name == "shoal"]
    assert len(causes) == step.compile_count - 1
    assert "shoal: compile 3: the step no longer takes batch.z" in causes
    assert any("ops or constants have changed, first at" in cause for cause in causes)


def test_another_step_evaluates_the_model():
    @torch.inference_mode()
    def evaluate(model, x):
        return model(x).log_softmax(-1)

    def run(step, evaluate):
        model, seen = make_model(), []
        optimizer = adamw(model)
        for each in BATCHES:
            step(model.train(), optimizer, *each)
            seen.append(evaluate(model.eval(), each[0]))
        return seen

    steps = [shoal.parallelize(each, ranks=2, strategy="fsdp") for each in (train_step, evaluate)]
    assert_same(run(*steps), run(train_step, evaluate))


def test_the_batch_may_be_the_second_dimension():
    def sequence_first(model, optimizer, x):
        loss = model(x)[0].square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss

    def run(step):
        torch.manual_seed(0)
        return train(step, [(torch.randn(3, 4, 5),) for _ in range(3)], nn.LSTM(5, 6))

    report = assert_as_eager(run, sequence_first).plan().report
    assert [(report["arguments"][int(at)]["name"], dim) for at, dim in report["batch"].items()] == [
        ("x", 1)
    ]


def test_autocast_multiplies_in_bfloat16():
    def mixed(model, optimizer, x, y):
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(x)
        functional.cross_entropy(logits.float(), y).backward()
        optimizer.step()
        optimizer.zero_grad()
        return logits

    def run(step):
        model = make_model()
        return train(step, BATCHES, model, optim.SGD(model.parameters(), 0.1))

    got = run(shoal.parallelize(mixed, ranks=2))
    assert got[0][0].dtype == torch.bfloat16
    assert_same(got, run(mixed), rtol=2e-2, atol=2e-2)


class Dropping(nn.Module):
    def __init__(self, recomputes=False):
        super().__init__()
        self.body, self.recomputes = nn.Sequential(make_model(), nn.Dropout(0.3)), recomputes

    def forward(self, x):
        x = functional.scaled_dot_product_attention(*[x[..., None]] * 3, dropout_p=0.1)[..., 0]
        return checkpoint(self.body, x, use_reentrant=False) if self.recomputes else self.body(x)


def test_dropout_is_the_same_on_any_ranks_and_when_recomputed():
    def run(ranks, recomputes):
        step = shoal.parallelize(train_step, ranks=ranks, strategy="fsdp")
        model = Dropping(recomputes)
        return train(step, BATCHES, model)[0], list(model.parameters())

    assert_same(run(3, False), run(1, False))
    assert_same(run(3, True), run(1, False))


def test_recomputing_activations_saves_their_memory():
    def peak(run_block):
        def step(blocks, x):
            for block in blocks:
                x = run_block(block, x)
            x.sum().backward()

        with torch.device("meta"):
            layers = [(nn.Linear(8, 256), nn.Tanh(), nn.Linear(256, 8)) for _ in range(8)]
            blocks, x = nn.ModuleList(nn.Sequential(*each) for each in layers), torch.ones(4096, 8)
        return shoal.parallelize(step, ranks=2, strategy="fsdp").plan(blocks, x).peak_bytes

    assert peak(functools.partial(checkpoint, use_reentrant=False)) < peak(nn.Module.__call__) / 2


def test_random_numbers_follow_the_seed_and_are_fresh_in_each_call():
    def draw(x):
        return functional.dropout(x, 0.25), functional.dropout(x, 0.25), torch.randn_like(x)

    def run(seed):
        torch.manual_seed(seed)
        step = shoal.parallelize(draw, ranks=2)
        return [*step(torch.ones(200, 500)), *step(torch.ones(200, 500))]

    draws = run(0)
    assert_same(draws, run(0))
    correlations = torch.stack([each.flatten() for each in draws + run(1)]).corrcoef()
    assert (correlations - torch.eye(12)).abs().max() < 0.015
    assert abs((draws[0] == 0).float().mean() - 0.25) < 0.005
    assert abs(draws[2].mean()) < 0.01
    assert abs(draws[2].std() - 1) < 0.01


@pytest.mark.parametrize(
    "draw",
    [nn.Dropout(), nn.Dropout2d(), nn.AlphaDropout(), lambda ones: ones.bernoulli_(0.5)],
    ids=["Dropout", "Dropout2d", "AlphaDropout", "bernoulli_"],
)
def test_an_argument_that_equals_its_default_still_counts(draw):
    step = shoal.parallelize(lambda ones: (draw(ones.clone()) > 0).float().mean(), ranks=2)
    assert abs(step(torch.ones(100, 200, 1, 1)) - 0.5) < 0.02


@pytest.mark.parametrize("name", ["AdamW-fused", "dampened", "by hand"])
def test_a_checkpoint_resumes_an_abstract_model_on_other_ranks(name, tmp_path):
    def make():
        model = Dropping()
        return model, OPTIMIZERS[name](model.parameters(), lr=0.01)

    first = shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    objects = make()
    train(first, BATCHES[:2], *objects)
    first.save(tmp_path / "run")
    want = train(first, BATCHES[2:], *objects)

    with torch.device("meta"):
        objects = make()
    second = shoal.parallelize(train_step, ranks=3, strategy="fsdp")
    assert second.plan(*objects, *BATCHES[0]).peak_bytes > 0
    with pytest.raises(shoal.ShoalError, match="weight is abstract"):
        second(*objects, *BATCHES[0])
    second.load(tmp_path / "run")
    assert_same(train(second, BATCHES[2:], *objects), want)


def test_a_tied_weight_stays_one_through_a_checkpoint(tmp_path):
    def make(values):
        weight = nn.Parameter(torch.tensor(values))
        return nn.ParameterDict({"first": weight, "second": weight})

    def descend(model, x):
        (2 * x * model["first"] + 3 * x * model["second"]).sum().backward()
        optim.SGD(model.parameters(), 0.1).step()
        model.zero_grad()

    step = shoal.parallelize(descend, ranks=2, strategy="fsdp")
    step(make([1.0, 2.0]), torch.full((2, 1), 0.5))
    step.save(tmp_path / "run")
    loaded, _ = step.load(tmp_path / "run", make([math.nan] * 2), None)
    assert loaded["first"] is loaded["second"]
    assert_same(dict(loaded.state_dict()), dict.fromkeys(loaded, torch.tensor([0.5, 1.5])))


def test_weights_load_from_safetensors(tmp_path):
    save_file(make_model().state_dict(), tmp_path / "model.safetensors")
    with torch.device("meta"):
        model = make_model()
    step = shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    step.load(tmp_path, model)
    assert_same(train(step, BATCHES, model), train(train_step))
    with pytest.raises(shoal.ShoalError, match="another model: it lacks weight"):
        step.load(tmp_path, nn.Linear(2, 2))


def test_planning_changes_nothing():
    model = make_model()
    optimizer, generator = adamw(model), torch.get_rng_state()
    plan = shoal.parallelize(train_step, ranks=2).plan(model, optimizer, *BATCHES[0])
    names = {argument["name"]: argument["role"] for argument in plan.report["arguments"]}
    assert names["0.weight"] == "parameter"
    assert names["optimizer.state.0.weight.exp_avg"] == "optimizer state"
    assert not optimizer.state
    assert optimizer.param_groups[0]["lr"] == 1e-2
    assert torch.equal(torch.get_rng_state(), generator)
    assert_same(train(train_step, BATCHES, model, optimizer), train(train_step))


def test_a_tensor_that_was_compiled_in_is_watched():
    class Hidden:
        scale = torch.ones(5)

    step = shoal.parallelize(lambda x: x * Hidden.scale, ranks=2)
    for _ in range(2):
        assert_same(step(BATCHES[0][0]), BATCHES[0][0] * Hidden.scale)
        Hidden.scale += 1


def test_a_lazy_module_takes_its_shape_in_the_first_call():
    model, x = nn.LazyLinear(3), BATCHES[0][0]
    got = shoal.parallelize(lambda model, x: model(x), ranks=2)(model, x)
    assert 0 < model.weight.abs().max() < 5**-0.5
    assert_same(got, model(x))
