"""What each flag of shoal-run does."""

import re
import sys

import numpy as np
import pytest
from driver import ROOT, TOOLS, Layout, Shoal, launch, step_file, succeed
from recorded import BY_NAME
from tensors import Tensor, assert_close, assert_same_bits, floats

LAYOUTS = [Layout(1), Layout(3, "ddp"), Layout(3, "fsdp"), Layout(4, "default")]
REGRESSION = step_file("upstream")
GPT = ROOT / "examples/gpt/step.mlir"

RANDOM = np.random.default_rng(0)
W, XS, YS = (floats(RANDOM.uniform(-1, 1, shape)) for shape in [(4, 3), (3, 10, 4), (3, 10, 3)])
INPUTS = [W, XS[0], YS[0]]


def regression(batches: list[int]) -> list[Tensor]:
    """What steps/upstream.mlir gives after these batches, computed in f64."""
    w = W.astype(float)
    for batch in batches:
        errors = XS[batch] @ w - YS[batch]
        w = w - XS[batch].T @ errors / 16
    return [floats(w), floats(np.abs(errors).sum())]


def assert_trained_on(results: list[Tensor], batches: list[int]) -> None:
    assert_close(results, regression(batches), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_step_in_upstream_dialects(shoal: Shoal, layout: Layout) -> None:
    run = shoal.run(REGRESSION, "--inputs", shoal.tensor_file(INPUTS), *layout.flags)
    assert_trained_on(run.results, [0])
    assert (run.report["state"], run.report["batch"]) == ({"0": 0}, {"1": 0, "2": 0})


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_steps_feed_state_back(shoal: Shoal, layout: Layout) -> None:
    run = shoal.run(REGRESSION, "--inputs", shoal.tensor_file(INPUTS), "--steps", 4, *layout.flags)
    assert_trained_on(run.results, [0, 0, 0, 0])


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_data_replaces_the_batch_and_wraps(shoal: Shoal, layout: Layout) -> None:
    files = ["--inputs", shoal.tensor_file([W, XS[2], YS[1]])]
    files += ["--data", shoal.tensor_file([XS, YS], first=1)]
    run = shoal.run(REGRESSION, *files, "--steps", 5, *layout.flags)
    assert_trained_on(run.results, [0, 1, 2, 0, 1])


def test_inputs_need_not_hold_what_data_does(shoal: Shoal) -> None:
    files = ["--inputs", shoal.tensor_file([W]), "--data", shoal.tensor_file([XS, YS], first=1)]
    assert_trained_on(shoal.run(REGRESSION, *files, "--steps", 2, "--ranks", 2).results, [0, 1])


def test_state_none_feeds_nothing_back(shoal: Shoal) -> None:
    flags = ["--inputs", shoal.tensor_file(INPUTS), "--steps", 3, "--ranks", 2, "--state", "none"]
    run = shoal.run(REGRESSION, *flags)
    assert run.report["state"] == {}
    assert_trained_on(run.results, [0])


@pytest.mark.parametrize(("flag", "batch"), [("1:0", {"1": 0}), ("1:1,2:1", {"1": 1, "2": 1})])
def test_any_named_batch_gives_the_same_answer(
    shoal: Shoal, flag: str, batch: dict[str, int]
) -> None:
    flags = ["--inputs", shoal.tensor_file(INPUTS), "--ranks", 3, "--batch-args", flag]
    run = shoal.run(REGRESSION, *flags)
    assert batch.items() <= run.report["batch"].items()
    assert_trained_on(run.results, [0])


def test_defaults_and_report(shoal: Shoal) -> None:
    report = shoal.run(REGRESSION, "--inputs", shoal.tensor_file(INPUTS)).report
    assert (report["ranks"], report["strategy"], len(report["step_seconds"])) == (1, "default", 1)
    assert report["matmul_flops_per_rank"] == 2 * (2 * 10 * 4 * 3)
    assert report["peak_bytes_per_rank"] >= sum(x.nbytes for x in INPUTS)
    assert report["kernels"] > 0
    assert report["compile_seconds"] > 0


def test_report_counts_what_a_ring_sends(shoal: Shoal) -> None:
    """A 48-byte gradient and a 4-byte loss go round twice, less the rank's own half."""
    flags = ["--random-inputs", 1, "--steps", 3, *Layout(2, "ddp").flags]
    report = shoal.run(REGRESSION, *flags).report
    assert (report["ranks"], report["strategy"], len(report["step_seconds"])) == (2, "ddp", 3)
    assert report["sent_bytes_per_rank"] == 52


def test_prints_the_plan_and_the_loss(shoal: Shoal) -> None:
    run = shoal.run(REGRESSION, "--inputs", shoal.tensor_file(INPUTS), *Layout(2, "fsdp").flags)
    assert "fsdp" in run.printed
    numbers = [float(number) for number in re.findall(r"\d+\.\d+", run.printed)]
    assert pytest.approx(float(regression([0])[1]), rel=1e-3) in numbers


@pytest.mark.parametrize("name", ["gpt_tiny", "resnet_bn", "bert_masked"])
def test_random_inputs_give_finite_results(shoal: Shoal, name: str) -> None:
    run = shoal.run(BY_NAME[name].step, "--random-inputs", 1, "--ranks", 2, "--steps", 2)
    assert all(np.isfinite(result).all() for result in run.results)


def test_random_inputs_depend_only_on_the_seed(shoal: Shoal) -> None:
    def results(seed: int, layout: Layout) -> list[Tensor]:
        return shoal.run(REGRESSION, "--random-inputs", seed, *layout.flags).results

    first = results(1, Layout(1))
    assert_close(results(1, Layout(3, "fsdp")), first, rtol=1e-5, atol=1e-6)
    assert not np.allclose(results(2, Layout(1))[0], first[0])


def test_check_passes_a_correct_run(shoal: Shoal) -> None:
    case = BY_NAME["loss_scaling"]
    case.assert_matches(shoal.run(case.step, *case.flags, "--ranks", 3, "--check").results)


def test_check_fails_a_run_outside_the_tolerance(shoal: Shoal) -> None:
    """Three ranks add in another order than one, so some last bit differs."""
    case = BY_NAME["mlp_sgd"]
    command = [TOOLS / "shoal-run", case.step, *case.flags, "--ranks", 3, "--steps", 3, "--check"]
    done = launch(*command, "--rtol", 0, "--atol", 0)
    assert done.returncode == 1
    assert re.search(r"result ?\d", done.stderr + done.stdout)
    succeed(*command, "--rtol", 1e-4, "--atol", 1e-6)


@pytest.mark.parametrize("name", ["gpt_tiny", "resnet_bn"])
def test_threads_give_the_same_answer(shoal: Shoal, name: str) -> None:
    case = BY_NAME[name]
    case.assert_matches(shoal.run(case.step, *case.flags, "--ranks", 2, "--threads", 3).results)


def test_threads_share_large_kernels_correctly(shoal: Shoal) -> None:
    """Small kernels run on one thread whatever is asked; the example's are large enough."""
    one, three = (shoal.run(GPT, "--random-inputs", 1, "--threads", n).results for n in (1, 3))
    # The loss, the step count and Adam's moments; Adam's first update amplifies rounding.
    assert_close([one[0], *one[16:]], [three[0], *three[16:]], rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("layout", [Layout(3, "ddp"), Layout(5, "fsdp")], ids=str)
def test_a_run_repeats_bit_for_bit(shoal: Shoal, layout: Layout) -> None:
    flags = ["--random-inputs", 1, "--steps", 3, "--threads", 2, *layout.flags]
    assert_same_bits(shoal.run(GPT, *flags).results, shoal.run(GPT, *flags).results)


def test_quickstart_learns() -> None:
    printed = succeed(sys.executable, ROOT / "examples/gpt/train.py", "--steps", 30)
    [loss] = re.findall(r"The loss is (\S+)", printed)
    assert float(loss) < 4
