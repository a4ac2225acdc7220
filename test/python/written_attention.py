"""Attention as people write it out, with masks that hide whole rows."""

import math

import torch
from attention_cases import ramp

TOKENS = 72


def causal(like):
    return torch.ones(TOKENS, TOKENS, device=like.device).tril()


def padded(like, lengths):
    """On the left, so that the first queries see nothing."""
    real = torch.arange(TOKENS, device=like.device) >= TOKENS - lengths[:, None]
    return real[:, None, None] & causal(like).bool()


def lowest(like):
    return torch.finfo(like.dtype).min


def huge_bias(scores, lengths):
    zero = scores.new_zeros(())
    return scores + torch.where(padded(scores, lengths), zero, lowest(scores))


MATCHED = {
    "plain": lambda s, n, bias: s,
    "causal": lambda s, n, bias: s.masked_fill(causal(s) == 0, -math.inf),
    "window": lambda s, n, bias: torch.where(causal(s).triu(-9).bool(), s, -1e30),
    "added triangle": lambda s, n, bias: s + s.new_full((TOKENS, TOKENS), -math.inf).triu(1),
    "filled padding": lambda s, n, bias: s.masked_fill(~padded(s, n), lowest(s)),
    "added padding": lambda s, n, bias: huge_bias(s, n),
    "rows of NaN": lambda s, n, bias: s.masked_fill(~padded(s, n), -math.inf),
    "bias": lambda s, n, bias: s + bias,
    "bias and padding": lambda s, n, bias: (s + bias).masked_fill(~padded(s, n), -1e20),
}
LEFT_ALONE = {
    "soft cap": lambda s, n, bias: s.tanh(),
    "small fill": lambda s, n, bias: s.masked_fill(causal(s) == 0, -3.0),
    "detached": lambda s, n, bias: s.detach() + 0.5 * s,
    "two kinds of padding": lambda s, n, bias: huge_bias(s, n).where(causal(s) > 0, lowest(s)),
}


def make(dtype, device="cpu"):
    torch.manual_seed(0)
    tensors = [*torch.randn(3, 3, TOKENS, 4, 8), ramp(4, TOKENS, TOKENS)]
    *tensors, bias = (each.bfloat16().to(device, dtype) for each in tensors)
    return tensors, torch.tensor([TOKENS, 50, 3], device=device), bias


def differentiate(name, tensors, lengths, bias):
    tensors = [each.detach().requires_grad_() for each in tensors]
    query, key, value = (each.transpose(1, 2) for each in tensors)
    scores = (MATCHED | LEFT_ALONE)[name](query @ key.mT / 4, lengths, bias)
    y = scores.softmax(-1) @ value
    return y.detach(), *torch.autograd.grad(y, tensors, ramp(*y.shape).bfloat16().to(y))
