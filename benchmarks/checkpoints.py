#!/usr/bin/env python3
"""Time saving and resharding a checkpoint against cp and sync on the same bytes."""

import argparse
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1] / "build/bin"
TENSOR, TENSOR_MIB = "tensor<2048x2048xf32>", 16


def write_step(path: Path, tensors: int) -> None:
    numbers = range(tensors)
    arguments = ", ".join(f"%a{n}: {TENSOR} {{tf.aliasing_output = {n} : i32}}" for n in numbers)
    types = ", ".join([TENSOR] * tensors)
    body = "".join(f"  %r{n} = stablehlo.negate %a{n} : {TENSOR}\n" for n in numbers)
    results = ", ".join(f"%r{n}" for n in numbers)
    path.write_text(
        f"func.func @main({arguments}) -> ({types}) {{\n{body}  return {results} : {types}\n}}\n"
    )


def seconds_of(*commands: list[object]) -> float:
    start = time.perf_counter()
    for command in commands:
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return time.perf_counter() - start


def seconds_to_save(step: Path, folder: Path) -> float:
    """From the line that ends the step to the line that says the checkpoint is on the disk."""
    flags = ["--ranks", "4", "--strategy", "fsdp", "--random-inputs", "1", "--save", str(folder)]
    command = [str(TOOLS / "shoal-run"), str(step), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout
        moments = [time.perf_counter() for line in run.stdout if re.match("step|saved", line)]
    if run.returncode:
        raise SystemExit("shoal-run failed")
    return moments[1] - moments[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", help="a folder on the disk to measure")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        step, source, out = (Path(scratch, name) for name in ("step.mlir", "source", "out"))
        write_step(step, options.mebibytes // TENSOR_MIB)
        seconds_to_save(step, source)
        copy: list[object] = ["cp", "-r", "--reflink=never", source, out]
        reshard: list[object] = [TOOLS / "shoal-ckpt", "reshard", source, out]
        tasks: dict[str, Callable[[], float]] = {
            "cp and sync": lambda: seconds_of(copy, ["sync", "--file-system", out]),
            "save from 4 ranks": lambda: seconds_to_save(step, out),
            "reshard to 3 ranks": lambda: seconds_of([*reshard, "--dp", 3]),
            "reshard to 2 x 2, by columns": lambda: seconds_of(
                [*reshard, "--dp", 2, "--tp", 2, "--tp-dim", "arg=1"]
            ),
        }
        times: dict[str, list[float]] = {name: [] for name in tasks}
        for _ in range(options.rounds):
            for name, task in tasks.items():
                times[name].append(task())
                shutil.rmtree(out)
                seconds_of(["sync", "--file-system", scratch])

    baseline = statistics.median(times["cp and sync"])
    for name, seconds in times.items():
        median, spread = statistics.median(seconds), f"{min(seconds):.2f} to {max(seconds):.2f}"
        print(f"{name:30}{median:6.2f} s ({spread}){baseline / median:6.0%} of cp's speed")


if __name__ == "__main__":
    main()
