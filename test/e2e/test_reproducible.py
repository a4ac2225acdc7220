"""--reproducible gives the same bits, however the step is divided.

A long run: SHOAL_SEEDS=0:2000 SHOAL_LAYOUTS=25 utils/venv pytest test/e2e/test_reproducible.py
"""

import os
import re

import numpy as np
import pytest
from driver import TOOLS, collectives, succeed
from processes import mpirun
from random_steps import RandomStep
from recorded import BY_NAME, CORPUS, FEATURES
from tensors import assert_same_bits
from test_properties import divide, make_program

GPT = BY_NAME["gpt_tiny"]
EXACT = ["--reproducible", 8]
LAYOUTS = [
    *(
        f"--ranks {ranks} --strategy {strategy}"
        for ranks in (2, 3, 4, 8)
        for strategy in ("ddp", "zero1", "zero2", "fsdp", "auto")
    ),
    "--mesh 2x2 --strategy hsdp",
    "--mesh 2x4 --strategy hsdp",
    "--ranks 5 --strategy fsdp --bucket-size 1 --threads 3",
    "--ranks 7 --strategy default --no-overlap",
    "--ranks 1 --strategy auto --threads 2",
]
SEEDS = range(*map(int, os.environ.get("SHOAL_SEEDS", "0:30").split(":")))


def layouts_for(number):
    """Other ones for each program."""
    count = int(os.environ.get("SHOAL_LAYOUTS", "2"))
    return [LAYOUTS[(7 * number + 6 * at) % len(LAYOUTS)].split() for at in range(count)]


def three_steps(case):
    return case.flags if "--steps" in case.flags else [*case.flags, "--steps", 3]


def fingerprints(printed):
    found = re.findall(r"fingerprint after step \d+: (\w{16})", printed)
    assert found
    return found


@pytest.mark.parametrize("case", CORPUS + FEATURES, ids=str)
def test_recorded_steps(shoal, case):
    case.assert_matches(shoal.run(case.step, *case.flags, *EXACT, "--ranks", 2).results)
    flags = [*three_steps(case), *EXACT]
    alone = shoal.run(case.step, *flags)
    for layout in layouts_for((CORPUS + FEATURES).index(case)):
        assert_same_bits(shoal.run(case.step, *flags, *layout).results, alone.results)


def blur(inputs, seed):
    """Gives every float enough digits that the order of a sum shows."""
    numbers = np.random.default_rng(seed)
    return [
        (x + numbers.normal(0, 0.1, x.shape)).astype(x.dtype) if x.dtype.kind == "f" else x
        for x in inputs
    ]


# The last one carries a branch's index out of a loop over the shards.
@pytest.mark.parametrize("seed", [*SEEDS, 100424])
def test_random_programs(shoal, seed):
    if seed % 2:
        step = RandomStep(seed, meshes=[(1,)])
        text, inputs, flags = step.text, step.inputs, step.flags
    else:
        program = make_program(seed)
        options = divide(program, seed)[1]
        text, inputs = program.text, program.inputs
        flags = [f"--{name}={options[name]}" for name in options.keys() - {"mesh", "strategy"}]
    flags = [*flags, *EXACT, "--steps=3", "--inputs", shoal.tensor_file(blur(inputs, seed))]
    path = shoal.text_file(text)
    alone = shoal.run(path, *flags)
    for layout in layouts_for(seed):
        if "spmd.pin" not in text or "--mesh" not in layout:
            assert_same_bits(shoal.run(path, *flags, *layout).results, alone.results)


def test_an_ordinary_run_does_depend_on_the_ranks(shoal):
    one, three = (shoal.run(GPT.step, *GPT.flags, "--fingerprint", "--ranks", n) for n in (1, 3))
    assert fingerprints(one.printed) != fingerprints(three.printed)


def test_a_budget_changes_no_bit(shoal):
    flags = [*GPT.flags, "--reproducible", 2, "--ranks", 2, "--strategy", "auto"]
    roomy = shoal.run(GPT.step, *flags)
    tight = shoal.run(GPT.step, *flags, "--memory-budget", shoal.least_peak(GPT.step, *flags[-6:]))
    assert tight.report["recomputed_flops_per_rank"] > 0
    assert_same_bits(tight.results, roomy.results)


def test_mpi_agrees_with_threads(shoal):
    flags = [*three_steps(GPT), *EXACT, "--fingerprint"]
    done = succeed(
        *mpirun(),
        "-n",
        3,
        TOOLS / "shoal-run",
        GPT.step,
        *flags,
        "--strategy=fsdp",
        "--backend=mpi",
    )
    assert fingerprints(done) == fingerprints(shoal.run(GPT.step, *flags).printed)


@pytest.mark.parametrize("name", ["gpt_tiny", "resnet_bn", "llama_tiny_bf16"])
def test_gpus_agree_with_each_other(gpu, name):
    case = BY_NAME[name]
    flags = [*case.flags, "--reproducible", 4, "--backend", "nccl"]
    alone = gpu.run(case.step, *flags)
    for layout in (["--ranks", 3, "--strategy", "fsdp"], ["--ranks", 2, "--strategy", "ddp"]):
        assert_same_bits(gpu.run(case.step, *flags, *layout).results, alone.results)


def test_a_checkpoint_remembers_the_shards(shoal):
    flags, folder = ["--random-inputs", 1, "--fingerprint"], shoal.folder / "saved"
    whole = shoal.run(GPT.step, *flags, *EXACT, "--steps", 4, "--ranks", 8)
    shoal.run(GPT.step, *flags, *EXACT, "--steps", 2, "--ranks", 4, "--save", folder)
    resumed = shoal.run(GPT.step, *flags, "--steps", 2, "--ranks", 3, "--resume", folder)
    assert fingerprints(resumed.printed) == fingerprints(whole.printed)[2:]
    assert len(set(fingerprints(whole.printed))) == 4
    message = shoal.error(GPT.step, *flags, "--reproducible", 4, "--resume", folder)
    assert "compile with --reproducible 8" in message
    assert (
        shoal.run(GPT.step, *flags, "--reproducible", 0, "--resume", folder).report["reproducible"]
        == 0
    )


@pytest.mark.parametrize("strategy", ["ddp", "fsdp"])
def test_powers_of_two_send_no_more(shoal, strategy):
    flags = ["--ranks", 4, "--strategy", strategy]
    step = BY_NAME["mlp_sgd"].step
    plain, exact = shoal.plan(step, *flags), shoal.plan(step, *flags, *EXACT)
    assert exact["sent_bytes_per_rank"] <= 1.001 * plain["sent_bytes_per_rank"]
    assert not collectives(exact, "all_reduce", "reduce_scatter")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ranks 9", "9 ranks"),
        ("--mesh data=2,model=2", "model"),
        ("--ranks 2 --quantize gradients=int8", "quantiz"),
        ("--micro-batches 3", "micro-batches"),
    ],
)
def test_what_cannot_be_exact_is_refused(shoal, flags, message):
    assert message in shoal.error(GPT.step, "--compile-only", *EXACT, *flags.split())
