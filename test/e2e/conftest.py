"""Fixtures that all end-to-end tests share."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("driver", "recorded", "tensors")

from driver import DOUBLE, ENVIRONMENT, Shoal  # noqa: E402


@pytest.fixture
def shoal(tmp_path: Path) -> Shoal:
    return Shoal(tmp_path)


@pytest.fixture
def gpu(shoal: Shoal, monkeypatch: pytest.MonkeyPatch) -> Shoal:
    """The tools, with the test double of CUDA behind `--backend nccl`, or under gpu-check a GPU."""
    if ENVIRONMENT.get("SHOAL_REAL_GPU") != "1":
        if not DOUBLE.exists():
            pytest.skip("this build has no GPU back end")
        monkeypatch.setitem(ENVIRONMENT, "SHOAL_CUDA_MODULE", str(DOUBLE))
        monkeypatch.setitem(ENVIRONMENT, "SHOAL_HOST_TWIN", "1")
    # NVIDIA's own switch, since the expected results are a CPU's.
    monkeypatch.setitem(ENVIRONMENT, "NVIDIA_TF32_OVERRIDE", "0")
    return shoal
