"""Runs a step with nothing of Shoal's but its import: unfused, through upstream MLIR's passes."""

import re
import shutil
from pathlib import Path

import numpy as np
from driver import Shoal, succeed
from tensors import Tensor, floats

PASSES = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-math-to-libm",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
# Of Shoal's own ops, upstream has a counterpart for these.
RESHAPE = re.compile(r"(%\S+) = prim\.reshape (\S+) : (tensor<\S+>) -> (tensor<\S+>)")
PAD = re.compile(
    r"(%\S+) = prim\.pad (\S+), (\S+) low (\[.*?\]) high \[.*?\] interior \[(.*?)\]"
    r" : \((tensor<\S+>), (tensor<\S+>)\) -> (tensor<\S+>)"
)


def shape_of(type: str) -> list[int]:
    return [int(size) for size in re.findall(r"(\d+)x", type)]


def as_upstream_reshape(match: re.Match[str]) -> str:
    result, source, before, after = match.groups()
    shape, name = shape_of(after), f"%s{result[1:]}"
    sizes = f"tensor<{len(shape)}xi64>"
    # The copy is contiguous, which tensor.reshape needs.
    return f"""{name} = arith.constant dense<{shape or ""}> : {sizes}
      {name}_copy = bufferization.alloc_tensor() copy({source}) : {before}
      {result} = tensor.reshape {name}_copy({name}) : ({before}, {sizes}) -> {after}"""


def as_upstream_pad(match: re.Match[str]) -> str:
    result, source, filler, low, interior, before, scalar, after = match.groups()
    strides, name = [int(gap) + 1 for gap in interior.split(",")], f"%p{result[1:]}"
    return f"""{name} = tensor.extract {filler}[] : {scalar}
      {name}_all = tensor.splat {name} : {after}
      {result} = tensor.insert_slice {source} into {name}_all{low} {shape_of(before)} {strides}
          : {before} into {after}"""


def type_of(tensor: Tensor) -> str:
    return f"tensor<{''.join(f'{size}x' for size in tensor.shape)}f32>"


def caller(inputs: list[Tensor], results: list[Tensor]) -> str:
    """A function that prints each element of each result."""
    lines = [
        f'%x{i} = arith.constant dense<"0x{x.tobytes().hex()}"> : {type_of(x)}'
        for i, x in enumerate(inputs)
    ]
    arguments = ", ".join(f"%x{i}" for i in range(len(inputs)))
    types = (", ".join(map(type_of, tensors)) for tensors in (inputs, results))
    lines.append(
        "%y:{} = func.call @main({}) : ({}) -> ({})".format(len(results), arguments, *types)
    )
    lines += ["%0 = arith.constant 0 : index", "%1 = arith.constant 1 : index"]
    for i, y in enumerate(results):
        for dim, size in enumerate(y.shape):
            lines += [f"%n{i}_{dim} = arith.constant {size} : index"]
            lines += [f"scf.for %i{dim} = %0 to %n{i}_{dim} step %1 {{"]
        index = ", ".join(f"%i{dim}" for dim in range(y.ndim))
        lines += [f"%e{i} = tensor.extract %y#{i}[{index}] : {type_of(y)}"]
        lines += [f"vector.print %e{i} : f32", "}" * y.ndim]
    return "\n".join(["func.func @run() {", *lines, "return", "}"])


def run_upstream(
    shoal: Shoal, step: Path, inputs: list[Tensor], like: list[Tensor]
) -> list[Tensor] | None:
    """The f32 results, in the shapes of `like`. None if the step has an op that upstream lacks."""
    text = shoal.opt(step, "--shoal-import-stablehlo", "--shoal-normalize")
    text = PAD.sub(as_upstream_pad, RESHAPE.sub(as_upstream_reshape, text))
    if "prim." in text:
        return None
    llvm = Path(succeed(shutil.which("llvm-config-22") or "llvm-config", "--prefix").strip())
    module = shoal.text_file(text.rstrip().removesuffix("}") + caller(inputs, like) + "}")
    lowered = shoal.text_file(succeed(llvm / "bin/mlir-opt", module, *PASSES))
    flags = ["-e=run", "--entry-point-result=void", "-O0"]
    library = f"--shared-libs={llvm}/lib/libmlir_c_runner_utils.so"
    numbers = floats(succeed(llvm / "bin/mlir-runner", lowered, *flags, library).split())
    parts = np.split(numbers, np.cumsum([y.size for y in like])[:-1])
    return [part.reshape(y.shape) for part, y in zip(parts, like, strict=True)]
