"""Random StableHLO programs, each with a NumPy evaluation of itself.

Every tensor holds small whole numbers in f32, so the answer is exact in any order of summation.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tensors import Tensor, floats

Shape = tuple[int, ...]
Environment = dict[str, Tensor]
SIZES = (1, 2, 3, 4, 5, 8, 16, 17, 24, 32, 48)
MOST_ELEMENTS = 20_000
SCALAR = "tensor<f32>"
INDEX = "tensor<i32>"


def type_of(shape: Sequence[int], element: str = "f32") -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    element: str = "f32"

    def __str__(self) -> str:
        return self.name

    @property
    def type(self) -> str:
        return type_of(self.shape, self.element)


def types(values: Sequence[Value]) -> str:
    return listed([value.type for value in values])


class Block:
    """Straight-line ops, which may read the values of the blocks around them."""

    def __init__(self, draw: random.Random, names: Iterator[int], values: list[Value]) -> None:
        self.draw, self.names, self.values = draw, names, list(values)
        self.lines: list[str] = []
        self.steps: list[Callable[[Environment], None]] = []

    def fresh(self, shape: Sequence[int], element: str = "f32") -> Value:
        return Value(f"%v{next(self.names)}", tuple(shape), element)

    def evaluate(self, environment: Environment, results: Sequence[Value]) -> list[Tensor]:
        for step in self.steps:
            step(environment)
        return [environment[result.name] for result in results]

    def op(
        self,
        text: str,
        operands: Sequence[Value],
        function: Callable[..., object],
        element: str = "f32",
    ) -> Value:
        """Adds `text`, followed by the op's types. The result's shape is what `function` gives."""
        samples = [np.zeros(x.shape, np.float32 if x.element == "f32" else int) for x in operands]
        result = self.fresh(np.shape(np.asarray(function(*samples))), element)
        self.lines.append(f"{result} = {text} : ({types(operands)}) -> {result.type}")

        def step(environment: Environment) -> None:
            value = function(*(environment[operand.name] for operand in operands))
            environment[result.name] = np.asarray(value, np.float32 if element == "f32" else int)

        self.steps.append(step)
        return result

    def generic(
        self,
        name: str,
        operands: Sequence[Value],
        function: Callable[..., object],
        rest: str = "",
        element: str = "f32",
    ) -> Value:
        return self.op(
            f'"stablehlo.{name}"({listed(operands)}) {rest}', operands, function, element
        )

    def constant(self, number: int, shape: Shape = (), element: str = "f32") -> Value:
        literal = float(number) if element == "f32" else number
        value = f"{{value = dense<{literal}> : {type_of(shape, element)}}}"
        return self.generic("constant", [], lambda: np.full(shape, number), value, element)

    def combiner(self, name: str) -> str:
        a, b, c = (self.fresh(()) for _ in range(3))
        return (
            f"({{ ^bb0({a}: {SCALAR}, {b}: {SCALAR}): {c} = stablehlo.{name} {a}, {b} : {SCALAR}\n"
            f"stablehlo.return {c} : {SCALAR} }})"
        )

    def pick(self) -> Value:
        return self.draw.choice(self.values[-4:] if self.draw.random() < 0.7 else self.values)

    def random_shape(self) -> Shape:
        shape = tuple(self.draw.choice(SIZES) for _ in range(self.draw.randint(0, 3)))
        return shape if math.prod(shape) <= MOST_ELEMENTS // 4 else self.random_shape()

    def bound(self, x: Value) -> Value:
        return self.generic(
            "remainder", [x, self.constant(13, x.shape)], lambda a, _: np.fmod(a, 13)
        )

    def to_index(self, x: Value) -> Value:
        return self.generic("convert", [x], lambda a: a, element="i32")

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return self.generic("reshape", [x], lambda a: a.reshape(shape))

    def broadcast(self, x: Value, shape: Shape, dims: Sequence[int]) -> Value:
        added = [dim for dim in range(len(shape)) if dim not in dims]
        return self.op(
            f"stablehlo.broadcast_in_dim {x}, dims = {list(dims)}",
            [x],
            lambda a: np.broadcast_to(np.expand_dims(a, added), shape),
        )

    def pad(self, x: Value, low: list[int], high: list[int], interior: list[int]) -> Value:
        def padded(a: Tensor, filler: Tensor) -> Tensor:
            spans = [(n - 1) * (gap + 1) + 1 for n, gap in zip(a.shape, interior, strict=True)]
            result = np.full(
                np.add(spans, low, dtype=int) + np.array(high, int) if spans else (), filler
            )
            result[tuple(map(slice, low, np.add(low, spans), np.add(interior, 1)))] = a
            return result

        filler = self.constant(self.draw.randint(-2, 2))
        text = f"stablehlo.pad {x}, {filler}, low = {low}, high = {high}, interior = {interior}"
        return self.op(text, [x, filler], padded)

    def slice(self, x: Value, parts: Sequence[slice]) -> Value:
        ranges = listed([f"{part.start}:{part.stop}:{part.step}" for part in parts])
        return self.op(f"stablehlo.slice {x} [{ranges}]", [x], lambda a: a[tuple(parts)])

    def shaped(self, shape: Shape) -> Value:
        """Some value that has this shape, or is cut, padded or broadcast to it."""
        fitting = [value for value in self.values if value.shape == shape]
        if fitting and self.draw.random() < 0.8:
            return self.draw.choice(fitting)
        x = self.pick()
        dims = [dim for dim in range(len(shape)) if self.draw.random() < 0.7]
        part = [shape[dim] for dim in dims]
        have, need = math.prod(x.shape), math.prod(part)
        x = self.reshape(x, [have])
        x = (
            self.pad(x, [0], [need - have], [0])
            if have < need
            else self.slice(x, [slice(0, need, 1)])
        )
        return self.broadcast(self.reshape(x, part), shape, dims)

    def grow(self, count: int, depth: int = 0) -> None:
        for _ in range(count):
            x = self.pick()
            if depth < 2 and self.draw.random() < 0.06:
                self.values += self.draw.choice((loop, branch))(self, depth + 1)
                continue
            result = self.draw.choice(MAKERS if x.shape else (binary, spread))(self, x)
            if math.prod(result.shape) <= MOST_ELEMENTS:
                self.values.append(result)


def binary(block: Block, x: Value) -> Value:
    name, function = block.draw.choice(
        [
            ("add", np.add),
            ("subtract", np.subtract),
            ("maximum", np.maximum),
            ("minimum", np.minimum),
        ]
    )
    return block.generic(name, [x, block.shaped(x.shape)], function)


def spread(block: Block, x: Value) -> Value:
    dim = block.draw.randint(0, len(x.shape))
    shape = (*x.shape[:dim], block.draw.choice(SIZES), *x.shape[dim:])
    if len(shape) > 4:
        return x
    wide = block.broadcast(x, shape, [d for d in range(len(shape)) if d != dim])
    steps = block.generic(
        "iota", [], lambda: np.indices(shape)[dim], f"{{iota_dimension = {dim} : i64}}"
    )
    return block.generic("subtract", [wide, steps], np.subtract)


def transpose(block: Block, x: Value) -> Value:
    order = block.draw.sample(range(len(x.shape)), len(x.shape))
    return block.op(f"stablehlo.transpose {x}, dims = {order}", [x], lambda a: a.transpose(order))


def regroup(block: Block, x: Value) -> Value:
    shape, left = [], math.prod(x.shape)
    for _ in range(block.draw.randint(0, 2)):
        shape.append(block.draw.choice([d for d in range(1, left + 1) if left % d == 0]))
        left //= shape[-1]
    return block.reshape(x, [*shape, left])


def cut(block: Block, x: Value) -> Value:
    def part(size: int) -> slice:
        start = block.draw.choice([0, size // 2, block.draw.randrange(size)])
        some = slice(start, block.draw.randint(start + 1, size), block.draw.choice([1, 1, 1, 2]))
        return block.draw.choice([some, slice(0, size, 1)])

    return block.slice(x, [part(size) for size in x.shape])


def surround(block: Block, x: Value) -> Value:
    def amounts(*choices: int) -> list[int]:
        return [block.draw.choice(choices) for _ in x.shape]

    most = 16 if len(x.shape) < 3 else 2
    return block.pad(x, amounts(0, 0, 1, most), amounts(0, 0, 3, most), amounts(0, 0, 0, 1))


def join(block: Block, x: Value) -> Value:
    dim = block.draw.randrange(len(x.shape))
    sizes = [block.draw.choice((x.shape[dim], 1, 16)) for _ in range(block.draw.choice((1, 2, 5)))]
    pieces = [x] + [block.shaped((*x.shape[:dim], size, *x.shape[dim + 1 :])) for size in sizes]
    text = f"stablehlo.concatenate {listed(pieces)}, dim = {dim}"
    return block.op(text, pieces, lambda *parts: np.concatenate(parts, dim))


def mirror(block: Block, x: Value) -> Value:
    dim = block.draw.randrange(len(x.shape))
    return block.generic(
        "reverse", [x], lambda a: np.flip(a, dim), f"{{dimensions = array<i64: {dim}>}}"
    )


def reduce(block: Block, x: Value) -> Value:
    """Often combined with its input again, as in a normalization."""
    last = len(x.shape) - 1
    dims = block.draw.choice(
        [[last], [d for d in range(last + 1) if block.draw.random() < 0.5] or [0]]
    )
    name, function = block.draw.choice([("add", np.sum), ("maximum", np.max)])
    x, init = block.bound(x) if name == "add" else x, block.constant(block.draw.choice((0, 0, 1)))
    total = block.op(
        f"stablehlo.reduce({x} init: {init}) applies stablehlo.{name} across dimensions = {dims}",
        [x, init],
        lambda a, start: function(a, tuple(dims), initial=start),  # type: ignore[operator]
    )
    total = block.bound(total) if name == "add" else total
    if block.draw.random() < 0.4:
        return total
    again = block.broadcast(total, x.shape, [d for d in range(last + 1) if d not in dims])
    return block.generic("subtract", [x, again], np.subtract)


def contract(block: Block, x: Value) -> Value:
    dims = block.draw.sample(range(len(x.shape)), len(x.shape))
    summed = dims[: block.draw.randint(1, 2)]
    batch = dims[len(summed) :][: block.draw.randint(0, 1)]
    layout = block.draw.sample([*summed, *batch, 9], len(summed) + len(batch) + 1)
    y = block.shaped(tuple(block.draw.choice(SIZES[:6]) if d == 9 else x.shape[d] for d in layout))
    free = [d for d in range(len(x.shape)) if d not in summed + batch]
    operands = [
        block.bound(v) if v.name.startswith("%v") and block.draw.random() < 0.3 else v
        for v in (x, y)
    ]
    text = (
        f"stablehlo.dot_general {listed(operands)}, "
        f"batching_dims = {batch} x {[layout.index(d) for d in batch]}, "
        f"contracting_dims = {summed} x {[layout.index(d) for d in summed]}"
    )
    result = block.op(
        text, operands, lambda a, b: np.einsum(a, range(a.ndim), b, layout, [*batch, *free, 9])
    )
    return block.bound(block.draw.choice((binary, transpose, regroup))(block, result))


def corner(block: Block, x: Value) -> list[Value]:
    return [block.to_index(block.shaped(())) for _ in x.shape]


def window(whole: Shape, sizes: Shape, starts: Sequence[Tensor]) -> tuple[slice, ...]:
    firsts = np.clip(starts, 0, np.subtract(whole, sizes))
    return tuple(map(slice, firsts, firsts + sizes))


def read_window(block: Block, x: Value) -> Value:
    sizes = tuple(block.draw.choice((size, size, 1, (size + 1) // 2)) for size in x.shape)
    return block.generic(
        "dynamic_slice",
        [x, *corner(block, x)],
        lambda a, *starts: a[window(x.shape, sizes, starts)],
        f"{{slice_sizes = array<i64: {listed(sizes)}>}}",
    )


def write_window(block: Block, x: Value) -> Value:
    def written(a: Tensor, update: Tensor, *starts: Tensor) -> Tensor:
        result = a.copy()
        result[window(x.shape, update.shape, starts)] = update
        return result

    update = binary(block, read_window(block, x))
    return block.generic("dynamic_update_slice", [x, update, *corner(block, x)], written)


def gather(block: Block, x: Value) -> Value:
    dim = block.draw.randrange(len(x.shape))
    indices = block.to_index(block.shaped((block.draw.choice(SIZES),)))
    others = [d for d in range(len(x.shape)) if d != dim]
    sizes = listed([1 if d == dim else size for d, size in enumerate(x.shape)])
    numbers = (
        f"{{dimension_numbers = #stablehlo.gather<offset_dims = {others}, "
        f"collapsed_slice_dims = [{dim}], start_index_map = [{dim}], index_vector_dim = 1>, "
        f"slice_sizes = array<i64: {sizes}>}}"
    )
    return block.generic("gather", [x, indices], lambda a, i: a.take(i, dim, mode="clip"), numbers)


def scatter(block: Block, x: Value) -> Value:
    def added(a: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        result, kept = a.copy(), (indices >= 0) & (indices < a.shape[dim])
        np.add.at(np.moveaxis(result, dim, 0), indices[kept], np.moveaxis(updates, dim, 0)[kept])
        return result

    dim, count = block.draw.randrange(len(x.shape)), block.draw.choice(SIZES[:6])
    start = block.draw.choice((x, block.constant(0, x.shape)))
    indices = block.to_index(block.shaped((count,)))
    updates = block.shaped((*x.shape[:dim], count, *x.shape[dim + 1 :]))
    others = [d for d in range(len(x.shape)) if d != dim]
    numbers = (
        f"{{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = {others}, "
        f"inserted_window_dims = [{dim}], scatter_dims_to_operand_dims = [{dim}], "
        "index_vector_dim = 1>}"
    )
    rest = f"{block.combiner('add')} {numbers}"
    result = block.generic("scatter", [start, indices, updates], added, rest)
    return result if start is x else block.generic("add", [x, result], np.add)


def carry_on(body: Block, values: Sequence[Value]) -> list[Value]:
    """Successors for `values`: new ones, the same ones, or each other."""
    return [
        body.draw.choice((body.shaped(x.shape), body.bound(binary(body, x)), binary(body, x), x))
        if not x.shape or body.draw.random() < 0.8
        else write_window(body, x)
        for x in values
    ]


def loop(block: Block, depth: int) -> list[Value]:
    inits = [block.pick() for _ in range(block.draw.randint(1, 3))]
    inits.append(block.shaped(inits[0].shape))
    carries, results = ([block.fresh(x.shape) for x in inits] for _ in range(2))
    counter, test, following, unused = (block.fresh((), "i32") for _ in range(4))
    zero, one = block.constant(0, (), "i32"), block.constant(1, (), "i32")
    # A limit that depends on data keeps the loop a `while`.
    limit = block.draw.choice(
        (
            block.constant(3, (), "i32"),
            block.to_index(block.generic("sign", [block.shaped(())], np.sign)),
        )
    )
    limit = block.generic("add", [limit, one], np.add, element="i32")
    body = Block(block.draw, block.names, block.values + carries)
    body.values.append(body.generic("convert", [counter], lambda i: i))
    body.grow(block.draw.randint(0, 5), depth)
    yielded = carry_on(body, carries)
    starts = listed([f"{carry} = {init}" for carry, init in zip(carries, inits, strict=True)])
    block.lines += [
        f"{unused}, {listed(results)} = stablehlo.while({counter} = {zero}, {starts})",
        f": {INDEX}, {types(inits)} cond {{",
        f"{test} = stablehlo.compare LT, {counter}, {limit} : ({INDEX}, {INDEX}) -> tensor<i1>",
        f"stablehlo.return {test} : tensor<i1> }} do {{",
        *body.lines,
        f"{following} = stablehlo.add {counter}, {one} : {INDEX}",
        f"stablehlo.return {following}, {listed(yielded)} : {INDEX}, {types(yielded)} }}",
    ]

    def step(environment: Environment) -> None:
        current = [environment[init.name] for init in inits]
        for number in range(environment[limit.name]):
            environment.update(zip(map(str, carries), current, strict=True))
            environment[counter.name] = np.array(number)
            current = body.evaluate(environment, yielded)
        environment.update(zip(map(str, results), current, strict=True))

    block.steps.append(step)
    return results


def branch(block: Block, depth: int) -> list[Value]:
    inputs = [block.pick() for _ in range(block.draw.randint(1, 3))]
    results, selector = [block.fresh(x.shape) for x in inputs], block.to_index(block.shaped(()))
    bodies, regions = [], []
    for _ in range(block.draw.randint(2, 3)):
        body = Block(block.draw, block.names, block.values)
        body.grow(block.draw.randint(0, 3), depth)
        yielded = carry_on(body, inputs)
        bodies.append((body, yielded))
        end = f"stablehlo.return {listed(yielded)} : {types(yielded)}"
        regions.append("\n".join(["{", *body.lines, end, "}"]))
    block.lines.append(
        f'{listed(results)} = "stablehlo.case"({selector}) ({listed(regions)})'
        f" : ({INDEX}) -> ({types(results)})"
    )

    def step(environment: Environment) -> None:
        number = int(environment[selector.name])
        body, yielded = bodies[number if 0 <= number < len(bodies) else -1]
        environment.update(zip(map(str, results), body.evaluate(environment, yielded), strict=True))

    block.steps.append(step)
    return results


MAKERS = (
    *(binary, reduce) * 3,
    *(spread, transpose, regroup, cut, surround, join, mirror, contract),
    *(read_window, write_window, gather, scatter),
)


class Program:
    """Its first `STATE` arguments are state, which its first results replace."""

    STATE = 3

    def __init__(self, seed: int, length: int) -> None:
        block = self.block = Block(random.Random(seed), itertools.count(), [])
        shapes = [block.random_shape() for _ in range(self.STATE + 1)]
        self.arguments = [Value(f"%arg{i}", shape) for i, shape in enumerate([shapes[0], *shapes])]
        block.values += self.arguments
        block.grow(length)
        self.results = carry_on(block, self.arguments[: self.STATE])
        self.results += [*block.values[-2:], *block.draw.sample(block.values, 3)]
        numbers = np.random.default_rng(seed)
        self.inputs = [floats(numbers.integers(-3, 6, x.shape)) for x in self.arguments]

    @property
    def text(self) -> str:
        return self.pinned({})

    def pinned(self, layouts: dict[int, str]) -> str:
        """The text, with some arguments' placements fixed."""
        pins = {i: f" {{spmd.placement = #spmd.layout<{layout}>}}" for i, layout in layouts.items()}
        arguments = listed(
            [f"{x}: {x.type}{pins.get(i, '')}" for i, x in enumerate(self.arguments)]
        )
        head = f"func.func @main({arguments}) -> ({types(self.results)}) {{"
        end = f"return {listed(self.results)} : {types(self.results)}"
        return "\n".join([head, *self.block.lines, end, "}"])

    def evaluate(self, steps: int) -> list[Tensor]:
        results = self.inputs
        for _ in range(steps):
            inputs = [*results[: self.STATE], *self.inputs[self.STATE :]]
            environment = dict(zip(map(str, self.arguments), inputs, strict=True))
            results = self.block.evaluate(environment, self.results)
        return results
