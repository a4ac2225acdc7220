"""Times Shoal's Winograd and depthwise convolutions beside oneDNN's, as PyTorch calls them.

utils/python benchmarks/peers/convolutions.py

Each is a forward pass and both gradients, in f32 on one thread. oneDNN gets its better layout.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import shoal
import torch
from torch import Tensor

ROWS, TURNS = 8, 9
# Channels, pixels, window and groups: ResNet-18's, MobileNetV2's and ConvNeXt-T's.
SHAPES = [(64, 56, 3, 1), (128, 28, 3, 1), (256, 14, 3, 1), (512, 7, 3, 1)]
SHAPES += [(144, 56, 3, 144), (384, 14, 3, 384), (96, 56, 7, 96), (384, 14, 7, 384)]


def passes(x: Tensor, weight: Tensor, slopes: Tensor, groups: int) -> Any:
    given = [each.detach().requires_grad_() for each in (x, weight)]
    y = torch.conv2d(*given, padding=weight.shape[-1] // 2, groups=groups)
    return y.detach(), *torch.autograd.grad(y, given, slopes)


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main() -> None:
    torch.set_num_threads(1)
    for channels, pixels, window, groups in SHAPES:
        x, slopes = torch.randn(2, ROWS, channels, pixels, pixels)
        plain = [x, torch.randn(channels, channels // groups, window, window), slopes]
        layouts = plain, [each.contiguous(memory_format=torch.channels_last) for each in plain]
        systems = shoal.parallelize(passes, ranks=1), passes
        turns = [
            [min(seconds(system, *given, groups) for given in layouts) for system in systems]
            for _ in range(TURNS + 3)
        ]
        ours, theirs = map(statistics.median, zip(*turns[3:], strict=True))
        print(
            f"{channels:4} x {pixels:2} x {pixels:2}, window {window}, {groups:3} groups: "
            f"Shoal {1e3 * ours:5.1f} ms, oneDNN {1e3 * theirs:5.1f} ms, {theirs / ours:.2f} times"
        )


if __name__ == "__main__":
    main()
