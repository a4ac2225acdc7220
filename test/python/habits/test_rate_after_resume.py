"""A resumed run must go on at the rate that its schedule had reached."""

import copy
import tempfile

import torch
from harness import batches, flat, judge, net, sharded, train


def scheduled(model, optimizer, scheduler, x, y):
    train(model, optimizer, x, y)
    scheduler.step()


def run(wrap, on, schedule, by_state_dict=False):
    def build():
        model = net()
        optimizer = torch.optim.SGD(model.parameters(), 0.4, momentum=0.5)
        return model, optimizer, schedule(optimizer)

    objects, step, data, rates = build(), wrap(scheduled), batches(6), []
    for batch in data[:3]:
        step(*objects, *batch)
    with tempfile.TemporaryDirectory() as folder:
        if wrap is sharded and not by_state_dict:
            step.save(folder)
            saved, objects, step = objects[2].state_dict(), build(), wrap(scheduled, ranks=2)
            step.load(folder, *objects)
            objects[2].load_state_dict(saved)
        else:
            saved = copy.deepcopy([each.state_dict() for each in objects])
            objects, step = build(), wrap(scheduled, ranks=2)
            for each, state in zip(objects, saved, strict=False):
                each.load_state_dict(state)
            if not on:
                objects[1].param_groups[0]["lr"] = 0.4
        for batch in data[3:]:
            rates.append(objects[1].param_groups[0]["lr"])
            step(*objects, *batch)
    return [*rates, *flat([objects[0][2].bias])]


def halving(optimizer):
    return torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)


def by_state_dicts(wrap, on):
    return run(wrap, on, halving, by_state_dict=True)


def step_lr(wrap, on):
    return run(wrap, on, halving)


def cosine(wrap, on):
    return run(wrap, on, lambda o: torch.optim.lr_scheduler.CosineAnnealingLR(o, 6))


def lambda_warm_up(wrap, on):
    return run(wrap, on, lambda o: torch.optim.lr_scheduler.LambdaLR(o, lambda n: n / 10))


test_as_on_one_device = judge(by_state_dicts, step_lr, cosine, lambda_warm_up)
