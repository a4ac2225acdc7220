"""A checkpoint continues a PyTorch run. This file is also the script of its second half."""

import dataclasses
import json
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pytest
import shoal
import torch
from torch import nn, optim
from torch_steps import BATCHES, adamw, assert_same, make_model, train, train_step

FIXTURES = Path(__file__).parents[1] / "e2e/fixtures"


class Trainer:
    def __init__(self, ranks):
        self.model = nn.Sequential(make_model(), nn.Dropout(0.2))
        self.optimizer = adamw(self.model)
        self.scheduler = optim.lr_scheduler.OneCycleLR(self.optimizer, 0.1, total_steps=12)
        self.noise, self.calls, self.losses = np.random.default_rng(0), 0, []
        self.mean = torch.zeros(())
        self.step = shoal.parallelize(self.fit, ranks=ranks, strategy="fsdp")

    def fit(self, x, y):
        self.calls += 1
        loss = train_step(self.model, self.optimizer, x + self.noise.normal(), y).detach()
        self.mean = self.mean.lerp(loss, 1 / self.calls)
        self.losses.append(loss)
        self.scheduler.step()

    def train_until(self, count):
        while self.step.steps_done < count:
            self.step(*BATCHES[self.step.steps_done % 4])
        state = self.optimizer.state_dict()["state"]
        return self.losses, self.mean, self.model.state_dict(), state, self.scheduler.get_last_lr()


def test_ten_steps_equal_five_and_five_in_a_new_process(tmp_path):
    first = Trainer(ranks=2)
    first.train_until(5)
    first.step.save(tmp_path / "run")
    subprocess.run([sys.executable, __file__, tmp_path], check=True)
    assert_same(torch.load(tmp_path / "end.pt"), Trainer(ranks=1).train_until(10))


def test_state_on_only_one_side_is_named(tmp_path):
    def scheduled(model, optimizer, scheduler, x, y):
        train_step(model, optimizer, x, y)

    def make(has_scheduler):
        optimizer = adamw(model := make_model())
        return model, optimizer, has_scheduler and optim.lr_scheduler.StepLR(optimizer, 2)

    for has_scheduler, message in [(True, "holds the scheduler"), (False, "lacks the scheduler")]:
        step = shoal.parallelize(scheduled, ranks=2)
        step(*make(has_scheduler), *BATCHES[0])
        step.save(tmp_path / "run")
        step = shoal.parallelize(scheduled, ranks=2)
        with pytest.raises(shoal.ShoalError, match=f"{message} scheduler"):
            step(*step.load(tmp_path / "run", *make(not has_scheduler)), *BATCHES[1])


def test_a_checkpoint_of_the_first_release_continues(tmp_path):
    model, step = make_model(), shoal.parallelize(train_step, ranks=2)
    step.load(shutil.copytree(FIXTURES / "pytorch-checkpoint-v1", tmp_path / "run"))
    assert step.steps_done == 2
    assert_same(train(step, BATCHES[2:], model)[1:], train(train_step)[1:])


if __name__ == "__main__":
    second = Trainer(ranks=3)
    second.step.load(Path(sys.argv[1], "run"))
    torch.save(second.train_until(10), Path(sys.argv[1], "end.pt"))


def test_a_batch_in_an_object_is_no_state(tmp_path):
    @dataclasses.dataclass
    class Batch:
        x: torch.Tensor
        y: torch.Tensor

    def on_batch(model, optimizer, batch):
        return train_step(model, optimizer, batch.x, batch.y)

    def run(resumes):
        model = make_model()
        optimizer, step = adamw(model), shoal.parallelize(on_batch, ranks=2)
        for each in BATCHES[:2]:
            step(model, optimizer, Batch(*each))
        if resumes:
            step.save(tmp_path)
            step = shoal.parallelize(on_batch, ranks=2)
            step.load(tmp_path, model, optimizer)
        return step(model, optimizer, Batch(*BATCHES[2]))

    assert_same(run(resumes=True), run(resumes=False))


def test_another_runs_checkpoint_is_replaced_only_after_loading_it(tmp_path, monkeypatch):
    def start():
        monkeypatch.setattr("shoal._engine._runs", [uuid.uuid4().hex])
        model, step = make_model(), shoal.parallelize(train_step, ranks=2)
        return step, model, adamw(model)

    step, *objects = start()
    train(step, BATCHES[:2], *objects)
    step.save(tmp_path)
    step, *objects = start()
    train(step, BATCHES[:1], *objects)
    with pytest.raises(shoal.ShoalError, match="checkpoint of another run"):
        step.save(tmp_path)
    [spare] = tmp_path.parent.glob(f"{tmp_path.name}-*")
    assert json.loads((spare / "index.json").read_text())["step"] == 1
    step.load(tmp_path, *objects)
    train(step, BATCHES[:1], *objects)
    step.save(tmp_path)
    assert json.loads((tmp_path / "index.json").read_text())["step"] == 3
