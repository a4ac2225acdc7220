"""Write operations/: families of ops at their edge cases, with the results that XLA gives."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy import special
from tensors import BFLOAT16, Tensor, save

FOLDER = Path(__file__).parent / "operations"
ROWS = 7
EDGES = [0.0, -0.0, 0.5, -1.5, 2.5, 255.9, -129.0, 3e9, -3e19, 1e-6, np.inf, -np.inf, np.nan]

Random = np.random.Generator
Results = Sequence[Array]


@dataclass(frozen=True)
class Family:
    """`compute` is a JAX function, or the name of a file that holds ops that JAX does not emit."""

    compute: Callable[..., Results] | str
    arguments: list[Tensor]
    tolerance: float = 2e-5
    platform: str = "cpu"


def normal(random: Random, *shape: int) -> Tensor:
    return random.standard_normal(shape).astype(np.float32)


def all_pairs(values: Sequence[float], dtype: str) -> list[Tensor]:
    return [grid.astype(dtype) for grid in np.meshgrid(values, values)]


def integer_edges(_: Random) -> Family:
    def compute(x: Array, y: Array) -> Results:
        ops = [lax.div, lax.rem, lax.shift_left, lax.shift_right_logical, lax.max, lax.lt]
        ops += [lax.shift_right_arithmetic]
        types = ["int8", "uint8", "int32", "uint32", "int64"]
        results = [op(x.astype(t), y.astype(t)) for op, t in product(ops, types)]
        return [*results, lax.clz(x), jnp.abs(x), jnp.sign(x), jnp.power(x, y & 7)]

    return Family(compute, all_pairs([0, 1, -1, 7, 8, 32, -128, -(2**31), 2**31 - 1], "int32"))


def float_edges(_: Random) -> Family:
    def compute(x: Array, y: Array) -> Results:
        types = ["bool", "int8", "uint8", "int32", "uint32", "int64", "uint64", "float16"]
        results = [x.astype(t) for t in types]
        results += [op(x, y) for op in [lax.max, lax.min, lax.ne, lax.le, lax.rem, lax.atan2]]
        results += [op(x) for op in [lax.sign, lax.round, jnp.round, lax.is_finite, lax.logistic]]
        results += [lax.reduce_precision(x, 4, 3), lax.nextafter(x + 1, y) - (x + 1)]
        results += [lax.erf_inv(x / 4)]
        parts = lax.bitcast_convert_type(x, jnp.uint8)
        return [*results, parts, lax.bitcast_convert_type(parts[..., ::-1], jnp.int32)]

    return Family(compute, all_pairs(EDGES, "float32"), tolerance=1e-6)


def special_functions(random: Random) -> Family:
    def compute(x: Array, unit: Array) -> Results:
        results = [lax.lgamma(x), lax.digamma(x), lax.bessel_i1e(x), lax.erf_inv(unit)]
        return [*results, special.polygamma(2, abs(x)), special.zeta(2 + unit, abs(x))]

    x = random.standard_normal((ROWS, 16)) * np.logspace(-2, 2, 16)
    unit = np.tanh(3 * random.standard_normal((ROWS, 16))).clip(-0.9999, 0.9999)
    x[0, :3], unit[0, :4] = [1, 2, 18], [0, 1, -1, 1e-9]
    return Family(compute, [x, unit], tolerance=1e-9)


def random_bits(_: Random) -> Family:
    def compute(key: Array) -> Results:
        types = ["uint8", "uint16", "uint32", "uint64"]
        return [x for t in types for x in lax.rng_bit_generator(key, (ROWS, 3), t)]

    # The counter's low half overflows after two blocks.
    return Family(compute, [np.array([11, 22, 2**32 - 2, 2**32 - 1], np.uint32)])


def indexing(random: Random) -> Family:
    def compute(x: Array, at: Array) -> Results:
        rows, inside = jnp.arange(ROWS), at % 5
        results = [x[rows, at], x.at[rows, at].add(1), x.at[at, inside].max(0.5), x[at[0]]]
        results += [jnp.take(x, at, 1, mode=mode, fill_value=9) for mode in ["clip", "fill"]]
        results += [x.at[2, 1:3].mul(2), x.at[at[1]].add(3), x[:, at.astype("uint8")]]
        results += [jax.vmap(lambda row, i: lax.dynamic_slice(row, (i,), (2,)))(x, at)]
        results += [lax.dynamic_update_slice(x, x[:2, :2], (at[2], at[3]))]
        return [*results, lax.pad(x, np.float32(7), [(-1, 2, 1), (3, -4, 2)]), x[::-2, 1::3]]

    return Family(compute, [normal(random, ROWS, 5), np.array([3, 9, 4, -2, 0, -8, 3], np.int32)])


def ordering(random: Random) -> Family:
    def compute(x: Array) -> Results:
        ties = jnp.round(x)
        results = [*lax.top_k(ties, 3), *lax.top_k(ties.T.astype("int8").view("uint8"), 2)]
        results += [*lax.approx_min_k(x, 2, reduction_dimension=0), jnp.argsort(ties, 0)]
        results += [lax.cumsum(x, 0, reverse=True), lax.cummax(x, 1), lax.cumlogsumexp(x, 0)]
        return [*results, jnp.argmax(ties, 0), *lax.sort((ties, x), dimension=1, num_keys=2)]

    return Family(compute, [normal(random, ROWS, 6)])


def windows(random: Random) -> Family:
    def compute(x: Array, w: Array) -> Results:
        def convolve(x: Array, w: Array) -> Array:
            padding = [(2, -1), (0, 3)]
            return lax.conv_general_dilated(x, w, (2, 1), padding, (1, 2), (2, 1), None, 2)

        def pool(x: Array) -> Array:
            return lax.reduce_window(x, -np.inf, lax.max, (2, 1, 3, 2), (1, 1, 2, 2), "SAME")

        ones, padding = (1, 1, 1, 1), [(0, 0), (0, 0), (2, 1), (-1, 1)]
        sums = lax.reduce_window(x, 0.0, lax.add, (1, 1, 2, 2), ones, padding, (1, 1, 2, 1), ones)
        gradients = jax.grad(lambda x, w: jnp.sin(convolve(x, w)).sum(), (0, 1))(x, w)
        return [convolve(x, w), *gradients, sums, jax.grad(lambda x: (pool(x) ** 2).sum())(x)]

    return Family(compute, [normal(random, ROWS, 4, 6, 5), normal(random, 6, 2, 2, 3)], 1e-4)


def products(random: Random) -> Family:
    def compute(x: Array, w: Array, sizes: Array) -> Results:
        small, half = (x * 40).astype("int8"), jnp.round(x * 4).astype(BFLOAT16)
        results = [jnp.dot(small, small.T, preferred_element_type="int32"), (x > 1) @ (x > 0).T]
        results += [jnp.dot(half.T, half, preferred_element_type="float32")]
        grouped, pull_back = jax.vjp(lambda x, w: lax.ragged_dot(x, w, sizes), x, w)
        return [*results, grouped, *pull_back(jnp.cos(grouped))]

    arguments = [normal(random, ROWS, 4), normal(random, 3, 4, 5), np.array([2, 0, 4], np.int32)]
    return Family(compute, arguments, platform="cuda")


def triangles(platform: str, random: Random) -> Family:
    def compute(x: Array, y: Array) -> Results:
        solve = lax.linalg.triangular_solve
        results = [
            solve(x, y if left else y.mT, left_side=left, lower=lower, transpose_a=flip)
            for left, lower, flip in product([False, True], repeat=3)
        ]
        results += [solve(x, y, left_side=True, unit_diagonal=True)]
        return [
            *results,
            lax.linalg.cholesky(x),
            lax.linalg.cholesky(x - 5 * jnp.eye(4, dtype="f")),
        ]

    x = normal(random, ROWS, 4, 4) + 6 * np.eye(4, dtype=np.float32)
    return Family(compute, [x, normal(random, ROWS, 4, 2)], 1e-4, platform)


def other_exporters(random: Random) -> Family:
    arguments = [normal(random, ROWS, 3, 4), normal(random, 3), normal(random, 2, 3, 2)]
    return Family("step.mlir", arguments)


def run_text(text: str, arguments: list[Tensor]) -> Results:
    device = jax.devices()[0]
    program = device.client.compile_and_load(text, [device])
    return list(program.execute([jax.device_put(x) for x in arguments]))


def write(name: str, family: Family) -> None:
    folder = FOLDER / name
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(family.compute, str):
        results = run_text((folder / family.compute).read_text(), family.arguments)
    else:
        compute = jax.jit(family.compute)
        lowered = compute.trace(*family.arguments).lower(lowering_platforms=(family.platform,))
        (folder / "step.mlir").write_text(lowered.as_text())
        results = compute(*family.arguments)
    save(folder / "inputs.safetensors", "arg", dict(enumerate(family.arguments)))
    save(folder / "expected.safetensors", "result", dict(enumerate(map(np.asarray, results))))
    rows = len(family.arguments[0])
    batch = {str(i): 0 for i, x in enumerate(family.arguments) if len(x) == rows}
    manifest = {"batch": batch, "rtol": family.tolerance, "atol": family.tolerance}
    (folder / "case.json").write_text(json.dumps(manifest, indent=2) + "\n")


def main() -> None:
    makers = [integer_edges, float_edges, special_functions, random_bits, indexing, ordering]
    makers += [windows, products, other_exporters]
    with jax.enable_x64():
        for make in makers:
            write(make.__name__, make(np.random.default_rng(0)))
        for platform in ["cpu", "tpu"]:
            write(f"triangles_{platform}", triangles(platform, np.random.default_rng(0)))


if __name__ == "__main__":
    main()
