"""One process of a system that runs the PyTorch step. compare.py starts it."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
import workloads
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from torch_models import make_model
from workloads import GPT2, LEARNING_RATE, RANKS


def train_step(model: nn.Module, optimizer: Any, x: Tensor, y: Tensor) -> Tensor:
    loss = model(x, y)
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def distribute(model: Any, mode: str) -> Any:
    if mode == "checkpointed":
        for block in model.blocks:
            block.forward = functools.partial(checkpoint, block.forward, use_reentrant=False)
    if mode in ("fsdp2", "checkpointed"):
        from torch.distributed.fsdp import fully_shard

        mesh = dist.init_device_mesh("cpu", (RANKS,))
        for module in (*model.blocks, model):
            fully_shard(module, mesh=mesh)
        return model
    model = nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True)
    return torch.compile(model) if mode == "compile" else model


def make_step(workload: str, system: str, rank: int, ranks: int) -> Callable[[], float]:
    family, mode = system.split("-")[:2]
    model, step = make_model(workload), train_step
    x, y = (torch.from_numpy(each).chunk(ranks)[rank] for each in workloads.make_batch(workload))
    if family == "shoal":
        import shoal

        pairs = (each.split("=") for each in system.split("-")[3:])
        options: Any = {name: int(value) if value.isdigit() else value for name, value in pairs}
        step = shoal.parallelize(train_step, ranks=RANKS, strategy=mode, **options)
    elif workload == "resnet":
        # PyTorch's faster layout for convolutions. FSDP2 cannot shard such weights.
        x = x.contiguous(memory_format=torch.channels_last)
        model = (
            model
            if mode in ("fsdp2", "checkpointed")
            else model.to(memory_format=torch.channels_last)
        )
    model = distribute(model, mode) if ranks > 1 else model
    if workload == "resnet":
        optimizer = torch.optim.SGD(model.parameters(), 100 * LEARNING_RATE, workloads.MOMENTUM)
    else:
        decay = workloads.WEIGHT_DECAY
        optimizer = torch.optim.AdamW(
            model.parameters(), LEARNING_RATE, weight_decay=decay, fused=True
        )
    return lambda: step(model, optimizer, x, y).item()


def make_matmuls() -> Callable[[], float]:
    """The three products of each of GPT-2's linear layers, into buffers that are made before."""
    rows, width, hidden = GPT2.rows * GPT2.tokens // RANKS, GPT2.width, GPT2.hidden
    sizes = [(width, 3 * width), (width, width), (width, hidden), (hidden, width)] * GPT2.layers
    layers = [
        {"w": torch.ones(n, k), "dw": torch.ones(n, k), "y": torch.ones(rows, n)}
        | {"x": torch.ones(rows, k), "dx": torch.ones(rows, k)}
        for k, n in [*sizes, (width, GPT2.vocabulary)]
    ]

    def step() -> float:
        for layer in layers:
            torch.mm(layer["x"], layer["w"].T, out=layer["y"])
        for layer in layers[::-1]:
            torch.mm(layer["y"], layer["w"], out=layer["dx"])
            torch.mm(layer["y"].T, layer["x"], out=layer["dw"])
        return float("nan")

    return step


def main() -> None:
    workload, system, store = sys.argv[1:4]
    rank, ranks = map(int, sys.argv[4:])
    torch.set_num_threads(RANKS if system == "torch-threads" else 1)
    if system == "torch-matmuls":
        return workloads.serve(make_matmuls())
    if ranks > 1:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=ranks)
    workloads.serve(make_step(workload, system, rank, ranks))


if __name__ == "__main__":
    main()
