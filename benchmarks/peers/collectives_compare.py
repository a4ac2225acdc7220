"""Times collectives on 2 ranks: Shoal's threads, Open MPI's shared memory, and Gloo, in turn.

utils/python benchmarks/peers/collectives_compare.py
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
KINDS = ("all_reduce", "all_gather", "reduce_scatter")
SIZES = [4096 * 4**power for power in range(9)]
REPEATS = [max(3, min(200, (64 << 20) // size)) for size in SIZES]


def time_gloo(rank: int, store: str) -> None:
    import torch
    import torch.distributed as dist

    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    for size, repeats in zip(SIZES, REPEATS, strict=True):
        whole, piece = torch.zeros(size // 4), torch.zeros(size // 8)
        for call, tensors in [
            (dist.all_reduce, [whole]),
            (dist.all_gather_into_tensor, [whole, piece]),
            (dist.reduce_scatter_tensor, [piece, whole]),
        ]:
            call(*tensors)
            start = time.perf_counter()
            for _ in range(repeats):
                call(*tensors)
            if rank == 0:
                print("measured", (time.perf_counter() - start) / repeats)


def output_of(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def take_turn(folder: Path) -> dict[str, list[float]]:
    """Each system's seconds, by size and then by kind."""
    table = output_of(HERE.parents[1] / "build/bin/shoal-bench", "collectives", "--ranks=2")
    counts = [number for pair in zip(SIZES, REPEATS, strict=True) for number in pair]
    mpirun = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "btl",
        "self,vader",
        "-n",
        "2",
    ]
    mpi = output_of(*mpirun, folder / "mpi", *counts)
    store = folder / f"store-{time.monotonic_ns()}"
    command = [sys.executable, __file__, f"--gloo-store={store}"]
    with subprocess.Popen([*command, "--gloo-rank=1"], stdout=subprocess.DEVNULL):
        gloo = output_of(*command, "--gloo-rank=0")
    return {
        "Shoal": [float(number) / 1e3 for number in re.findall(r"(\S+) ms", table)],
        "Open MPI": list(map(float, re.findall(r"measured (\S+)", mpi))),
        "Gloo": list(map(float, re.findall(r"measured (\S+)", gloo))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--gloo-store", help=argparse.SUPPRESS)
    parser.add_argument("--gloo-rank", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.gloo_store:
        return time_gloo(options.gloo_rank, options.gloo_store)

    with tempfile.TemporaryDirectory() as folder:
        output_of("mpicc", "-O2", HERE / "mpi_collectives.c", "-o", Path(folder, "mpi"))
        turns = [take_turn(Path(folder)) for _ in range(options.turns)]
    print(f"{'':26}", *(f"{name + ' ms':>12}" for name in turns[0]), " times as fast, and range")
    medians = []
    for at, (size, kind) in enumerate((size, kind) for size in SIZES for kind in KINDS):
        times = [1e3 * statistics.median(turn[name][at] for turn in turns) for name in turns[0]]
        ratios = [min(turn["Open MPI"][at], turn["Gloo"][at]) / turn["Shoal"][at] for turn in turns]
        medians.append(statistics.median(ratios))
        spread = f" {medians[-1]:.2f} ({min(ratios):.2f}-{max(ratios):.2f})"
        print(f"{kind:15}{size >> 10:7} KiB", *(f"{each:12.4g}" for each in times), spread)
    print(f"geometric mean {statistics.geometric_mean(medians):.2f}, least {min(medians):.2f}")


if __name__ == "__main__":
    main()
