"""These tests run on a GPU under utils/gpu-check, and everywhere else on the test double."""

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "python"))
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["SHOAL_POISON"] = "1"

import machine
import torch


def pytest_runtest_setup(item):
    if machine.OBSTACLE:
        pytest.skip(machine.OBSTACLE)
    if machine.double is None and item.get_closest_marker("double"):
        pytest.skip("it looks into the test double")


def pytest_configure(config):
    config.addinivalue_line("markers", "double: needs the test double, and not a real GPU")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOAL_CACHE", str(tmp_path / "cache"))
    # The expected values are a CPU's.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    return tmp_path / "cache/programs"
