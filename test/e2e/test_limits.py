"""Past a stated limit, input is refused at once, within little memory and processor time."""

import struct
from pathlib import Path

import pytest
from driver import TOOLS, Shoal, launch, step_file

STEP = step_file("mean_loss")
CAPS = ["prlimit", f"--data={2 << 30}", "--cpu=30"]
both_tools = pytest.mark.parametrize(
    "command",
    [["shoal-run", "--compile-only"], ["shoal-opt", "--shoal-import"]],
    ids=lambda c: c[0],
)


def refusal(tool: str, *words: object, caps: list[str] = CAPS) -> str:
    done = launch("env", "OPENBLAS_NUM_THREADS=1", *caps, TOOLS / tool, *words)
    assert (done.returncode, done.stderr.count("error:")) == (1, 1), done.stderr[:3000]
    return done.stderr


def hollow_file(path: Path, start: bytes = b"") -> Path:
    with path.open("wb") as file:
        file.write(start)
        file.truncate(100 << 30)
    return path


def identity(type: str) -> str:
    return f"func.func @main(%x: {type}) -> {type} {{ return %x : {type} }}"


def doubling_calls(depth: int) -> str:
    head = "(%x: tensor<f32>) -> tensor<f32> {"
    call, end = ": (tensor<f32>) -> tensor<f32>", "return %z : tensor<f32> }"
    lines = [f"func.func private @f0{head} %z = stablehlo.negate %x : tensor<f32> {end}"]
    for i in range(depth):
        name = "@main" if i == depth - 1 else f"private @f{i + 1}"
        lines += [
            f"func.func {name}{head} %y = call @f{i}(%x) {call} %z = call @f{i}(%y) {call} {end}"
        ]
    return "\n".join(lines)


@both_tools
@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("module attributes {a.b = " + "[" * 10**6, "200 deep", id="brackets"),
        pytest.param(
            identity("f32").replace("n %x", "n %x#2147483648"), "100000 results", id="uses"
        ),
        pytest.param(doubling_calls(60), "10000000 ops", id="ops"),
        pytest.param(doubling_calls(5000), "500 deep", id="calls"),
        pytest.param(identity(f"tensor<{'1x' * 33}f32>"), "32 dimensions", id="dimensions"),
        pytest.param(identity(f"tensor<{f'{2**40}x' * 3}f32>"), "2^48", id="elements"),
    ],
)
def test_programs(shoal: Shoal, command: list[str], text: str, words: str) -> None:
    step = shoal.text_file(text)
    message = refusal(*command, step)
    assert str(step) in message
    assert words in message


@both_tools
def test_huge_and_endless_steps(shoal: Shoal, command: list[str]) -> None:
    assert "at most 2 GiB" in refusal(*command, hollow_file(shoal.path("mlir")))
    assert "a binary file" in refusal(*command, "/dev/zero")


def test_other_huge_files(shoal: Shoal) -> None:
    folder = shoal.path("checkpoint")
    folder.mkdir()
    hollow_file(folder / "index.json")
    header = hollow_file(shoal.path("safetensors"), struct.pack("<Q", 50 << 30))
    assert "2 GiB" in refusal("shoal-ckpt", "inspect", folder)
    assert "2 GiB" in refusal("shoal-run", hollow_file(shoal.path("shoal")), "--compile-only")
    assert "2 GiB" in refusal(
        "shoal-run", STEP, "--compile-only", "--machine", folder / "index.json"
    )
    assert "not a safetensors file" in refusal("shoal-run", STEP, "--inputs", header)


def test_ranks_and_threads(shoal: Shoal) -> None:
    assert shoal.plan(STEP, "--ranks", 2**20)["ranks"] == 2**20
    assert "1048576" in refusal("shoal-run", STEP, "--compile-only", "--ranks", 2**20 + 1)
    assert "1048576" in refusal("shoal-run", STEP, "--compile-only", "--mesh=2048x2048")
    assert "1048576" in refusal("shoal-opt", STEP, f"--shoal-parallelize=ranks={2**40}")
    assert "4096" in refusal("shoal-run", STEP, "--random-inputs=0", "--threads=4097")
    assert "fewer ranks" in refusal("shoal-run", STEP, "--random-inputs=0", "--ranks", 2**20)


def test_a_plan_beyond_the_machine_is_refused_before_it_allocates(shoal: Shoal) -> None:
    step = shoal.text_file(identity(f"tensor<{2**44}xf32>"))
    assert "needs 64 TiB of memory" in refusal("shoal-run", step, "--random-inputs=0")


@pytest.mark.parametrize(
    ("tool", "flags", "suffix"),
    [
        ("shoal-opt", ["--shoal-import", "-o"], "mlir"),
        ("shoal-run", ["--compile-only", "--report"], "html"),
        ("shoal-run", ["--compile-only", "--report"], "json"),
    ],
)
def test_a_failed_write_leaves_the_old_file(
    shoal: Shoal, tool: str, flags: list[str], suffix: str
) -> None:
    output = shoal.path(suffix)
    output.write_text("earlier")
    assert str(output) in refusal(tool, STEP, *flags, output, caps=["prlimit", "--fsize=100"])
    assert output.read_text() == "earlier"
    assert list(shoal.folder.iterdir()) == [output]
