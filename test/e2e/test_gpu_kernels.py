"""Each kind of GPU kernel, built for the host and run by the test double, against the CPU's.

The shapes lie on both sides of each size at which a kernel changes its ways. Tensors hold whole
numbers wherever the order of a sum may differ, so all results must be equal bit for bit.
"""

import math
import os
from collections.abc import Sequence

import numpy as np
import pytest
from driver import Shoal
from programs import Program, listed, type_of
from recorded import FAMILIES, Case
from tensors import BFLOAT16, Tensor, assert_close, assert_same_bits, floats, ints

Shape = tuple[int, ...]
NAMES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64", "bool": "i1"}
RANDOM_COUNT = int(os.environ.get("SHOAL_RANDOM_PROGRAMS", "12"))
F32, I32 = "tensor<f32>", "tensor<i32>"


def typed(x: Tensor, shape: Sequence[int] | None = None) -> str:
    element = NAMES.get(x.dtype.name, f"i{8 * x.itemsize}")
    return type_of(x.shape if shape is None else shape, element)


def whole_numbers(shape: Shape, dtype: object = np.float32, limit: int = 9) -> Tensor:
    numbers = np.random.default_rng(math.prod(shape)).integers(-limit, limit + 1, shape)
    return numbers.astype(dtype)  # type: ignore[call-overload, no-any-return]


def fractions(shape: Shape) -> Tensor:
    return floats(np.random.default_rng(0).normal(size=shape))


def combiner(name: str, scalar: str = F32) -> str:
    return f"""({{ ^bb0(%l: {scalar}, %r: {scalar}):
      %c = stablehlo.{name} %l, %r : {scalar}
      stablehlo.return %c : {scalar} }})"""


def compare(gpu: Shoal, inputs: Sequence[Tensor], body: str, *results: str) -> list[Tensor]:
    """`body` reads %x0, %x1, ... and sets %y0, %y1, ..., whose types are `results`."""
    arguments = listed([f"%x{i}: {typed(x)}" for i, x in enumerate(inputs)])
    step = gpu.text_file(f"""func.func @main({arguments}) -> ({listed(results)}) {{
      {body}
      return {listed([f"%y{i}" for i in range(len(results))])} : {listed(results)}
    }}""")
    flags = ["--inputs", gpu.tensor_file(inputs), "--state", "none"]
    got = gpu.run(step, *flags, "--backend", "nccl").results
    assert_same_bits(got, gpu.run(step, *flags).results)
    return got


def reduce(result: str, operand: str, x: Tensor, name: str, dim: int) -> str:
    kept = typed(x, x.shape[:dim] + x.shape[dim + 1 :])
    return f"""{result} = stablehlo.reduce({operand} init: %x1) applies stablehlo.{name}
      across dimensions = [{dim}] : ({typed(x)}, {typed(x, ())}) -> {kept}\n"""


# As outer x length x inner. 70001 is prime, so its pieces are padded.
ROWS = [(70, 8, 1), (3, 100, 1), (5, 1024, 1), (2, 4099, 1), (1, 98304, 1), (2, 70001, 1)]
COLUMNS = [(50, 3, 1), (3, 70, 5), (1, 300, 64), (2, 33, 130), (1, 2003, 40), (1, 70001, 2)]


@pytest.mark.parametrize("shape", ROWS + COLUMNS, ids=str)
def test_reductions(gpu: Shoal, shape: Shape) -> None:
    x = whole_numbers(shape, limit=100) - 200
    body = reduce("%y0", "%x0", x, "add", 1) + reduce("%y1", "%x0", x, "maximum", 1)
    total, _ = compare(gpu, [x, floats(-1000)], body, *[typed(x, shape[::2])] * 2)
    np.testing.assert_array_equal(total, x.sum(1, float) - 1000)


@pytest.mark.parametrize("shape", [(3, 700, 1), (1, 700, 8)], ids=str)
@pytest.mark.parametrize(
    ("dtype", "name"),
    [("bool", "and"), ("int8", "add"), ("int64", "minimum"), (BFLOAT16, "maximum")],
    ids=str,
)
def test_each_width_crosses_warps(gpu: Shoal, shape: Shape, dtype: object, name: str) -> None:
    x = whole_numbers(shape, dtype, limit=500)
    body = reduce("%y0", "%x0", x, name, 1)
    compare(gpu, [x, np.ones((), x.dtype)], body, typed(x, shape[::2]))


# The longer rows of `%d` are more than shared memory holds.
@pytest.mark.parametrize("shape", [(37, 24), (300, 2048), (3, 5001), (2, 12000)], ids=str)
def test_later_passes_over_a_row_see_earlier_ones(gpu: Shoal, shape: Shape) -> None:
    x = whole_numbers(shape)
    whole, totals = typed(x), typed(x, shape[:1])

    def spread(name: str) -> str:
        return f"stablehlo.broadcast_in_dim {name}, dims = [0] : ({totals}) -> {whole}"

    body = f"""{reduce("%m", "%x0", x, "maximum", 1)}
      %wide = {spread("%m")}
      %d = stablehlo.remainder %x0, %wide : {whole}
      {reduce("%y0", "%d", x, "add", 1)}
      %sum = {spread("%y0")}
      %y1 = stablehlo.subtract %d, %sum : {whole}"""
    compare(gpu, [x, floats(0)], body, totals, whole)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int64"])
@pytest.mark.parametrize("shape", [(1, 64, 48), (3, 33, 21), (2, 40, 3)], ids=str)
def test_transposes(gpu: Shoal, shape: Shape, dtype: str) -> None:
    x = whole_numbers(shape, dtype, limit=1000)
    want = x.transpose(0, 2, 1)
    body = f"%y0 = stablehlo.transpose %x0, dims = [0, 2, 1] : ({typed(x)}) -> {typed(want)}"
    assert_same_bits(compare(gpu, [x], body, typed(want)), [want])


@pytest.mark.parametrize("length", [200, 4096, 20011])
def test_argmax_finds_the_first(gpu: Shoal, length: int) -> None:
    x = whole_numbers((4, length), limit=length // 8)
    x[1, [length // 2, -1]] = math.nan
    x[2, -1], x[3] = math.inf, -math.inf
    pair, truth = f"({F32}, {F32}) -> tensor<i1>", "tensor<i1>"
    body = f"""%places = stablehlo.iota dim = 1 : {typed(ints(x > 0))}
      %best, %y0 = stablehlo.reduce(%x0 init: %x1), (%places init: %x2) across dimensions = [1]
          : ({typed(x)}, {typed(ints(x > 0))}, {F32}, {I32}) -> (tensor<4xf32>, tensor<4xi32>)
      reducer(%a: {F32}, %b: {F32}) (%i: {I32}, %j: {I32}) {{
        %above = stablehlo.compare GT, %a, %b : {pair}
        %nan = stablehlo.compare NE, %a, %a : {pair}
        %equal = stablehlo.compare EQ, %a, %b : {pair}
        %earlier = stablehlo.compare LT, %i, %j : ({I32}, {I32}) -> {truth}
        %wins = stablehlo.or %above, %nan : {truth}
        %ties = stablehlo.and %equal, %earlier : {truth}
        %stays = stablehlo.or %wins, %ties : {truth}
        %value = stablehlo.select %wins, %a, %b : {truth}, {F32}
        %place = stablehlo.select %stays, %i, %j : {truth}, {I32}
        stablehlo.return %value, %place : {F32}, {I32}
      }}"""
    (got,) = compare(gpu, [x, floats(-math.inf), ints(0)], body, "tensor<4xi32>")
    assert got.tolist() == x.argmax(1).tolist()


@pytest.mark.parametrize("reverse", [False, True], ids=["forward", "reverse"])
@pytest.mark.parametrize(
    "shape", [(40, 7, 1), (5, 100, 1), (2, 20011, 1), (2, 50, 6), (1, 9001, 3)], ids=str
)
def test_running_sums(gpu: Shoal, shape: Shape, reverse: bool) -> None:
    x, length = whole_numbers(shape), shape[1]
    padding = [[0, 0], [0, length - 1] if reverse else [length - 1, 0], [0, 0]]
    body = f"""%zero = stablehlo.constant dense<0.0> : {F32}
      %y0 = "stablehlo.reduce_window"(%x0, %zero) {combiner("add")} {{
        window_dimensions = array<i64: 1, {length}, 1>, padding = dense<{padding}> : tensor<3x2xi64>
      }} : ({typed(x)}, {F32}) -> {typed(x)}"""
    (got,) = compare(gpu, [x], body, typed(x))
    np.testing.assert_array_equal(got, x[:, ::-1].cumsum(1)[:, ::-1] if reverse else x.cumsum(1))


def sort(keys: Tensor) -> str:
    both = f"({typed(keys)}, {typed(ints(keys > 0))})"
    return f"""%places = stablehlo.iota dim = 1 : {typed(ints(keys > 0))}
      %y0, %y1 = "stablehlo.sort"(%x0, %places) ({{
      ^bb0(%a: {F32}, %b: {F32}, %i: {I32}, %j: {I32}):
        %less = stablehlo.compare LT, %a, %b : ({F32}, {F32}) -> tensor<i1>
        stablehlo.return %less : tensor<i1>
      }}) {{dimension = 1 : i64, is_stable = true}} : {both} -> {both}"""


@pytest.mark.parametrize(
    "shape",
    [(3, 1, 2), (45, 5, 1), (2, 100, 3), (1, 2048, 1), (2, 2049, 1), (1, 4096, 2), (1, 11003, 1)],
    ids=str,
)
def test_sorts_are_stable(gpu: Shoal, shape: Shape) -> None:
    x = whole_numbers(shape, limit=200)
    _, places = compare(gpu, [x], sort(x), typed(x), typed(ints(x)))
    np.testing.assert_array_equal(places, x.argsort(1, kind="stable"))


@pytest.mark.parametrize("length", [100, 2049, 11003])
def test_a_sort_keeps_its_elements_among_nans(gpu: Shoal, length: int) -> None:
    x = fractions((2, length, 1))
    x[x > 1] = np.nan
    both = f"{typed(x)}, {typed(ints(x > 0))}"
    step = gpu.text_file(f"""func.func @main(%x0: {typed(x)}) -> ({both}) {{
      {sort(x)}
      return %y0, %y1 : {both}
    }}""")
    flags = ["--inputs", gpu.tensor_file([x]), "--state", "none", "--backend", "nccl"]
    keys, places = gpu.run(step, *flags).results
    np.testing.assert_array_equal(np.sort(places[..., 0]), [np.arange(length)] * 2)
    np.testing.assert_array_equal(keys, np.take_along_axis(x, places, 1))


def scatter(gpu: Shoal, start: Shape, indices: Tensor, updates: Shape, numbers: str) -> None:
    """Subtracts fractions, so that any other order of the updates gives other bits."""
    inputs = [fractions(start), indices, fractions(updates)]
    body = f"""%y0 = "stablehlo.scatter"(%x0, %x1, %x2) {combiner("subtract")} {{
      scatter_dimension_numbers = #stablehlo.scatter<
        {numbers}, index_vector_dim = {indices.ndim - 1}>
    }} : ({listed([typed(x) for x in inputs])}) -> {typed(inputs[0])}"""
    compare(gpu, inputs, body, typed(inputs[0]))


def indices_around(shape: Shape, size: int) -> Tensor:
    """Some fall outside, on either side."""
    return ints(np.random.default_rng(1).integers(-2, size + 2, shape))


@pytest.mark.parametrize("rows", [3, 500])
@pytest.mark.parametrize(("count", "width"), [(20, 12), (100, 12), (300, 5), (2500, 1)])
def test_scattered_rows_keep_their_order(gpu: Shoal, rows: int, count: int, width: int) -> None:
    numbers = (
        "update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]"
    )
    scatter(gpu, (rows, width), indices_around((count, 1), rows), (count, width), numbers)


@pytest.mark.parametrize("count", [1, 3, 40])
def test_overlapping_windows_keep_their_order(gpu: Shoal, count: int) -> None:
    numbers = "update_window_dims = [0, 2, 3], scatter_dims_to_operand_dims = [2, 0]"
    scatter(gpu, (6, 8, 7), indices_around((count, 2), 6), (2, count, 4, 3), numbers)


@pytest.mark.parametrize("count", [1, 50])
def test_batched_scatters(gpu: Shoal, count: int) -> None:
    numbers = (
        "update_window_dims = [2], inserted_window_dims = [0], input_batching_dims = [1], "
        "scatter_indices_batching_dims = [1], scatter_dims_to_operand_dims = [0]"
    )
    scatter(gpu, (9, 5, 4), indices_around((count, 5, 1), 9), (count, 5, 4), numbers)


@pytest.mark.parametrize(
    ("window", "stride", "low", "high"), [(2, 2, 0, 0), (3, 2, 1, 1), (3, 1, 2, 0), (2, 5, 3, 4)]
)
def test_pooling_gradients(gpu: Shoal, window: int, stride: int, low: int, high: int) -> None:
    x = whole_numbers((2, 11, 8), limit=3)
    source = fractions((2, *((n + low + high - window) // stride + 1 for n in x.shape[1:])))
    body = f"""%y0 = "stablehlo.select_and_scatter"(%x0, %x1, %x2) ({{
      ^bb0(%a: {F32}, %b: {F32}):
        %keeps = stablehlo.compare GE, %a, %b : ({F32}, {F32}) -> tensor<i1>
        stablehlo.return %keeps : tensor<i1> }}, {combiner("add")[1:]} {{
      window_dimensions = array<i64: 1, {window}, {window}>,
      window_strides = array<i64: 1, {stride}, {stride}>,
      padding = dense<[[0, 0], [{low}, {high}], [{low}, {high}]]> : tensor<3x2xi64>
    }} : ({typed(x)}, {typed(source)}, {F32}) -> {typed(x)}"""
    compare(gpu, [x, source, floats(0.5)], body, typed(x))


@pytest.mark.parametrize("seed", range(100, 100 + RANDOM_COUNT))
def test_a_random_program_agrees_with_numpy(gpu: Shoal, seed: int) -> None:
    program = Program(seed, length=8 + seed % 24)
    state = ",".join(f"{i}:{i}" for i in range(Program.STATE))
    flags = ["--inputs", gpu.tensor_file(program.inputs), "--state", state, "--steps", 2]
    run = gpu.run(gpu.text_file(program.text), *flags, "--backend", "nccl")
    assert_close(run.results, program.evaluate(steps=2), rtol=0, atol=0)


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_each_op_matches_xla(gpu: Shoal, family: Case) -> None:
    flags = [*family.flags, "--state", "none", "--backend", "nccl"]
    family.assert_matches(gpu.run(family.step, *flags).results)
