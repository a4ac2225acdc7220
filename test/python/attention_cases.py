"""Attention with its gradients, for the tests on CPUs and on GPUs."""

import torch
from torch.nn import functional


def ramp(*shape):
    return torch.arange(torch.Size(shape).numel()).view(shape).sin()


CASES = {
    "causal": (300, 300, {"is_causal": True}),
    "more keys": (130, 600, {"is_causal": True, "scale": 0.3}),
    "grouped heads": (140, 120, {"is_causal": True, "enable_gqa": True}),
    "a row that sees nothing": (
        33,
        40,
        {"attn_mask": ramp(33, 40) * torch.arange(33)[:, None] > 0},
    ),
    "padding": (20, 530, {"attn_mask": ramp(3, 1, 1, 530)}),
    "window": (90, 90, {"attn_mask": torch.ones(90, 90).tril().triu(-7).bool()}),
    "window of positions": (700, 700, {"attn_mask": lambda q, k: (k <= q) & (q - k < 530)}),
    "causal with padding": (70, 70, {"attn_mask": lambda q, k: (k <= q) & (k % 5 > 0)}),
    "one key": (3, 1, {}),
}


def make(name, dtype, device="cpu"):
    """All values are exact in bf16."""
    torch.manual_seed(0)
    queries, keys, options = CASES[name]
    shared = 2 if "enable_gqa" in options else 4
    tensors = [torch.randn(3, queries, 4, 8), *torch.randn(2, 3, keys, shared, 8)]

    def convert(tensor):
        if callable(tensor):
            return tensor
        return (tensor.bfloat16().to(dtype) if tensor.is_floating_point() else tensor).to(device)

    options = {key: convert(each) if key == "attn_mask" else each for key, each in options.items()}
    return list(map(convert, tensors)), options


def differentiate(tensors, options):
    tensors = [each.detach().requires_grad_() for each in tensors]
    if callable(mask := options.get("attn_mask")):
        queries, keys = (torch.arange(each.shape[1], device=each.device) for each in tensors[:2])
        options = {"attn_mask": mask(queries[:, None], keys)}
    y = functional.scaled_dot_product_attention(*(t.transpose(1, 2) for t in tensors), **options)
    slopes = ramp(*y.shape).bfloat16().to(y)
    return y.detach(), *torch.autograd.grad(y, tensors, slopes)


def assert_close(got, want, tolerance):
    """Relative to each tensor's largest value."""
    for ours, exact in zip(got, want, strict=True):
        bound = tolerance * max(1, exact.abs().max().item())
        torch.testing.assert_close(ours.cpu().double(), exact.double(), rtol=0, atol=bound)


def check_dropout(wrap, dtype, device, tolerance):
    """With the identity for values, the output shows which weights were kept."""
    torch.manual_seed(0)
    query, key = torch.randn(2, 5, 32, 2, 32).bfloat16().double()
    tensors = [query, key, torch.eye(32).double()[:, None].expand_as(key)]
    given = [each.to(dtype).contiguous().to(device) for each in tensors]
    got = wrap(differentiate)(given, {"dropout_p": 0.25})
    kept = got[0].cpu() != 0
    assert abs(kept.float().mean() - 0.75) < 0.02
    assert (kept.flatten(2).flatten(0, 1).float().corrcoef() - torch.eye(10)).abs().max() < 0.15
    tensors = [each.clone().requires_grad_() for each in tensors]
    query, key, value = (each.transpose(1, 2) for each in tensors)
    y = ((query @ key.mT / 32**0.5).softmax(-1) * kept / 0.75) @ value
    slopes = ramp(*y.shape).bfloat16().double()
    assert_close(got, (y.detach(), *torch.autograd.grad(y, tensors, slopes)), tolerance)
    return kept
