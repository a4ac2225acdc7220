"""Decides where each state tensor lies during a step: in the user's memory, or in the ranks."""

import warnings

from ._front_end import Call, Traced
from ._lent import Lent
from ._pool import Value
from ._resident import Resident
from ._runner import Runner
from ._tensors import HOST


def place_state(call: Call, traced: Traced, runner: Runner, values: list[Value]) -> None:
    """Moves one tensor at a time, so that the state is never held twice."""
    inputs = [*call.inputs, *traced.own_state]
    lendable = {
        n for n in runner.state if n < len(inputs) and runner.suits_array(n, inputs[n].device)
    }
    # A view must see the trained values, even if that takes a copy in every step.
    aliased = [
        number
        for number in runner.state.keys() - lendable
        if isinstance(value := values[number], Lent) and value.is_aliased()
    ]
    if aliased and runner.pool.device != HOST:
        warnings.warn(
            f"{inputs[aliased[0]].name} has a view, such as a state_dict() that was kept, so it "
            "stays whole and is copied in each step; drop or clone the view to save that",
            stacklevel=4,
        )
    lendable.update(*runner.pool.processes.exchange("placing the state", aliased))
    _separate_repeats(runner, values)
    for number in runner.state:
        if number in lendable and (lent := call.lend(traced, number)):
            values[number] = lent
        else:
            values[number] = resident = runner.take(number, values[number])
            call.adopt(traced, number, resident)


def _separate_repeats(runner: Runner, values: list[Value]) -> None:
    """A handle that is given twice serves as state only once, and the others get a copy."""
    owners = {id(values[number]): number for number in runner.state}
    for number, value in enumerate(values):
        if isinstance(value, Resident) and owners.get(id(value), number) != number:
            layout = runner.layouts[number]
            values[number] = Resident(
                layout.info.name, value.type, runner.pool.shard(value, layout)
            )
