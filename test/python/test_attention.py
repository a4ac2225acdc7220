"""`scaled_dot_product_attention` is one op each way."""

import functools

import pytest
import shoal
import torch
from attention_cases import CASES, assert_close, check_dropout, differentiate, make
from safetensors.torch import load_file, save_file
from shoal import _tools


@pytest.mark.parametrize("name", CASES)
def test_it_gives_eagers_results(name):
    want = differentiate(*make(name, torch.float64))
    for dtype, tolerance in [
        (torch.float64, 1e-12),
        (torch.float32, 1e-5),
        (torch.bfloat16, 2**-6),
    ]:
        step = shoal.parallelize(differentiate, ranks=2, strategy="ddp")
        assert_close(step(*make(name, dtype)), want, tolerance)
        assert step.plan().report["library_calls"] == 2


def test_dropout_has_one_mask_both_ways_and_on_any_ranks():
    wraps = [functools.partial(shoal.parallelize, ranks=ranks, strategy="ddp") for ranks in (1, 3)]
    assert torch.equal(*(check_dropout(wrap, torch.float32, "cpu", 1e-5) for wrap in wraps))


def test_the_composites_bodies_mean_the_same(tmp_path):
    tensors, options = make("grouped heads", torch.float32)
    step = shoal.parallelize(lambda *tensors: differentiate(tensors, options | {"dropout_p": 0.2}))
    step.export(tmp_path / "ours.mlir", *tensors)
    text = (tmp_path / "ours.mlir").read_text()
    assert text.count('name = "shoal.attention') == 2
    (tmp_path / "plain.mlir").write_text(text.replace('"shoal.attention', '"other.attention'))
    inputs = {f"arg{at}": each.clone() for at, each in enumerate([*tensors, torch.tensor([7])])}
    save_file(inputs, tmp_path / "in.safetensors")
    results = []
    for name in ("ours", "plain"):
        flags = ["--inputs", "in.safetensors", "--outputs", f"{name}.safetensors"]
        _tools.run("shoal-run", [f"{name}.mlir", *flags], tmp_path)
        results.append([each for _, each in sorted(load_file(tmp_path / flags[-1]).items())])
    assert_close(*results, 1e-5)


def test_memory_grows_linearly_with_the_length():
    def peak(tokens):
        tensors = [torch.empty(1, tokens, 4, 64, device="meta") for _ in range(3)]
        step = shoal.parallelize(differentiate, ranks=1)
        return step.plan(tensors, {"is_causal": True}).peak_bytes

    assert peak(16384) <= 16 * peak(1024) < 4 * 16384 * 16384
