"""Writes a padded program's text, and the arguments that tell it one call's numbers."""

import collections
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._tensors import DTYPES, HostArray
from .graph import UnpaddableError

INDEX = "i32"


class Tensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


class Writer:
    """Where it takes a scalar for a tensor, it broadcasts that."""

    def __init__(self) -> None:
        self.location = ""
        self.lines: list[str] = []
        # From an op's text to its results, so that none is written twice.
        self._known: collections.ChainMap[str, list[Tensor]] = collections.ChainMap()
        self._count = 0

    def fresh(self, shape: Iterable[int], element: str) -> Tensor:
        self._count += 1
        return Tensor(f"%{self._count}", tuple(shape), element)

    def ops(
        self,
        name: str,
        operands: Sequence[Tensor],
        types: Iterable[tuple[Iterable[int], str]],
        attributes: str = "",
        regions: Sequence[str] = (),
    ) -> list[Tensor]:
        results = [self.fresh(*type) for type in types]
        text = f'"{name if "." in name else "stablehlo." + name}"({names_of(operands)})'
        text += f" ({', '.join(regions)})" * bool(regions) + f" {{{attributes}}}" * bool(attributes)
        text += f" : ({types_of(operands)}) -> ({types_of(results)})"
        if text not in self._known:
            self._known[text] = results
            self.lines.append(f"  {names_of(results)} = {text}{self.location}\n")
        return self._known[text]

    def op(
        self, name: str, operands: Sequence[Tensor], shape: Iterable[int], attributes: str = ""
    ) -> Tensor:
        return self.ops(name, operands, [(shape, operands[0].element)], attributes)[0]

    def region(self, arguments: Sequence[Tensor], body: Callable[[], Sequence[Tensor]]) -> str:
        outer, self.lines, self._known = self.lines, [], self._known.new_child()
        results = body()
        header = ", ".join(f"{each.name}: {each.type}" for each in arguments)
        text = f"{{\n  ^bb0({header}):\n{''.join(self.lines)}"
        self.lines, self._known = outer, self._known.parents
        return (
            f'{text}  "stablehlo.return"({names_of(results)}) : ({types_of(results)}) -> ()\n  }}'
        )

    def constant(self, value: float, element: str) -> Tensor:
        if element == "i1":
            text = str(bool(value)).lower()
        elif "f" in element:
            array = np.array(value, dtype_of(element))
            text = f"0x{array.view(f'u{array.itemsize}').item():X}"
        else:
            text = str(value)
        attributes = f"value = dense<{text}> : tensor<{element}>"
        return self.ops("constant", [], [((), element)], attributes)[0]

    def iota(self, size: int) -> Tensor:
        return self.ops("iota", [], [((size,), INDEX)], "iota_dimension = 0 : i64")[0]

    def broadcast(self, x: Tensor, shape: Sequence[int], dims: Iterable[int] = ()) -> Tensor:
        if x.shape == tuple(shape):
            return x
        return self.op("broadcast_in_dim", [x], shape, f"broadcast_dimensions = {array(dims)}")

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return x if x.shape == tuple(shape) else self.op("reshape", [x], shape)

    def convert(self, x: Tensor, element: str) -> Tensor:
        return x if x.element == element else self.ops("convert", [x], [(x.shape, element)])[0]

    def _like(self, x: "Tensor | int", like: Tensor) -> Tensor:
        tensor = self.constant(x, like.element) if isinstance(x, int) else x
        return self.broadcast(self.convert(tensor, like.element), like.shape)

    def apply(self, name: str, a: Tensor, b: "Tensor | int") -> Tensor:
        return self.op(name, [a, self._like(b, a)], a.shape)

    def compare(self, direction: str, a: Tensor, b: "Tensor | int") -> Tensor:
        attributes = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        return self.ops("compare", [a, self._like(b, a)], [(a.shape, "i1")], attributes)[0]

    def select(self, condition: Tensor, a: Tensor, b: "Tensor | int") -> Tensor:
        return self.ops("select", [condition, a, self._like(b, a)], [(a.shape, a.element)])[0]

    def slice(self, x: Tensor, dim: int, start: int, count: int, stride: int = 1) -> Tensor:
        if (start, count, stride) == (0, x.shape[dim], 1):
            return x
        attributes = (
            f"start_indices = {array(replaced([0] * len(x.shape), dim, start))}, "
            f"limit_indices = {array(replaced(x.shape, dim, start + (count - 1) * stride + 1))}, "
            f"strides = {array(replaced([1] * len(x.shape), dim, stride))}"
        )
        return self.op("slice", [x], replaced(x.shape, dim, count), attributes)

    def pad(self, x: Tensor, fill: Tensor, dim: int, low: int, count: int, gap: int = 0) -> Tensor:
        """Afterwards the dimension has `count` elements."""
        if (low, count, gap) == (0, x.shape[dim], 0):
            return x
        high, none = count - low - (x.shape[dim] - 1) * (gap + 1) - 1, [0] * len(x.shape)
        attributes = ", ".join(
            f"{name} = {array(replaced(none, dim, amount))}"
            for name, amount in [
                ("edge_padding_low", low),
                ("edge_padding_high", high),
                ("interior_padding", gap),
            ]
        )
        return self.op("pad", [x, fill], replaced(x.shape, dim, count), attributes)

    def resize(self, x: Tensor, dim: int, count: int) -> Tensor:
        if count <= x.shape[dim]:
            return self.slice(x, dim, 0, count)
        return self.pad(x, self.constant(0, x.element), dim, 0, count)

    def take(self, x: Tensor, dim: int, indices: Tensor) -> Tensor:
        """Indices outside are clamped."""
        others = [at for at in range(len(x.shape)) if at != dim]
        attributes = (
            f"dimension_numbers = #stablehlo.gather<offset_dims = {others}, "
            f"collapsed_slice_dims = [{dim}], start_index_map = [{dim}], index_vector_dim = 1>, "
            f"slice_sizes = {array(replaced(x.shape, dim, 1))}"
        )
        column = self.reshape(indices, (*indices.shape, 1))
        return self.op("gather", [x, column], replaced(x.shape, dim, indices.shape[0]), attributes)


def names_of(tensors: Iterable[Tensor]) -> str:
    return ", ".join(tensor.name for tensor in tensors)


def types_of(tensors: Iterable[Tensor]) -> str:
    return ", ".join(tensor.type for tensor in tensors)


def array(items: Iterable[int]) -> str:
    joined = ", ".join(map(str, items))
    return f"array<i64: {joined}>" if joined else "array<i64>"


def replaced(items: Sequence[int], at: int, value: int) -> tuple[int, ...]:
    return (*items[:at], value, *items[at + 1 :])


def dtype_of(element: str) -> np.dtype[Any]:
    name = "bool" if element == "i1" else element.replace("ui", "u")
    if name not in DTYPES:
        raise UnpaddableError(f"it has a tensor of {element}")
    return DTYPES[name]


def is_splat(literal: str) -> bool:
    return not literal.startswith(("[", '"'))


def values_in(literal: str, shape: tuple[int, ...], element: str) -> HostArray:
    """Of the text within `dense<...>`."""
    dtype = dtype_of(element)

    def decode(token: str) -> Any:
        if token.startswith("0x"):
            return np.array(int(token, 16), f"u{dtype.itemsize}").view(dtype)
        return (
            token == "true" if element == "i1" else float(token) if "f" in element else int(token)
        )

    if literal.startswith('"'):
        data = np.frombuffer(bytes.fromhex(literal[3:-1]), np.uint8)
        is_packed = element == "i1" and data.size != np.prod(shape)
        flat = (
            np.unpackbits(data, count=int(np.prod(shape)), bitorder="little") if is_packed else data
        )
        flat = flat.view(dtype)
    else:
        flat = np.array([decode(each.strip("[] ")) for each in literal.split(",")], dtype)
    return np.array(np.broadcast_to(flat.reshape(shape if flat.size > 1 else ()), shape))
