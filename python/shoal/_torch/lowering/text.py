"""Writes a StableHLO function as text, in the generic form."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from ..._user_code import Place, refusal

Shape = tuple[int, ...]

_ELEMENTS = {
    torch.bool: "i1",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.uint8: "ui8",
    torch.uint16: "ui16",
    torch.uint32: "ui32",
    torch.uint64: "ui64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}


class Type(NamedTuple):
    shape: Shape
    dtype: torch.dtype

    def __str__(self) -> str:
        if self.dtype not in _ELEMENTS:
            raise refusal(f"Shoal has no tensors of {self.dtype}")
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{_ELEMENTS[self.dtype]}>"


class Name(NamedTuple):
    """An SSA value."""

    text: str
    type: Type


@dataclass
class _Block:
    lines: list[str]
    # From an op's text to its results, so that none is written twice.
    known: dict[str, list[Name]]


def quote(text: str) -> str:
    data = text.encode(errors="replace")
    plain = range(0x20, 0x7F)
    return (
        '"'
        + "".join(chr(c) if c in plain and c not in b'"\\' else f"\\{c:02X}" for c in data)
        + '"'
    )


class Function:
    def __init__(self) -> None:
        self.place: Place | None = None
        # Whether the op that is being lowered runs on a GPU.
        self.is_on_gpu = False
        # Of "matmul" and "conv", those that may then round to TF32.
        self.tf32_kinds: tuple[str, ...] = ()
        self._arguments: list[tuple[Name, str, str | None]] = []
        self._results: list[tuple[Name, str]] = []
        self._blocks = [_Block([], {})]
        self._count = 0
        self._locations: dict[Place, int] = {}
        # Each private function's name and text.
        self._definitions: dict[Any, tuple[str, str]] = {}

    @property
    def argument_count(self) -> int:
        return len(self._arguments)

    def add_argument(
        self, type: Type, name: str, role: str | None = None, order: Sequence[int] = ()
    ) -> Name:
        """The value has its dimensions in that order."""
        shape = tuple(type.shape[dim] for dim in order) or type.shape
        argument = Name(f"%arg{len(self._arguments)}", Type(shape, type.dtype))
        self._arguments.append((argument, _marks(name, order), role))
        return argument

    def add_result(self, value: Name, name: str, order: Sequence[int] = ()) -> int:
        self._results.append((value, _marks(name, order)))
        return len(self._results) - 1

    def add_op(
        self,
        op: str,
        operands: Sequence[Name],
        types: Sequence[Type],
        attributes: str = "",
        regions: Sequence[str] = (),
    ) -> list[Name]:
        text = f'"{op}"({", ".join(operand.text for operand in operands)})'
        text += f" ({', '.join(regions)})" if regions else ""
        text += f" {{{attributes}}}" if attributes else ""
        text += f" : ({_list(operand.type for operand in operands)}) -> ({_list(types)})"
        block = self._blocks[-1]
        if text not in block.known:
            block.known[text] = results = [self._fresh(type) for type in types]
            if self.place is not None:
                text += f" loc(#loc{self._locations.setdefault(self.place, len(self._locations))})"
            block.lines.append(f"  {_list(result.text for result in results)} = {text}\n")
            return results
        return block.known[text]

    def region(self, dtypes: Sequence[torch.dtype], body: Callable[..., Sequence[Name]]) -> str:
        """One block on scalars."""
        arguments = [self._fresh(Type((), dtype)) for dtype in dtypes]
        self._blocks.append(_Block([], {}))
        results = body(*arguments)
        lines = "".join(f"  {line}" for line in self._blocks.pop().lines)
        header = _list(f"{argument.text}: {argument.type}" for argument in arguments)
        ending = f"{_list(each.text for each in results)} : {_list(each.type for each in results)}"
        return f"{{\n  ^bb0({header}):\n{lines}    stablehlo.return {ending}\n  }}"

    def define(self, key: str, types: Sequence[Type], body: Callable[..., Sequence[Name]]) -> str:
        """The name of a private function, of which there is one for each key and types."""
        if (whole_key := (key, *types)) not in self._definitions:
            arguments = [self._fresh(type) for type in types]
            self._blocks.append(_Block([], {}))
            results = body(*arguments)
            name, result_types = f"@part{len(self._definitions)}", _list(r.type for r in results)
            header = _list(f"{argument.text}: {argument.type}" for argument in arguments)
            self._definitions[whole_key] = (
                name,
                f"func.func private {name}({header}) -> ({result_types}) {{\n"
                + "".join(self._blocks.pop().lines)
                + f"  return {_list(each.text for each in results)} : {result_types}\n}}\n",
            )
        return self._definitions[whole_key][0]

    def finish(self, state: Mapping[int, int]) -> str:
        arguments = []
        for number, (argument, marks, role) in enumerate(self._arguments):
            if number in state:
                marks += f", tf.aliasing_output = {state[number]} : i32"
                marks += f", shoal.role = {quote(role)}" if role else ""
            arguments.append(f"\n    {argument.text}: {argument.type} {{{marks}}}")
        types = [f"\n    {value.type} {{{marks}}}" for value, marks in self._results]
        values = [value for value, _ in self._results]
        returned = f" {_list(v.text for v in values)} : {_list(v.type for v in values)}"
        return "".join(
            [
                f"func.func @main({','.join(arguments)}) -> ({','.join(types)}) {{\n",
                *self._blocks[0].lines,
                f"  return{returned if values else ''}\n}}\n",
                *(definition for _, definition in self._definitions.values()),
                *(
                    f"#loc{number} = loc({quote(file)}:{line}:1)\n"
                    for (file, line), number in self._locations.items()
                ),
            ]
        )

    def _fresh(self, type: Type) -> Name:
        self._count += 1
        return Name(f"%{self._count}", type)


def _marks(name: str, order: Sequence[int]) -> str:
    return f"shoal.name = {quote(name)}" + f", shoal.order = array<i64: {_list(order)}>" * bool(
        order
    )


def _list(items: Any) -> str:
    return ", ".join(map(str, items))


_functions: list[Function] = []


def current() -> Function:
    return _functions[-1]


@contextmanager
def writing() -> Iterator[Function]:
    _functions.append(Function())
    try:
        yield _functions[-1]
    finally:
        _functions.pop()
