"""Decides where each state tensor lies during a step: in the user's memory, or in the ranks."""

from collections.abc import Collection, Sequence

from ._front_end import Holder, Input
from ._pool import Value
from ._runner import Runner


def place_state(
    holder: Holder,
    inputs: Sequence[Input],
    runner: Runner,
    values: list[Value],
    numbers: Collection[int],
) -> None:
    """Moves one tensor at a time, so that the state is never held twice."""
    lendable = {number for number in numbers if runner.suits_array(number, inputs[number].device)}
    staying = [number for number in numbers if number not in lendable and holder.must_stay(number)]
    lendable.update(*runner.pool.processes.exchange("placing the state", staying))
    for number in numbers:
        if number in lendable and (lent := holder.lend(number)):
            values[number] = lent
        else:
            values[number] = resident = runner.take(number, values[number])
            holder.adopt(number, resident)
