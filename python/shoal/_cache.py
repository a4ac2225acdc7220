"""Keeps compiled programs on disk, one folder for each, and drops the least recently used."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

MAX_BYTES = 2 << 30


def _root() -> Path | None:
    chosen = os.environ.get("SHOAL_CACHE")
    if chosen is not None:
        return Path(chosen) / "programs" if chosen else None
    return Path(
        os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "shoal/programs"
    )


def find(key: str) -> Path | None:
    root = _root()
    if root is None or not os.path.isdir(root / key):
        return None
    with contextlib.suppress(OSError):
        os.utime(root / key)
    return root / key


def store(key: str, files: list[Path]) -> None:
    """Does nothing if the cache cannot be written, or another process has been quicker."""
    root = _root()
    if root is None:
        return
    with contextlib.suppress(OSError):
        # The programs are machine code, which nobody else may be able to replace.
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root, prefix=".") as scratch:
            draft = Path(scratch, key)
            draft.mkdir()
            for file in files:
                shutil.copy(file, draft)
            draft.rename(root / key)
        _trim(root)


def drop(entry: Path) -> None:
    shutil.rmtree(entry, ignore_errors=True)


def _trim(root: Path) -> None:
    total = 0
    for entry in sorted(root.glob("[0-9a-f]" * 64), key=os.path.getmtime, reverse=True):
        total += sum(file.stat().st_size for file in entry.iterdir())
        if total > MAX_BYTES:
            drop(entry)
