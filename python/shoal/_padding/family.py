"""Chooses the padded program for each trace, and decides when another is worth compiling."""

import collections
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from .._compiler import Compilation
from .._errors import ShoalError
from .._tensors import HostArray
from .graph import Graph, UnpaddableError, Varying
from .masks import Number
from .pairing import Pairing, Reading
from .pattern import Bounds, Pattern

# Of work on padding, and of what one more program would have saved, as shares of the true work.
_TOLERATED, _LEAST_SAVING = 0.12, 0.02
# So many programs for so many calls. Each doubling of the calls then allows two more.
_RATION, _RATION_CALLS = 7, 300

Compile = Callable[[str], Compilation]


@dataclass(eq=False)
class Padded:
    pattern: Pattern
    bounds: Bounds
    numbers: list[Number]
    compilation: Compilation

    @functools.cached_property
    def work(self) -> int:
        return self.pattern.work(self.bounds)


class Fit:
    """One trace, and the padded program that serves it for now."""

    def __init__(
        self, family: "Family", readings: Mapping[Pattern, Reading], compile: Compile
    ) -> None:
        self.family, self.readings, self.compile = family, readings, compile
        # The least general one that is not outdated.
        self.pattern = min(readings, key=family.outdated.__contains__)
        self.reading = readings[self.pattern]
        self.work = self.pattern.work(self.reading)
        self.padded: Padded | None = None
        # Each process's count of rows and its own reading, if their lengths differ.
        self.parts: Sequence[tuple[int, Reading]] = ()
        self.numbers: list[HostArray] = []
        # The program's arguments that have padding.
        self.short_inputs: set[int] = set()

    def suits(self, padded: Padded) -> bool:
        reading = self.readings.get(padded.pattern)
        return reading is not None and padded.pattern.admits(padded.bounds, reading)

    def choose(self) -> Padded | None:
        """It may compile one. The choice then holds until the family's next run."""
        best = self.family.choose(self)
        if best is not None and (best is not self.padded or self.parts):
            reading = self.readings[best.pattern]
            self.numbers = [each.value_among(reading, self.parts) for each in best.numbers]
            numbers = enumerate(best.numbers, len(best.pattern.graph.body.arguments))
            self.short_inputs = {at for at, _ in best.pattern.varying_dims}
            self.short_inputs.update(at for at, number in numbers if number.shape)
        self.padded = best
        return best


class Family:
    """The traces that differ only in their numbers."""

    def __init__(self, graph: Graph, batch_dims: Mapping[int, int] | None = None) -> None:
        """It has batch dimensions if the processes' lengths differ."""
        self._graph, self._batch_dims = graph, batch_dims
        self.patterns: list[Pattern] = []
        self.outdated: set[Pattern] = set()
        self._programs: list[Padded] = []
        self._failures: set[tuple[Pattern, tuple[int, ...]]] = set()
        # Why its traces keep their exact shapes.
        self.obstacle: str | None = None
        # Why the compiler has last refused some bounds, such as for want of memory.
        self.failure: str | None = None
        self._runs: collections.Counter[Fit] = collections.Counter()
        self._calls = self._true_work = self._work = self._grown_at = 0
        # A tighter program that the runs so far have shown to be worth its compile.
        self._wanted: tuple[Pattern, Bounds] | None = None

    def take(self, trace: Graph) -> dict[Pattern, Reading] | None:
        """None if the trace is of another family, and empty if it cannot be padded."""
        readings = {
            each: found for each in self.patterns if (found := each.read(trace)) is not None
        }
        if not self.outdated.issuperset(readings):
            return readings
        pairing = Pairing(self._graph, trace)
        if not pairing.holds:
            return None
        if self.obstacle and pairing.read() is not None:
            return {}
        try:
            graph = pairing.join()
            pattern = Pattern(graph, self._batch_dims)
        except UnpaddableError as error:
            self.obstacle = str(error)
            return {}
        self._graph, self.obstacle = graph, None
        self.outdated.update(
            each for each in self.patterns if each.varying_dims == pattern.varying_dims
        )
        self.patterns.append(pattern)
        reading = pattern.read(trace)
        assert reading is not None
        return readings | {pattern: reading}

    def choose(self, fit: Fit) -> Padded | None:
        pattern = fit.pattern
        if (
            self._wanted
            and self._wanted[0] is pattern
            and pattern.admits(self._wanted[1], fit.reading)
        ):
            self._add(fit, self._wanted[1])
            self._wanted = None
        if not any(map(fit.suits, self._programs)):
            self._grown_at = self._calls
            # The first may need more memory than there is.
            any(self._add(fit, bounds(fit)) for bounds in (self._roomy, self._tight))
        return min(filter(fit.suits, self._programs), key=lambda each: each.work, default=None)

    def _add(self, fit: Fit, bounds: Bounds) -> bool:
        key = fit.pattern, tuple(bounds.values())
        if key in self._failures or self.obstacle:
            return False
        try:
            text, numbers, _ = fit.pattern.write(bounds)
            padded = Padded(fit.pattern, bounds, numbers, fit.compile(text))
            if fit.suits(padded):
                padded.compilation.program()
                self._programs.append(padded)
                return True
        except UnpaddableError as error:
            self.obstacle = str(error)
        except ShoalError as error:
            self.failure = f"the padded program is refused: {str(error).splitlines()[0]}"
        self._failures.add(key)
        return False

    def _sizes_seen(self, place: tuple[int, int]) -> collections.Counter[int]:
        sizes: collections.Counter[int] = collections.Counter()
        for fit, count in self._runs.items():
            sizes[fit.pattern.size_at(place, fit.reading)] += count
        return sizes

    def _capped(self, fit: Fit, rounding: Callable[[int], int]) -> dict[Varying, int]:
        """The largest size is a limit, such as the batch size, if it has come often."""
        chosen = {}
        for length, place in fit.pattern.free.items():
            seen, size = self._sizes_seen(place), fit.reading[length]
            largest = max(seen, default=0)
            is_limit = size <= largest and seen[largest] > max(2, self._calls // 4)
            chosen[length] = min(rounding(size), largest) if is_limit else rounding(size)
        return chosen

    def _tight(self, fit: Fit) -> Bounds:
        return fit.pattern.derive(self._capped(fit, _finely_rounded), fit.reading)

    def _roomy(self, fit: Fit) -> Bounds:
        """It also holds all that the earlier programs do."""
        chosen = self._capped(fit, _coarsely_rounded)
        for length, place in fit.pattern.free.items():
            earlier = (each.pattern.size_at(place, each.bounds) for each in self._programs)
            chosen[length] = max([chosen[length], *earlier])
        return fit.pattern.derive(chosen, fit.reading)

    def note_run(self, fit: Fit) -> None:
        assert fit.padded is not None
        self._runs[fit] += 1
        self._calls += 1
        self._true_work += fit.work
        self._work += fit.padded.work
        ration = _RATION + 2 * (self._calls // (_RATION_CALLS + 1)).bit_length()
        allowance = _TOLERATED * self._true_work + 3 * max(each.work for each in self._programs)
        # While lengths still grow, as in a sorted data set, the past says little.
        if (
            len(self._programs) < ration
            and self._calls >= 2 * self._grown_at
            and self._work - self._true_work > allowance
            and self._calls % (1 + self._calls // 32) == 0
        ):
            self._wanted = self._most_saving()

    def _most_saving(self) -> tuple[Pattern, Bounds] | None:
        groups: dict[tuple[Pattern, tuple[int, ...]], list[Fit]] = collections.defaultdict(list)
        for fit in self._runs:
            sizes = (_finely_rounded(fit.reading[length]) for length in fit.pattern.free)
            groups[fit.pattern, tuple(sizes)].append(fit)
        works = {
            fit: min((each.work for each in self._programs if fit.suits(each)), default=0)
            for fit in self._runs
        }

        def saving(candidate: tuple[Pattern, Bounds]) -> int:
            pattern, bounds = candidate
            work = pattern.work(bounds)
            served = (fit for fit in works if fit.pattern is pattern and works[fit] > work)
            return sum(
                self._runs[fit] * (works[fit] - work)
                for fit in served
                if pattern.admits(bounds, fit.reading)
            )

        candidates = [(fits[0].pattern, self._tight(_largest(fits))) for fits in groups.values()]
        untried = (
            each for each in candidates if (each[0], tuple(each[1].values())) not in self._failures
        )
        best = max(untried, key=saving, default=None)
        return best if best and saving(best) > _LEAST_SAVING * self._true_work else None


def _largest(fits: Iterable[Fit]) -> Fit:
    return max(fits, key=lambda fit: fit.work)


def _finely_rounded(size: int) -> int:
    """Four sizes from one power of two to the next, and multiples of 8 for tensor cores."""
    step = max(8 if size > 16 else 1, 1 << max((size - 1).bit_length() - 3, 0))
    return -(-size // step) * step


def _coarsely_rounded(size: int) -> int:
    power = 1 << (size - 1).bit_length()
    return power * 3 // 4 if 128 < size <= power * 3 // 4 else power
