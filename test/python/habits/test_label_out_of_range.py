"""A label or token out of range must raise, as in eager mode, and change no weight."""

import shoal
import torch
from harness import flat, judge
from torch import nn
from torch.nn import functional


def fit(model, optimizer, ids, labels):
    loss = functional.cross_entropy(model(ids), labels)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss


def run(wrap, ids, labels):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Embedding(5, 4), nn.Linear(4, 2))
    optimizer = torch.optim.SGD(model.parameters(), 0.3)
    try:
        wrap(fit)(model, optimizer, torch.tensor(ids), torch.tensor(labels)).item()
        raised = 0
    except (IndexError, shoal.ShoalError):
        raised = 1
    return [raised, *flat(model.parameters())]


def label(wrap, on):
    return run(wrap, [0, 1, 2, 3], [0, 1, 1 + on, 0])


def token(wrap, on):
    return run(wrap, [0, 1, 4 + on, 3], [0, 1, 1, 0])


test_as_on_one_device = judge(label, token)
