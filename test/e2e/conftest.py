"""Fixtures that all end-to-end tests share."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("driver", "recorded", "tensors")

from driver import Shoal  # noqa: E402


@pytest.fixture
def shoal(tmp_path: Path) -> Shoal:
    return Shoal(tmp_path)
