"""A resume that also loads the scheduler's own state_dict must continue the run."""

import tempfile

import torch
from harness import batches, judge, net, plain, sharded, train
from torch.optim import lr_scheduler


def run(wrap, on, schedule):
    def build():
        model = net()
        optimizer = torch.optim.AdamW(model.parameters(), 0.1)
        return model, optimizer, schedule(optimizer)

    (model, optimizer, scheduler), step, rates = build(), wrap(train), []
    for at, batch in enumerate(batches(8)):
        if at == 4:
            kept = model.state_dict() if wrap is plain else None, optimizer, scheduler.state_dict()
            model, optimizer, scheduler = build()
            if wrap is sharded:
                folder = tempfile.TemporaryDirectory()
                step.save(folder.name)
                step = wrap(train, ranks=2)
                step.load(folder.name, model, optimizer)
            else:
                model.load_state_dict(kept[0])
                if on:
                    optimizer.load_state_dict(kept[1].state_dict())
            scheduler.load_state_dict(kept[2])
        rates.append(optimizer.param_groups[0]["lr"])
        step(model, optimizer, *batch)
        scheduler.step()
    return rates[4:]


def warm_up(wrap, on):
    return run(
        wrap, on, lambda optimizer: lr_scheduler.LambdaLR(optimizer, lambda at: min(1, at / 3))
    )


def cosine(wrap, on):
    return run(wrap, on, lambda optimizer: lr_scheduler.CosineAnnealingLR(optimizer, 8))


def step_decay(wrap, on):
    return run(wrap, on, lambda optimizer: lr_scheduler.StepLR(optimizer, 3, 0.1))


test_as_on_one_device = judge(warm_up, cosine, step_decay)
