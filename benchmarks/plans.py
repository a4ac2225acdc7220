"""Measure how planning scales, and how well plans predict a run's memory and time."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parents[1] / "build/bin"
MIB = 2**20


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
            sys.exit(f"failed: {' '.join(command)}")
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
        print_heading("Strategy, 2 ranks", "Peak of a rank", "Predicted step", "Measured step")
        runs = {name: measure(step, 2, name, *flags) for name in ("ddp", "zero1", "fsdp", "auto")}
        budget = (peak_of(runs["fsdp"]) + peak_of(runs["zero1"])) // 2
        tight = measure(step, 2, "auto", *flags, "--memory-budget", budget)
    for name, run in (runs | {f"auto, {budget / MIB:,.0f} MiB": tight}).items():
        predicted = run.report["predicted_step_seconds"]
        measured = statistics.median(run.report["step_seconds"][1:])
        print_row(name, f"{peak_of(run) / MIB:,.0f} MiB", f"{predicted:.2f} s", f"{measured:.2f} s")


def main() -> None:
    parts = {part.__name__: part for part in (planning, memory, times)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where make_steps.py wrote the steps")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name, part in parts.items():
        if options.only in (None, name):
            part(options.folder)


if __name__ == "__main__":
    main()
