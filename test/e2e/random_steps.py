"""Make up a step from a seed, and work out its results with numpy as it is written."""

import math
import random
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

LENGTHS = (1, 2, 3, 4, 5, 6, 7, 8, 12)
MOST_ELEMENTS = 2000
MESHES = ((2,), (3,), (4,), (5,), (7,), (2, 2), (2, 3), (3, 2), (1, 3), (2, 1, 2))
STRATEGIES = ("ddp", "zero1", "fsdp", "hsdp", "default")
COMBINERS: dict[str, np.ufunc] = {
    "add": np.add,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "multiply": np.multiply,
}


def spell(shape: Sequence[int], element: str = "f32") -> str:
    return "tensor<" + "".join(f"{length}x" for length in shape) + element + ">"


class Value:
    def __init__(self, name: str, array: npt.ArrayLike) -> None:
        self.name, self.array = name, np.asarray(array)
        self.shape = self.array.shape
        self.type = spell(self.shape, "i32" if self.array.dtype == np.int32 else "f32")

    def __str__(self) -> str:
        return self.name


class RandomStep:
    """`text` takes `inputs` and gives `expected`, however `layout` and `flags` divide it."""

    def __init__(self, seed: int, meshes: Sequence[tuple[int, ...]] = MESHES) -> None:
        self.dice = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.mesh = self.dice.choice(meshes)
        self.arguments: list[Value] = []
        self.lines: list[str] = []
        self.values = [self.argument(self.shape(self.dice.randint(1, 3)))]
        makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        makers += [self.make_sum, self.make_dot, self.make_binary, self.make_reshape] * 2
        for _ in range(self.dice.randint(4, 16)):
            operand = self.dice.choice(self.values[-3:] if self.chance(0.8) else self.values)
            made = self.dice.choice(makers)(operand)
            if made is not None and made.array.size <= MOST_ELEMENTS:
                self.values.append(self.tame(made))
        self.finish()

    def finish(self) -> None:
        floats = [x for x in self.arguments if x.array.dtype != np.int32]
        state = [x for x in floats[1:] if self.chance(0.5)]
        results = [self.binary("subtract", x, self.like(x.shape), np.subtract) for x in state]
        results += [self.values[-1], self.dice.choice(self.values)]
        others = [x for x in self.arguments if x not in state and x.shape]
        batch = [x for x in others if x is others[0] or self.chance(0.3)]
        number = self.arguments.index
        self.layout = ["--mesh", "x".join(map(str, self.mesh))]
        self.layout += ["--strategy", self.dice.choice(STRATEGIES)]
        self.flags = ["--state"]
        self.flags += [",".join(f"{number(x)}:{i}" for i, x in enumerate(state)) or "none"]
        if self.chance(0.8):
            self.flags += ["--batch-args", ",".join(f"{number(x)}:{self.dim(x)}" for x in batch)]
        if self.chance(0.5):
            self.layout += ["--bucket-size", self.dice.choice(("1", "100"))]
        signature = ", ".join(f"{x}: {x.type}" for x in self.arguments)
        types = ", ".join(x.type for x in results)
        self.lines.append(f"return {', '.join(map(str, results))} : {types}")
        self.text = f"func.func @main({signature}) -> ({types}) {{\n  "
        self.text += "\n  ".join(self.lines) + "\n}\n"
        self.inputs = [x.array.astype(x.array.dtype.kind + "4") for x in self.arguments]
        self.expected = [x.array for x in results]

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def shape(self, dimensions: int) -> tuple[int, ...]:
        return tuple(self.dice.choice(LENGTHS) for _ in range(dimensions))

    def dim(self, x: Value) -> int:
        return self.dice.randrange(len(x.shape))

    def argument(self, shape: Sequence[int], below: int | None = None) -> Value:
        if below is None:
            array = self.numbers.integers(-8, 9, shape) / 8
        else:
            array = self.numbers.integers(below, size=shape).astype(np.int32)
        self.arguments.append(Value(f"%arg{len(self.arguments)}", array))
        return self.arguments[-1]

    def like(self, shape: Sequence[int]) -> Value:
        known = [x for x in self.values if x.shape == tuple(shape)]
        return self.dice.choice(known) if known and self.chance(0.8) else self.argument(shape)

    def fresh(self) -> str:
        self.lines.append("")
        return f"%v{len(self.lines)}"

    def emit(self, op: str, operands: Sequence[Value], array: npt.ArrayLike) -> Value:
        result = Value(self.fresh(), array)
        types = ", ".join(x.type for x in operands)
        self.lines[-1] = f"{result} = {op} : ({types}) -> {result.type}"
        return result

    def emit_same(self, op: str, array: npt.ArrayLike) -> Value:
        result = Value(self.fresh(), array)
        self.lines[-1] = f"{result} = {op} : {result.type}"
        return result

    def scalar(self, number: float) -> Value:
        return self.emit_same(f"stablehlo.constant dense<{number:.3f}>", float(number))

    def tame(self, x: Value) -> Value:
        """Keeps magnitudes small, so that one tolerance suits every step."""
        return self.make_tanh(x) if np.abs(x.array).max() > 4 else x

    def binary(self, name: str, x: Value, y: Value, compute: np.ufunc) -> Value:
        return self.emit_same(f"stablehlo.{name} {x}, {y}", compute(x.array, y.array))

    def make_tanh(self, x: Value) -> Value:
        return self.emit_same(f"stablehlo.tanh {x}", np.tanh(x.array))

    def make_binary(self, x: Value) -> Value:
        name = self.dice.choice(("add", "add", "multiply", "maximum"))
        return self.binary(name, x, self.like(x.shape), COMBINERS[name])

    def make_scaled_iota(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        dim = self.dim(x)
        iota = self.emit_same(f"stablehlo.iota dim = {dim}", np.indices(x.shape)[dim] * 1.0)
        return self.binary("multiply", x, iota, np.multiply)

    def make_transpose(self, x: Value) -> Value:
        order = self.dice.sample(range(len(x.shape)), len(x.shape))
        return self.emit(f"stablehlo.transpose {x}, dims = {order}", [x], x.array.transpose(order))

    def make_reshape(self, x: Value) -> Value:
        rest, shape = x.array.size, []
        for _ in range(self.dice.randint(0, 3)):
            shape.append(self.dice.choice([n for n in range(1, rest + 1) if rest % n == 0]))
            rest //= shape[-1]
        return self.emit(f"stablehlo.reshape {x}", [x], x.array.reshape([*shape, rest]))

    def make_broadcast(self, x: Value) -> Value:
        new = self.dice.randint(0, len(x.shape))
        array = np.repeat(np.expand_dims(x.array, new), self.dice.choice(LENGTHS), new)
        dims = [dim for dim in range(array.ndim) if dim != new]
        return self.emit(f"stablehlo.broadcast_in_dim {x}, dims = {dims}", [x], array)

    def make_sum(self, x: Value, name: str = "add") -> Value:
        dims = [dim for dim in range(len(x.shape)) if self.chance(0.5)]
        start = self.scalar(self.dice.choice((0, 0, 0.5)))
        array = COMBINERS[name].reduce(x.array, tuple(dims), initial=float(start.array))
        op = f"stablehlo.reduce({x} init: {start}) applies stablehlo.{name}"
        return self.emit(f"{op} across dimensions = {dims}", [x, start], array)

    def make_other_reduction(self, x: Value) -> Value:
        return self.make_sum(self.make_tanh(x), self.dice.choice(list(COMBINERS)))

    def make_dot(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        dim = self.dim(x)
        known = [y for y in self.values if x.shape[dim] in y.shape and y.array.size < 100]
        y = self.argument((x.shape[dim], *self.shape(1)))
        y = self.dice.choice(known) if known and self.chance(0.5) else y
        other = y.shape.index(x.shape[dim])
        op = f"stablehlo.dot_general {x}, {y}, contracting_dims = [{dim}] x [{other}]"
        return self.emit(op, [x, y], np.tensordot(x.array, y.array, (dim, other)))

    def make_slice(self, x: Value) -> Value:
        parts = []
        for length in x.shape:
            begin = self.dice.choice((0, 0, length // 2, self.dice.randrange(length)))
            end = self.dice.choice((length, length, self.dice.randint(begin + 1, length)))
            parts.append(slice(begin, end, self.dice.choice((1, 1, 1, 2))))
        ranges = ", ".join(f"{part.start}:{part.stop}:{part.step}" for part in parts)
        return self.emit(f"stablehlo.slice {x} [{ranges}]", [x], x.array[tuple(parts)])

    def make_concat(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        dim, y = self.dim(x), self.like(x.shape)
        array = np.concatenate([x.array, y.array], dim)
        return self.emit(f"stablehlo.concatenate {x}, {y}, dim = {dim}", [x, y], array)

    def make_pad(self, x: Value) -> Value | None:
        low, high = ([self.dice.choice((0, 0, 0, 1, n)) for n in x.shape] for _ in range(2))
        fill = self.scalar(self.dice.choice((0, 0.25)))
        if not x.shape:
            return None
        array = np.pad(x.array, list(zip(low, high, strict=True)), constant_values=fill.array)
        sides = f"low = {low}, high = {high}, interior = {[0] * len(low)}"
        return self.emit(f"stablehlo.pad {x}, {fill}, {sides}", [x, fill], array)

    def make_reverse(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        dim = self.dim(x)
        return self.emit_same(f"stablehlo.reverse {x}, dims = [{dim}]", np.flip(x.array, dim))

    def make_running_sum(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        dim = self.dim(x)
        body = "^bb0(%a: f32, %b: f32): %c = arith.addf %a, %b : f32 prim.yield %c : f32"
        return self.emit_same(f"prim.scan {x} dim {dim} {{ {body} }}", x.array.cumsum(dim))

    def make_sort(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        dim = self.dim(x)
        body = "^bb0(%a: f32, %b: f32): %c = arith.cmpf olt, %a, %b : f32 prim.yield %c : i1"
        return self.emit(f"prim.sort {x} dim {dim} {{ {body} }}", [x], np.sort(x.array, dim))

    def make_lookup(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        rows = self.argument((*self.shape(1), 1), below=x.shape[0])
        numbers = f"offset_dims = {list(range(1, len(x.shape)))}, collapsed_slice_dims = [0]"
        numbers = f"#stablehlo.gather<{numbers}, start_index_map = [0], index_vector_dim = 1>"
        sizes = f"array<i64: {', '.join(map(str, (1, *x.shape[1:])))}>"
        op = f'"stablehlo.gather"({x}, {rows}) <{{dimension_numbers = {numbers}, '
        return self.emit(f"{op}slice_sizes = {sizes}}}>", [x, rows], x.array[rows.array[:, 0]])

    def make_scatter(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        table = self.like((*self.shape(1), *x.shape[1:]))
        rows = self.argument((x.shape[0], 1), below=table.shape[0])
        name, array = self.dice.choice(("add", "add", "maximum")), table.array.copy()
        COMBINERS[name].at(array, rows.array[:, 0], x.array)
        numbers = f"update_window_dims = {list(range(1, len(x.shape)))}, inserted_window_dims = [0]"
        numbers += ", scatter_dims_to_operand_dims = [0], index_vector_dim = 1"
        body = f"^bb0(%a: tensor<f32>, %b: tensor<f32>): %c = stablehlo.{name} %a, %b : tensor<f32>"
        op = f'"stablehlo.scatter"({table}, {rows}, {x}) '
        op += f"<{{scatter_dimension_numbers = #stablehlo.scatter<{numbers}>}}> "
        op += f"({{ {body}\n  stablehlo.return %c : tensor<f32> }})"
        return self.emit(op, [table, rows, x], array)

    def make_loop(self, x: Value) -> Value | None:
        """Adds up the row sums of each slice, in a carry that is perhaps also scaled."""
        if len(x.shape) != 3:
            return None
        trips, rows, columns = x.shape
        start, decay = self.like((columns,)), self.dice.choice((1.0, 1.0, 0.5))
        array = start.array
        for part in x.array:
            array = array * decay + part.sum(0)
        total, part_type = Value(self.fresh(), array), spell((rows, columns))
        self.lines[-1] = f"""{total}_0 = arith.constant 0 : index
  {total}_1 = arith.constant 1 : index
  {total}_n = arith.constant {trips} : index
  {total} = scf.for %i = {total}_0 to {total}_n step {total}_1
      iter_args(%sum = {start}) -> {total.type} {{
    %part = tensor.extract_slice {x}[%i, 0, 0] [1, {rows}, {columns}] [1, 1, 1]
        : {x.type} to {part_type}
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %row = stablehlo.reduce(%part init: %zero) applies stablehlo.add across dimensions = [0]
        : ({part_type}, tensor<f32>) -> {total.type}
    %decay = stablehlo.constant dense<{decay}> : {total.type}
    %old = stablehlo.multiply %sum, %decay : {total.type}
    %new = stablehlo.add %old, %row : {total.type}
    scf.yield %new : {total.type}
  }}"""
        return total

    def make_branch(self, x: Value) -> Value:
        number, y = self.argument(()), self.like(x.shape)
        result = Value(self.fresh(), x.array + y.array if number.array > 0 else y.array)
        self.lines[-1] = f"""{result}_n = tensor.extract {number}[] : tensor<f32>
  {result}_0 = arith.constant 0.0 : f32
  {result}_if = arith.cmpf ogt, {result}_n, {result}_0 : f32
  {result} = scf.if {result}_if -> {x.type} {{
    %sum = stablehlo.add {x}, {y} : {x.type}
    scf.yield %sum : {x.type}
  }} else {{
    scf.yield {y} : {x.type}
  }}"""
        return result

    def make_barrier(self, x: Value) -> Value:
        return self.emit(f"prim.barrier {x}", [x], x.array)

    def make_pin(self, x: Value) -> Value:
        reduction = self.dice.choice(("sum", "avg", "max", "prod"))
        choices = ["?", "replicate", f"partial({reduction})"]
        for dim, length in enumerate(x.shape):
            outer = math.gcd(length, self.dice.choice((1, 1, 2, 3)))
            inner = math.gcd(length // outer, self.dice.choice((1, 1, 2)))
            choices += [f"shard({dim}, outer {outer}, inner {inner})"] * 2
        layout = ", ".join(self.dice.choice(choices) for _ in self.mesh)
        return self.emit_same(f"spmd.pin {x} <{layout}>", x.array)
