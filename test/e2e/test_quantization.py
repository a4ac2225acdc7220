"""Quantized gradients and weights: the true sum within a bound, in a fraction of the bytes."""

import numpy as np
import pytest
from driver import TOOLS, moved_bytes, succeed
from recorded import BY_NAME
from tensors import BFLOAT16, floats

ROWS, SHAPE = 6, (37, 50)
# The new weight is the sum of the batch's rows, and each row is one rank's gradient or less.
SUM = """
func.func @main(%w: tensor<37x50xf32> {shoal.state = 0, shoal.role = "parameter"},
                %x: tensor<6x37x50xf32> {shoal.batch = #spmd.shard<0>}) -> tensor<37x50xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<6x37x50xf32>, tensor<f32>) -> tensor<37x50xf32>
  %new = stablehlo.add %w, %sum : tensor<37x50xf32>
  return %new : tensor<37x50xf32>
}
"""
# Each row of the result is the weight as one rank has gathered it.
GATHER = """
func.func @main(%w: tensor<37x50xTYPE>, %x: tensor<6x37x50xTYPE> {shoal.batch = #spmd.shard<0>})
    -> tensor<6x37x50xTYPE> {
  %wide = stablehlo.broadcast_in_dim %w, dims = [1, 2]
      : (tensor<37x50xTYPE>) -> tensor<6x37x50xTYPE>
  %y = stablehlo.add %x, %wide : tensor<6x37x50xTYPE>
  return %y : tensor<6x37x50xTYPE>
}
"""
LAYOUTS = ["--ranks 3 --strategy fsdp", "--mesh 2x3 --strategy fsdp", "--mesh 3x2 --strategy ddp"]
LAYOUTS += ["--mesh 2x2 --strategy hsdp", "--ranks 9 --strategy zero1"]
INT4 = ["--mesh", "2x3", "--strategy", "fsdp", "--quantize", "gradients=int4"]


def noise(*shape):
    return floats(np.random.default_rng(0).uniform(-1, 1, shape))


def add_up(shoal, rows, *flags):
    inputs = shoal.tensor_file([np.zeros(SHAPE, np.float32), rows])
    (total,) = shoal.run(shoal.text_file(SUM), "--inputs", inputs, *flags).results
    return total


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_sum_is_within_half_a_step_for_each_hop(shoal, layout, bits):
    rows = noise(ROWS, *SHAPE)
    total = add_up(shoal, rows, *layout.split(), "--quantize", f"gradients=int{bits}")
    error = np.abs(total - rows.sum(0)).max()
    hops, levels = 2 if "--mesh" in layout else 1, 2 ** (bits - 1) - 1
    assert 1e-4 < error <= hops * ROWS * 0.5 / levels * 1.001


@pytest.mark.parametrize("value", [0, 1, -0.3125])
def test_constants_come_back_unchanged(shoal, value):
    total = add_up(shoal, np.full((ROWS, *SHAPE), value, np.float32), *INT4)
    assert (total == ROWS * value).all()


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_an_overflow_shows_and_leaves_the_errors_finite(shoal, value):
    rows = noise(2, ROWS, *SHAPE)
    rows[0, 4, 5, 6] = value
    step = shoal.text_file(SUM.replace("add %w, %sum", "maximum %sum, %sum"))
    flags = [*INT4, "--error-feedback", "--random-inputs=0", "--data", shoal.tensor_file([rows], 1)]
    assert not np.isfinite(shoal.run(step, *flags).results[0][5, 6])
    assert np.isfinite(shoal.run(step, *flags, "--steps", 2).results[0]).all()


def test_feedback_makes_errors_cancel_over_steps(shoal):
    rows, steps = noise(ROWS, *SHAPE), 40

    def drift(*flags):
        return np.abs(add_up(shoal, rows, *INT4, "--steps", steps, *flags) / steps - rows.sum(0))

    plain = drift()
    assert drift("--error-feedback", "--feedback-decay", 0).mean() < plain.mean() / 10
    assert drift("--error-feedback").mean() < plain.mean() * 0.6
    np.testing.assert_array_equal(drift("--error-feedback", "--feedback-reset", 1), plain)


@pytest.mark.parametrize(
    ("name", "dtype", "large"),
    [("f32", "f4", 1e30), ("bf16", BFLOAT16, 131072), ("f16", "f2", 6e4)],
)
def test_gathered_weights_are_close_and_the_same_on_all_ranks(shoal, name, dtype, large):
    weight = noise(*SHAPE)
    weight[:12], weight[12:24] = 0, weight[12:24] * large
    weight = weight.astype(dtype)
    inputs = shoal.tensor_file([weight, np.zeros((ROWS, *SHAPE), dtype)])
    flags = ["--ranks", 3, "--strategy", "fsdp", "--quantize", "weights=int8"]
    (copies,) = shoal.run(
        shoal.text_file(GATHER.replace("TYPE", name)), "--inputs", inputs, *flags
    ).results
    assert copies.dtype == weight.dtype
    assert (copies == copies[0]).all()
    assert not copies[0, :12].any()
    error = np.abs(copies[0].astype(float) - weight.astype(float)).max()
    rounding = 0 if name == "f32" else 2**-8
    assert 0 < error <= large * (0.5 / 127 + rounding) * 1.001


@pytest.mark.parametrize("name", ["gpt_tiny", "gpt_scan_layers", "llama_tiny_bf16"])
def test_whole_steps_send_less_and_report_it(shoal, name):
    case, layout = BY_NAME[name], ["--mesh", "2x2", "--strategy", "fsdp"]
    flags = ["--quantize", "gradients=int4,weights=int8", "--error-feedback", "--check"]
    exact, run = shoal.plan(case.step, *layout), shoal.run(case.step, *case.flags, *layout, *flags)
    assert "check: " in run.printed
    assert len(run.results) == len(case.facts["state"]) + 1
    assert run.results[-1] == pytest.approx(shoal.run(case.step, *case.flags).results[-1], rel=0.01)
    assert run.report["sent_bytes_per_rank"] < 0.5 * exact["sent_bytes_per_rank"]
    by_axis = np.subtract(exact["sent_bytes_by_axis"], run.report["sent_bytes_by_axis"])
    assert run.report["saved_bytes_by_axis"] == by_axis.tolist()


def test_errors_are_checkpointed_and_restart_on_another_layout(shoal):
    case, folder = BY_NAME["gpt_scan_layers"], shoal.path("checkpoint")
    flags = [*case.flags, *INT4, "--error-feedback"]
    whole = shoal.run(case.step, *flags, "--steps", 4)
    shoal.run(case.step, *flags, "--steps", 2, "--save", folder)
    assert "error_feedback" in succeed(TOOLS / "shoal-ckpt", "inspect", folder)
    resumed = shoal.run(case.step, *flags, "--steps", 2, "--resume", folder)
    assert all(np.array_equal(a, b) for a, b in zip(whole.results, resumed.results, strict=True))
    for other in ["--ranks", 1], ["--ranks=2", "--quantize=gradients=int8", "--error-feedback"]:
        moved = shoal.run(case.step, *case.flags, *other, "--steps", 2, "--resume", folder)
        assert moved.results[-1] == pytest.approx(whole.results[-1], rel=0.01)


@pytest.mark.parametrize("name", ["gpt_tiny", "gpt_scan_layers", "llama_tiny_bf16", "uneven"])
def test_secondary_shards_are_exact(shoal, name):
    case = BY_NAME[name]
    flags = ["--mesh", "2x3", "--strategy", "fsdp", "--secondary-shards"]
    case.assert_matches(shoal.run(case.step, *case.flags, *flags).results)


def test_secondary_shards_cross_hosts_once(shoal):
    case, flags = BY_NAME["gpt_scan_layers"], ["--mesh", "2x2", "--strategy", "fsdp"]
    plain, secondary = (
        shoal.plan(case.step, *flags, *more) for more in ([], ["--secondary-shards"])
    )
    # Half of each rank's half of the weights goes out, and as much of the gradients.
    assert secondary["sent_bytes_by_axis"][0] <= 1.03 * case.facts["param_bytes"] / 2
    assert plain["sent_bytes_by_axis"][0] > 1.4 * case.facts["param_bytes"] / 2
    assert moved_bytes(secondary, "all_to_all") == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--quantize weights=int4", "'weights=int4' (did you mean weights=int8?); choose from"),
        ("--quantize int8", "cannot quantize 'int8'"),
        ("--error-feedback", "error feedback needs quantized gradients"),
        ("--feedback-decay 0.5", "need --error-feedback"),
        ("--quantize gradients=int4 --error-feedback --feedback-decay 1", "a decay from 0 up to 1"),
    ],
)
def test_bad_flags(shoal, flags, cause):
    assert cause in shoal.error(shoal.text_file(SUM), "--compile-only", *flags.split())
