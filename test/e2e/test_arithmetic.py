"""The generated code's arithmetic, at the edges of each type."""

import math
import platform
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pytest
from driver import Shoal
from tensors import BFLOAT16, Tensor, assert_same_bits, floats

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NAMES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64", "bool": "i1"}
SPECIAL = [0.0, -0.0, math.inf, -math.inf, math.nan, 1.0, -1.0, 1e-45, -1e-45, 3.4e38, -3.4e38]


def targets() -> list[str]:
    """The machine's best instruction set, and the lesser ones that it can run."""
    if platform.machine() != "x86_64":
        return ["cpu"]
    has_avx2 = "avx2" in Path("/proc/cpuinfo").read_text().split()
    return ["cpu", "x86-64", *(["x86-64-v3"] if has_avx2 else [])]


def element(x: Tensor) -> str:
    return NAMES.get(x.dtype.name, f"i{8 * x.itemsize}")


def apply(
    shoal: Shoal, inputs: Sequence[Tensor], ops: Sequence[tuple[str, str]], target: str = "cpu"
) -> list[Tensor]:
    """Each op is a result's element type, and scalar code that reads %x0, %x1, ... and sets %y."""
    count = len(inputs[0])
    tensors = [f"tensor<{count}x{element(x)}>" for x in inputs]
    results = [f"tensor<{count}x{result}>" for result, _ in ops]
    maps = ", ".join(["affine_map<(i) -> (i)>"] * (len(inputs) + 1))
    scalars = ", ".join(f"%x{i}: {element(x)}" for i, x in enumerate(inputs))
    operands = f"{', '.join(f'%a{i}' for i in range(len(inputs)))} : {', '.join(tensors)}"
    body = "".join(
        f"""%e{i} = tensor.empty() : {results[i]}
        %r{i} = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
            ins({operands}) outs(%e{i} : {results[i]}) {{
        ^bb0({scalars}, %old: {result}):
          {code}
          linalg.yield %y : {result}
        }} -> {results[i]}
        """
        for i, (result, code) in enumerate(ops)
    )
    arguments = ", ".join(f"%a{i}: {tensor}" for i, tensor in enumerate(tensors))
    text = f"""func.func @main({arguments}) -> ({", ".join(results)}) {{
        {body}
        return {", ".join(f"%r{i}" for i in range(len(ops)))} : {", ".join(results)}
    }}"""
    flags = ["--inputs", shoal.tensor_file(inputs), "--state", "none", "--target", target]
    return shoal.run(shoal.text_file(text), *flags).results


def assert_same_values(got: Tensor, want: Tensor) -> None:
    """Bit for bit, except that all NaNs are alike."""
    is_nan = np.isnan(want.astype(float))
    np.testing.assert_array_equal(np.isnan(got.astype(float)), is_nan)
    assert_same_bits([got[~is_nan]], [want[~is_nan]])


def last_place_errors(got: Tensor, want: Tensor) -> Tensor:
    """Zeros, infinities and NaNs must be exactly right."""
    rounded = floats(want)
    is_exact = ~np.isfinite(rounded) | (want == 0)
    assert_same_values(got[is_exact], rounded[is_exact])
    return np.where(is_exact, 0, np.abs(got - want) / np.spacing(np.abs(rounded)))


def all_kinds_of_floats() -> Tensor:
    numbers = np.random.default_rng(0)
    any_bits = numbers.integers(0, 2**32, 100_000, np.uint32).view(np.float32)
    ordinary = [numbers.uniform(-scale, scale, 40_000) for scale in (0.1, 2, 11, 110)]
    return floats(np.concatenate([SPECIAL, any_bits, *ordinary]))


# The reference in f64, and the error allowed in units of the last place.
FUNCTIONS: dict[str, tuple[Callable[[Tensor], Tensor], float]] = {
    "exp": (np.exp, 1.5),
    "expm1": (np.expm1, 2),
    "log": (np.log, 1.5),
    "log1p": (np.log1p, 2),
    "tanh": (np.tanh, 3),
    "erf": (np.vectorize(math.erf), 2),
    "erfc": (np.vectorize(math.erfc), 6),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5),
    "sin": (np.sin, 1),
    "cos": (np.cos, 1),
    "exp2": (np.exp2, 1),
    "log2": (np.log2, 1),
    "log10": (np.log10, 1),
}


@pytest.mark.parametrize("target", targets())
def test_elementary_functions_are_accurate_everywhere(shoal: Shoal, target: str) -> None:
    x = all_kinds_of_floats()
    results = apply(shoal, [x], [("f32", f"%y = math.{f} %x0 : f32") for f in FUNCTIONS], target)
    for got, (name, (function, allowed)) in zip(results, FUNCTIONS.items(), strict=True):
        errors = last_place_errors(got, function(x.astype(float)))
        assert errors.max() <= allowed, f"{name}({x[errors.argmax()]!r})"


def test_powers_are_accurate_and_follow_c_at_the_edges(shoal: Shoal) -> None:
    edges = [*SPECIAL, 0.5, -0.5, 2, -2, 3, -3, 2**24 - 1, 2**24]
    numbers = np.random.default_rng(0)
    x = floats([*np.repeat(edges, len(edges)), *np.exp(numbers.normal(0, 2, 50_000))])
    y = floats([*np.tile(edges, len(edges)), *numbers.normal(0, 20, 50_000)])
    cube = "%three = arith.constant 3.0 : f32\n %y = math.powf %x0, %three : f32"
    got, cubes = apply(shoal, [x, y], [("f32", "%y = math.powf %x0, %x1 : f32"), ("f32", cube)])
    assert last_place_errors(got, x.astype(float) ** y.astype(float)).max() <= 1
    assert last_place_errors(cubes, x.astype(float) ** 3).max() <= 1


def test_a_vector_lane_and_a_scalar_get_the_same_bits(shoal: Shoal) -> None:
    """Of 67 elements, the last three are left to the scalar loop."""
    x = floats(np.resize([0.3, 1.7, 5.1], 67))
    for got in apply(shoal, [x], [("f32", f"%y = math.{f} %x0 : f32") for f in FUNCTIONS]):
        assert_same_bits([got[3:]], [got[:-3]])


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize("dtype", [np.dtype(np.float16), BFLOAT16], ids=str)
def test_every_half_width_value_converts(
    shoal: Shoal, dtype: np.dtype[np.generic], target: str
) -> None:
    """Just above the midpoint of two values, an f64 that went through f32 would round down."""
    x = np.arange(2**16, dtype=np.uint16).view(dtype)
    following = np.roll(x, -1)
    midpoint = (x.astype(float) + following.astype(float)) / 2
    name = element(x)
    ops = [
        ("f32", f"%y = arith.extf %x0 : {name} to f32"),
        (name, f"%y = arith.truncf %x1 : f32 to {name}"),
        (name, f"%y = arith.truncf %x2 : f64 to {name}"),
        (name, f"%t = arith.mulf %x0, %x0 : {name}\n %y = arith.subf %t, %x0 : {name}"),
    ]
    inputs = [x, floats(midpoint), midpoint * (1 + 2.0**-40)]
    wide, tied, above, chained = apply(shoal, inputs, ops, target)
    assert_same_values(wide, floats(x))
    assert_same_values(tied, floats(midpoint).astype(dtype))
    is_finite = np.isfinite(midpoint)
    assert_same_values(above[is_finite], following[is_finite])
    assert_same_values(chained, x * x - x)


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_no_integer_traps(shoal: Shoal, bits: int) -> None:
    least = -(2 ** (bits - 1))
    edges = [0, 1, -1, 2, 7, -7, bits - 1, bits, least, -least - 1]
    pairs = [(a, b) for a in edges for b in edges]

    def quotient(a: int, b: int) -> int:
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    references: dict[str, Callable[[int, int], int]] = {
        "divsi": lambda a, b: quotient(a, b) if b else -1,
        "remsi": lambda a, b: a - b * quotient(a, b) if b else a,
        "divui": lambda a, b: a % 2**bits // (b % 2**bits) if b else -1,
        "floordivsi": lambda a, b: a // b if b else -1,
        "ceildivsi": lambda a, b: -(-a // b) if b else -1,
        "shli": lambda a, b: a << b if 0 <= b < bits else 0,
        "shrsi": lambda a, b: a >> (b if 0 <= b < bits else bits),
    }
    inputs = [np.array(side, f"int{bits}") for side in zip(*pairs, strict=True)]
    ops = [(f"i{bits}", f"%y = arith.{name} %x0, %x1 : i{bits}") for name in references]
    for got, (name, function) in zip(apply(shoal, inputs, ops), references.items(), strict=True):
        assert got.tolist() == [(function(*pair) - least) % 2**bits + least for pair in pairs], name


def test_conversion_to_an_integer_saturates(shoal: Shoal) -> None:
    x = floats([math.nan, math.inf, -math.inf, 3e9, -3e9, -1.9, 127.9, 200])
    ops = [
        ("i32", "%y = arith.fptosi %x0 : f32 to i32"),
        ("i8", "%y = arith.fptoui %x0 : f32 to i8"),
    ]
    signed, unsigned = apply(shoal, [x], ops)
    assert signed.tolist() == [0, 2**31 - 1, -(2**31), 2**31 - 1, -(2**31), -1, 127, 200]
    assert unsigned.view(np.uint8).tolist() == [0, 255, 0, 255, 0, 0, 127, 200]


# The second length is prime, so it cannot be cut into blocks.
@pytest.mark.parametrize("shape", [(3_000_000, 1), (1_000_003, 1), (100_000, 24)], ids=str)
def test_a_long_sum_is_accurate_on_any_number_of_threads(
    shoal: Shoal, shape: tuple[int, int]
) -> None:
    x = floats(np.random.default_rng(0).uniform(1, 2, shape))
    whole, total = f"tensor<{shape[0]}x{shape[1]}xf32>", f"tensor<{shape[1]}xf32>"
    step = shoal.text_file(f"""func.func @main(%x: {whole}) -> {total} {{
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
          : ({whole}, tensor<f32>) -> {total}
      return %sum : {total}
    }}""")
    inputs = shoal.tensor_file([x])
    one, three = (shoal.run(step, "--inputs", inputs, "--threads", n).results for n in (1, 3))
    np.testing.assert_allclose(one[0], x.sum(0, float), rtol=1.2e-7)
    assert_same_bits(three, one)


def test_a_sort_with_an_inconsistent_comparator_keeps_every_element(shoal: Shoal) -> None:
    x = floats(np.random.default_rng(0).permutation(3 * 1000).reshape(3, 1000))
    step = shoal.text_file("""func.func @main(%x: tensor<3x1000xf32>) -> tensor<3x1000xf32> {
      %y = "stablehlo.sort"(%x) ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %differ = stablehlo.compare NE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %differ : tensor<i1>
      }) {dimension = 1 : i64} : (tensor<3x1000xf32>) -> tensor<3x1000xf32>
      return %y : tensor<3x1000xf32>
    }""")
    (got,) = shoal.run(step, "--inputs", shoal.tensor_file([x])).results
    assert_same_bits([np.sort(got)], [np.sort(x)])
