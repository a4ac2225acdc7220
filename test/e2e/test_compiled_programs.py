"""--emit, and the files of earlier releases, which must open for ever."""

import platform
from pathlib import Path

import numpy as np
import pytest
from driver import HERE, TOOLS, Layout, Shoal, succeed
from recorded import BY_NAME
from tensors import assert_close, assert_same_bits, floats, load

CASE = BY_NAME["gpt_scan_layers"]
LAYOUT = Layout(3, "fsdp").flags
WITHOUT_COMPILER = TOOLS.parent / "runtime/ShoalRunCompiled"
FIXTURES = HERE / "fixtures"


@pytest.fixture
def program(shoal: Shoal) -> Path:
    path, case = shoal.path("shoal"), BY_NAME["mlp_sgd"]
    succeed(TOOLS / "shoal-run", case.step, *LAYOUT, "--compile-only", "--emit", path)
    return path


def test_a_compiled_program_runs_as_its_source_does(shoal: Shoal) -> None:
    path, outputs = shoal.path("no-suffix"), shoal.path("safetensors")
    direct = shoal.run(CASE.step, *CASE.flags, *LAYOUT, "--emit", path)
    again = shoal.run(path, *CASE.flags)
    CASE.assert_matches(again.results)
    assert again.report["collectives"] == direct.report["collectives"]
    succeed(WITHOUT_COMPILER, path, *CASE.flags, *LAYOUT, "--outputs", outputs)
    assert_same_bits(load(outputs, "result"), direct.results)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--ranks", 2], "compiled for 3 ranks, not 2"),
        (["--strategy", "ddp"], "strategy fsdp, not ddp"),
        (["--target", "sm_90"], "compiled for cpu, not sm_90"),
        (["--state", "none"], "--state"),
        (["--check"], "source"),
    ],
    ids=str,
)
def test_another_request(shoal: Shoal, program: Path, flags: list[object], words: str) -> None:
    message = shoal.error(program, "--random-inputs", 1, *flags)
    assert str(program) in message
    assert words in message


def test_a_bad_file(shoal: Shoal, program: Path) -> None:
    good = program.read_bytes()
    for data, words in [
        (good[:8] + b"\x63" + good[9:], "format version 99"),
        (good[:-1], "truncated"),
        (good[:999] + bytes([good[999] ^ 1]) + good[1000:], "damaged"),
        (b"module {}", "not a compiled program"),
    ]:
        program.write_bytes(data)
        message = shoal.error(program, "--random-inputs", 1)
        assert str(program) in message
        assert words in message


def assert_second_step(shoal: Shoal, step: Path, *flags: object) -> None:
    """The checkpoint is steps/odd_parameters.mlir after one step: s = 1.4, w = 0.8, 1.8, 2.8."""
    batch = shoal.tensor_file([floats([1, 1, 1])], first=3)
    run = shoal.run(step, *flags, "--inputs", batch, "--resume", FIXTURES / "checkpoint-v1")
    wanted = [floats(0.86), floats([0.66, 1.66, 2.66]), floats(np.zeros((0, 4)))]
    assert_close(run.results, wanted, rtol=1e-5, atol=0)
    assert "step 2/2" in run.printed


def test_a_checkpoint_of_version_1(shoal: Shoal) -> None:
    assert_second_step(shoal, HERE / "steps/odd_parameters.mlir", "--ranks", 2)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="its code is for x86-64")
@pytest.mark.parametrize("version", [1, 2])
def test_programs_of_each_version(shoal: Shoal, version: int) -> None:
    assert_second_step(shoal, FIXTURES / f"odd_parameters-v{version}.shoal")
    for name in ["resnet_bn", "line_search"]:
        case = BY_NAME[name]
        case.assert_matches(shoal.run(FIXTURES / f"{name}-v{version}.shoal", *case.flags).results)
