"""Finds which results replace which arguments. A wrong guess costs only speed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax

from .._errors import TraceError
from .._spelling import suggest


class Group(NamedTuple):
    """A pytree whose leaves are numbers of tensors, or None for all else."""

    name: str
    tree: Any


def match_state(
    arguments: Sequence[Group],
    results: Any,
    input_types: Sequence[Any],
    result_types: Sequence[Any],
    named: Sequence[str] | None,
) -> dict[int, int]:
    """Pairs each argument with the first part of the results that has its structure and types."""
    for name in set(named or ()) - {group.name for group in arguments}:
        advice = suggest(name, [group.name for group in arguments])
        raise TraceError(f"state names {name!r}, which is not an argument of the step; {advice}")
    filled = [group for group in arguments if jax.tree.leaves(group.tree)]
    state: dict[int, int] = {}
    is_leading = True
    for group in filled:
        if named is not None and group.name not in named:
            continue
        numbers, structure = jax.tree.flatten(group.tree)
        # A batch often comes last, and may well look like a result.
        may_be_batch = (
            group is filled[-1] and len(filled) > 1 and not _holds_scalar(group, input_types)
        )
        if named is None and (may_be_batch or (len(numbers) == 1 and not is_leading)):
            continue
        types, taken = [input_types[number] for number in numbers], set(state.values())
        for part in _parts(results):
            candidates, other = jax.tree.flatten(part)
            if (
                other == structure
                and taken.isdisjoint(candidates)
                and [result_types[number] for number in candidates] == types
            ):
                state.update(zip(numbers, candidates, strict=True))
                break
        else:
            if named is not None:
                raise TraceError(
                    f"state names {group.name!r}, but no result has its structure, shapes and types"
                )
            is_leading = False
    return state


def _holds_scalar(group: Group, types: Sequence[Any]) -> bool:
    """As an optimizer's state does, and a batch does not."""
    return any(not types[number].shape for number in jax.tree.leaves(group.tree))


def _parts(tree: Any) -> Iterator[Any]:
    """The tree, and all that it holds, outermost first."""
    level = [tree]
    while level:
        yield from level
        level = [
            child
            for node in level
            if not isinstance(node, int)
            for child in jax.tree.leaves(node, is_leaf=lambda each, node=node: each is not node)
        ]
