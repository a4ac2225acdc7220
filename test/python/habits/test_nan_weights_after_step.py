"""Whatever reads a trained weight must see its values, and not NaN."""

import torch
from harness import batches, flat, judge, net, train


def run(wrap, on, read):
    model, (x, y) = net(), batches(1)[0]
    wrap(train)(model, torch.optim.SGD(model.parameters(), 0.3 * on), x, y)
    return flat([read(model, x)])


def torch_script(wrap, on):
    return run(wrap, on, lambda model, x: torch.jit.script(model)(x))


def torch_trace(wrap, on):
    return run(wrap, on, lambda model, x: torch.jit.trace(model, x)(x))


def copied_with_torch_tensor(wrap, on):
    return run(wrap, on, lambda model, x: torch.tensor(model[0].weight))


def assigned_to_a_target_network(wrap, on):
    def read(model, x):
        target = net(3)
        for theirs, ours in zip(target.parameters(), model.parameters(), strict=False):
            theirs.data = ours
        return target(x)

    return run(wrap, on, read)


# PyTorch 2.16 has no TorchScript.
SCRIPTED = [torch_script, torch_trace] if hasattr(torch.jit, "script") else []
test_as_on_one_device = judge(*SCRIPTED, copied_with_torch_tensor, assigned_to_a_target_network)
