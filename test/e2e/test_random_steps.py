"""Random steps on random meshes, strategies and pins give what numpy does.

For a long run: SHOAL_SEEDS=1000:3000 utils/venv pytest test/e2e/test_random_steps.py
"""

import os

import numpy as np
import pytest
from driver import Shoal
from random_steps import RandomStep

SEEDS = range(*map(int, os.environ.get("SHOAL_SEEDS", "0:60").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_step(shoal: Shoal, seed: int) -> None:
    step = RandomStep(seed)
    run = shoal.run(
        shoal.text_file(step.text), "--inputs", shoal.tensor_file(step.inputs), *step.flags
    )
    for result, expected in zip(run.results, step.expected, strict=True):
        np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-4, equal_nan=False)
