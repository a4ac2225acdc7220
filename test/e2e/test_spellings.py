"""Files and flags as people write them give the result of the clean form."""

import json
import struct
import subprocess

import numpy as np
import pytest
from driver import TOOLS, Shoal, step_file, succeed
from tensors import assert_same_bits, floats, load

STEP = step_file("mean_loss")
W, X = floats([1, -1]), floats(np.arange(8).reshape(4, 2))
FORMS = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
    "no final newline": lambda text: text.rstrip(),
    "tabs and blank lines": lambda text: b"\n\n" + text.replace(b"  ", b"\t") + b"\n\n",
}


@pytest.fixture
def flags(shoal: Shoal) -> list[object]:
    return ["--ranks", 2, "--inputs", shoal.tensor_file([W, X])]


@pytest.mark.parametrize("form", FORMS)
def test_text_files(shoal: Shoal, flags: list[object], form: str) -> None:
    step = shoal.folder / "my step (é) $HOME.mlir"
    step.write_bytes(FORMS[form](STEP.read_bytes()))
    assert_same_bits(shoal.run(step, *flags).results, shoal.run(STEP, *flags).results)
    assert shoal.opt(step, "--shoal-import") == shoal.opt(STEP, "--shoal-import")


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_standard_input(shoal: Shoal, flags: list[object], name: str) -> None:
    outputs = shoal.folder / "the results.safetensors"
    command = [str(word) for word in (TOOLS / "shoal-run", name, *flags, "--outputs", outputs)]
    subprocess.run([*command, "--check"], input=STEP.read_bytes(), check=True)
    assert_same_bits(load(outputs, "result"), shoal.run(STEP, *flags).results)


def test_safetensors_with_metadata_and_in_any_order(shoal: Shoal, flags: list[object]) -> None:
    entries = {
        "arg1": {"data_offsets": [0, 32], "shape": [4, 2], "dtype": "F32"},
        "__metadata__": {"format": "pt"},
        "unused": {"dtype": "U8", "shape": [1], "data_offsets": [32, 33]},
        "arg0": {"shape": [2], "dtype": "F32", "data_offsets": [33, 41]},
    }
    header, inputs = json.dumps(entries, indent=1).encode() + b"   ", shoal.path("safetensors")
    inputs.write_bytes(struct.pack("<Q", len(header)) + header + X.tobytes() + b"?" + W.tobytes())
    got = shoal.run(STEP, *flags, "--inputs", inputs)
    assert_same_bits(got.results, shoal.run(STEP, *flags).results)


@pytest.mark.parametrize("size", ["2GB", "2G", "2GiB", "2 gb", "1.5GiB"])
def test_strategies_in_any_case_and_sizes_in_any_unit(shoal: Shoal, size: str) -> None:
    got = shoal.plan(STEP, "--ranks=2", "--strategy=FSDP", f"--memory-budget={size}")
    want = shoal.plan(STEP, "--ranks=2", "--strategy=fsdp", f"--memory-budget={2 << 30}")
    assert got | {"compile_seconds": 0} == want | {"compile_seconds": 0}


@pytest.mark.parametrize(
    ("flag", "meant"),
    [
        ("--strategy=fdsp", "fsdp"),
        ("--backend=ncll", "nccl"),
        ("--stratgy=fsdp", "--strategy"),
        ("--machine=h10", "h100"),
        ("--target=sm90", "sm_90"),
        ("--quantize=gradient=int4", "gradients"),
    ],
)
def test_a_misspelling_suggests_the_nearest(shoal: Shoal, flag: str, meant: str) -> None:
    assert f"did you mean {meant}" in shoal.error(STEP, "--compile-only", flag)


def test_other_formats_say_how_to_export_text(shoal: Shoal) -> None:
    bytecode, hlo, wide = (
        shoal.path("mlirbc"),
        shoal.text_file("HloModule step\n"),
        shoal.path("mlir"),
    )
    succeed(TOOLS / "shoal-opt", STEP, "--shoal-import", "--emit-bytecode", "-o", bytecode)
    wide.write_bytes(STEP.read_text().encode("utf-16"))
    assert "linalg.generic" in shoal.opt(bytecode)
    for file, name, tools in [
        (bytecode, "MLIR bytecode", ["shoal-run"]),
        (hlo, "an HLO dump", ["shoal-run", "shoal-opt"]),
        (wide, "UTF-16", ["shoal-run", "shoal-opt"]),
    ]:
        for tool in tools:
            message = shoal.error(file, *["--compile-only"] * (tool == "shoal-run"), tool=tool)
            assert all(words in message for words in (str(file), name, "as_text()"))
