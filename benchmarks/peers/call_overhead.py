"""Prints the share of a Python call on GPT-2 that is spent outside the step that shoal-run runs.

utils/python benchmarks/peers/call_overhead.py
"""

import statistics
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import jax_worker
import torch_worker
from shoal import _native

WARM_UP_STEPS, STEPS = 3, 7


def seconds_of(work: Callable[..., Any], *args: Any) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def report(name: str, call: Callable[[], float]) -> None:
    inside: list[float] = []
    native = _native.Runner.run
    with mock.patch.object(_native.Runner, "run", lambda *a: inside.append(seconds_of(native, *a))):
        whole = [seconds_of(call) for _ in range(WARM_UP_STEPS + STEPS)]
    pairs = list(zip(whole, inside, strict=True))[WARM_UP_STEPS:]
    extra = statistics.median(total - step for total, step in pairs)
    print(f"{name}: {1e3 * extra:.1f} ms, or {extra / statistics.median(whole):.2%} of a call")


if __name__ == "__main__":
    report("PyTorch", torch_worker.make_step("gpt2", "shoal-fsdp", rank=0, ranks=1))
    report("JAX", jax_worker.make_step("gpt2", "shoal-fsdp"))
