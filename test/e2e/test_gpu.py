"""`--backend nccl`, against the test double of CUDA."""

import ctypes
import json
import shutil
import subprocess

import pytest
from driver import DOUBLE, ENVIRONMENT, ROOT, TOOLS, Layout, Shoal, launch, succeed
from recorded import BY_NAME, CORPUS, Case

MODULE = TOOLS.parent / "lib/libShoalCuda.so"
SMALL = BY_NAME["mlp_sgd"]


def has_driver() -> bool:
    """Loads it, since a search would also find the toolkit's stub."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


without_driver = pytest.mark.skipif(has_driver(), reason="this machine has an NVIDIA driver")


@pytest.mark.parametrize("case", BY_NAME.values(), ids=str)
def test_matches_xla_on_three_gpus(gpu: Shoal, case: Case) -> None:
    run = gpu.run(case.step, *case.flags, *Layout(3, "fsdp").flags, "--backend", "nccl")
    case.assert_matches(run.results)


@pytest.mark.parametrize("case", CORPUS, ids=str)
def test_matches_xla_on_one_gpu(gpu: Shoal, case: Case) -> None:
    case.assert_matches(gpu.run(case.step, *case.flags, "--backend", "nccl").results)


def test_two_communicators(gpu: Shoal) -> None:
    case = BY_NAME["gpt_scan_layers"]
    flags = ["--mesh", "2x2", "--strategy", "hsdp", "--backend", "nccl", "--target", "sm_80"]
    case.assert_matches(gpu.run(case.step, *case.flags, *flags).results)


def test_a_run_is_profiled_and_traced(gpu: Shoal) -> None:
    trace = gpu.path("json")
    flags = [*Layout(2, "ddp").flags, "--backend", "nccl", "--profile", "--trace", trace]
    run = gpu.run(SMALL.step, *SMALL.flags, *flags)
    SMALL.assert_matches(run.results)
    assert "GFLOP/s  matmul" in run.printed
    names = {event["name"].split()[0] for event in json.loads(trace.read_text())["traceEvents"]}
    assert {"matmul", "all_reduce"} <= names


def test_the_plan_tells_time_by_kind_of_work(shoal: Shoal) -> None:
    report = shoal.plan(BY_NAME["resnet_bn"].step, *Layout(2, "ddp").flags, "--target", "sm_90")
    seconds = report["predicted_seconds"]
    assert sum(seconds.values()) == pytest.approx(report["predicted_step_seconds"])
    assert min(seconds[kind] for kind in ("matmul", "convolution", "kernels")) > 0
    assert seconds["kernels"] >= report["kernel_bytes_per_rank"] / 3.0e12 > 0


def test_ranks_share_one_gpu(gpu: Shoal, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(ENVIRONMENT, "SHOAL_DOUBLE_DEVICES", "1")
    flags = ["--ranks", 3, "--backend", "nccl", "--check"]
    done = launch(TOOLS / "shoal-run", SMALL.step, *SMALL.flags, *flags)
    assert done.returncode == 0, done.stderr
    assert "some ranks share a GPU" in done.stderr
    assert "check passed" in done.stdout


@pytest.mark.skipif(not shutil.which("mpirun"), reason="MPI is not installed")
def test_processes_share_one_gpu(gpu: Shoal, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(ENVIRONMENT, "SHOAL_DOUBLE_DEVICES", "1")
    mpirun = "mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2"
    on_this_host = "--mca btl self,vader --mca oob_tcp_if_include lo"
    step = [TOOLS / "shoal-run", SMALL.step, *SMALL.flags, "--backend", "nccl", "--check"]
    printed = succeed(*mpirun.split(), *on_this_host.split(), *step)
    assert "2 ranks" in printed
    assert "check passed" in printed


def test_a_compiled_program_runs_only_on_its_back_end(gpu: Shoal) -> None:
    for_gpu, for_cpu = gpu.path("shoal"), gpu.path("shoal")
    for program, target in ((for_gpu, "sm_80"), (for_cpu, "cpu")):
        flags = ["--ranks", 2, "--compile-only", "--target", target, "--emit", program]
        succeed(TOOLS / "shoal-run", SMALL.step, *flags)
    SMALL.assert_matches(gpu.run(for_gpu, *SMALL.flags, "--backend", "nccl").results)
    assert "--backend nccl" in gpu.error(for_gpu, *SMALL.flags)
    assert "not for a GPU" in gpu.error(for_cpu, *SMALL.flags, "--backend", "nccl")


@pytest.mark.parametrize(("trouble", "cause"), [("stall", "no word"), ("remote", "network error")])
def test_a_lost_rank_is_an_error(
    gpu: Shoal, monkeypatch: pytest.MonkeyPatch, trouble: str, cause: str
) -> None:
    monkeypatch.setitem(ENVIRONMENT, "SHOAL_DOUBLE_TROUBLE", trouble)
    flags = [*Layout(2, "ddp").flags, "--backend", "nccl", "--timeout", 1]
    message = gpu.error(SMALL.step, *SMALL.flags, *flags)
    assert "step 1: all_reduce" in message
    assert cause in message


def test_gpu_check_needs_a_kit_and_fails_with_its_stage(shoal: Shoal) -> None:
    check = [ROOT / "utils/gpu-check", "--kit", kit := shoal.path("tar.xz")]
    assert "--prepare" in launch(*check).stderr
    succeed("tar", "-cJf", kit, "-T", "/dev/null")
    done = launch(*check, "compare", "--workloads", "unknown")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "gpu-check: compare failed")


@without_driver
def test_no_driver_is_one_line(shoal: Shoal) -> None:
    message = shoal.error(SMALL.step, *SMALL.flags, "--backend", "nccl")
    assert message.count("\n") == 1
    assert "no NVIDIA driver" in message


@without_driver
@pytest.mark.skipif(not DOUBLE.exists(), reason="this build has no GPU back end")
def test_the_real_module_loads(shoal: Shoal, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(ENVIRONMENT, "SHOAL_CUDA_MODULE", str(MODULE))
    assert "cudaGetDeviceCount" in shoal.error(SMALL.step, *SMALL.flags, "--backend", "nccl")


def test_a_cpu_run_loads_no_cuda_library() -> None:
    done = subprocess.run(
        [str(word) for word in (TOOLS / "shoal-run", SMALL.step, *SMALL.flags)],
        env=ENVIRONMENT | {"LD_DEBUG": "files"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "file=libc.so" in done.stderr
    for name in ("libcuda", "libcublas", "libcudnn", "libnccl", "libShoalCuda"):
        assert name not in done.stderr
