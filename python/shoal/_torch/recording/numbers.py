"""Which of a record's Python numbers are arguments. One is compiled in until it changes."""

from collections.abc import Sequence, Set
from typing import Any

from ..lowering.program import Program


class Numbers:
    """Of one sequence of ops."""

    def __init__(
        self, numbers: Sequence[Any], rates: Sequence[int], changing: Sequence[int]
    ) -> None:
        """Rates are expected to change, each in its own way, and some others perhaps together."""
        # Numbers that have always been equal to each other are one argument.
        firsts: dict[Any, int] = {}
        self.varying = {slot: firsts.setdefault(numbers[slot], slot) for slot in changing}
        self.varying |= {slot: slot for slot in rates}
        self._first = self._last = list(numbers)
        # These go with a process's own length, and so belong in its trace.
        self._own: set[int] = set()

    def note(self, numbers: list[Any], own: Set[int] = frozenset()) -> None:
        if numbers != self._last or not own <= self._own:
            self._own |= own
            firsts: dict[Any, int] = {}
            varying = {
                slot: firsts.setdefault((self.varying.get(slot), type(now), first, now), slot)
                for slot, (first, now) in enumerate(zip(self._first, numbers, strict=True))
                if slot not in self._own and (slot in self.varying or now != first)
            }
            if varying != self.varying:
                self.varying = varying
            self._last = list(numbers)


class Family:
    """The program for one request at one set of shapes, as its numbers change."""

    def __init__(self, shared: Numbers) -> None:
        self.shared, self.varying = shared, shared.varying
        self.program: Program | None = None
        self._numbers: list[Any] = []

    def admits(self, numbers: list[Any]) -> bool:
        """Whether the program serves these numbers. If not, it is dropped for one that does."""
        if not self.serves(numbers):
            self.program, self.varying = None, self.shared.varying
        self._numbers = list(numbers)
        return self.program is not None

    def serves(self, numbers: list[Any]) -> bool:
        if self.program is None or self.varying is not self.shared.varying:
            return False
        return numbers == self._numbers or all(
            now in (numbers[self.varying[slot]] if slot in self.varying else before,)
            for slot, (before, now) in enumerate(zip(self._numbers, numbers, strict=True))
        )
