"""Advice on a name that is not known."""

import difflib
from collections.abc import Sequence


def suggest(given: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(given, known, n=1)
    return f"did you mean {near[0]!r}?" if near else f"the choices are {', '.join(known)}"
