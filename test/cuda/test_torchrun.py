"""Under torchrun, with nothing changed in the script. This file is also that script."""

import os
import subprocess
import sys

import machine


def main(folder):
    import shoal
    import torch
    from test_cuda_tensors import assert_same
    from torch_steps import BATCHES, adamw, batch, make_model, train, train_step

    index = shoal.process_index()
    # Even parts, uneven ones, and a short batch of which one process has nothing.
    batches, cuts = [*BATCHES * 2, batch(4), batch(5, rows=3)], [*[3] * 8, 1, 3]
    parts = [
        [(tensor[cut:] if index else tensor[:cut]).cuda() for tensor in each]
        for each, cut in zip(batches, cuts, strict=True)
    ]
    assert parts[0][0].device.index == index % torch.cuda.device_count()
    for strategy in ("ddp", "fsdp"):
        model = make_model().cuda()
        if index:
            torch.nn.init.zeros_(model[0].weight)
        optimizer, step = adamw(model), shoal.parallelize(train_step, strategy=strategy)
        assert_same(train(step, parts, model, optimizer), train(train_step, batches))
        assert step.plan().ranks == 2
        step.save(f"{folder}/{strategy}")
    if machine.double:
        assert machine.double.times_run("cudaGraphLaunch") > 0


def test_two_processes_train_over_nccl(tmp_path):
    variables = {"PYTHONPATH": os.pathsep.join(sys.path), "SHOAL_DOUBLE_MAIL": str(tmp_path)}
    if not machine.double:
        variables |= {"SHOAL_NCCL_SHARES_GPU": "1"}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    here = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    done = subprocess.run(
        [*torchrun, *here, __file__, tmp_path],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "share a GPU" not in done.stderr
    assert "has a view" not in done.stderr


if __name__ == "__main__":
    main(sys.argv[1])
