"""Finds one padded program for processes that have each traced a length of their own."""

import hashlib
import json
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from .._compiler import Compilation
from .._errors import TraceError
from .._front_end import Source
from .._processes import Processes
from .family import Compile, Family, Fit
from .graph import UnpaddableError
from .pairing import Reading
from .parsing import parse
from .pattern import Pattern


class Offer:
    """One process's trace."""

    def __init__(
        self, source: Source, kind: Hashable, batch_dims: Mapping[int, int], compile: Compile
    ) -> None:
        self.source, self.kind, self.batch_dims, self.compile = source, kind, batch_dims, compile
        # The script may lie elsewhere on another host.
        ops = re.sub(r"(?m)^#loc.*", "", source.generic)
        self.digest = hashlib.sha256(ops.encode()).hexdigest()
        # For each pattern that it has met: its numbers, in the order of their variables.
        self.numbers: list[list[Any] | None] = []


class Negotiator:
    """It changes only by what all processes have told each other, and so alike in all."""

    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._families: list[tuple[Hashable, Family]] = []
        self._patterns: list[tuple[Hashable, Family, Pattern, list[Any]]] = []
        self._fits: dict[Hashable, Fit] = {}
        self._exact: dict[Hashable, Compilation] = {}

    def agree(self, offer: Offer, row_counts: Sequence[int]) -> Fit | Compilation:
        """Every process calls this before each run."""
        try:
            for _ in range(2):
                digests, numbers = zip(*self._exchange(offer), strict=True)
                if len(set(digests)) == 1:
                    key = offer.kind, offer.digest
                    self._exact[key] = self._exact.get(key) or offer.compile(offer.source.text)
                    return self._exact[key]
                for at in reversed(range(len(self._patterns))):
                    if all(own[at] is not None for own in numbers):
                        return self._fit(at, [own[at] for own in numbers], offer, row_counts)
                self._learn(offer)
            raise UnpaddableError("their ops differ")
        except UnpaddableError as error:
            raise TraceError(
                f"the processes' batches differ in length, which this step cannot take, since "
                f"{error}. Pad all processes' batches to one length"
            ) from None

    def _exchange(self, offer: Offer) -> list[Any]:
        unmet = self._patterns[len(offer.numbers) :]
        trace = parse(offer.source.generic) if unmet else None
        for kind, _, pattern, variables in unmet:
            reading = pattern.read(trace) if trace and kind == offer.kind else None
            offer.numbers.append([reading[each] for each in variables] if reading else None)
        return self._processes.exchange("comparing lengths", [offer.digest, offer.numbers])

    def _learn(self, offer: Offer) -> None:
        own = json.dumps(offer.source.generic).encode() + b"\n"
        texts = self._processes.join_bytes("comparing traces", own).splitlines()
        traces = [parse(json.loads(text)) for text in dict.fromkeys(texts)]
        known = (family for kind, family in reversed(self._families) if kind == offer.kind)
        family = next((each for each in known if each.take(traces[0]) is not None), None)
        if family is None:
            family = Family(traces.pop(0), offer.batch_dims)
            self._families.append((offer.kind, family))
        # A trace may fail alone, where two of its sizes are equal by chance.
        readings = [family.take(trace) for trace in traces][-1]
        if not readings:
            raise UnpaddableError(family.obstacle or "their ops differ")
        pattern = family.patterns[-1]
        if all(pattern is not each for _, _, each, _ in self._patterns):
            self._patterns.append(
                (offer.kind, family, pattern, sorted(readings[pattern], key=repr))
            )

    def _fit(
        self, at: int, numbers: Sequence[list[Any]], offer: Offer, row_counts: Sequence[int]
    ) -> Fit:
        _, family, pattern, variables = self._patterns[at]
        readings: list[Reading] = [dict(zip(variables, own, strict=True)) for own in numbers]
        longest = dict(max(readings, key=pattern.work))
        longest |= {
            key: max(each[key] for each in readings) for key in longest if isinstance(key[0], int)
        }
        key = at, *longest.values()
        fit = self._fits[key] = self._fits.get(key) or Fit(
            family, {pattern: longest}, offer.compile
        )
        fit.parts = list(zip(row_counts, readings, strict=True))
        if not fit.choose():
            raise UnpaddableError(family.obstacle or family.failure or "no program holds them")
        return fit
