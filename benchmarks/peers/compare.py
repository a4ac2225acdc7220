"""Times Shoal beside PyTorch and JAX on two cores: utils/python benchmarks/peers/compare.py

Shoal and each peer take steps in turn, so that both meet the same noise, and each turn gives one
ratio. All start from the same weights and batch, and must reach the same loss.
"""

import argparse
import contextlib
import json
import math
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from workloads import RANKS, TITLES

HERE = Path(__file__).parent
SHOALS = ["shoal-auto-torch", "shoal-fsdp-torch", "shoal-auto-jax", "shoal-fsdp-jax"]
DATA_PARALLEL = ["torch-ddp", "torch-fsdp2", "torch-compile", "jax-ddp", "jax-fsdp"]
PEERS = [*DATA_PARALLEL, "torch-threads", "torch-matmuls"]
WARM_UP_STEPS = 3
STEPS_A_TURN = {"small": 50}
# bf16 rounds differently everywhere, and DDP's BatchNorm sees only its own half of the batch.
LOSS_TOLERANCE = {"gpt2": 1e-4, "small": 1e-4, "llama": 2e-3, "resnet": 3e-2}


class System:
    """Its processes, which sleep between turns."""

    def __init__(self, workload: str, name: str) -> None:
        self.name, self.peak_bytes, self.compile_seconds = name, 0, math.nan
        self._folder = tempfile.TemporaryDirectory()
        worker = HERE / ("jax_worker.py" if "jax" in name else "torch_worker.py")
        count = RANKS if name.startswith("torch") and name != "torch-threads" else 1
        command = [sys.executable, str(worker), workload, name, f"{self._folder.name}/store"]
        self._processes: list[Any] = [
            subprocess.Popen(
                [*command, str(rank), str(count)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for rank in range(count)
        ]
        warm = threading.Event()
        threading.Thread(target=self._watch_memory, args=(warm,), daemon=True).start()
        _, self.loss = self.take_turn(WARM_UP_STEPS)
        warm.set()

    def take_turn(self, steps: int) -> tuple[float, float]:
        """The seconds of a step, and the last loss."""
        for process in self._processes:
            print(steps, file=process.stdin, flush=True)
        seconds, losses = zip(*map(self._read, self._processes), strict=True)
        return max(seconds), statistics.fmean(losses)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        self._folder.cleanup()

    def _read(self, process: Any) -> tuple[float, float]:
        for line in process.stdout:
            word, *figures = line.split() or [""]
            if word == "compiled":
                self.compile_seconds = float(figures[0])
            elif word == "measured":
                return float(figures[0]), float(figures[1])
        self.close()
        sys.exit(f"{self.name} has failed")

    def _watch_memory(self, warm: threading.Event) -> None:
        """Over start-up and the first steps. Mapped files, such as libraries, do not count."""
        while not warm.wait(0.05):
            with contextlib.suppress(OSError):
                pages = [Path(f"/proc/{each.pid}/status").read_text() for each in self._processes]
                lines = [line.split() for page in pages for line in page.splitlines()]
                held = sum(int(line[1]) for line in lines if line[0] in ("RssAnon:", "RssShmem:"))
                self.peak_bytes = max(self.peak_bytes, held * 1024)


def measure(workload: str, shoals: list[str], peers: list[str], turns: int) -> dict[str, Any]:
    rows: dict[str, Any] = {}

    def start(name: str, stack: contextlib.ExitStack) -> System:
        system = stack.enter_context(contextlib.closing(System(workload, name)))
        figures = {key: getattr(system, key) for key in ("loss", "peak_bytes", "compile_seconds")}
        rows[name] = figures | {"seconds": [], "ratios": {shoal: [] for shoal in shoals}}
        wanted = rows[shoals[0]]["loss"]
        if name != "torch-matmuls" and not math.isclose(
            system.loss, wanted, rel_tol=LOSS_TOLERANCE[workload.partition("-")[0]]
        ):
            sys.exit(
                f"{workload}: {name} reaches a loss of {system.loss}, and {shoals[0]} {wanted}"
            )
        return system

    with contextlib.ExitStack() as outer:
        ours = [start(name, outer) for name in shoals]
        for peer in peers:
            with contextlib.ExitStack() as inner:
                systems = [*ours, start(peer, inner)]
                for _ in range(turns):
                    for system in systems:
                        seconds, _ = system.take_turn(STEPS_A_TURN.get(workload, 1))
                        rows[system.name]["seconds"].append(seconds)
                    for shoal in shoals:
                        rows[peer]["ratios"][shoal].append(seconds / rows[shoal]["seconds"][-1])
    return rows


def spread(values: list[float]) -> str:
    return (
        f"{statistics.median(values):.2f} ({min(values):.2f}-{max(values):.2f})" if values else ""
    )


def show(workload: str, rows: dict[str, Any], shoals: list[str]) -> None:
    print(
        f"\n{TITLES[workload]}. The last columns: how many times as fast Shoal is, and the range."
    )
    headings = "step ms", "peak GiB", "compile s", "loss"
    print(f"{'':17}", *(f"{each:>9}" for each in headings), *(f"{each:>17}" for each in shoals))
    for name, row in rows.items():
        milliseconds = 1e3 * statistics.median(row["seconds"])
        figures = milliseconds, row["peak_bytes"] / 2**30, row["compile_seconds"], row["loss"]
        cells = [" " * 9 if math.isnan(each) else f"{each:9.4g}" for each in figures]
        print(f"{name:17}", *cells, *(f"{spread(each):>17}" for each in row["ratios"].values()))
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--workloads",
        nargs="+",
        choices=TITLES,
        default=[name for name in TITLES if name != "gpt2-full"],
    )
    parser.add_argument(
        "--shoals",
        nargs="+",
        default=SHOALS,
        help="shoal-STRATEGY-jax, or shoal-STRATEGY-torch[-OPTION=VALUE]",
    )
    parser.add_argument(
        "--peers", nargs="+", default=PEERS, help=f"of {PEERS}, torch-checkpointed, or Shoal's"
    )
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--json", type=Path, help="also write all figures here, for chart.py")
    options = parser.parse_args()

    figures = {}
    for workload in options.workloads:
        peers = [peer for peer in options.peers if workload == "gpt2" or peer != "torch-matmuls"]
        figures[workload] = measure(workload, options.shoals, peers, options.turns)
        show(workload, figures[workload], options.shoals)
    if options.json:
        options.json.write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
