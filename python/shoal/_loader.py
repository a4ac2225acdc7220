"""Loads the native module, and says what to install if it lacks a system library."""

import ctypes
import importlib
import sys
from pathlib import Path

from ._tools import explain_missing_library

# The first copy of a library serves the whole process. A conda environment has its own, which its
# PyTorch needs, and which the system's must not displace.
for _name in ("libgcc_s.so.1", "libstdc++.so.6", "libgomp.so.1"):
    if (_library := Path(sys.base_prefix, "lib", _name)).exists():
        ctypes.CDLL(str(_library))

try:
    for _name in ("numpy", "shoal._native"):
        importlib.import_module(_name)
except ImportError as error:
    if advice := explain_missing_library(str(error)):
        raise ImportError(advice) from None
    raise
