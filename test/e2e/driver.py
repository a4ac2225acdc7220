"""Run Shoal's tools as a user does: through their command lines and files."""

import itertools
import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tensors import Tensor, load, save

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TOOLS = Path(os.environ.get("SHOAL_TOOLS", ROOT / "build/bin"))
DOUBLE = TOOLS.parent / "lib/libShoalCudaOnDouble.so"
# With NaN in all padding and unused memory, a result that reads any of it is wrong for sure.
ENVIRONMENT = os.environ | {"SHOAL_POISON": "1"}
HANG_SECONDS = int(os.environ.get("SHOAL_HANG_SECONDS", "300"))

Report = dict[str, Any]


class Layout(NamedTuple):
    ranks: int
    strategy: str = "default"
    mesh: str | None = None

    def __str__(self) -> str:
        return f"{self.strategy}-{self.mesh or self.ranks}"

    @property
    def flags(self) -> list[str]:
        mesh = ["--mesh", self.mesh] if self.mesh else []
        return ["--ranks", str(self.ranks), "--strategy", self.strategy, *mesh]


@dataclass(frozen=True)
class Run:
    results: list[Tensor]
    report: Report
    printed: str


def step_file(name: str) -> Path:
    return HERE / "steps" / f"{name}.mlir"


def collectives(report: Report, *kinds: str) -> list[dict[str, Any]]:
    return [entry for entry in report["collectives"] if entry["kind"] in kinds]


def moved_bytes(report: Report, *kinds: str) -> int:
    """The whole-buffer bytes that one step passes through collectives of these kinds."""
    return sum(entry["bytes"] * entry["count"] for entry in collectives(report, *kinds))


def launch(*words: object) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in words]
    # pytest shows this when the test fails.
    print("$", shlex.join(command))
    return subprocess.run(
        command,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=HANG_SECONDS,
    )


def succeed(*words: object) -> str:
    done = launch(*words)
    assert done.returncode == 0, f"status {done.returncode}\n{done.stderr[:3000]}"
    return done.stdout


class Shoal:
    """The tools, with a folder for their files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count()

    def path(self, suffix: str) -> Path:
        return self.folder / f"{next(self._numbers)}.{suffix}"

    def text_file(self, text: str) -> Path:
        path = self.path("mlir")
        path.write_text(text)
        return path

    def tensor_file(self, tensors: Sequence[Tensor], first: int = 0) -> Path:
        return save(self.path("safetensors"), "arg", dict(enumerate(tensors, first)))

    def run(self, step: Path, *flags: object) -> Run:
        outputs, report = self.path("safetensors"), self.path("json")
        files = ["--outputs", outputs, "--report", report]
        printed = succeed(TOOLS / "shoal-run", step, *flags, *files)
        return Run(load(outputs, "result"), json.loads(report.read_text()), printed)

    def plan(self, step: Path, *flags: object) -> Report:
        path = self.path("json")
        succeed(TOOLS / "shoal-run", step, *flags, "--compile-only", "--report", path)
        report: Report = json.loads(path.read_text())
        return report

    def least_peak(self, step: Path, *flags: object) -> int:
        message = self.error(step, *flags, "--compile-only", "--memory-budget", 1)
        return int(re.findall(r"the least is .* \((\d+) bytes\)", message)[0])

    def opt(self, step: Path, *flags: object) -> str:
        return succeed(TOOLS / "shoal-opt", step, *flags)

    def parallelize(self, step: Path, layout: Layout) -> str:
        options = f"ranks={layout.ranks} strategy={layout.strategy}"
        return self.opt(step, f"--shoal-parallelize={options}")

    def error(self, *words: object, tool: str = "shoal-run") -> str:
        """What the tool says as it refuses, which it must do with one error and status 1."""
        done = launch(TOOLS / tool, *words)
        assert done.returncode == 1, f"status {done.returncode}\n{done.stderr[:3000]}"
        assert done.stderr.count("error:") == 1, done.stderr[:3000]
        return done.stderr
