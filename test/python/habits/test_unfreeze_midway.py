"""A backbone that is unfrozen midway, in a new group, must train; one frozen again must stop."""

import torch
from harness import batches, flat, judge, net
from torch.nn import functional


def run(wrap, on, set_to_none, strategy):
    def fit(model, optimizer, x, y):
        optimizer.zero_grad(set_to_none=set_to_none)
        functional.mse_loss(model(x), y).backward()
        optimizer.step()

    model = net()
    model[0].requires_grad_(False)
    optimizer = torch.optim.AdamW(model[2].parameters(), 0.05)
    step = wrap(fit, strategy=strategy)
    for at, batch in enumerate(batches(6)):
        if at == 2 and on:
            model[0].requires_grad_(True)
            optimizer.add_param_group({"params": model[0].parameters(), "lr": 0.02})
        if at == 4:
            model[2].requires_grad_(not on)
        step(model, optimizer, *batch)
    return flat(model.parameters())


def under_fsdp(wrap, on):
    return run(wrap, on, True, "fsdp")


def under_ddp(wrap, on):
    return run(wrap, on, True, "ddp")


def gradients_zeroed_in_place(wrap, on):
    """In eager mode the frozen head keeps a gradient of zeros, and so its momentum and decay."""
    return run(wrap, on, False, "fsdp")


test_as_on_one_device = judge(under_fsdp, under_ddp, gradients_zeroed_in_place)
