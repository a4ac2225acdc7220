"""NVIDIA's assembler takes the generated PTX and keeps every value in a register. Nothing runs."""

import lzma
import re
import shutil
from pathlib import Path

import pytest
from driver import HERE, TOOLS, Shoal, launch, succeed
from programs import listed, type_of
from recorded import BY_NAME, CORPUS, FAMILIES, FEATURES, Case

PTXAS = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")

pytestmark = pytest.mark.skipif(PTXAS is None, reason="CUDA's ptxas is not installed")


def assert_fits_registers(shoal: Shoal, step: Path, target: str = "sm_90", ranks: int = 1) -> None:
    ptx = shoal.path("ptx")
    passes = ["--shoal-lower-for-gpu", f"--codegen-gpu-print-code=target={target}"]
    options = f"--shoal-parallelize=ranks={ranks}"
    code = succeed(TOOLS / "shoal-opt", step, options, *passes, "-o", shoal.path("mlir"))
    assert not re.search(r"\b(atom|red)\.|\.extern \.func", code)
    ptx.write_text(code)
    done = launch(PTXAS, "--verbose", "--gpu-name", target, ptx, "-o", shoal.path("cubin"))
    assert done.returncode == 0, done.stderr[:3000]
    spills = dict(re.findall(r"properties for (\w+)\n.* (\d+) bytes spill stores", done.stderr))
    kernels = re.findall(r"\.entry (\w+)", code)
    assert kernels and set(kernels) <= set(spills)
    assert {name: size for name, size in spills.items() if size != "0"} == {}


@pytest.mark.parametrize("case", CORPUS + FEATURES + FAMILIES, ids=str)
def test_a_recorded_step_assembles(shoal: Shoal, case: Case) -> None:
    assert_fits_registers(shoal, case.step)


@pytest.mark.parametrize("name", ["llama_tiny_bf16", "half_precision", "uneven"])
def test_a_shard_assembles_for_the_older_architecture(shoal: Shoal, name: str) -> None:
    assert_fits_registers(shoal, BY_NAME[name].step, "sm_80", ranks=3)


def test_gpt2_assembles(shoal: Shoal) -> None:
    text = lzma.decompress((HERE / "large/gpt2_124m.mlir.xz").read_bytes()).decode()
    assert_fits_registers(shoal, shoal.text_file(text))


@pytest.mark.parametrize("element", ["f32", "f64"])
@pytest.mark.parametrize("reduced", [None, 0, 1], ids=["pointwise", "columns", "rows"])
def test_the_widest_fusion_assembles(shoal: Shoal, element: str, reduced: int | None) -> None:
    """A hundred results of one tensor share a kernel, as far as fusion lets them."""
    whole, scalar = type_of([4096, 4096], element), type_of([], element)
    result = whole if reduced is None else type_of([4096], element)
    lines = [f"%zero = stablehlo.constant dense<0.0> : {scalar}"]
    for i in range(100):
        lines += [
            f"%p{i} = stablehlo.multiply %x, %a{i} : {whole}",
            f"%r{i} = stablehlo.reduce(%p{i} init: %zero) applies stablehlo.add across"
            f" dimensions = [{reduced}] : ({whole}, {scalar}) -> {result}"
            if reduced is not None
            else f"%r{i} = stablehlo.negate %p{i} : {whole}",
        ]
    arguments = listed([f"%x: {whole}", *(f"%a{i}: {whole}" for i in range(100))])
    results = listed([result] * 100)
    lines.append(f"return {listed([f'%r{i}' for i in range(100)])} : {results}")
    text = "\n".join([f"func.func @main({arguments}) -> ({results}) {{", *lines, "}"])
    assert_fits_registers(shoal, shoal.text_file(text))
