"""Measure how planning scales, and how well plans predict a run's memory and time."""

import argparse
import contextlib
import itertools
import json
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parents[1] / "build/bin"
MIB = 2**20
BUDGETS = 1235, 1050, 950
STRATEGIES, MESHES = ("ddp", "zero1", "fsdp"), ("4", "data=2,model=2", "model=4")


@dataclass(frozen=True)
class Measurement:
    report: dict[str, Any]
    resident_bytes: int

    @property
    def collectives(self) -> int:
        return sum(entry["count"] for entry in self.report["collectives"])


def measure(step: Path, ranks: int, strategy: str, *flags: object) -> Measurement:
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        words = [TOOLS / "shoal-run", step, "--ranks", ranks, "--strategy", strategy, *flags]
        command = [*map(str, words), "--report", report.name]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise subprocess.CalledProcessError(status, command)
        return Measurement(json.loads(Path(report.name).read_text()), usage.ru_maxrss * 1024)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def planning(folder: Path) -> None:
    print_heading("Step", "Ranks", "Planned in", "Using", "Kernels", "Peak of a rank")
    for name, ranks in ("gpt_depth_12", 4), ("gpt_depth_120", 4), ("llama_70b", 1024):
        run = measure(folder / f"{name}.mlir", ranks, "fsdp", "--compile-only")
        figures = run.report
        sizes = [f"{size / MIB:,.0f} MiB" for size in (run.resident_bytes, peak_of(run))]
        seconds = f"{figures['compile_seconds']:.1f} s"
        print_row(f"`{name}`", ranks, seconds, sizes[0], figures["kernels"], sizes[1])


def peak_of(run: Measurement) -> int:
    return int(run.report["peak_bytes_per_rank"])


def memory(folder: Path) -> None:
    ranks = 4
    print_heading("Strategy", "Collectives", "Planned peak, 4 ranks", "Resident in the process")
    for strategy in "ddp", "zero1", "fsdp":
        run = measure(folder / "gpt2_124m.mlir", ranks, strategy, "--random-inputs", 0)
        planned = f"4 x {peak_of(run) / MIB:,.0f} = {ranks * peak_of(run) / MIB:,.0f} MiB"
        print_row(f"`{strategy}`", run.collectives, planned, f"{run.resident_bytes / MIB:,.0f} MiB")


def times(folder: Path) -> None:
    step = folder / "gpt2_124m.mlir"
    with tempfile.NamedTemporaryFile(suffix=".json") as profile:
        subprocess.run([TOOLS / "shoal-bench", "profile", profile.name], check=True)
        flags: list[object] = ["--machine", profile.name, "--random-inputs", 0, "--steps", 5]
        print_heading("2 ranks", "Planned peak", "Resident", "Predicted step", "Measured step")
        # What the process takes by itself.
        tiny = measure(folder / "gpt_depth_12.mlir", 2, "fsdp", *flags)
        idle_bytes = tiny.resident_bytes - 2 * peak_of(tiny)
        plans = ["ddp", "zero1", "fsdp", "auto", "fsdp --micro-batches 2", "zero1 --reproducible 4"]
        plans += ["ddp --mesh model=2", *(f"auto --memory-budget {size}MiB" for size in BUDGETS)]
        for plan in plans:
            run = measure(step, 2, plan.split()[0], *plan.split()[1:], *flags)
            taken = (run.resident_bytes - idle_bytes) / 2
            predicted = run.report["predicted_step_seconds"]
            measured = statistics.median(run.report["step_seconds"][1:])
            sizes = (f"{size / MIB:,.0f} MiB" for size in (peak_of(run), taken))
            print_row(f"`{plan}`", *sizes, f"{predicted:.2f} s", f"{measured:.2f} s")


def search(_: Path) -> None:
    """`auto` beside each plan that flags can force, which `auto` too may then recompute in."""
    step = TOOLS.parents[1] / "test/e2e/corpus/gpt_tiny/step.mlir"
    print_heading("Machine", "Budget", "`auto`", "The best of all", "Plans")
    for machine in ("cpu", "h100"):
        flags: list[object] = ["--machine", machine, "--compile-only"]
        most = peak_of(measure(step, 4, "ddp", *flags))
        for share in (1.0, 0.6, 0.45):
            budget: list[object] = ["--memory-budget", int(share * most)]
            seconds = []
            for strategy, mesh, count in itertools.product(STRATEGIES, MESHES, (1, 2)):
                with tempfile.NamedTemporaryFile("w", suffix=".mlir") as forced:
                    mark = f'{{shoal.strategy = "{strategy}", tf.aliasing'
                    print(step.read_text().replace("{tf.aliasing", mark), file=forced, flush=True)
                    more = [*flags, *budget, "--mesh", mesh, "--micro-batches", count]
                    with contextlib.suppress(subprocess.CalledProcessError):
                        seconds.append(predict(Path(forced.name), *more))
            chosen, best = predict(step, *flags, *budget), min(seconds)
            times = (f"{1e3 * each:.3f} ms" for each in (chosen, best))
            print_row(machine, f"{share:.0%} of `ddp`", *times, len(seconds))


def predict(step: Path, *flags: object) -> float:
    return float(measure(step, 4, "auto", *flags).report["predicted_step_seconds"])


def main() -> None:
    parts = {part.__name__: part for part in (planning, memory, times, search)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where make_steps.py wrote the steps")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name, part in parts.items():
        if options.only in (None, name):
            part(options.folder)


if __name__ == "__main__":
    main()
