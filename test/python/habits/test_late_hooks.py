"""A hook that is added after the first compiled call must run from then on."""

import torch
from harness import batches, flat, judge, net, train
from torch import nn


def run(wrap, on, add):
    model = net()
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    step, handle = wrap(train), None
    try:
        for at, batch in enumerate(batches(4)):
            if at == 2 and on:
                handle = add(model, optimizer)
            step(model, optimizer, *batch)
    finally:
        if handle:
            handle.remove()
    return flat(model.parameters())


def forward_hook(wrap, on):
    return run(wrap, on, lambda m, _: m[0].register_forward_hook(lambda _, i, out: out * 3))


def backward_hook(wrap, on):
    return run(
        wrap, on, lambda m, _: m[2].register_full_backward_pre_hook(lambda _, g: (g[0] * 3,))
    )


def hook_for_all_modules(wrap, on):
    add = nn.modules.module.register_module_forward_hook
    return run(wrap, on, lambda *_: add(lambda m, i, out: out * 3 if type(m) is nn.Tanh else out))


def optimizer_hook(wrap, on):
    def clamp(optimizer, *_):
        for weight in optimizer.param_groups[0]["params"]:
            weight.data.clamp_(-0.1, 0.1)

    return run(wrap, on, lambda _, optimizer: optimizer.register_step_post_hook(clamp))


test_as_on_one_device = judge(forward_hook, backward_hook, hook_for_all_modules, optimizer_hook)
