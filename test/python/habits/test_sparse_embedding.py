"""One rank's rows hold only the padding index, so its sparse gradient is empty."""

import torch
from harness import batches, flat, judge, train
from torch import nn


def run(wrap, on, optimizer_type, **options):
    torch.manual_seed(0)
    model = nn.Embedding(5, 2, padding_idx=0 if on else None, **options)
    optimizer, step = optimizer_type(list(model.parameters()), 0.1), wrap(train)
    for _, y in batches(2, rows=6):
        step(model, optimizer, torch.tensor([0, 0, 1, 3, 3, 4]), y)
    return flat(model.parameters())


def dense_with_max_norm(wrap, on):
    return run(wrap, on, torch.optim.SGD, max_norm=0.7)


def sparse_with_sgd(wrap, on):
    return run(wrap, on, torch.optim.SGD, sparse=True)


def sparse_with_sparse_adam(wrap, on):
    return run(wrap, on, torch.optim.SparseAdam, sparse=True)


test_as_on_one_device = judge(dense_with_max_norm, sparse_with_sgd, sparse_with_sparse_adam)
