"""Writes a file whole or not at all."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from ._errors import ShoalError


def write_whole(
    path: str | os.PathLike[str], content: bytes | Iterable[bytes | memoryview]
) -> None:
    target = Path(path)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
    try:
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        draft.replace(target)
    except OSError as error:
        raise ShoalError(f"{target}: cannot write it: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
