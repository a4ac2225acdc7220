"""The benchmarks' sizes, first weights and batches, which are the same for every system."""

import math
import sys
import time
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

RANKS = 2
LEARNING_RATE, WEIGHT_DECAY, MOMENTUM = 1e-4, 0.01, 0.9


class Decoder(NamedTuple):
    vocabulary: int
    width: int
    hidden: int
    heads: int
    layers: int
    rows: int
    tokens: int


GPT2 = Decoder(50257, 768, 3072, heads=12, layers=12, rows=4, tokens=128)
GPT2_POSITIONS = 1024
LONG_GPT2 = GPT2._replace(rows=2, tokens=GPT2_POSITIONS)
FULL_GPT2 = GPT2._replace(rows=8, tokens=512)
LLAMA = Decoder(8192, 512, 1408, heads=8, layers=6, rows=8, tokens=256)
RESNET_ROWS, RESNET_PIXELS, RESNET_CLASSES = 16, 224, 1000
# The features and stride of each block.
RESNET_BLOCKS = [(64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1)]
SMALL_ROWS, SMALL_WIDTH, SMALL_LAYERS = 64, 64, 100

TITLES = {
    "gpt2": "GPT-2 124M",
    "gpt2-long": "GPT-2 124M at 1,024 tokens",
    "gpt2-full": "GPT-2 124M at 8 x 512 tokens",
    "llama": "Llama in bf16",
    "resnet": "ResNet-18",
    "small": "400 small tensors",
}


def first_weight(name: str, shape: tuple[int, ...]) -> Any:
    """In PyTorch's layout."""
    if len(shape) == 1:
        return np.full(shape, name.endswith("weight"), np.float32)
    random = np.random.default_rng(zlib.crc32(name.encode()))
    weight = random.standard_normal(shape, np.float32)
    weight *= 0.02 if len(shape) == 2 else math.sqrt(2 / math.prod(shape[1:]))
    return weight


def make_batch(workload: str) -> tuple[Any, Any]:
    random = np.random.default_rng(0)
    decoders = {"gpt2": GPT2, "gpt2-long": LONG_GPT2, "gpt2-full": FULL_GPT2, "llama": LLAMA}
    if sizes := decoders.get(workload):
        text = random.integers(sizes.vocabulary, size=(sizes.rows, sizes.tokens + 1))
        return text[:, :-1].copy(), text[:, 1:].copy()
    is_small = workload == "small"
    shape = (SMALL_ROWS, SMALL_WIDTH) if is_small else (RESNET_ROWS, 3, *[RESNET_PIXELS] * 2)
    labels = random.integers(SMALL_WIDTH if is_small else RESNET_CLASSES, size=shape[0])
    return random.standard_normal(shape, np.float32), labels


def serve(step: Callable[[], float]) -> None:
    """For each count on standard input, runs so many steps, and prints their time and last loss."""
    for line in sys.stdin:
        start = time.perf_counter()
        losses = [step() for _ in range(int(line))]
        print("measured", (time.perf_counter() - start) / len(losses), losses[-1], flush=True)
