import os
import signal

import pytest

# Tests run side by side, and are too small for more.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["JAX_PLATFORMS"] = "cpu"
# Whatever reads memory that no step wrote then gives NaN.
os.environ["SHOAL_POISON"] = "1"
# A shell starts a background job with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setenv("SHOAL_CACHE", str(folder))
    return folder / "programs"


@pytest.fixture
def in_shards(monkeypatch):
    """As on GPUs or under a launcher, where no process has a whole weight."""
    monkeypatch.setattr("shoal._runner.Runner.suits_array", lambda *_: False)
