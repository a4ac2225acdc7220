"""Options, plans, exports, the cache, and living in one process with other code."""

import contextlib
import dataclasses
import io
import json
import linecache
import os
import re
import runpy
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import shoal
import torch
from safetensors.torch import load_file
from shoal import _options, _tools
from shoal._runner import Runner
from torch_steps import BATCHES, adamw, assert_same, make_model, train, train_step


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"strategy": "fdsp"}, ValueError, "did you mean 'fsdp'"),
        ({"rank": 2}, TypeError, "did you mean 'ranks'"),
        ({"ranks": 0}, ValueError, "ranks must be a whole number"),
        ({"mesh": 4}, ValueError, r"mesh must be \(outer, inner\)"),
        ({"batch_dims": 1}, ValueError, "batch_dims must map"),
        ({"batch_dims": {"x": 2}}, shoal.ShoalError, r"x dimension 2, but it is float32\[6, 5\]"),
        ({"ranks": 3, "mesh": (2, 2)}, shoal.ShoalError, "mesh"),
        ({"memory_budget": "1KB"}, shoal.ShoalError, "budget"),
        ({"backend": "nccl", "ranks": 1}, shoal.ShoalError, "NVIDIA|CUDA|GPU"),
    ],
)
def test_bad_options_are_explained(options, error, message, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(error, match=message):
        train(shoal.parallelize(train_step, **options))


def test_type_checkers_know_every_option():
    own = {each.name for each in dataclasses.fields(_options.Options)} - {"plan"}
    assert _options.Keywords.__annotations__.keys() == own | _options.PLAN_OPTIONS.keys()


def test_options_reach_the_compiler():
    step = shoal.parallelize(train_step, mesh=(2, 2), strategy="HSDP", threads=2, overlap=False)
    assert_same(train(step), train(train_step))
    assert (step.plan().ranks, step.plan().strategy) == (4, "hsdp")


def test_error_feedback_is_kept_between_calls():
    def linear(model, optimizer, x):
        model(x).mul(x).sum().backward()
        optimizer.step()
        optimizer.zero_grad()

    def run(step):
        torch.manual_seed(0)
        model = torch.nn.Linear(64, 64, bias=False)
        optimizer = torch.optim.SGD(model.parameters(), 0.01)
        return train(step, [(torch.randn(8, 64),)] * 20, model, optimizer)[1]["weight"]

    options = {"ranks": 2, "strategy": "fsdp", "quantize": "gradients=int4"}
    plain, fed_back = (
        (run(shoal.parallelize(linear, error_feedback=on, **options)) - run(linear)).norm()
        for on in (False, True)
    )
    assert 0 < fed_back < plain / 2


def test_a_plan_for_a_cluster_needs_no_cluster(tmp_path):
    model = make_model()
    step = shoal.parallelize(train_step, ranks=64, strategy="fsdp", target="sm_90")
    with pytest.raises(shoal.ShoalError, match="give `plan` its arguments"):
        step.plan()
    plan = step.plan(model, adamw(model), *BATCHES[0])
    assert "64 ranks" in str(plan)
    plan.save(tmp_path / "plan.json")
    plan.save(tmp_path / "plan.html")
    assert (
        json.loads((tmp_path / "plan.json").read_text())["sent_bytes_per_rank"] == plan.sent_bytes
    )
    assert "optimizer.state.0.weight.exp_avg" in (tmp_path / "plan.html").read_text()
    with pytest.raises(shoal.ShoalError, match=r"absent/plan.json: cannot write it"):
        plan.save(tmp_path / "absent/plan.json")


def test_the_tools_take_what_python_exports_and_saves(tmp_path):
    step = shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    with pytest.raises(shoal.ShoalError, match="nothing to save"):
        step.save(tmp_path / "run")
    _, weights, _ = train(step)
    step.export(tmp_path / "step.mlir")
    step.save(tmp_path / "run")
    flags = ["--ranks", "3", "--random-inputs", "0", "--resume", "run", "--check"]
    _tools.run("shoal-run", ["step.mlir", *flags], tmp_path)
    _tools.run("shoal-ckpt", ["export", "run", "model.safetensors", "--weights-only"], tmp_path)
    assert_same(load_file(tmp_path / "model.safetensors"), dict(weights))


def test_the_cache_spares_the_compiler_and_mends_itself(cache, monkeypatch):
    compilations, run = [], _tools.run
    monkeypatch.setattr(_tools, "run", lambda *args: compilations.append(args) or run(*args))
    want = train(train_step)
    for damages, count in [(False, 1), (False, 1), (True, 2), (False, 2)]:
        if damages:
            [program] = cache.glob("*/step.shoal")
            program.write_bytes(program.read_bytes()[:-9])
        step = shoal.parallelize(train_step, ranks=2, strategy="ddp")
        assert_same(train(step), want)
        assert step.plan().ranks == 2
        assert len(compilations) == count


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SHOAL_CACHE", str(tmp_path / "file"))
    assert_same(train(shoal.parallelize(train_step, ranks=2)), train(train_step))


def test_an_interrupt_waits_until_the_model_has_its_state(monkeypatch):
    model = make_model()
    optimizer, step = adamw(model), shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    step(model, optimizer, *BATCHES[0])
    run = Runner.run
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Runner, "run", lambda *a: (run(*a), os.kill(os.getpid(), signal.SIGINT))[0])
        step(model, optimizer, *BATCHES[1])
    assert_same(train(step, BATCHES[2:], model, optimizer)[1:], train(train_step)[1:])


def test_other_threads_run_during_a_step():
    step, x = shoal.parallelize(lambda x: (x @ x @ x).sum(), ranks=1), torch.ones(1200, 1200)
    step(x)
    seen, worker = set(), threading.Thread(target=step, args=(x,))
    worker.start()
    while frame := sys._current_frames().get(worker.ident):
        seen.add(linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip())
    assert "self._native.run(operands, wholes, number)" in seen


def test_a_data_loader_may_fork_between_steps():
    data = torch.utils.data.TensorDataset(*map(torch.cat, zip(*BATCHES, strict=True)))
    loader = torch.utils.data.DataLoader(data, batch_size=6, num_workers=1)
    epochs = (batch for _ in range(2) for batch in loader)
    assert_same(
        train(shoal.parallelize(train_step, ranks=2), epochs), train(train_step, BATCHES * 2)
    )


def test_importing_it_brings_no_framework_and_breaks_none():
    script = "import shoal, sys; assert not {'torch', 'jax'} & set(sys.modules); import torch, jax"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_long_compile_shows_progress_on_a_terminal(is_terminal, monkeypatch):
    shown, run_tool = threading.Event(), shoal._tools.run

    class Stream(io.StringIO):
        def isatty(self):
            return is_terminal

        def flush(self):
            shown.set()

    def slowly(*arguments):
        shown.wait(5 if is_terminal else 0.1)
        return run_tool(*arguments)

    monkeypatch.setattr("shoal._feedback._PATIENCE_SECONDS", 0)
    monkeypatch.setattr(shoal._tools, "run", slowly)
    with contextlib.redirect_stderr(Stream()) as stream:
        shoal.parallelize(lambda x: x + 1)(torch.ones(3))
    assert (
        bool(re.fullmatch(r"(\rshoal: compiling . \d+ s)+\r\x1b\[K", stream.getvalue()))
        == is_terminal
    )
    assert is_terminal or not stream.getvalue()


def test_pytorchs_private_names_are_in_one_module(monkeypatch):
    package = Path(shoal.__file__).parent
    private = re.compile(r"(?<![\w.\"])torch(\.\w+)*\._[a-zA-Z]|from torch\S* import .*\b_")
    assert [each.name for each in package.rglob("*.py") if private.search(each.read_text())] == []
    monkeypatch.delattr(torch._C, "_storage_Use_Count")
    with pytest.raises(shoal.ShoalError, match=r"has no torch._C._storage_Use_Count.*2.10 to 2.16"):
        runpy.run_module("shoal._torch.private", run_name="shoal._torch.again")
