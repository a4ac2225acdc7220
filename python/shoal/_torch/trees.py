"""The containers that arguments and results come in."""

import collections
import copy
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

# A longer list or dict is taken for a data set, and not for a structure.
MAX_ENTRIES = 10_000
_SEQUENCES, _CONTAINERS = (list, tuple), (list, tuple, dict)


def children_of(value: Any) -> list[tuple[Any, Any]] | None:
    """None for a leaf."""
    if isinstance(value, tuple | list):
        return list(enumerate(value)) if len(value) <= MAX_ENTRIES else None
    if isinstance(value, dict | collections.UserDict):
        return list(value.items()) if len(value) <= MAX_ENTRIES else None
    if hasattr(type(value), "__dataclass_fields__") and hasattr(value, "__dict__"):
        return list(vars(value).items())
    return None


def with_children(value: Any, children: list[tuple[Any, Any]]) -> Any:
    if isinstance(value, tuple):
        return getattr(type(value), "_make", type(value))([child for _, child in children])
    made = copy.copy(value)
    is_record = dataclasses.is_dataclass(value) and not isinstance(value, dict)
    store = vars(made) if is_record else made
    for key, child in children:
        store[key] = child
    return made


def flatten(
    value: Any, name: str, structure: list[Any], depth: int = 0
) -> Iterator[tuple[str, Any]]:
    """The leaves with their names. All else that tells the tree apart joins `structure`."""
    children = children_of(value) if depth < 16 else None
    if children is None:
        yield name, value
        return
    structure.append((type(value), *(key for key, _ in children)))
    for key, child in children:
        yield from flatten(child, f"{name}.{key}", structure, depth + 1)


def substitute(value: Any, replace: Callable[[Any], Any], depth: int = 0) -> Any:
    """Copies only the containers in which `replace` has changed a leaf."""
    children = children_of(value) if depth < 16 else None
    if children is None:
        return replace(value)
    new = [(key, substitute(child, replace, depth + 1)) for key, child in children]
    is_same = all(now is was for (_, now), (_, was) in zip(new, children, strict=True))
    return value if is_same else with_children(value, new)


def each_instance(kind: Any, function: Callable[[Any], Any], tree: Any) -> Any:
    """Many times faster, for the few containers that ops take."""
    if isinstance(tree, kind):
        return function(tree)
    container = type(tree)
    if container is list or container is tuple:
        return container([each_instance(kind, function, item) for item in tree])
    if container is dict:
        return {key: each_instance(kind, function, item) for key, item in tree.items()}
    return tree


def instances(kind: Any, tree: Any) -> list[Any]:
    if isinstance(tree, kind):
        return [tree]
    found = []
    for item in tree.values() if type(tree) is dict else tree if type(tree) in _SEQUENCES else ():
        if isinstance(item, kind):
            found.append(item)
        elif type(item) in _CONTAINERS:
            found += instances(kind, item)
    return found


def as_list(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple | list) else [results]
