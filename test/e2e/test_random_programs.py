"""Fusion, index arithmetic and the reuse of buffers, on programs that nobody chose."""

import os

import pytest
from driver import Shoal
from programs import Program
from tensors import assert_close

COUNT = int(os.environ.get("SHOAL_RANDOM_PROGRAMS", "24"))


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_random_program_agrees_with_numpy(shoal: Shoal, seed: int) -> None:
    program = Program(seed, length=8 + seed % 24)
    state = ",".join(f"{i}:{i}" for i in range(Program.STATE))
    flags = ["--inputs", shoal.tensor_file(program.inputs), "--state", state, "--steps", 2]
    run = shoal.run(shoal.text_file(program.text), *flags, "--threads", 1 + seed % 3)
    assert_close(run.results, program.evaluate(steps=2), rtol=0, atol=0)
