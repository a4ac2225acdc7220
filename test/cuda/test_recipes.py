"""Varying lengths, the trainers and flex_attention, with tensors on a GPU."""

import pytest
import shoal
import torch
import transformers
from test_cuda_tensors import assert_same
from torch.nn.attention import flex_attention as flex

hugging_face = pytest.importorskip("hugging_face", reason="it needs PEFT")
Trainer = pytest.importorskip("shoal.integrations.transformers").Trainer


@pytest.mark.parametrize("masks", [False, True])
def test_batches_of_many_lengths(masks):
    def run(step, device):
        model = hugging_face.make().to(device)
        optimizer, losses = torch.optim.SGD(model.parameters(), 0.1), []
        for length in (9, 14, 11, 13, 10, 11, 13, 11):
            batch = hugging_face.collate(hugging_face.rows(4, (length - 4 * masks, length + 1)))
            losses.append(step(model, optimizer, {key: x.to(device) for key, x in batch.items()}))
        return losses, model.state_dict()

    step = shoal.parallelize(hugging_face.fit)
    assert_same(run(step, "cuda"), run(hugging_face.fit, "cpu"))
    assert step.compile_count == 3


@pytest.mark.filterwarnings("ignore:flex_attention called without")
@pytest.mark.parametrize("slope", [0.0, 0.25])
def test_the_gradient_of_flex_attention(slope):
    def written_out(x):
        at = torch.arange(8)
        scores = x @ x.mT / 4 + slope * (at - at[:, None])
        return scores.where(at[:, None] >= at, -torch.inf).softmax(-1) @ x

    def flexible(x):
        mask = flex.create_block_mask(lambda b, h, q, k: q >= k, None, None, 8, 8, "cuda")
        change = (lambda score, b, h, q, k: score + slope * (k - q)) if slope else None
        return flex.flex_attention(x, x, x, change, mask)

    def step(attend, layer, x):
        return torch.autograd.grad(attend(layer(x)).square().mean(), layer.weight)

    layer, x = torch.nn.Linear(16, 16), torch.randn(3, 2, 8, 16)
    want = step(written_out, layer, x)
    assert_same(shoal.parallelize(step)(flexible, layer.cuda(), x.cuda()), want)


def test_the_trainer_takes_the_gpu(tmp_path, monkeypatch):
    def run(kind, **arguments):
        made = hugging_face.trainer(kind, hugging_face.make(), tmp_path, arguments)
        made.train()
        return hugging_face.logged(made), made.model

    want, _ = run(transformers.Trainer)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    got, model = run(Trainer, use_cpu=False, dataloader_pin_memory=False)
    assert model.device.type == "cuda"
    torch.testing.assert_close(got, want, rtol=1e-3, atol=1e-5)
