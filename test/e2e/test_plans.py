"""The work is divided among the ranks, and they send little more than the weights."""

import pytest
from driver import Layout, Shoal, collectives, moved_bytes
from recorded import BY_NAME, CORPUS, Case

RANKS = 4
# Room for padding, batch statistics and scalars.
SLACK, SCALAR_BYTES = 1.15, 1024
MOVES_WITHOUT_REDUCING = ("all_gather", "all_to_all", "permute", "broadcast", "gather", "scatter")


def frozen_bytes(case: Case) -> int:
    changing = case.facts["batch"] | case.facts["state"]
    return sum(x.nbytes for index, x in enumerate(case.inputs) if str(index) not in changing)


@pytest.mark.parametrize("case", CORPUS, ids=str)
def test_work_and_traffic(shoal: Shoal, case: Case) -> None:
    whole_flops = shoal.plan(case.step)["matmul_flops_per_rank"]
    xla = case.facts["xla"]["ddp"]
    reduced = max(case.facts["param_bytes"], xla["bytes"] if xla else 0)
    frozen = frozen_bytes(case)
    sharded = 3 * reduced + 2 * frozen
    for strategy, volume in {"ddp": 2 * reduced, "fsdp": sharded, "default": sharded}.items():
        plan = shoal.plan(case.step, *Layout(RANKS, strategy).flags)
        assert plan["batch"] == case.facts["batch"], strategy
        assert 0 < plan["matmul_flops_per_rank"] <= 0.3 * whole_flops, strategy
        allowed = SLACK * volume * (RANKS - 1) / RANKS + SCALAR_BYTES
        assert plan["sent_bytes_per_rank"] <= allowed, strategy

        # Only a batch-by-batch loss needs other ranks' activations.
        if str(case) != "clip_contrastive":
            weights = 0 if strategy == "ddp" else case.facts["param_bytes"] + frozen
            assert moved_bytes(plan, *MOVES_WITHOUT_REDUCING) <= SLACK * 2 * weights, strategy


def test_batch_by_batch_loss_gathers(shoal: Shoal) -> None:
    plan = shoal.plan(BY_NAME["clip_contrastive"].step, *Layout(RANKS, "ddp").flags)
    assert collectives(plan, "all_gather")


@pytest.mark.parametrize("name", ["all_eight", "loss_scaling", "line_search", "top_k_router"])
def test_rows_stay_on_their_rank(shoal: Shoal, name: str) -> None:
    step = BY_NAME[name].step
    plan = shoal.plan(step, *Layout(2, "ddp").flags)
    assert 2 * plan["matmul_flops_per_rank"] == shoal.plan(step)["matmul_flops_per_rank"] > 0
    assert not collectives(plan, *MOVES_WITHOUT_REDUCING)


def test_one_rank_sends_nothing(shoal: Shoal) -> None:
    plan = shoal.plan(BY_NAME["gpt_tiny"].step, *Layout(1, "fsdp").flags)
    assert (plan["collectives"], plan["sent_bytes_per_rank"]) == ([], 0)


def test_fsdp_frees_most_of_the_state(shoal: Shoal) -> None:
    case = BY_NAME["gpt_scan_layers"]
    ddp, fsdp = (
        shoal.plan(case.step, *Layout(8, strategy).flags)["peak_bytes_per_rank"]
        for strategy in ("ddp", "fsdp")
    )
    assert ddp >= case.facts["state_bytes"]
    assert fsdp <= ddp - case.facts["state_bytes"] / 2


def test_every_process_makes_the_same_plan(shoal: Shoal) -> None:
    """Addresses differ between processes, so an order that depends on them shows here."""
    step = BY_NAME["resnet_bn"].step
    assert len({shoal.parallelize(step, Layout(3, "fsdp")) for _ in range(10)}) == 1
