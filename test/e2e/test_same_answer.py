"""Steps on which data-parallel systems are known to go wrong, with answers worked out by hand.

make_steps.py has each step's source.
"""

import json
import math
import shutil
import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pytest
from driver import TOOLS, Layout, Run, Shoal, collectives, moved_bytes, step_file, succeed
from safetensors import safe_open
from tensors import BFLOAT16, Tensor, assert_close, assert_same_bits, floats, ints

LAYOUTS = [
    Layout(1),
    Layout(2, "ddp"),
    Layout(2, "fsdp"),
    Layout(3, "fsdp"),
    Layout(3, "zero2"),
    Layout(4, "fsdp"),
    Layout(4, "hsdp", "2x2"),
    Layout(5, "ddp"),
    Layout(6, "default"),
    Layout(7, "fsdp"),
]
REDUCTIONS = ("all_reduce", "reduce_scatter")
ROWS = floats([[1, 2], [3, 4], [5, 6], [7, 8]])


@dataclass(frozen=True)
class Steps:
    """Runs steps under one layout."""

    shoal: Shoal
    layout: Layout

    def run(
        self,
        name: str,
        batch: Sequence[Tensor],
        state: Sequence[Tensor] = (),
        fixed: Sequence[Tensor] = (),
        steps: int = 1,
        batch_dim: int = 0,
    ) -> Run:
        # The batch is named, so that it is split even where there is no contraction to find it by.
        first = len(state) + len(fixed)
        batch_args = ",".join(f"{first + index}:{batch_dim}" for index in range(len(batch)))
        flags = ["--inputs", self.shoal.tensor_file([*state, *fixed, *batch]), "--steps", steps]
        flags += ["--batch-args", batch_args, *([] if state else ["--state", "none"])]
        return self.shoal.run(step_file(name), *flags, *self.layout.flags)


@pytest.fixture(params=LAYOUTS, ids=str)
def steps(shoal: Shoal, request: pytest.FixtureRequest) -> Steps:
    return Steps(shoal, request.param)


def expect(run: Run, *answers: npt.ArrayLike) -> None:
    """Answers are f32 unless they bring a type of their own."""
    tensors = [np.asarray(x, getattr(x, "dtype", np.float32)) for x in answers]
    assert_close(run.results, tensors, rtol=1e-6, atol=1e-6)


def test_mean_loss(steps: Steps) -> None:
    """Every row gives y = -1, so the gradient is -2 times the mean row: (-8, -10)."""
    run = steps.run("mean_loss", [ROWS], state=[floats([1, -1])])
    expect(run, [1.8, 0], 1)
    if steps.layout == Layout(2, "ddp"):
        assert {entry["kind"] for entry in run.report["collectives"]} == {"all_reduce"}
    if steps.layout == Layout(2, "fsdp"):
        assert collectives(run.report, "all_gather")
        assert moved_bytes(run.report, "reduce_scatter") == 8


def test_summed_loss_is_not_averaged(steps: Steps) -> None:
    expect(steps.run("summed_loss", [ROWS], state=[floats([1, -1])]), [4.2, 3], 4)


def test_masked_mean_divides_by_the_global_count(steps: Steps) -> None:
    live = np.array([[1, 1, 1, 1], [1, 0, 0, 0]], bool)
    expect(steps.run("masked_mean", [floats([[1, 1, 1, 1], [5, 9, 9, 9]]), live]), 1.8)


def test_mean_of_unequal_and_empty_shards(steps: Steps) -> None:
    expect(steps.run("mean_of_three", [floats([1, 2, 9])]), 4)
    expect(steps.run("mean_of_one", [floats([7])]), 7)


@pytest.mark.parametrize("count", [1, 2])
def test_every_micro_batch_counts_and_is_reduced_once(steps: Steps, count: int) -> None:
    """The micro-batches' gradients are 1, 2, 3 and 4 times (1, -1)."""
    x = np.outer([1, -1, 1, 2, 1, -1, 1, 1, 1, 0, 1, 3], [1, -1])
    run = steps.run("accumulate", [floats(x)], state=[floats([0, 0])], steps=count)
    expect(run, [-count, count], [10, -10])
    reductions = [entry["count"] for entry in collectives(run.report, *REDUCTIONS)]
    assert set(reductions) == ({1} if steps.layout.ranks > 1 else set())
    if steps.layout.strategy == "ddp":
        assert not collectives(run.report, "all_gather")


def test_clipping_uses_the_global_norm(steps: Steps) -> None:
    run = steps.run("clip", [floats([[1, 1], [2, 3]])], state=[floats([0, 0])])
    expect(run, [-0.6, -0.8], 5)


def test_norm_counts_a_replicated_gradient_once(steps: Steps) -> None:
    state = [floats([0, 0]), floats(0)]
    expect(steps.run("norm_with_scalar", [floats([[1, 1], [2, 3]])], state), [-3, -4], -12, 13)


def test_tied_weight_gets_both_gradients_in_one_reduction(steps: Steps) -> None:
    """The look-up's gradient is (2, 1), and the product's (3, 4)."""
    batch = [ints([0, 1, 0]), floats([[1, 1], [1, 1], [1, 2]])]
    run = steps.run("tied", batch, state=[floats([1, 2])])
    expect(run, [0.5, 1.5])
    if steps.layout.ranks == 2:
        assert moved_bytes(run.report, *REDUCTIONS) == 8


def test_weights_that_only_some_ranks_use(steps: Steps) -> None:
    run = steps.run("pick_weights", [ints([0, 1]), floats([2, 3])], state=[floats([0, 0, 0])])
    expect(run, [-2, -3, 0])


def test_scalar_and_empty_parameters(steps: Steps) -> None:
    empty = np.zeros((0, 4), np.float32)
    run = steps.run("odd_parameters", [floats([0, 1, 2])], [floats(2), floats([1, 2, 3]), empty])
    expect(run, 1.4, [0.8, 1.8, 2.8], empty)


def test_batch_norm_statistics_and_input_gradient(steps: Steps) -> None:
    """With y the normalized rows, the gradient is (g - mean(g) - y mean(g y)) / deviation."""
    run = steps.run("batch_norm", [floats([[0], [2], [10]]), floats([[1], [0], [0]])])
    expect(run, [4], [56 / 3], [28], floats([[8], [-10], [2]]) / 21 / math.sqrt(56 / 3))


def test_dropout_mask_is_that_of_one_rank(shoal: Shoal) -> None:
    def draw(layout: Layout, count: int = 1) -> list[Tensor]:
        batch, key = [np.ones((6, 64), np.float32)], [np.array([0, 42], np.uint32)]
        return Steps(shoal, layout).run("dropout", batch, key, steps=count).results

    first, second = draw(Layout(1)), draw(Layout(1), count=2)
    rows = np.concatenate([first[1], second[1]])
    assert set(rows.flat) == {0, 2}
    assert len({row.tobytes() for row in rows}) == 12
    for layout in LAYOUTS[1:]:
        assert_same_bits(draw(layout), first)
    assert_same_bits(draw(Layout(4, "fsdp"), count=2), second)


def test_padding_stays_out_of_sums(steps: Steps) -> None:
    """The log of zero padding is infinite, and that of NaN padding NaN."""
    expect(steps.run("sum_of_logs", [floats([1, 1, 1])], state=[floats(1)]), -2, 0)


def test_padding_stays_out_of_other_reductions_and_sorts(steps: Steps) -> None:
    run = steps.run("extremes", [floats([-3, -2, -5])])
    expect(run, -2, 2, -30, np.True_, np.False_, ints(1), [-5, -3, -2])


def test_a_real_nan_is_not_masked(steps: Steps) -> None:
    nan = math.nan
    run = steps.run("extremes", [floats([-3, nan, -5])])
    expect(run, nan, nan, nan, np.False_, np.True_, ints(1), [-5, -3, nan])


def test_whole_matrix_update_sees_the_whole_gradient(steps: Steps) -> None:
    batch = [floats([[1, 0], [0, 1]]), floats([[1, 2], [3, 4]])]
    run = steps.run("whole_matrix_update", batch, state=[floats([[0, 0], [0, 0]])])
    expect(run, [[38, 54], [86, 122]])


def test_iota_continues_across_ranks(steps: Steps) -> None:
    expect(steps.run("row_numbers", [floats([5, 4, 3, 2, 1])]), [0, 4, 6, 6, 4], 20)


def test_initial_values_and_addends_count_once(steps: Steps) -> None:
    run = steps.run("counted_once", [ROWS[:3], ints([1, 0, 1])], fixed=[floats([10, 20])])
    expect(run, [109, 112], [19, 32], [13, 26], [[45, 64], [54, 76]])


def test_half_precision_sums_accumulate_in_f32(steps: Steps) -> None:
    """In bf16, 256 + 1 is 256; in f16, 2048 + 1 is 2048."""
    batch = [np.array([256, *[1] * 6], BFLOAT16), np.array([2048, *[1] * 6], np.float16)]
    sums = [np.array(262, BFLOAT16), np.array(2054, np.float16)]
    expect(steps.run("half_sums", batch), *sums, *sums)


@pytest.mark.parametrize(
    ("name", "shape", "batch_dim"),
    [("flatten_rows", (8, 20), 0), ("flatten_time_major", (3, 5), 1)],
)
def test_batch_stays_split_when_flattened(
    steps: Steps, name: str, shape: tuple[int, int], batch_dim: int
) -> None:
    """Row i of x is (i, 1, 0, 0), so row i of the result is (i + 5, 2i + 6)."""
    i = np.arange(math.prod(shape))
    x = floats(np.stack([i, i**0, 0 * i, 0 * i], 1)).reshape(*shape, 4)
    w = floats([[1, 2], [5, 6], [9, 9], [9, 9]])
    run = steps.run(name, [x], fixed=[w], batch_dim=batch_dim)
    expect(run, floats(np.stack([i + 5, 2 * i + 6], 1)), floats((3 * i + 11).sum()))
    local_rows = math.ceil(shape[batch_dim] / steps.layout.ranks) * shape[1 - batch_dim]
    assert run.report["matmul_flops_per_rank"] == 2 * local_rows * 4 * 2


def test_partial_sums_flow_through_linear_ops(steps: Steps) -> None:
    x, y = floats(np.arange(20).reshape(5, 4)), floats(np.arange(30).reshape(5, 6) % 7)
    product = (y.T @ x).ravel()
    run = steps.run("linear_chain", [x, y])
    expect(run, floats([*(3 * product), 0]) - floats([0, *product]))
    if steps.layout.strategy == "ddp":
        assert moved_bytes(run.report, *REDUCTIONS) == 25 * 4


def test_ranks_take_the_same_branch(steps: Steps) -> None:
    """The ranks' own sums differ in sign."""
    expect(steps.run("branch_on_total", [floats([5, -1, -1, -1, -1])]), [10, 4, 4, 4, 4])
    expect(steps.run("branch_on_total", [floats([3, -1, -1, -1, -1])]), [-3, 1, 1, 1, 1])


def test_ranks_leave_a_loop_together(steps: Steps) -> None:
    expect(steps.run("double_until", [floats([10, -4, 1])]), [160, -64, 16], ints(4))


def test_batch_by_batch_loss(steps: Steps) -> None:
    """The loss is 2(1 + 64 + 49), and row i's gradient 4(3 x[i] - 12)."""
    expect(steps.run("all_pairs", [floats([1, 2, 9])]), 228, [-36, -24, 60])


@pytest.mark.parametrize("layout", [Layout(1), Layout(2, "fsdp")], ids=str)
def test_state_of_more_than_2_to_the_31_elements(shoal: Shoal, layout: Layout) -> None:
    size = 2**31 + 8
    entries = {
        "arg1": {"dtype": "I8", "shape": [2], "data_offsets": [0, 2]},
        "arg0": {"dtype": "I8", "shape": [size], "data_offsets": [2, 2 + size]},
    }
    header = json.dumps(entries).encode()
    inputs, outputs = shoal.path("safetensors"), shoal.path("safetensors")
    with inputs.open("wb") as file:
        # The zeros are a hole in the file, and take no disk.
        file.truncate(file.write(struct.pack("<Q", len(header)) + header + b"\0\1") + size)
    flags = ["--batch-args", "1:0", "--inputs", inputs, *layout.flags]
    saved, name = shoal.path("checkpoint"), "result0"
    try:
        if layout.ranks == 1:
            succeed(TOOLS / "shoal-run", step_file("huge_state"), *flags, "--outputs", outputs)
        else:
            succeed(TOOLS / "shoal-run", step_file("huge_state"), *flags, "--save", saved)
            succeed(TOOLS / "shoal-ckpt", "export", saved, outputs)
            name = "arg0"
        with safe_open(outputs, "numpy") as results:
            counters = results.get_slice(name)
            places = [0, 2**30 + 3, 2**30 + 4, 2**31 - 1, 2**31, size - 1]
            assert [counters[i : i + 1].item() for i in places] == [1] * len(places)
    finally:
        inputs.unlink()
        outputs.unlink(missing_ok=True)
        shutil.rmtree(saved, ignore_errors=True)
