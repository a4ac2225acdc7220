"""A job through torchrun's own store. This file is also the script that it starts."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest


def count_listeners():
    sockets = set()
    for link in Path("/proc/self/fd").iterdir():
        if link.is_symlink():
            sockets.add(os.readlink(link))
    tables = [path for path in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return sum(row[3] == "0A" and f"socket:[{row[9]}]" in sockets for row in rows)


def main(scenario, folder):
    from shoal import ShoalError, _native

    index = int(os.environ["RANK"])
    is_first_attempt = os.environ["TORCHELASTIC_RESTART_COUNT"] == "0"
    # The leader finds what the last attempt has left, before this one's processes come.
    time.sleep(0 if is_first_attempt else 0.3 * index)
    job = _native.Job.as_launched(3 if scenario == "frozen" else 60)
    assert count_listeners() == 0
    for size in (0, 1, 5_000_000 if is_first_attempt else 7):
        gathered = job.gather(bytes([index]) * size)
        assert job.broadcast(b"".join(gathered)) == b"\0" * size + b"\1" * size + b"\2" * size
    if index == 2 and is_first_attempt:
        if scenario == "restart":
            os._exit(1)
        job.leave("its disk is full") if scenario == "fails" else time.sleep(5)
        return
    try:
        job.gather(b"")
        outcome = job.broadcast(b"done").decode()
    except ShoalError as error:
        outcome = str(error)
        job.leave(outcome)
    Path(folder, str(index)).write_text(outcome)


@pytest.mark.parametrize(
    ("scenario", "outcome"),
    [
        ("restart", "done"),
        ("fails", "process 2 failed: its disk is full"),
        ("frozen", "no word from process 2 for 3"),
    ],
)
def test_processes_meet_in_the_store(tmp_path, scenario, outcome):
    pytest.importorskip("torch")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=3"]
    here = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    done = subprocess.run(
        [
            *torchrun,
            *here,
            f"--max-restarts={int(scenario == 'restart')}",
            __file__,
            scenario,
            tmp_path,
        ],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "SHOAL_PORT": "no port"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(outcome in (tmp_path / index).read_text() for index in "01")


if __name__ == "__main__":
    main(*sys.argv[1:])
