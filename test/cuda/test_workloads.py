"""The benchmark's four models, written as GPU users write them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import shoal
import torch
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


@pytest.mark.double
@pytest.mark.parametrize(
    ("name", "count"), [("gpt2", 2), ("llama", 2), ("bert", 2), ("resnet", 68)]
)
def test_the_real_cudnn_accepts_the_full_sizes(name, count, tmp_path):
    """ResNet has three passes for each of its 23 shapes, but no gradient for the images."""
    with torch.device("meta"):
        model, batch, loss_of = WORKLOADS[name](tiny=False)
    batch["labels"] = torch.zeros(batch["labels"].shape, dtype=torch.int64, device="cuda")
    optimizer = torch.optim.AdamW(model.parameters())
    shoal.parallelize(make_step(loss_of, "cuda")).export(
        tmp_path / "step.mlir", model, optimizer, batch
    )
    flags = ["--target", "sm_90", "--compile-only", "--emit", "step.shoal"]
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SHOAL_HOST_TWIN")
        _tools.run("shoal-run", ["step.mlir", *flags], tmp_path)
    # cuDNN loads the driver, for which the toolkit's stub will do.
    tests = ROOT / "build/runtime/test/gpu"
    done = subprocess.run(
        [tests / "CudnnAccepts", ROOT / "runtime/test/gpu/h100.json", tmp_path / "step.shoal"],
        env=os.environ | {"LD_LIBRARY_PATH": str(tests / "driver")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert f"accepts {count} distinct" in done.stdout
