"""Bad input gets one error that says what and where, and exit status 1."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from driver import Shoal, step_file
from recorded import BY_NAME
from tensors import Tensor, floats

STEP = step_file("mean_loss")
W, X = floats([1, -1]), floats(np.ones((4, 2)))
SOURCE = """\
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %x : tensor<4xf32>
  %1 = stablehlo.add %0, %x : tensor<4xf32>
  return %1 : tensor<4xf32>
}
"""
UPSTREAM_SOURCE = SOURCE.replace("stablehlo.negate", "arith.negf").replace(
    "stablehlo.add", "arith.addf"
)
both_tools = pytest.mark.parametrize("tool", ["shoal-run", "shoal-opt"])
both_dialects = pytest.mark.parametrize(
    "source", [SOURCE, UPSTREAM_SOURCE], ids=["stablehlo", "upstream"]
)


def compile_error(shoal: Shoal, tool: str, step: Path) -> str:
    flag = "--compile-only" if tool == "shoal-run" else "--shoal-parallelize=ranks=2"
    return shoal.error(step, flag, tool=tool)


def headline(message: str) -> str:
    """The error's own line, without the source text that is quoted below it."""
    return next(line for line in message.splitlines() if "error:" in line)


@both_tools
@both_dialects
@pytest.mark.parametrize(
    ("good", "bad", "line", "words"),
    [
        pytest.param("%0, %x :", "%0 %x :", 3, "expected", id="syntax"),
        pytest.param("%0, %x :", "%0, %y :", 3, "", id="undefined value"),
        pytest.param(".add", ".frobnicate", 3, "frobnicate", id="unknown op"),
        pytest.param("4x", "?x", 1, "dynamic", id="dynamic shape"),
        pytest.param(
            "  return",
            "  %2 = func.call @absent(%1) : (tensor<4xf32>) -> tensor<4xf32>\n  return",
            4,
            "absent",
            id="missing callee",
        ),
    ],
)
def test_bad_program(
    shoal: Shoal, tool: str, source: str, good: str, bad: str, line: int, words: str
) -> None:
    step = shoal.text_file(source.replace(good, bad))
    message = compile_error(shoal, tool, step)
    assert f"{step}:{line}:" in message
    assert words in headline(message).partition("error:")[2]


@both_tools
@both_dialects
def test_missing_main(shoal: Shoal, tool: str, source: str) -> None:
    text = source.replace("@main", "@first") + source.replace("@main", "@second")
    step = shoal.text_file(text)
    message = headline(compile_error(shoal, tool, step))
    assert str(step) in message
    assert "main" in message.partition("error:")[2]


@both_tools
@pytest.mark.parametrize("fraction", [0, 0.01, 0.3, 0.62, 0.99])
def test_truncated_program(shoal: Shoal, tool: str, fraction: float) -> None:
    text = BY_NAME["loss_scaling"].step.read_text()
    step = shoal.text_file(text[: int(fraction * len(text))])
    assert str(step) in headline(compile_error(shoal, tool, step))


def test_program_that_is_not_text(shoal: Shoal) -> None:
    tensors = shoal.tensor_file([W, X])
    assert str(tensors) in compile_error(shoal, "shoal-run", tensors)


def test_missing_files(shoal: Shoal) -> None:
    absent = shoal.path("absent")
    assert str(absent) in shoal.error(absent, "--compile-only")
    assert str(absent) in shoal.error(STEP, "--inputs", absent)
    assert str(absent) in shoal.error(STEP, "--random-inputs", 1, "--data", absent)
    assert str(absent) in shoal.error(STEP, "--random-inputs", 1, "--outputs", absent / "file")
    assert str(absent) in shoal.error(STEP, "--compile-only", "--report", absent / "plan.json")


@pytest.mark.parametrize(
    ("tensors", "words"),
    [
        pytest.param([W], [], id="absent"),
        pytest.param([W, floats(np.ones((5, 2)))], ["5x2", "4x2"], id="shape"),
        pytest.param([W, X.T], ["2x4", "4x2"], id="transposed"),
        pytest.param([W, X.astype(np.int32)], ["i32", "f32"], id="type"),
    ],
)
def test_bad_tensor(shoal: Shoal, tensors: list[Tensor], words: list[str]) -> None:
    inputs = shoal.tensor_file(tensors)
    message = shoal.error(STEP, "--inputs", inputs, "--ranks", 2)
    for word in [str(inputs), "arg1", *words]:
        assert word in message


@pytest.mark.parametrize(
    "batches",
    [X, X[None, :3], np.zeros((0, 4, 2), np.float32), X[None].astype(np.float64)],
    ids=["no step axis", "shape", "no steps", "type"],
)
def test_bad_data(shoal: Shoal, batches: Tensor) -> None:
    data = shoal.tensor_file([batches], first=1)
    message = shoal.error(STEP, "--inputs", shoal.tensor_file([W, X]), "--data", data)
    assert str(data) in message
    assert "arg1" in message


@pytest.mark.parametrize("length", [0, 5, 20, -1])
def test_truncated_tensor_file(shoal: Shoal, length: int) -> None:
    inputs = shoal.tensor_file([W, X])
    inputs.write_bytes(inputs.read_bytes()[:length])
    assert str(inputs) in shoal.error(STEP, "--inputs", inputs)


@pytest.mark.parametrize(
    "damage",
    [{"data_offsets": [8, 0]}, {"shape": [2**62, 4]}, {"shape": "2"}, {"dtype": "Q7"}],
    ids=str,
)
def test_damaged_tensor_header(shoal: Shoal, damage: dict[str, object]) -> None:
    entries = {
        "arg0": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]} | damage,
        "arg1": {"dtype": "F32", "shape": [4, 2], "data_offsets": [8, 40]},
    }
    header, inputs = json.dumps(entries).encode(), shoal.path("safetensors")
    inputs.write_bytes(struct.pack("<Q", len(header)) + header + bytes(40))
    message = shoal.error(STEP, "--inputs", inputs)
    assert str(inputs) in message
    assert "arg0" in message


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--ranks", "0", "ranks"),
        ("--ranks", "-2", "ranks"),
        ("--ranks", "two", "ranks"),
        ("--threads", "0", "threads"),
        ("--steps", "0", "steps"),
        ("--strategy", "fastest", "fsdp"),
        ("--batch-args", "9:0", "9"),
        ("--batch-args", "1:5", "5"),
        ("--batch-args", "-1:0", "-1"),
        ("--batch-args", "rows", "rows"),
        ("--state", "9:0", "9"),
        ("--state", "0:9", "9"),
        ("--state", "1:0", "4x2"),
        ("--no-such-flag", "1", "no-such-flag"),
    ],
)
def test_bad_flag(shoal: Shoal, flag: str, value: str, words: str) -> None:
    message = headline(shoal.error(STEP, "--random-inputs", 1, f"{flag}={value}"))
    assert words in message.partition("error:")[2]


@pytest.mark.parametrize(("option", "words"), [("ranks=0", "ranks"), ("strategy=fastest", "fsdp")])
def test_bad_pipeline_option(shoal: Shoal, option: str, words: str) -> None:
    assert words in shoal.error(STEP, f"--shoal-parallelize={option}", tool="shoal-opt")


def test_no_inputs(shoal: Shoal) -> None:
    assert "--inputs" in shoal.error(STEP)


def test_failed_run_keeps_earlier_outputs(shoal: Shoal) -> None:
    outputs = shoal.text_file("earlier results")
    inputs = shoal.tensor_file([W])
    shoal.error(STEP, "--inputs", inputs, "--outputs", outputs)
    assert outputs.read_text() == "earlier results"
    assert set(shoal.folder.iterdir()) == {inputs, outputs}
