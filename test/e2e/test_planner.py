"""Recomputation, micro-batches and tensor parallelism, and how `auto` chooses among them."""

import pytest
from driver import ENVIRONMENT
from recorded import BY_NAME, CORPUS, FEATURES
from tensors import assert_close

GPT = BY_NAME["gpt_tiny"]
MODEL_LAYOUTS = [
    "--mesh data=2,model=2 --strategy fsdp",
    "--mesh model=3 --strategy auto",
    "--mesh data=3,model=2 --strategy auto --micro-batches 2",
]


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("case", CORPUS + FEATURES, ids=str)
def test_the_least_budget_keeps_the_answer(shoal, case, ranks):
    flags = ["--ranks", ranks, "--strategy", "auto"]
    budget = shoal.least_peak(case.step, *flags)
    run = shoal.run(case.step, *case.flags, *flags, "--memory-budget", budget)
    case.assert_matches(run.results)
    assert run.report["peak_bytes_per_rank"] <= budget


@pytest.mark.parametrize(
    "layout", ["--micro-batches 3", "--ranks 2 --strategy fsdp --micro-batches 2"]
)
@pytest.mark.parametrize("case", CORPUS + FEATURES, ids=str)
def test_micro_batches_keep_the_answer(shoal, case, layout):
    case.assert_matches(shoal.run(case.step, *case.flags, *layout.split()).results)


@pytest.mark.parametrize("layout", MODEL_LAYOUTS)
@pytest.mark.parametrize("case", CORPUS, ids=str)
def test_a_model_axis_keeps_the_answer(shoal, case, layout):
    case.assert_matches(shoal.run(case.step, *case.flags, *layout.split()).results)


@pytest.mark.parametrize("name", ["gpt_tiny", "bert_masked"])
def test_micro_batches_reduce_gradients_once(shoal, name):
    step, flags = BY_NAME[name].step, ["--ranks", 2, "--strategy", "ddp"]
    whole, cut = shoal.plan(step, *flags), shoal.plan(step, *flags, "--micro-batches", 2)
    assert (whole["micro_batches"], cut["micro_batches"]) == (1, 2)
    assert cut["sent_bytes_per_rank"] == whole["sent_bytes_per_rank"]
    assert cut["recomputed_flops_per_rank"] == 0


def test_cheap_ops_are_recomputed_before_products(shoal):
    flags = ["--strategy", "auto", "--micro-batches", 1]
    roomy, least = shoal.plan(GPT.step, *flags), shoal.least_peak(GPT.step, *flags)
    most = roomy["peak_bytes_per_rank"]
    near, far = (
        shoal.plan(GPT.step, *flags, "--memory-budget", budget)
        for budget in (most - (most - least) // 10, least)
    )
    assert roomy["recomputed_flops_per_rank"] == near["recomputed_flops_per_rank"] == 0
    assert far["recomputed_flops_per_rank"] > 0
    assert far["predicted_step_seconds"] > near["predicted_step_seconds"]


@pytest.mark.parametrize("layout", ["--ranks 2", "--mesh data=2,model=2"])
def test_gpus_keep_the_answer_in_the_least_budget(gpu, layout):
    flags = [*layout.split(), "--strategy", "auto", "--target", "sm_80"]
    budget = gpu.least_peak(GPT.step, *flags)
    run = gpu.run(GPT.step, *GPT.flags, *flags, "--memory-budget", budget, "--backend", "nccl")
    GPT.assert_matches(run.results)


def test_the_default_budget_is_the_gpus_free_memory(gpu, monkeypatch):
    if "SHOAL_REAL_GPU" in ENVIRONMENT:
        pytest.skip("it sets the size of the double's GPUs")
    flags = [*GPT.flags, "--strategy", "auto", "--backend", "nccl"]
    roomy = gpu.run(GPT.step, *flags).report["peak_bytes_per_rank"]
    monkeypatch.setitem(ENVIRONMENT, "SHOAL_DOUBLE_BYTES", str(roomy))
    tight = gpu.run(GPT.step, *flags)
    GPT.assert_matches(tight.results)
    assert tight.report["peak_bytes_per_rank"] <= roomy * 7 / 8


def test_a_checkpoint_moves_between_layouts(shoal):
    case, folder = BY_NAME["mlp_sgd"], shoal.folder / "saved"
    flags = ["--inputs", case.folder / "inputs.safetensors"]
    want = shoal.run(case.step, *flags, "--steps", 4).results
    shoal.run(case.step, *flags, "--mesh", "data=2,model=2", "--strategy", "fsdp", "--save", folder)
    for layout in ("--mesh model=4", "--ranks 3 --strategy zero1", "--mesh model=2,data=3"):
        got = shoal.run(case.step, *flags, *layout.split(), "--resume", folder, "--save", folder)
    assert_close(got.results, want, case.facts["rtol"], case.facts["atol"])
