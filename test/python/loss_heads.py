"""Output layers with losses, for the tests on CPUs and on GPUs."""

import torch
from torch.nn import functional


def plain(logits, labels, teacher):
    return functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


def smoothed(logits, labels, teacher):
    return functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), label_smoothing=0.1)


def capped_with_z_loss(logits, labels, teacher):
    logits = 3 * (logits / 3).tanh()
    return plain(logits, labels, teacher) + 0.01 * logits.logsumexp(-1).square().mean()


def distilled(logits, labels, teacher):
    taught = teacher().log_softmax(-1)
    return functional.kl_div(logits.log_softmax(-1), taught, reduction="batchmean", log_target=True)


LOSSES = {loss.__name__: loss for loss in (plain, smoothed, capped_with_z_loss, distilled)}


def make(rows, tokens, words, device="cpu"):
    torch.manual_seed(0)
    labels = torch.randint(words, (rows, tokens))
    labels[labels % 7 == 0] = -100
    tensors = torch.randn(rows, tokens, 4), *torch.randn(2, words, 4), torch.randn(words), labels
    return [each.to(device) for each in tensors]


def differentiate(name, x, weight, other, bias, labels):
    given = [each.detach().requires_grad_() for each in (x, weight, bias)]
    loss = LOSSES[name](functional.linear(*given), labels, lambda: x @ other.T)
    return loss.detach(), *torch.autograd.grad(loss, given)


def assert_close(got, want):
    for ours, eagers in zip(got, want, strict=True):
        torch.testing.assert_close(
            ours.cpu(), eagers, rtol=0, atol=2e-5 * eagers.abs().max().item()
        )
