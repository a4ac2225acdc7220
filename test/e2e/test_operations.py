"""Each op gives XLA's results at its edge cases, whole and with its inputs split."""

import pytest
from driver import Layout, Shoal
from recorded import FAMILIES, Case


@pytest.mark.parametrize("layout", [Layout(1), Layout(3, "ddp")], ids=str)
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_matches_xla(shoal: Shoal, family: Case, layout: Layout) -> None:
    batch = ",".join(f"{argument}:{dim}" for argument, dim in family.facts["batch"].items())
    split = ["--batch-args", batch, "--state", "none", *layout.flags]
    family.assert_matches(shoal.run(family.step, *family.flags, *split).results)
