"""The benchmark's four models, written as GPU users write them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import shoal
import torch
import transformers
from shoal import _tools

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "benchmarks/gpu"))
from workloads import WORKLOADS, make_step  # noqa: E402


@pytest.mark.parametrize("name", WORKLOADS)
def test_losses_are_eagers(name, capfd):
    def run(wrap, device, autocasts, steps):
        torch.manual_seed(0)
        model, batch, loss_of = WORKLOADS[name](tiny=True)
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0
        batch = {key: tensor.to(device) for key, tensor in batch.items()}
        optimizer = torch.optim.AdamW(model.to(device).parameters(), 1e-4, fused=True)
        step = wrap(make_step(loss_of, device, autocasts))
        losses = [step(model, optimizer, batch).item() for _ in range(steps)]
        means = [state["exp_avg"].cpu().flatten() for state in optimizer.state.values()]
        return torch.tensor(losses), torch.cat(means)

    def eager(step):
        return step

    got, want = run(shoal.parallelize, "cuda", False, 3)[0], run(eager, "cpu", False, 3)[0]
    torch.testing.assert_close(got, want, rtol=1e-3, atol=0)

    # Runs in bf16 drift apart, so one gradient is held to the error of eager's own.
    loss, exact = run(eager, "cpu", False, 1)
    ours, eagers = run(shoal.parallelize, "cuda", True, 1), run(eager, "cpu", True, 1)
    torch.testing.assert_close(ours[0], loss, rtol=2**-7, atol=0)
    assert (ours[1] - exact).norm() <= 1.5 * (eagers[1] - exact).norm()
    assert "general kernel" not in capfd.readouterr().err


def compile_for_h100(folder, workload, *flags):
    """Leaves step.mlir and step.shoal in the folder, and returns the report."""
    model, batch, loss_of = workload
    batch["labels"] = torch.zeros(batch["labels"].shape, dtype=torch.int64, device="cuda")
    step = shoal.parallelize(make_step(loss_of, "cuda"))
    step.export(folder / "step.mlir", model, torch.optim.AdamW(model.parameters()), batch)
    flags = [*flags, "--target", "sm_90", "--compile-only", "--report", "plan.json"]
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SHOAL_HOST_TWIN")
        _tools.run("shoal-run", ["step.mlir", *flags], folder)
    return json.loads((folder / "plan.json").read_text())


def ask_cudnn(program):
    # cuDNN loads the driver, for which the toolkit's stub will do.
    tests = ROOT / "build/runtime/test/gpu"
    done = subprocess.run(
        [tests / "CudnnAccepts", ROOT / "runtime/test/gpu/h100.json", program],
        env=os.environ | {"LD_LIBRARY_PATH": str(tests / "driver")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def find_largest_spill(folder):
    passes = ["--shoal-parallelize=ranks=1", "--shoal-lower-for-gpu", "--codegen-gpu-print-code"]
    command = [ROOT / "build/bin/shoal-opt", "step.mlir", *passes, "-o", os.devnull]
    (folder / "step.ptx").write_bytes(subprocess.check_output(command, cwd=folder))
    ptxas = shutil.which("ptxas") or "/usr/local/cuda/bin/ptxas"
    command = [ptxas, "--verbose", "--gpu-name", "sm_90", "step.ptx"]
    printed = subprocess.check_output(command, cwd=folder, stderr=subprocess.STDOUT, text=True)
    return max(map(int, re.findall(r"(\d+) bytes spill stores", printed)))


@pytest.mark.double
@pytest.mark.parametrize(
    ("name", "calls", "gigabytes", "gibibytes"),
    [("gpt2", 2, 27, 7.5), ("llama", 2, 93, 28), ("bert", 2, 45, 12), ("resnet", 68, 68, 10)],
)
def test_the_full_sizes_suit_an_h100(name, calls, gigabytes, gibibytes, tmp_path):
    """ResNet has three passes for each of its 23 shapes, but no gradient for the images."""
    with torch.device("meta"):
        workload = WORKLOADS[name](tiny=False)
    report = compile_for_h100(tmp_path, workload, "--emit", "step.shoal")
    assert report["kernel_bytes_per_rank"] <= gigabytes * 1e9
    assert report["peak_bytes_per_rank"] <= gibibytes * 2**30
    assert f"accepts {calls} distinct" in ask_cudnn(tmp_path / "step.shoal")
    # ptxas may trade a few words for one more block on each multiprocessor.
    assert find_largest_spill(tmp_path) <= 32


@pytest.mark.double
def test_the_real_cudnn_accepts_a_window_with_padding(tmp_path):
    config = transformers.MistralConfig(num_hidden_layers=1, sliding_window=512, use_cache=False)
    with torch.device("meta"):
        model, ids = transformers.MistralForCausalLM(config), torch.zeros(2, 2048).long()
    batch = {"input_ids": ids, "attention_mask": ids.clone(), "labels": ids}
    compile_for_h100(tmp_path, (model, batch, causal_loss), "--emit", "step.shoal")
    assert b"window" in (tmp_path / "step.shoal").read_bytes()
    assert "accepts 2 distinct" in ask_cudnn(tmp_path / "step.shoal")


def causal_loss(model, batch):
    return model(**batch).loss


@pytest.mark.double
@pytest.mark.parametrize("ranks", [8, 64])
def test_an_8b_llamas_collectives_are_predicted_to_hide(ranks, tmp_path):
    config = transformers.LlamaConfig(
        vocab_size=128256, intermediate_size=14336, num_key_value_heads=8, use_cache=False
    )
    with torch.device("meta"):
        model, ids = transformers.LlamaForCausalLM(config), torch.zeros(ranks, 8192).long()
    workload = model, {"input_ids": ids, "labels": ids}, causal_loss
    report = compile_for_h100(tmp_path, workload, "--ranks", str(ranks), "--strategy", "fsdp")
    assert report["predicted_seconds"]["collectives"] < 0.05 * report["predicted_step_seconds"]
