"""The fusions that only large tensors get on a GPU keep eager's answer."""

import copy

import loss_heads
import pytest
import shoal
import torch
from torch import nn


class Gated(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm, self.last = nn.RMSNorm(width), nn.LayerNorm(width)
        self.gate, self.up, self.down = (nn.Linear(width, width) for _ in range(3))

    def forward(self, x):
        y = self.norm(x)
        return self.last(x + self.down(nn.functional.silu(self.gate(y)) * self.up(y)))


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.mix, self.norm = nn.Conv2d(width, width, 1, bias=False), nn.BatchNorm2d(width)

    def forward(self, x):
        return nn.functional.softplus(x + self.norm(self.mix(x)))


@pytest.mark.parametrize(
    ("layer", "shape", "offset"),
    [
        (Gated, (4, 1024, 64), 0),
        (Gated, (3, 1367, 40), 0),
        (Residual, (8, 16, 48, 48), 0),
        (Residual, (5, 24, 37, 41), 100),
    ],
)
def test_layers_and_their_update(layer, shape, offset):
    """A variance that is taken in one pass must survive a large mean."""

    def train(model, optimizer, x):
        model(x).sin().square().mean().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.01)
        optimizer.step()
        optimizer.zero_grad()

    def run(step, device, dtype):
        own = copy.deepcopy(model).to(device, dtype)
        optimizer = torch.optim.SGD(own.parameters(), 0.1, momentum=0.9)
        step(own, optimizer, x.to(device, dtype))
        momenta = [state["momentum_buffer"].flatten() for state in optimizer.state.values()]
        return [each.cpu().double() for each in (torch.cat(momenta), *own.buffers())]

    torch.manual_seed(0)
    model = nn.Sequential(*(layer(shape[-1 if layer is Gated else 1]) for _ in range(3)))
    x = torch.randn(shape) + offset
    if layer is Residual:
        model, x = (each.to(memory_format=torch.channels_last) for each in (model, x))
    with torch.backends.cudnn.flags(allow_tf32=False):
        got = run(shoal.parallelize(train), "cuda", torch.float32)
    eagers, exact = (run(train, "cpu", dtype) for dtype in (torch.float32, torch.float64))
    for ours, theirs, want in zip(got, eagers, exact, strict=True):
        assert (ours - want).norm() <= 2 * (theirs - want).norm() + 1e-6 * want.norm()


@pytest.mark.parametrize("name", ["smoothed", "capped_with_z_loss"])
def test_the_loss_head_in_chunks(name):
    step = shoal.parallelize(loss_heads.differentiate)
    got = step(name, *loss_heads.make(4, 2048, 2053, "cuda"))
    loss_heads.assert_close(got, loss_heads.differentiate(name, *loss_heads.make(4, 2048, 2053)))
    assert step.plan().report["library_calls"] == 4 * 3
