"""Whole training steps give XLA's one-device results, with nothing said about batch or state."""

import pytest
from driver import Layout, Shoal
from recorded import BY_NAME, Case

# 3 ranks pad nearly everything, and 7 leave some ranks without rows.
LAYOUTS = [
    Layout(1),
    Layout(2, "zero1"),
    Layout(3, "ddp"),
    Layout(3, "fsdp"),
    Layout(4, "default"),
    Layout(6, "hsdp", "2x3"),
    Layout(7, "fsdp"),
]
every_case = pytest.mark.parametrize("case", BY_NAME.values(), ids=str)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@every_case
def test_matches_xla(shoal: Shoal, case: Case, layout: Layout) -> None:
    run = shoal.run(case.step, *case.flags, *layout.flags)
    case.assert_matches(run.results)
    if layout.ranks > 1:
        assert run.report["batch"] == case.facts["batch"]
        assert run.report["state"] == case.facts["state"]


@every_case
def test_partitioned_text_parses_and_runs(shoal: Shoal, case: Case) -> None:
    partitioned = shoal.text_file(shoal.parallelize(case.step, Layout(5, "fsdp")))
    run = shoal.run(shoal.text_file(shoal.opt(partitioned)), *case.flags)
    assert run.report["ranks"] == 5
    case.assert_matches(run.results)
