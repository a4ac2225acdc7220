"""A seeded slice of sweeps.py, and the entries that were once wrong."""

import random

import pytest
import sweeps

pytestmark = pytest.mark.filterwarnings("ignore")
ONCE_WRONG = {
    "ops": "cdist masked_scatter tensor_split sparse.mm.reduce svd_lowrank nn.functional.rrelu",
    "modules": "nn.LPPool2d.train nn.CTCLoss.train",
    "optimizers": "",
}


def test_entries_give_eagers_results():
    verdicts = {}
    for kind, count in [("ops", 14), ("modules", 3), ("optimizers", 3)]:
        entries = sweeps.KINDS[kind]()
        for name in [*ONCE_WRONG[kind].split(), *random.Random(0).sample(sorted(entries), count)]:
            verdicts[name] = sweeps.judge(name, entries[name])
    right = {name for name, (verdict, _) in verdicts.items() if verdict in ("compiled", "eager")}
    assert {name: why for name, why in verdicts.items() if why[0] != "skipped"}.keys() == right
    assert len(right) >= 25
