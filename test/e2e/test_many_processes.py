"""The MPI back end, and what happens when one of its processes fails."""

import json
import os
import re
import shutil
import signal

import pytest
from driver import TOOLS, Layout, Shoal, launch, succeed
from processes import mpi_process, mpirun, start
from recorded import BY_NAME, CORPUS, Case
from soak import soak
from tensors import Tensor, assert_close, assert_same_bits, load

pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")

RUN = TOOLS / "shoal-run"
ADAM = BY_NAME["mlp_adamw_clip"]
ENDLESS = [RUN, ADAM.step, *ADAM.flags, "--backend", "mpi", "--strategy", "fsdp", "--steps", 10**9]


def run_on(
    shoal: Shoal, processes: int, case: Case, *flags: object, transport: str = "vader"
) -> list[Tensor]:
    outputs = shoal.path("safetensors")
    command = [RUN, case.step, *case.flags, "--backend", "mpi", "--outputs", outputs, *flags]
    assert succeed(*mpirun(transport), "-n", processes, *command).count("plan:") == 1
    return load(outputs, "result")


@pytest.mark.parametrize(("index", "case"), list(enumerate(CORPUS)), ids=str)
def test_corpus(shoal: Shoal, index: int, case: Case) -> None:
    """The cases take turns, so that each count meets each strategy and transport."""
    strategy, transport = ["ddp", "fsdp", "zero1"][index % 3], ["vader", "tcp"][index // 2 % 2]
    results = run_on(shoal, 2 + index % 2, case, "--strategy", strategy, transport=transport)
    case.assert_matches(results)


def test_one_rank_a_process_gives_the_bits_of_threads(shoal: Shoal) -> None:
    flags = ["--steps", 3, *Layout(3, "fsdp").flags]
    threads = shoal.run(ADAM.step, *ADAM.flags, *flags).results
    assert_same_bits(run_on(shoal, 3, ADAM, *flags), threads)


@pytest.mark.parametrize(
    "layout", [["--ranks", 5], ["--mesh", "2x3", "--strategy", "hsdp"]], ids=str
)
def test_a_process_may_hold_several_ranks(shoal: Shoal, layout: list[object]) -> None:
    case = BY_NAME["llama_tiny_bf16"]
    case.assert_matches(run_on(shoal, 2, case, *layout, "--check"))


def test_processes_save_and_resume(shoal: Shoal) -> None:
    folder = shoal.path("checkpoint")
    saving = ["--strategy", "fsdp", "--save", folder, "--save-every", 1]
    run_on(shoal, 2, ADAM, "--ranks", 4, "--steps", 3, *saving)
    resumed = run_on(shoal, 3, ADAM, "--steps", 3, "--resume", folder, *saving)
    straight = shoal.run(ADAM.step, *ADAM.flags, "--steps", 6).results
    assert_close(resumed, straight, rtol=1e-4, atol=1e-6)
    assert "step 6 is whole" in succeed(TOOLS / "shoal-ckpt", "verify", folder)


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        (["--strategy", "ddp"], "process 1: it has another program"),
        (["--steps", 2], "process 1: it has another command line"),
        (["--inputs", "absent.safetensors"], "process 1: absent.safetensors"),
    ],
    ids=["program", "flags", "inputs"],
)
def test_a_process_that_differs_is_one_error(odd: list[object], words: str) -> None:
    done = launch(*mpirun(), "-n", 1, *ENDLESS, ":", "-n", 1, *ENDLESS, *odd)
    assert done.returncode == 1
    assert done.stderr.count("error:") == 1, done.stderr
    assert words in done.stderr


def test_processes_train_apart_only_when_asked() -> None:
    command = [*mpirun(), "-n", 2, RUN, ADAM.step, *ADAM.flags]
    refused = launch(*command)
    assert refused.returncode != 0
    assert "would each train alone" in refused.stderr
    assert succeed(*command, "--backend", "local").count("plan:") == 2


def test_fewer_ranks_than_processes() -> None:
    done = launch(*mpirun(), "-n", 3, *ENDLESS, "--ranks", 2)
    assert done.returncode == 1
    assert "2 ranks, too few for 3 processes" in done.stderr


@pytest.mark.parametrize("transport", ["vader", "tcp"])
def test_a_stalled_rank_ends_the_others(shoal: Shoal, transport: str) -> None:
    with start(shoal.path("log"), *mpirun(transport), "-n", 3, *ENDLESS, "--timeout", 3) as running:
        running.wait_for_first_step()
        os.kill(mpi_process(running, 1), signal.SIGSTOP)
        assert running.finish() == 1
        assert re.search(r"step \d+: .*no word from rank 1 .* for 3 s", running.printed)


def test_a_killed_rank_ends_the_others(shoal: Shoal) -> None:
    """mpirun is told to wait, so that the test does not depend on how fast the others speak."""
    patient = [*mpirun(), "--mca", "odls_base_sigkill_timeout", 2]
    with start(shoal.path("log"), *patient, "-n", 3, *ENDLESS) as running:
        running.wait_for_first_step()
        os.kill(mpi_process(running, 2), signal.SIGKILL)
        assert running.finish() != 0
        assert re.search(r"step \d+: .*no word from rank 2", running.printed)


def test_a_signal_to_one_process_stops_all_at_one_step(shoal: Shoal) -> None:
    folder = shoal.path("checkpoint")
    with start(shoal.path("log"), *mpirun(), "-n", 2, *ENDLESS, "--save", folder) as running:
        running.wait_for_first_step()
        os.kill(mpi_process(running, 1), signal.SIGTERM)
        assert running.finish() == 128 + signal.SIGTERM
        step = json.loads((folder / "index.json").read_text())["step"]
        assert f"stopping after step {step}," in running.printed
    succeed(TOOLS / "shoal-ckpt", "verify", folder)


def test_random_faults_lose_no_checkpoint(shoal: Shoal) -> None:
    assert "undisturbed" in soak(shoal, faults=5, seed=0)
