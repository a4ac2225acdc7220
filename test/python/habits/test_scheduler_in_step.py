"""A scheduler that is stepped inside the step must steer it, and be read there."""

import torch
from harness import batches, flat, judge, net
from torch.nn import functional
from torch.optim import lr_scheduler


def run(wrap, schedule, rate=0.05, weight=lambda scheduler: 1, report=lambda optimizer: 0):
    def fit(model, optimizer, scheduler, x, y):
        (functional.mse_loss(model(x), y) * weight(scheduler)).backward()
        optimizer.step()
        optimizer.zero_grad()
        scheduler.step()
        return report(optimizer)

    model = net()
    optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9)
    scheduler, step = schedule(optimizer), wrap(fit)
    reported = [float(step(model, optimizer, scheduler, *batch)) for batch in batches(4)]
    return [*reported, *flat([model[2].bias])]


def warm_up(on):
    return lambda optimizer: lr_scheduler.LambdaLR(optimizer, lambda n: 1 + n * on)


def rate_is_a_float(wrap, on):
    return run(wrap, warm_up(on))


def rate_is_a_tensor(wrap, on):
    return run(wrap, warm_up(on), rate=torch.tensor(0.05))


def momentum_cycles_too(wrap, on):
    return run(wrap, lambda o: lr_scheduler.OneCycleLR(o, 0.3, 6, pct_start=0.5, cycle_momentum=on))


def loss_weight_from_its_count(wrap, on):
    return run(wrap, warm_up(True), weight=lambda scheduler: 1 + scheduler.last_epoch * on)


def rate_logged_after_its_step(wrap, on):
    return run(wrap, warm_up(on), report=lambda optimizer: optimizer.param_groups[0]["lr"])


test_as_on_one_device = judge(
    rate_is_a_float,
    rate_is_a_tensor,
    momentum_cycles_too,
    loss_weight_from_its_count,
    rate_logged_after_its_step,
)
