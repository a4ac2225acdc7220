"""A call's arguments under the names of the function's parameters."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any


def name_arguments(
    function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> list[tuple[str, Any]]:
    """The positional ones, and then the keywords as given."""
    names = _positional_names(function)
    return [
        (names[at] if at < len(names) else f"arg{at}", value) for at, value in enumerate(args)
    ] + list(kwargs.items())


def _positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def split_arguments(
    values: Sequence[Any], keywords: Sequence[str]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The reverse of `name_arguments`."""
    count = len(values) - len(keywords)
    return tuple(values[:count]), dict(zip(keywords, values[count:], strict=True))


class Distinct:
    """Makes names unique, in the order in which they are asked for."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __call__(self, wanted: str) -> str:
        name, count = wanted, 1
        while name in self._taken:
            count += 1
            name = f"{wanted}#{count}"
        self._taken.add(name)
        return name


def setting_key(value: Any) -> Any:
    """Equal for two values only if a trace cannot tell them apart: 1, 1.0 and True differ."""
    if isinstance(value, float):
        return float, value.hex()
    try:
        hash(value)
    except TypeError:
        return type(value), repr(value)
    return type(value), value
