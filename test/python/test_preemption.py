"""Saves that training does not wait for, and runs that are told to stop. Also their script."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import pytest
import shoal
import torch
from test_processes import mpirun
from torch_steps import BATCHES, adamw, assert_same, make_model, train, train_step


def saved_step(folder):
    return json.loads((folder / "index.json").read_text())["step"]


def fit(step, stop_at=None):
    """The scheduler moves outside the step, so a save at the end of a call would miss it."""
    model = make_model()
    optimizer = adamw(model)
    for done in range(getattr(step, "steps_done", 0), 7):
        own = [each[shoal.process_index() :: shoal.process_count()] for each in BATCHES[done % 4]]
        step(model, optimizer, *own)
        optimizer.param_groups[0]["lr"] *= 0.7
        if done + 1 == stop_at and shoal.process_index() == shoal.process_count() - 1:
            os.kill(os.getpid(), signal.SIGTERM)
    return model.state_dict()


@pytest.mark.parametrize("processes", [1, 2])
def test_sigterm_saves_and_the_same_script_continues(tmp_path, processes):
    launcher = mpirun(processes) if processes > 1 else []
    done = subprocess.run([*launcher, sys.executable, __file__, tmp_path], timeout=240)
    assert (done.returncode, saved_step(tmp_path)) == (128 + signal.SIGTERM, 3)
    handler = signal.getsignal(signal.SIGTERM)
    resumed = fit(shoal.parallelize(train_step, ranks=3, checkpoint=tmp_path, save_every=2))
    assert_same(resumed, fit(train_step))
    shoal._preemption._stop_listening()
    assert signal.getsignal(signal.SIGTERM) == handler
    shoal.parallelize(train_step).finish_saving()
    assert saved_step(tmp_path) == 6


def fit_from_workers(folder):
    model, step = make_model(), shoal.parallelize(train_step, ranks=2, checkpoint=folder)
    optimizer = adamw(model)
    loader = torch.utils.data.DataLoader(BATCHES * 50, batch_size=None, num_workers=1)
    for done, batch in enumerate(loader):
        step(model, optimizer, *batch)
        if done == 2:
            [worker] = multiprocessing.active_children()
            # From another process, since a worker takes its parent's signal for an orderly end.
            subprocess.run(f"kill -TERM {os.getpid()} {worker.pid}", shell=True, check=True)
            worker.join()


def test_a_signal_that_also_ends_the_loaders_workers_saves(tmp_path):
    script = "import sys, test_preemption; test_preemption.fit_from_workers(sys.argv[1])"
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        timeout=240,
    )
    assert (done.returncode, saved_step(tmp_path)) == (128 + signal.SIGTERM, 3)


def test_a_save_without_waiting_holds_the_state_of_its_moment(tmp_path):
    model, step = make_model(), shoal.parallelize(train_step, ranks=2, strategy="fsdp")
    optimizer = adamw(model)
    train(step, BATCHES[:2], model, optimizer)
    step.save(tmp_path, wait=False)
    train(step, BATCHES[2:], model, optimizer)
    model = make_model()
    step.load(tmp_path, model, adamw(model))
    assert_same(model.state_dict(), train(train_step, BATCHES[:2])[1])


def test_a_worker_forked_during_a_save_does_not_keep_the_folder(tmp_path):
    step = shoal.parallelize(train_step, ranks=2)
    train(step, BATCHES[:1])
    step.save(tmp_path, wait=False)
    worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=[240])
    worker.start()
    try:
        train(step, BATCHES[:1])
        step.save(tmp_path)
    finally:
        worker.kill()
    assert saved_step(tmp_path) == 2


def test_the_exit_waits_for_a_save(tmp_path):
    script = (
        "import shoal, sys, torch_steps as s; step = shoal.parallelize(s.train_step, ranks=2);"
        "s.train(step, s.BATCHES[:1]); step.save(sys.argv[1], wait=False)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=os.path.dirname(__file__))
    assert saved_step(tmp_path) == 1


def test_saving_needs_a_folder():
    with pytest.raises(ValueError, match="save_every needs a folder"):
        shoal.parallelize(train_step, save_every=5)


if __name__ == "__main__":
    torch.set_num_threads(1)
    fit(shoal.parallelize(train_step, ranks=2, checkpoint=sys.argv[1], save_every=2), stop_at=3)
