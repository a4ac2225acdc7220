"""Kills, stops and restarts random ranks of an MPI job: soak.py FAULTS [SEED]."""

import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from driver import TOOLS, Shoal, succeed
from processes import mpi_process, mpirun, start
from tensors import assert_same_bits

RANKS = 3
FAULTS = [signal.SIGKILL] * 6 + [signal.SIGTERM, signal.SIGUSR1, signal.SIGINT, signal.SIGSTOP]
# Chaotic, so that a step that is lost or done twice changes every weight.
STEP = """
func.func @main(%w: tensor<64x512xf32>, %x: tensor<7x64xf32>) -> tensor<64x512xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<7x64xf32>, tensor<64x512xf32>) -> tensor<7x512xf32>
  %g = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0]
    : (tensor<7x64xf32>, tensor<7x512xf32>) -> tensor<64x512xf32>
  %c = stablehlo.constant dense<5.0> : tensor<64x512xf32>
  %s = stablehlo.multiply %w, %c : tensor<64x512xf32>
  %t = stablehlo.add %s, %g : tensor<64x512xf32>
  %n = stablehlo.sine %t : tensor<64x512xf32>
  return %n : tensor<64x512xf32>
}
"""


def verified_step(folder: Path) -> int:
    [step] = re.findall(r"step (\d+) is whole", succeed(TOOLS / "shoal-ckpt", "verify", folder))
    return int(step)


def soak(shoal: Shoal, faults: int, seed: int) -> str:
    """No checkpoint may be lost, and the last must lead to the weights of an undisturbed run."""
    chance, step, folder = random.Random(seed), shoal.text_file(STEP), shoal.path("checkpoint")
    flags = ["--ranks", RANKS, "--strategy", "fsdp", "--random-inputs", seed]
    shoal.run(step, *flags, "--save", folder)
    launcher = [*mpirun(), "--mca", "odls_base_sigkill_timeout", 0, "-n", RANKS]
    job = [TOOLS / "shoal-run", step, *flags, "--backend", "mpi", "--steps", 10**9]
    job += ["--resume", folder, "--save", folder, "--save-every", 1]
    kept, dealt = 1, Counter[str]()
    for _ in range(faults):
        fault = chance.choice(FAULTS)
        patience = ["--timeout", 2] if fault == signal.SIGSTOP else []
        with start(shoal.folder / "log", *launcher, *job, *patience) as running:
            running.wait_for_first_step()
            time.sleep(chance.uniform(0, 0.05))
            seen = verified_step(folder)
            os.kill(mpi_process(running, chance.randrange(RANKS)), fault)
            assert running.finish() != 0, running.printed
            promised = [int(each) for each in re.findall(r"saved step (\d+)", running.printed)]
        assert bool(promised) == (fault not in (signal.SIGKILL, signal.SIGSTOP)), running.printed
        kept, least = verified_step(folder), max(kept, seen, *promised)
        assert kept >= least, f"step {least} was saved, but {fault.name} left step {kept}"
        dealt[fault.name] += 1
    resumed = shoal.run(step, *flags, "--resume", folder).results
    assert_same_bits(resumed, shoal.run(step, *flags, "--steps", kept + 1).results)
    return f"{kept + 1} steps through {dict(dealt)} end on the bits of an undisturbed run"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(soak(Shoal(Path(scratch)), int(sys.argv[1]), int([*sys.argv, 0][2])))
