"""Attention runs on cuDNN's fused kernels, or else as products over blocks of queries."""

import contextlib
import functools

import machine
import pytest
import shoal
import torch
import written_attention
from attention_cases import CASES, assert_close, check_dropout, differentiate, make


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 2**-6)])
def test_it_gives_the_cpus_results(name, dtype, tolerance, capfd):
    before = machine.double and machine.double.times_run("attention.backward")
    got = shoal.parallelize(differentiate)(*make(name, dtype, "cuda"))
    assert_close(got, differentiate(*make(name, torch.float64)), tolerance)
    assert "unfused" not in capfd.readouterr().err
    if machine.double:
        is_fused = dtype == torch.bfloat16 and name != "one key"
        assert (machine.double.times_run("attention.backward") > before) == is_fused


@pytest.mark.parametrize(
    ("dtype", "tolerance", "refuses"),
    [
        (torch.float32, 1e-5, False),
        (torch.bfloat16, 2**-6, False),
        pytest.param(torch.float16, 2**-9, True, marks=pytest.mark.double),
    ],
)
def test_dropout_has_one_mask_both_ways_and_on_any_ranks(dtype, tolerance, refuses, capfd):
    def repeated(function, ranks):
        """The last call replays a graph."""
        step = shoal.parallelize(function, ranks=ranks, strategy="ddp")
        return lambda *given: [step(*given) for _ in range(3)][-1]

    wraps = [functools.partial(repeated, ranks=ranks) for ranks in (1, 2)]
    with machine.double.trouble("refuse") if refuses else contextlib.nullcontext():
        assert torch.equal(*(check_dropout(wrap, dtype, "cuda", tolerance) for wrap in wraps))
    assert ("runs unfused" in capfd.readouterr().err) == refuses


def test_long_attention_runs_in_pieces():
    torch.manual_seed(0)
    tensors = [torch.randn(2, tokens, 4, 8).bfloat16() for tokens in (2, 150_000, 150_000)]
    step = shoal.parallelize(differentiate)
    got = step([each.cuda() for each in tensors], {})
    assert_close(got, differentiate([each.double() for each in tensors], {}), 2**-6)
    assert step.plan().peak_bytes < 400 << 20


@pytest.mark.parametrize("name", ["window", "added padding", "bias and padding"])
def test_written_out_attention_gives_the_cpus_results(name):
    step = shoal.parallelize(written_attention.differentiate)
    got = step(name, *written_attention.make(torch.bfloat16, "cuda"))
    want = written_attention.differentiate(name, *written_attention.make(torch.float64))
    assert_close(got, want, 2**-5)
    assert step.plan().report["predicted_seconds"]["attention"] > 0
