"""The steps of corpus/ and cases/, each with the results that XLA gave on one device."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driver import HERE
from tensors import Tensor, assert_close, load


@dataclass(frozen=True)
class Case:
    folder: Path

    def __str__(self) -> str:
        return self.folder.name

    @property
    def facts(self) -> Any:
        return json.loads((self.folder / "case.json").read_text())

    @property
    def step(self) -> Path:
        return self.folder / "step.mlir"

    @property
    def inputs(self) -> list[Tensor]:
        return load(self.folder / "inputs.safetensors", "arg")

    @property
    def flags(self) -> list[object]:
        """The flags that make shoal-run repeat the recorded run."""
        steps = self.facts.get("steps", 1)
        data = ["--steps", steps, "--data", self.folder / "data.safetensors"] if steps > 1 else []
        return ["--inputs", self.folder / "inputs.safetensors", *data]

    def assert_matches(self, results: list[Tensor]) -> None:
        expected = load(self.folder / "expected.safetensors", "result")
        assert_close(results, expected, self.facts["rtol"], self.facts["atol"])


CORPUS = [Case(path.parent) for path in sorted(HERE.glob("corpus/*/case.json"))]
FEATURES = [Case(path.parent) for path in sorted(HERE.glob("cases/*/case.json"))]
FAMILIES = [Case(path.parent) for path in sorted(HERE.glob("operations/*/case.json"))]
BY_NAME = {str(case): case for case in CORPUS + FEATURES}
