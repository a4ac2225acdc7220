"""Sorts a step's traces into families, once its shapes have been seen to vary."""

import collections
from collections.abc import Hashable

from .._collector import collector_paused
from .._front_end import Source
from .family import Compile, Family, Fit
from .graph import UnpaddableError
from .parsing import parse

# A batch size and a short last batch are best served exactly.
_EXACT_SHAPES = 2
_MOST_FAMILIES = 8


class Padder:
    def __init__(self) -> None:
        self._shapes: set[Hashable] = set()
        # The latest first. A trace is not parsed until another may be like it.
        self._kinds: dict[Hashable, collections.deque[Family | Source]] = {}

    def note_run(self, shapes: Hashable) -> None:
        if len(self._shapes) <= _EXACT_SHAPES:
            self._shapes.add(shapes)

    @collector_paused()
    def fit(
        self, kind: Hashable, shapes: Hashable, source: Source, compile: Compile
    ) -> Fit | str | None:
        """Only traces of one `kind` can share a program. A text says why these do not."""
        known = self._kinds.setdefault(kind, collections.deque(maxlen=_MOST_FAMILIES))
        if not known or len(self._shapes | {shapes}) <= _EXACT_SHAPES:
            known.appendleft(source)
            return None
        try:
            trace = parse(source.generic)
            for at, each in enumerate(list(known)):
                family = known[at] = (
                    each if isinstance(each, Family) else Family(parse(each.generic))
                )
                if (readings := family.take(trace)) is not None:
                    del known[at]
                    known.appendleft(family)
                    fit = Fit(family, readings, compile) if readings else None
                    return fit if fit and fit.choose() else family.obstacle or family.failure
        except UnpaddableError as error:
            return str(error)
        known.appendleft(Family(trace))
        return "its ops differ from those at other shapes"
