"""The output product, the loss and their gradients run over chunks of rows."""

import pytest
import shoal
from loss_heads import LOSSES, assert_close, differentiate, make


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize(("ranks", "rows", "tokens"), [(1, 4, 1024), (2, 5, 1367), (1, 1, 4099)])
def test_no_rank_holds_all_its_logits(name, ranks, rows, tokens):
    words = 1031
    step = shoal.parallelize(differentiate, ranks=ranks, strategy="ddp")
    given = make(rows, tokens, words)
    assert_close(step(name, *given), differentiate(name, *given))
    logits = -(-rows // ranks) * tokens * words
    assert step.plan().peak_bytes < 4 * logits
    products = 4 if name == "distilled" else 3
    assert step.plan().report["matmul_flops_per_rank"] == products * 2 * 4 * logits
