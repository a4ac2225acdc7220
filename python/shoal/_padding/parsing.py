"""Reads the generic form of StableHLO as our front ends write it, and inlines its calls."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .graph import Form, Graph, Op, Region, UnpaddableError, Value, ints_in

_FUNCTION = re.compile(
    r'^ *"func\.func"\(\) .*sym_name = "([^"]+)".*\n(?: *\^bb0.*\n)?'
    r"|^func\.func (?:private )?@(\w+)\((?s:.*?) \{\n",
    re.MULTILINE,
)
_STRING = re.compile(r'"[^"]*"')
_MARKS = re.compile(r'\{shoal\.name = (?:[^}"]|"[^"]*")*\}')
_ARGUMENT = re.compile(r"(%\w+): tensor<(\w*)>")
_NAME = re.compile(r"%[\w#]+")
_HEAD = re.compile(r' *(?:(%.*?) = )?"([\w.]+)"\(([^)]*)\)(.*)')
_RETURN = re.compile(r' *(?:"(?:func|stablehlo)\.return"|(?:stablehlo\.)?return)([^:]*)')
_CALLEE = re.compile(r'(?:, )?(?:callee|decomposition) = @"?([^",]+)"?')
_SIZED = re.compile(
    r"\b(value|padding|start_indices|limit_indices|edge_padding_low|edge_padding_high|slice_sizes"
    r"|window_dimensions) = (?:array<i64:?([^>]*)>|dense<([^>]*)> : tensor<(\w*)>)(?:, )?"
)


class _Statement(NamedTuple):
    form: Form
    numbers: tuple[Any, ...]
    attributes: str
    callee: str | None


def parse(text: str) -> Graph:
    return _Parser(text).graph()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        headers = list(_FUNCTION.finditer(text))
        ends = [header.start() for header in headers[1:]] + [len(text)]
        self._functions = {
            header[1] or header[2]: (header[0], text[header.end() : end].split("\n"))
            for header, end in zip(headers, ends, strict=True)
        }
        self._statement = functools.cache(_statement)

    def graph(self) -> Graph:
        header, lines = self._functions["main"]
        body = self._region(header, iter(lines), {})
        locations = "".join(re.findall(r"^#loc.*\n", self._text, re.MULTILINE))
        return Graph(body, _MARKS.findall(header), locations)

    def _region(self, header: str, lines: Iterator[str], names: dict[str, Value]) -> Region:
        region, arguments = Region(), _arguments_in(header)
        types, sizes = _types([type for _, type in arguments])
        region.ops.append(Op(Form("arguments", "", types, 0), sizes, (), region))
        names.update(zip((name for name, _ in arguments), region.arguments, strict=True))
        region.results = self._block(lines, names, region)
        return region

    def _block(self, lines: Iterator[str], names: dict[str, Value], region: Region) -> list[Value]:
        for line in lines:
            if ending := _RETURN.match(line):
                return _look_up(ending[1], names)
            head = _HEAD.match(line)
            if head is None:
                raise UnpaddableError(f"its text has the line {line.strip()[:60]!r}")
            defined, name, used, rest = head.groups("")
            operands, regions = _look_up(used, names), list[Region]()
            if rest.endswith("({"):
                regions, closing = self._regions(lines, names)
                rest = rest.removesuffix(" ({") + closing.strip().removeprefix("})")
            rest, location = _without_location(rest)
            statement = self._statement(name, rest, len(operands))
            if statement.callee:
                results = self._inline(statement.callee, operands, region)
            elif name == "sdy.sharding_constraint":
                results = operands
            else:
                op = Op(statement.form, statement.numbers, operands, region)
                op.regions, op.attributes = regions, statement.attributes
                op.location = location
                region.ops.append(op)
                results = op.results
            names.update(zip(_names_of_results(defined), results, strict=True))
        raise UnpaddableError("its text ends within a function")

    def _regions(self, lines: Iterator[str], names: dict[str, Value]) -> tuple[list[Region], str]:
        regions = []
        while True:
            first = next(lines)
            has_arguments = first.lstrip().startswith("^")
            body = lines if has_arguments else itertools.chain([first], lines)
            regions.append(self._region(first * has_arguments, body, names))
            if (closing := next(lines)).lstrip().startswith("})"):
                return regions, closing

    def _inline(self, callee: str, operands: Sequence[Value], region: Region) -> list[Value]:
        header, lines = self._functions[callee]
        names = dict(zip((name for name, _ in _arguments_in(header)), operands, strict=True))
        return self._block(iter(lines), names, region)


def _without_location(text: str) -> tuple[str, str]:
    start = text.rfind(" loc(")
    return (text, "") if start < 0 else (text[:start], text[start:])


def _arguments_in(header: str) -> list[tuple[str, str]]:
    return _ARGUMENT.findall(_STRING.sub("", header))


def _look_up(text: str, names: dict[str, Value]) -> list[Value]:
    try:
        return [names[name] for name in _NAME.findall(text)]
    except KeyError:
        raise UnpaddableError("it has a value that is no tensor") from None


def _names_of_results(text: str) -> list[str]:
    name, _, count = text.partition(":")
    return [f"{name}#{at}" for at in range(int(count))] if count else _NAME.findall(text)


def _types(texts: Sequence[str]) -> tuple[tuple[tuple[str, int], ...], tuple[int, ...]]:
    parts = [text.split("x") for text in texts]
    sizes = tuple(int(size) for each in parts for size in each[:-1])
    return tuple((each[-1], len(each) - 1) for each in parts), sizes


def _statement(name: str, text: str, operand_count: int) -> _Statement:
    before, _, results = text.rpartition(") -> ")
    if "!" in results or "tuple<" in results or "complex<" in results:
        raise UnpaddableError(f"its {name} gives no tensor of real numbers")
    attributes = before.rpartition(" : (")[0].strip()
    if attributes.startswith("<{"):
        inherent, _, others = attributes[2:].rpartition("}>")
        attributes = "{" + ", ".join(filter(None, [inherent, others.strip()[1:-1]])) + "}"
    attributes = attributes[1:-1]
    types, sizes = _types(re.findall(r"tensor<(\w*)>", results))
    callee = _CALLEE.search(attributes) if name in ("func.call", "stablehlo.composite") else None
    if callee and 'name = "shoal.' in attributes:
        attributes, callee = _CALLEE.sub("", attributes), None
    # What follows from the shapes, such as the padding after a dimension, is left out.
    settings: list[Any] = []
    for key, array, dense, type in sorted(_SIZED.findall(attributes)):
        if key == "value":
            settings.append(dense)
        elif key == "padding":
            amounts = ints_in(dense)
            settings += amounts * int(type.partition("x")[0]) if len(amounts) == 1 else amounts[::2]
        elif key not in ("limit_indices", "edge_padding_high"):
            settings += ints_in(array)
    form = Form(name, _SIZED.sub("", attributes).strip(", "), types, operand_count)
    return _Statement(form, (*sizes, *settings), attributes, callee and callee[1])
