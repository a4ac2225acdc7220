"""--save, --resume and shoal-ckpt."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from driver import ENVIRONMENT, HANG_SECONDS, TOOLS, Layout, Shoal, launch, step_file, succeed
from processes import start
from recorded import BY_NAME
from safetensors.numpy import load_file, save_file
from tensors import BFLOAT16, Tensor, assert_close, assert_same_bits, floats

RUN, TOOL = TOOLS / "shoal-run", TOOLS / "shoal-ckpt"
ADAM = BY_NAME["mlp_adamw_clip"]
KILLS = int(os.environ.get("SHOAL_KILLS", "6"))
COUNTER = """\
func.func @main(%a: tensor<1001x499xi32> {tf.aliasing_output = 0 : i32}, %x: tensor<i32>)
    -> tensor<1001x499xi32> {
  %0 = stablehlo.broadcast_in_dim %x, dims = [] : (tensor<i32>) -> tensor<1001x499xi32>
  %1 = stablehlo.add %a, %0 : tensor<1001x499xi32>
  return %1 : tensor<1001x499xi32>
}
"""


def index_of(folder: Path) -> Any:
    return json.loads((folder / "index.json").read_text())


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assemble(folder: Path) -> dict[str, Tensor]:
    """Reads a checkpoint as docs/formats.md says to, with none of Shoal's code."""
    index = index_of(folder)
    files = [load_file(folder / name) for name in index["files"]]
    tensors: dict[str, Tensor] = {}
    for tensor in index["tensors"]:
        for part in tensor["slices"]:
            values = files[part["file"]][part["key"]]
            whole = tensors.setdefault(tensor["name"], np.zeros(tensor["shape"], values.dtype))
            corners = zip(part["start"], part["size"], strict=True)
            whole[tuple(slice(first, first + size) for first, size in corners)] = values
    assert sum(x.size for file in files for x in file.values()) == sum(
        x.size for x in tensors.values()
    )
    return tensors


def assert_same_tensors(got: dict[str, Tensor], want: dict[str, Tensor]) -> None:
    assert sorted(got) == sorted(want)
    assert_same_bits([got[name] for name in want], list(want.values()))


def adam_flags(shoal: Shoal) -> list[object]:
    """Four different batches, so that a wrong data position shows."""
    batch = sorted(int(number) for number in ADAM.facts["batch"])
    data = [np.stack([np.roll(ADAM.inputs[i], i * k, 0) for k in range(4)]) for i in batch]
    return [*ADAM.flags, "--data", shoal.tensor_file(data, first=batch[0])]


@pytest.fixture
def saved(shoal: Shoal) -> Path:
    folder = shoal.path("checkpoint")
    flags = [*adam_flags(shoal), *Layout(4, "fsdp").flags, "--steps", 3]
    succeed(RUN, ADAM.step, *flags, "--save", folder)
    return folder


def test_resuming_on_the_same_layout_is_exact(shoal: Shoal, saved: Path) -> None:
    flags = [*adam_flags(shoal), *Layout(4, "fsdp").flags]
    resumed = shoal.run(ADAM.step, *flags, "--steps", 3, "--resume", saved, "--save", saved)
    assert_same_bits(resumed.results, shoal.run(ADAM.step, *flags, "--steps", 6).results)
    assert "step 4/6" in resumed.printed
    assert (index_of(saved)["step"], index_of(saved)["data_position"]) == (6, 6)
    state = {f"arg{i}": resumed.results[j] for i, j in ADAM.facts["state"].items()}
    assert_same_tensors(assemble(saved), state)


@pytest.mark.parametrize(
    "layout",
    [Layout(3, "zero1").flags, Layout(1).flags, ["--mesh", "2x2", "--strategy", "hsdp"]],
    ids=" ".join,
)
def test_resuming_on_another_layout(shoal: Shoal, saved: Path, layout: list[str]) -> None:
    flags = adam_flags(shoal)
    resumed = shoal.run(ADAM.step, *flags, *layout, "--steps", 3, "--resume", saved, "--check")
    straight = shoal.run(ADAM.step, *flags, "--steps", 6)
    assert_close(resumed.results, straight.results, rtol=1e-4, atol=1e-6)


def test_frozen_weights_are_saved(shoal: Shoal) -> None:
    case, folder = BY_NAME["frozen_lora"], shoal.path("checkpoint")
    succeed(RUN, case.step, *case.flags, *Layout(2, "fsdp").flags, "--save", folder)
    rest, kept = shoal.path("safetensors"), assemble(folder)
    assert "frozen weight" in {tensor["role"] for tensor in index_of(folder)["tensors"]}
    save_file({f"arg{i}": x for i, x in enumerate(case.inputs) if f"arg{i}" not in kept}, rest)
    resumed = shoal.run(case.step, "--inputs", rest, "--resume", folder, *Layout(3, "fsdp").flags)
    straight = shoal.run(case.step, *case.flags, "--steps", 2)
    assert_close(resumed.results, straight.results, rtol=1e-4, atol=1e-6)


def test_scalars_and_empty_tensors_survive(shoal: Shoal) -> None:
    step, folder = step_file("odd_parameters"), shoal.path("checkpoint")
    inputs = [floats(2), floats([1, 2, 3]), floats(np.zeros((0, 4))), floats([1, 1, 1])]
    flags = ["--inputs", shoal.tensor_file(inputs), "--strategy", "fsdp"]
    succeed(RUN, step, *flags, "--ranks", 4, "--save", folder)
    resumed = shoal.run(step, *flags, "--ranks", 7, "--resume", folder)
    wanted = [floats(0.86), floats([0.66, 1.66, 2.66]), floats(np.full((0, 4), 0))]
    assert_close(resumed.results, wanted, rtol=1e-5, atol=0)


def counting_run(shoal: Shoal, folder: Path) -> list[object]:
    """After step k, every element of the state is k."""
    program, layout = shoal.path("shoal"), Layout(3, "fsdp").flags
    succeed(RUN, shoal.text_file(COUNTER), *layout, "--compile-only", "--emit", program)
    inputs = shoal.tensor_file([np.zeros((1001, 499), np.int32), np.array(1, np.int32)])
    command: list[object] = [RUN, program, "--inputs", inputs, "--save", folder]
    succeed(*command)
    return [*command, "--resume", folder]


def counted_steps(folder: Path) -> int:
    succeed(TOOL, "verify", folder)
    step: int = index_of(folder)["step"]
    assert (assemble(folder)["arg0"] == step).all()
    return step


def test_kills_while_saving_lose_no_checkpoint(shoal: Shoal) -> None:
    """The run does little but save, so a random moment is one of saving."""
    folder, moments = shoal.path("checkpoint"), random.Random(6)
    command, steps = counting_run(shoal, folder), [1]
    for _ in range(KILLS):
        with start(shoal.path("log"), *command, "--steps", 10**9, "--save-every", 1) as running:
            running.wait_until(lambda: index_of(folder)["step"] > steps[-1])
            time.sleep(moments.uniform(0, 0.04))
        steps.append(counted_steps(folder))
    assert steps == sorted(set(steps))
    succeed(*command)
    assert set(contents(folder)) == {"index.json", *index_of(folder)["files"]}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_signal_finishes_the_step_and_saves(shoal: Shoal, stop: signal.Signals) -> None:
    folder = shoal.path("checkpoint")
    with start(shoal.path("log"), *counting_run(shoal, folder), "--steps", 10**9) as running:
        running.wait_for_first_step()
        running.process.send_signal(stop)
        assert running.finish() == 128 + stop
        assert f"stopping after step {counted_steps(folder)}," in running.printed


@pytest.mark.parametrize("flags", [[], ["--steps", 5, "--save-every", 1]], ids=["last", "early"])
def test_a_write_that_fails_keeps_the_old_checkpoint(shoal: Shoal, flags: list[object]) -> None:
    folder = shoal.path("checkpoint")
    command, before = counting_run(shoal, folder), contents(folder)
    done = launch("prlimit", "--fsize=300000", *command, *flags)
    assert done.returncode == 1
    assert f"{folder}/save-00002-rank-00000.safetensors: cannot write" in done.stderr
    assert contents(folder) == before


def flip_last_byte(path: Path) -> None:
    data = bytearray(path.read_bytes())
    data[-1] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [Path.unlink, flip_last_byte, lambda path: os.truncate(path, path.stat().st_size - 3)],
    ids=["missing", "altered", "truncated"],
)
def test_a_damaged_shard(shoal: Shoal, saved: Path, damage: Callable[[Path], None]) -> None:
    shard = saved / index_of(saved)["files"][2]
    damage(shard)
    before, out = contents(saved), shoal.text_file("an earlier export")
    for message in [
        shoal.error(ADAM.step, *ADAM.flags, "--resume", saved, "--save", saved),
        shoal.error("verify", saved, tool="shoal-ckpt"),
        shoal.error("reshard", saved, saved, "--dp", 2, tool="shoal-ckpt"),
        shoal.error("export", saved, out, tool="shoal-ckpt"),
    ]:
        assert str(shard) in message
        assert "tensor 'arg" in message
    assert (contents(saved), out.read_text()) == (before, "an earlier export")


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [
        ('"version":1', '"version":2', "format version 2"),
        ('"save-00001-rank-00001', '"../save-00001-rank-00001', "outside the folder"),
        ('"step":3', '"step":4', "altered"),
        ('"size":4', '"size":5', "does not multiply"),
        ('"tensors":[', '"tensors":', "not valid JSON"),
    ],
)
def test_a_bad_index(shoal: Shoal, saved: Path, good: str, bad: str, words: str) -> None:
    index = saved / "index.json"
    index.write_text(index.read_text().replace(good, bad, 1))
    before = contents(saved)
    for flag in ["--resume", "--save"]:
        message = shoal.error(ADAM.step, *ADAM.flags, flag, saved)
        assert str(index) in message
        assert words in message
    assert contents(saved) == before


@pytest.mark.parametrize("flag", ["--resume", "--save"])
def test_a_checkpoint_of_another_model(shoal: Shoal, saved: Path, flag: str) -> None:
    other, before = BY_NAME["gpt_tiny"], contents(saved)
    message = shoal.error(other.step, *other.flags, flag, saved)
    assert f"{saved}: the checkpoint is of another step: tensor 'arg0'" in message
    assert contents(saved) == before


def test_saving_leaves_other_files_alone(shoal: Shoal, saved: Path) -> None:
    others = [saved / name for name in ["notes.txt", "save-best.safetensors", "save-1-rank-0"]]
    for path in others:
        path.write_text("mine")
    succeed(RUN, ADAM.step, *ADAM.flags, "--resume", saved, "--save", saved)
    assert all(path.read_text() == "mine" for path in others)


def test_only_its_own_run_replaces_a_checkpoint(shoal: Shoal, saved: Path) -> None:
    command, before, other = [RUN, ADAM.step, *ADAM.flags], contents(saved), shoal.path("other")
    done = launch(*command, "--save", saved)
    assert (done.returncode, contents(saved)) == (1, before)
    assert "it holds step 3 of another run" in done.stderr
    succeed(*command, "--resume", saved, "--save", other)
    succeed(*command, "--resume", other, "--save", saved)
    assert index_of(saved)["step"] == 5


def test_a_closed_pipe_does_not_cost_the_checkpoint(shoal: Shoal) -> None:
    folder = shoal.path("checkpoint")
    command = [*map(str, counting_run(shoal, folder)), "--steps=3"]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        subprocess.run(command, stdout=pipe, env=ENVIRONMENT, timeout=HANG_SECONDS)
    assert counted_steps(folder) == 4


def test_a_checkpoint_is_read_while_its_run_goes_on_saving(shoal: Shoal) -> None:
    folder = shoal.path("checkpoint")
    command = counting_run(shoal, folder)
    with start(shoal.path("log"), *command, "--steps", 10**9, "--save-every", 1) as running:
        running.wait_until(lambda: index_of(folder)["step"] > 1)
        for _ in range(10):
            succeed(*command[:4], "--resume", folder)


def test_inspect_lists_the_tensors(saved: Path) -> None:
    printed = succeed(TOOL, "inspect", saved)
    assert all(words in printed for words in ["step 3", "4 ranks", "fsdp", "optimizer state"])
    assert all(f"\n{name} " in printed for name in assemble(saved))


def test_a_resharded_exported_and_imported_checkpoint_resumes(shoal: Shoal, saved: Path) -> None:
    grid, file, back = shoal.path("grid"), shoal.path("safetensors"), shoal.path("back")
    succeed(TOOL, "reshard", saved, grid, "--dp", 3, "--pp", 2)
    succeed(TOOL, "export", grid, file)
    assert_same_tensors(load_file(file), assemble(saved))
    succeed(TOOL, "import", file, back)
    flags = [*adam_flags(shoal), "--ranks", 2, "--resume"]
    first, second = (shoal.run(ADAM.step, *flags, folder).results for folder in (saved, back))
    assert_same_bits(first, second)


def test_export_may_leave_out_the_optimizer(shoal: Shoal, saved: Path) -> None:
    file = shoal.path("safetensors")
    succeed(TOOL, "export", saved, file, "--weights-only")
    assert set(load_file(file)) == {f"arg{number}" for number in ADAM.facts["params"]}


@pytest.fixture
def model(shoal: Shoal) -> Path:
    shapes = {"model.embed_tokens.weight": (11, 4), "lm_head.weight": (11, 4)}
    for layer in range(12):
        shapes |= {f"model.layers.{layer}.qkv": (12, 4), f"model.layers.{layer}.down": (4, 6)}
    draw = np.random.default_rng(0).normal
    path = shoal.path("safetensors")
    save_file({name: draw(size=shape).astype(BFLOAT16) for name, shape in shapes.items()}, path)
    return path


def test_reshard_cuts_tensors_and_regroups_layers(shoal: Shoal, model: Path) -> None:
    first, second, whole = shoal.path("first"), shoal.path("second"), load_file(model)
    succeed(TOOL, "import", model, first, "--tp", 4, "--tp-dim", "qkv=0:3", "--tp-dim", "down=1")
    succeed(TOOL, "reshard", first, second, "--tp", 2, "--pp", 3)
    assert_same_tensors(assemble(second), whole)

    files = [load_file(second / name) for name in index_of(second)["files"]]
    stage_one_right = files[3]
    assert {key.split(".")[2] for key in stage_one_right} == {"4", "5", "6", "7"}
    down, qkv = "model.layers.5.down", "model.layers.5.qkv"
    assert_same_bits(
        [stage_one_right[down], stage_one_right[f"{qkv}#1"]], [whole[down][:, 3:], whole[qkv][6:8]]
    )
    assert "model.embed_tokens.weight" in files[0] | files[1]
    assert "lm_head.weight" in files[4] | files[5]


def test_a_large_model_is_exported_with_an_index(shoal: Shoal, model: Path) -> None:
    folder, hub, back = shoal.path("checkpoint"), shoal.path("hub"), shoal.path("back")
    hub.mkdir()
    succeed(TOOL, "import", model, folder, "--dp", 2)
    succeed(TOOL, "export", folder, hub / "model.safetensors", "--max-shard-size", 700)
    index_file, whole = hub / "model.safetensors.index.json", load_file(model)
    index = json.loads(index_file.read_text())
    places = index["weight_map"]
    assert set(places.values()) == {f"model-0000{n}-of-00003.safetensors" for n in (1, 2, 3)}
    assert index["metadata"]["total_size"] == sum(x.nbytes for x in whole.values())
    assert_same_tensors({name: load_file(hub / places[name])[name] for name in places}, whole)
    succeed(TOOL, "import", hub, back)
    assert_same_tensors(assemble(back), whole)

    shutil.rmtree(back)
    index_file.write_text(json.dumps({"weight_map": {"w": f"../{model.name}"}}))
    assert "outside the folder" in shoal.error("import", hub, back, tool="shoal-ckpt")
    assert not back.exists()


def test_groups(shoal: Shoal) -> None:
    printed = succeed(TOOL, "groups", "--world", 16, "--tp", 2, "--pp", 4)
    assert "data groups: [[0, 2], [1, 3], [4, 6], [5, 7], [8, 10]," in printed
    assert "pipeline groups: [[0, 4, 8, 12], [1, 5, 9, 13]," in printed
    assert "16" in shoal.error("groups", "--world", 16, "--tp", 3, tool="shoal-ckpt")


def test_a_name_that_is_not_utf8_resumes(shoal):
    step = shoal.text_file(r"""
    func.func @main(%w: tensor<4xf32> {shoal.name = "caf\E9", shoal.state = 0}) -> tensor<4xf32> {
      %new = stablehlo.add %w, %w : tensor<4xf32>
      return %new : tensor<4xf32>
    }""")
    folder = shoal.folder / "saved"
    [first] = shoal.run(step, "--random-inputs=1", "--save", folder).results
    [second] = shoal.run(step, "--resume", folder).results
    assert (second == 2 * first).all()
