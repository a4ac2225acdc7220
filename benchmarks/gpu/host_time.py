#!/usr/bin/env python3
"""Times what a PyTorch step costs on the host, with a scheduler. No program runs.

utils/python benchmarks/gpu/host_time.py [WORKLOAD ...]

The models have their full depth, which decides the number of ops and tensors, and toy widths.
"""

import os
import statistics
import sys
import time
from typing import Any
from unittest import mock

import shoal
import torch
from shoal import _native, _tools
from shoal._torch.recording.record import Record
from workloads import WORKLOADS, make_step

WARM_UP, CALLS, NEW_LENGTHS = 5, 20, 7


def measure(name: str, skips: bool) -> tuple[float, float, float, int]:
    """Without the compiler, the seconds of the first call, of a later one, and of one at a new
    length; and a call's ops."""
    os.environ["SHOAL_SKIP"] = str(int(skips))
    model, batch, loss_of = WORKLOADS[name](True, is_deep=True)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 100)
    train = make_step(loss_of, "cpu")

    @shoal.parallelize(ranks=1)
    def step(batch: Any) -> Any:
        loss = train(model, optimizer, batch)
        scheduler.step()
        return loss

    compiling, run_tool = [], _tools.run

    def compile(*arguments: Any) -> Any:
        start = time.perf_counter()
        done = run_tool(*arguments)
        compiling.append(time.perf_counter() - start)
        return done

    seconds = []
    with (
        mock.patch.object(_native.Runner, "run", lambda *_: None),
        mock.patch.object(_tools, "run", compile),
    ):
        for _ in range(WARM_UP + CALLS):
            start = time.perf_counter()
            step(batch)
            seconds.append(time.perf_counter() - start)
        with mock.patch.object(
            Record, "append", autospec=True, side_effect=Record.append
        ) as append:
            step(batch)
        first, novel = seconds[0] - sum(compiling[:1]), []
        for cut in range(1, NEW_LENGTHS + 1):
            shorter = {
                key: x[..., :-cut].contiguous() if x.dim() > 1 else x for key, x in batch.items()
            }
            start = time.perf_counter() - sum(compiling)
            step(shorter)
            novel.append(time.perf_counter() - sum(compiling) - start)
    ops = sum(call.args[1].op is not None for call in append.call_args_list)
    return first, statistics.median(seconds[WARM_UP:]), statistics.mean(novel[2:]), ops


if __name__ == "__main__":
    for workload in sys.argv[1:] or WORKLOADS:
        first, running, _, count = measure(workload, skips=False)
        _, skipping, novel, left = measure(workload, skips=True)
        print(
            f"{workload:7} first trace {first:4.1f} s;  a new length {novel:4.1f} s;  "
            f"running {1e3 * running:6.1f} ms, or "
            f"{1e6 * running / count:3.0f} us for each of {count} ops;  "
            + (f"skipping {1e3 * skipping:.2f} ms" if not left else "it does not skip"),
            flush=True,
        )
