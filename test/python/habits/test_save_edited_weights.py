"""Weights that are moved to their evaluation point before a save must be the ones saved."""

import tempfile

import torch
from harness import batches, flat, judge, net, plain, train


def run(wrap, on, edit, by_state_dict=False):
    model = net()
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
    step = wrap(train)
    for batch in batches(3):
        step(model, optimizer, *batch)
    if on:
        edit(model, optimizer)
    other = net(5)
    if wrap is plain or by_state_dict:
        other.load_state_dict(model.state_dict())
        return flat(other.parameters())
    with tempfile.TemporaryDirectory() as folder:
        step.save(folder)
        wrap(train, ranks=2).load(folder, other, torch.optim.SGD(other.parameters(), 0.1))
        return flat(other.parameters())


@torch.no_grad()
def to_evaluation_point(model, optimizer):
    for weight in model.parameters():
        weight.sub_(optimizer.state[weight]["momentum_buffer"])


def saved_by_state_dict(wrap, on):
    return run(wrap, on, to_evaluation_point, by_state_dict=True)


def saved_by_step_save(wrap, on):
    return run(wrap, on, to_evaluation_point)


def best_weights_loaded_then_step_save(wrap, on):
    return run(wrap, on, lambda model, _: model.load_state_dict(net(9).state_dict()))


test_as_on_one_device = judge(
    saved_by_state_dict, saved_by_step_save, best_weights_loaded_then_step_save
)
