"""ZeRO, HSDP, pins, buckets and the memory budget."""

import re

import pytest
from driver import Layout, Report, Shoal, collectives, moved_bytes
from recorded import BY_NAME, CORPUS, Case

GPT = BY_NAME["gpt_tiny"]
LAYOUTS = [
    "--ranks 3 --strategy zero1",
    "--mesh 2x3 --strategy hsdp",
    "--ranks 2 --strategy auto --bucket-size 1KiB",
]


def peak(shoal: Shoal, case: Case, ranks: int, strategy: str, *flags: object) -> int:
    return int(shoal.plan(case.step, *Layout(ranks, strategy).flags, *flags)["peak_bytes_per_rank"])


def count(plan: Report, *kinds: str) -> int:
    return sum(entry["count"] for entry in collectives(plan, *kinds))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", CORPUS, ids=str)
def test_matches_xla(shoal: Shoal, case: Case, layout: str) -> None:
    case.assert_matches(shoal.run(case.step, *case.flags, *layout.split()).results)


@pytest.mark.parametrize("strategy", ["zero1", "zero2"])
def test_zero_sends_what_ddp_does_in_less_memory(shoal: Shoal, strategy: str) -> None:
    ddp, zero = (shoal.plan(GPT.step, *Layout(4, name).flags) for name in ("ddp", strategy))
    assert zero["sent_bytes_per_rank"] <= 1.02 * ddp["sent_bytes_per_rank"]
    assert moved_bytes(zero, "all_gather") == GPT.facts["param_bytes"]
    moments = GPT.facts["state_bytes"] - GPT.facts["param_bytes"]
    assert zero["peak_bytes_per_rank"] <= ddp["peak_bytes_per_rank"] - 0.7 * moments


def test_hsdp_reduces_only_its_shard_along_the_outer_axis(shoal: Shoal) -> None:
    case = BY_NAME["mlp_sgd"]
    plan = shoal.plan(case.step, "--mesh", "3x2", "--strategy", "hsdp")
    loss_bytes = 4
    assert moved_bytes(plan, "reduce_scatter") == case.facts["param_bytes"]
    assert moved_bytes(plan, "all_reduce") == case.facts["param_bytes"] // 2 + loss_bytes


@pytest.mark.parametrize("strategy", ["ddp", "zero1", "fsdp"])
def test_a_weight_pinned_to_a_model_axis_is_never_gathered_along_it(
    shoal: Shoal, strategy: str
) -> None:
    case = BY_NAME["mlp_adamw_clip"]
    text = case.step.read_text()
    for argument, dim in ("%arg1: tensor<24x96xf32> {", 1), ("%arg3: tensor<96x48xf32> {", 0):
        assert argument in text
        pin = f"spmd.placement = #spmd.layout<?, shard({dim})>, "
        text = text.replace(argument, argument + pin, 1)
    step = shoal.text_file(text)
    run = shoal.run(step, *case.flags, "--mesh", "2x3", "--strategy", strategy, "--check")
    case.assert_matches(run.results)

    printed = shoal.opt(step, f"--shoal-parallelize=mesh=2x3 strategy={strategy}")
    rows = 12 if strategy == "fsdp" else 24
    assert f"%arg1: tensor<{rows}x32xf32>" in printed
    assert not re.search(r"-> .*tensor<(24x96|96x48)xf32>", printed.partition("\n    ")[2])


def test_bucket_size_sets_the_number_of_collectives(shoal: Shoal) -> None:
    flags = Layout(2, "ddp").flags
    one, each = (shoal.plan(GPT.step, *flags, "--bucket-size", size) for size in ("1GB", "1"))
    assert count(one, "all_reduce") == 1
    assert count(each, "all_reduce") == len(GPT.facts["params"]) + 1
    assert one["sent_bytes_per_rank"] == each["sent_bytes_per_rank"]


def test_first_gradient_bucket_starts_early_in_the_backward_pass(shoal: Shoal) -> None:
    printed = shoal.parallelize(GPT.step, Layout(4, "ddp"))
    contraction = r"arith.mulf %in, %in_\d+ .*: f32\n.*arith.addf %out"
    before, _, after = printed.partition("spmd.all_reduce start")
    done, left = (len(re.findall(contraction, part)) for part in (before, after))
    backward = 2 * (done + left) // 3
    assert left > backward / 2


def test_overlap_hides_communication_and_keeps_the_answer(shoal: Shoal) -> None:
    flags = [*GPT.flags, *Layout(2, "fsdp").flags, "--machine", "pcie"]
    overlapped, plain = shoal.run(GPT.step, *flags), shoal.run(GPT.step, *flags, "--no-overlap")
    assert overlapped.report["predicted_step_seconds"] < plain.report["predicted_step_seconds"]
    GPT.assert_matches(plain.results)


def test_fsdp_uses_spare_budget_to_gather_once(shoal: Shoal) -> None:
    flags = Layout(4, "fsdp").flags
    lean, roomy = shoal.plan(GPT.step, *flags), shoal.plan(GPT.step, *flags, "--memory-budget=1G")
    assert moved_bytes(lean, "all_gather") > 1.5 * GPT.facts["param_bytes"]
    assert moved_bytes(roomy, "all_gather") == GPT.facts["param_bytes"]


@pytest.mark.parametrize("share", [0, 0.2, 0.6, 1])
def test_auto_fits_and_beats_every_fixed_strategy_that_does(shoal: Shoal, share: float) -> None:
    fixed = [shoal.plan(GPT.step, *Layout(4, name).flags) for name in ("fsdp", "zero1", "ddp")]
    least, most = fixed[0]["peak_bytes_per_rank"], fixed[-1]["peak_bytes_per_rank"]
    budget = int(least + share * (most - least))
    run = shoal.run(GPT.step, *GPT.flags, *Layout(4, "auto").flags, "--memory-budget", budget)
    GPT.assert_matches(run.results)
    assert run.report["peak_bytes_per_rank"] <= budget
    fitting = [plan for plan in fixed if plan["peak_bytes_per_rank"] <= budget]
    assert run.report["predicted_step_seconds"] <= min(p["predicted_step_seconds"] for p in fitting)


def test_the_advice_for_too_small_a_budget_works(shoal: Shoal) -> None:
    budget = shoal.least_peak(GPT.step, "--ranks", 2, "--strategy", "auto") * 3 // 4
    flags = ["--strategy", "auto", "--memory-budget"]
    message = shoal.error(GPT.step, "--compile-only", "--ranks", 2, *flags, budget)
    [least] = map(int, re.findall(r"the least is .* \((\d+) bytes\)", message))
    [ranks] = map(int, re.findall(r"(\d+) ranks would fit", message))
    assert "alive at the peak" in message
    assert peak(shoal, GPT, 2, "auto", "--memory-budget", least) == least
    assert peak(shoal, GPT, ranks, "auto", "--memory-budget", budget) <= budget


def test_micro_batches_are_reduced_one_by_one_only_if_memory_is_short(shoal):
    case = BY_NAME["grad_accum"]
    flags = [*Layout(4, "fsdp").flags, "--bucket-size", 1]
    roomy = shoal.plan(case.step, *flags)
    budget = roomy["peak_bytes_per_rank"] - 1
    tight = shoal.run(case.step, *case.flags, *flags, "--memory-budget", budget)
    case.assert_matches(tight.results)
    assert moved_bytes(tight.report, "reduce_scatter") == 3 * moved_bytes(roomy, "reduce_scatter")
