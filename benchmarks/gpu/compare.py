#!/usr/bin/env python3
"""Time bf16-autocast, clipped AdamW steps on one GPU: Shoal against PyTorch, eager and compiled.

All runs start together and set up side by side; each then has the GPU to itself.
`shoal` gets a model and batch on the GPU, and `shoal-host` gets them on the CPU.
"""

import argparse
import collections
import fcntl
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SYSTEMS = ["eager", "compile", "shoal", "shoal-host"]
WARM_UP, STEPS, PROFILED = 4, 8, 2
KINDS = {
    "attention": ("flash", "fmha", "sdpa"),
    "convolution": ("fprop", "dgrad", "wgrad", "conv", "nchw", "nhwc"),
    "matmul": ("nvjet", "gemm", "cutlass", "splitk", "gemv"),
    "copy": ("memcpy", "memset"),
}


def kind_of(kernel: str) -> str:
    name = kernel.lower()
    if name.startswith("triton") or "at::native" in name:
        return "other"
    return next(
        (kind for kind, words in KINDS.items() if any(word in name for word in words)), "other"
    )


def profile(step: Any) -> dict[str, Any]:
    import torch

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as recorded:
        for _ in range(PROFILED):
            step()
    kernels = sorted(
        (
            (event.device_time_total / 1e3 / PROFILED, event.count // PROFILED, event.key[:110])
            for event in recorded.key_averages()
        ),
        reverse=True,
    )
    kernels = [kernel for kernel in kernels if kernel[0] > 0]
    kinds: dict[str, float] = collections.defaultdict(float)
    for milliseconds, _, name in kernels:
        kinds[kind_of(name)] += milliseconds
    return {
        "kinds": kinds,
        "launches": sum(count for _, count, _ in kernels),
        "kernels": kernels[:60],
    }


def measure(workload: str, system: str, options: argparse.Namespace) -> None:
    import torch
    from workloads import WORKLOADS, make_step

    torch.manual_seed(0)
    torch.set_num_threads(2)
    torch.backends.cudnn.benchmark = True
    model, batch, loss_of = WORKLOADS[workload](options.tiny)
    device = "cpu" if system == "shoal-host" else "cuda"

    train = make_step(loss_of, device)
    with open(options.folder / "gpu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        model.to(device)
        batch = {name: tensor.to(device) for name, tensor in batch.items()}
        optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=device == "cuda")
        run: Any = train
        if system == "compile":
            model.compile()
        elif system != "eager":
            import shoal

            run = shoal.parallelize(train, backend="nccl")
        losses, seconds = [], []
        for _ in range(WARM_UP + STEPS):
            start = time.perf_counter()
            losses.append(run(model, optimizer, batch).item())
            seconds.append(time.perf_counter() - start)
        result = {
            "ms": 1e3 * statistics.median(seconds[WARM_UP:]),
            "first_call_s": seconds[0],
            "losses": losses,
        }
        result["gib"] = (
            run.plan().peak_bytes
            if system.startswith("shoal")
            else torch.cuda.max_memory_allocated()
        ) / 2**30
        if torch.cuda.is_available():
            free, total = torch.cuda.mem_get_info()
            result |= {
                "gib_on_device": (total - free) / 2**30,
                **profile(lambda: run(model, optimizer, batch).item()),
            }
        (options.folder / f"{workload}-{system}.json").write_text(json.dumps(result))
        if options.export and system.startswith("shoal"):
            run.export(options.export / f"{workload}.mlir")
        # The lock must outlast this process's device memory.
        sys.stdout.flush()
        os._exit(0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", default="gpt2,llama,bert,resnet")
    parser.add_argument(
        "--systems", default="eager,compile,shoal", help=f"some of {', '.join(SYSTEMS)}"
    )
    parser.add_argument("--json", type=Path, help="all figures, with each run's slowest kernels")
    parser.add_argument("--export", type=Path, help="a folder for the steps as StableHLO")
    parser.add_argument("--tiny", action="store_true", help="toy sizes, to try the script")
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder:
        measure(options.workloads, options.systems, options)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        runs = {
            (workload, system): subprocess.Popen(
                [
                    sys.executable,
                    *sys.argv,
                    "--workloads",
                    workload,
                    "--systems",
                    system,
                    "--folder",
                    folder,
                ],
                stdout=subprocess.DEVNULL,
                stderr=Path(folder, f"{workload}-{system}.log").open("w"),  # noqa: SIM115
            )
            for workload in options.workloads.split(",")
            for system in options.systems.split(",")
        }
        for (workload, system), process in runs.items():
            name, status = f"{workload}-{system}", process.wait()
            log = Path(folder, f"{name}.log").read_text()
            if status:
                print(f"{name:20} failed: {log[-700:]}", flush=True)
                continue
            result = results[name] = json.loads(Path(folder, f"{name}.json").read_text()) | {
                "log": log[-2000:]
            }
            kinds = ", ".join(
                f"{kind} {ms:.1f}" for kind, ms in sorted(result.get("kinds", {}).items())
            )
            print(
                f"{name:20} {result['ms']:8.1f} ms {result['gib']:5.1f} GiB  "
                f"first call {result['first_call_s']:5.1f} s  "
                f"loss {result['losses'][0]:.4f} to {result['losses'][-1]:.4f}  ({kinds})",
                flush=True,
            )
            if options.json:
                options.json.write_text(json.dumps(results, indent=1))
    return int(len(results) < len(runs))


if __name__ == "__main__":
    sys.exit(main())
