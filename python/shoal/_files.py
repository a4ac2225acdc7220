"""Writes a file whole or not at all."""

import os
import uuid
from pathlib import Path

from ._errors import ShoalError


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    target = Path(path)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
    try:
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise ShoalError(f"{target}: cannot write it: {error.strerror}") from None
