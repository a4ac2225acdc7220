"""Products and convolutions on the test double's cuBLASLt and cuDNN, against the CPU's.

Tensors hold small whole numbers, so all results must be equal bit for bit.
"""

import json

import numpy as np
import pytest
from driver import ENVIRONMENT, TOOLS, Run, Shoal, launch
from programs import listed, type_of
from tensors import BFLOAT16, Tensor, assert_same_bits, floats, load
from test_gpu_kernels import typed, whole_numbers


def compare(gpu: Shoal, inputs: list[Tensor], body: str, result: str, warning: str = "") -> Run:
    """`body` reads %x0, %x1, ... and sets %y."""
    arguments = listed([f"%x{i}: {typed(x)}" for i, x in enumerate(inputs)])
    step = gpu.text_file(
        f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"
    )
    flags = ["--inputs", gpu.tensor_file(inputs), "--state", "none"]
    outputs, report = gpu.path("safetensors"), gpu.path("json")
    files = ["--backend", "nccl", "--outputs", outputs, "--report", report]
    done = launch(TOOLS / "shoal-run", step, *flags, *files)
    assert done.returncode == 0, done.stderr
    assert warning in done.stderr if warning else done.stderr == ""
    run = Run(load(outputs, "result"), json.loads(report.read_text()), done.stdout)
    assert_same_bits(run.results, gpu.run(step, *flags).results)
    return run


def linear(gpu: Shoal, m: int, k: int, n: int, warning: str = "") -> Run:
    x, w, b = (whole_numbers(shape, BFLOAT16, 3) for shape in [(m, k), (n, k), (n,)])
    wide, narrow = type_of((m, n), "f32"), type_of((m, n), "bf16")
    body = f"""%p = stablehlo.dot_general %x0, %x1, contracting_dims = [1] x [1]
        : ({typed(x)}, {typed(w)}) -> {wide}
      %b = stablehlo.convert %x2 : ({typed(b)}) -> {type_of((n,), "f32")}
      %s = stablehlo.broadcast_in_dim %b, dims = [1] : ({type_of((n,), "f32")}) -> {wide}
      %a = stablehlo.add %p, %s : {wide}
      %y = stablehlo.convert %a : ({wide}) -> {narrow}"""
    return compare(gpu, [x, w, b], body, narrow, warning)


def test_the_library_adds_the_bias_and_rounds(gpu: Shoal) -> None:
    report = linear(gpu, 24, 16, 40).report
    assert (report["library_calls"], report["kernel_bytes_per_rank"]) == (1, 0)


def test_a_large_product_of_awkward_sizes_is_padded(gpu: Shoal) -> None:
    assert linear(gpu, 512, 130, 1001).report["matmul_flops_per_rank"] == 2 * 512 * 136 * 1008


def test_a_refused_call_runs_on_the_general_kernel(gpu: Shoal, monkeypatch) -> None:
    monkeypatch.setitem(ENVIRONMENT, "SHOAL_DOUBLE_TROUBLE", "refuse")
    linear(gpu, 24, 16, 40, "slow general kernel")
    for seed in (0, 1, 2, 3):
        convolve(gpu, seed, "slow general kernel")


def test_batches_and_heads_are_one_call(gpu: Shoal) -> None:
    x = whole_numbers((3, 8, 4, 16), BFLOAT16, 3)
    result = type_of((3, 4, 8, 8), "bf16")
    body = f"""%y = stablehlo.dot_general %x0, %x0, batching_dims = [0, 2] x [0, 2],
      contracting_dims = [3] x [3] : ({typed(x)}, {typed(x)}) -> {result}"""
    assert compare(gpu, [x], body, result).report["library_calls"] == 1


@pytest.mark.parametrize(("precision", "is_exact"), [("DEFAULT", False), ("HIGHEST", True)])
def test_tf32_follows_the_precision(gpu: Shoal, monkeypatch, precision, is_exact) -> None:
    monkeypatch.delitem(ENVIRONMENT, "NVIDIA_TF32_OVERRIDE")
    x, square = floats(np.eye(8) * (1 + 2**-20)), type_of((8, 8), "f32")
    step = gpu.text_file(f"""func.func @main(%x: {square}, %w: {square}) -> {square} {{
      %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0],
        precision = [{precision}, {precision}] : ({square}, {square}) -> {square}
      return %y : {square}
    }}""")
    flags = ["--inputs", gpu.tensor_file([x, floats(np.eye(8))]), "--state", "none"]
    [y] = gpu.run(step, *flags, "--backend", "nccl").results
    assert y[0, 0] == (x[0, 0] if is_exact else 1)


def convolve(gpu: Shoal, seed: int, warning: str = "") -> None:
    """Any of StableHLO's forms, among them those of both gradients."""
    random = np.random.default_rng(seed)
    count = int(random.integers(1, 4))

    def draw(low: int, high: int, chance: float = 1) -> np.ndarray:
        is_drawn = random.random() < chance
        return random.integers(low, high + 1, count) if is_drawn else np.full(count, max(low, 0))

    pixels, taps = draw(5, 7), draw(1, 3)
    strides, spread, dilations = draw(1, 3, 0.4), draw(1, 3, 0.4), draw(1, 2, 0.4)
    low, high = draw(-1, 2, 0.7), draw(0, 3, 0.7) + 1
    reverse = [bool(seed % 3 == 0)] * count
    features, batches = [(1, 1), (1, 1), (2, 1), (1, 2)][seed % 4]
    rows, inputs, outputs = (int(size) for size in random.integers(1, 5, 3))
    sizes = ((pixels - 1) * spread + low + high - (taps - 1) * dilations) // strides + 1
    outputs *= features * batches

    def arrange(names: str, first: int, second: int, rest: np.ndarray) -> tuple[str, tuple]:
        dims = [*zip([*names, *map(str, range(count))], [first, second, *rest], strict=True)]
        dims = [dims[at] for at in random.permutation(len(dims))]
        return f"[{', '.join(name for name, _ in dims)}]", tuple(int(size) for _, size in dims)

    image, filter, result = (
        arrange("bf", rows * batches, inputs * features, pixels),
        arrange("oi", outputs, inputs, taps),
        arrange("bf", rows, outputs, sizes),
    )
    dtype = [np.float32, BFLOAT16, np.float16, np.float32, np.float64][seed % 5]
    x, w = whole_numbers(image[1], dtype, 2), whole_numbers(filter[1], dtype, 1)
    type = typed(x.astype(np.float32) if seed % 7 == 0 and x.itemsize == 2 else x, result[1])
    body = f"""%y = stablehlo.convolution(%x0, %x1)
      dim_numbers = {image[0]}x{filter[0]}->{result[0]},
      window = {{stride = {strides.tolist()}, pad = {np.stack([low, high], 1).tolist()},
        lhs_dilate = {spread.tolist()}, rhs_dilate = {dilations.tolist()},
        reverse = {json.dumps(reverse)}}}
      {{feature_group_count = {features} : i64, batch_group_count = {batches} : i64}}
      : ({typed(x)}, {typed(w)}) -> {type}"""
    compare(gpu, [x, w], body, type, warning)


@pytest.mark.parametrize("seed", range(int(ENVIRONMENT.get("SHOAL_RANDOM_PROGRAMS", "24"))))
def test_random_convolutions(gpu: Shoal, seed: int) -> None:
    convolve(gpu, seed)
