"""Tensor files and comparisons. Files go through the format's own library, and not Shoal's code."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt
from safetensors.numpy import load_file, save_file

Tensor = npt.NDArray[Any]
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)


def floats(values: npt.ArrayLike) -> Tensor:
    return np.asarray(values, np.float32)


def ints(values: npt.ArrayLike) -> Tensor:
    return np.asarray(values, np.int32)


def save(path: Path, prefix: str, tensors: Mapping[int, Tensor]) -> Path:
    save_file({f"{prefix}{i}": np.array(x, order="C") for i, x in tensors.items()}, path)
    return path


def load(path: Path, prefix: str) -> list[Tensor]:
    """The file must hold prefix0, prefix1, ... and nothing else."""
    tensors = load_file(path)
    return [tensors[f"{prefix}{index}"] for index in range(len(tensors))]


def assert_close(got: list[Tensor], want: list[Tensor], rtol: float, atol: float) -> None:
    """Types and shapes must be equal, and so must integers."""
    assert [(x.dtype, x.shape) for x in got] == [(x.dtype, x.shape) for x in want]
    for index, (actual, desired) in enumerate(zip(got, want, strict=True)):
        name = f"result{index}"
        if desired.dtype.kind in "biu":
            np.testing.assert_array_equal(actual, desired, name)
        else:
            np.testing.assert_allclose(
                actual.astype(float), desired.astype(float), rtol, atol, err_msg=name
            )


def assert_same_bits(got: list[Tensor], want: list[Tensor]) -> None:
    assert_close(got, want, rtol=0, atol=0)
    assert [x.tobytes() for x in got] == [x.tobytes() for x in want]
