"""The HTML report, the trace, and machine profiles."""

import json
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest
from driver import TOOLS, Layout, Shoal, succeed
from recorded import BY_NAME

MLP = BY_NAME["mlp_sgd"]


def render(shoal: Shoal, step: Path, *flags: object) -> tuple[str, Any]:
    """The page, and the data that it draws."""
    path = shoal.path("html")
    succeed(TOOLS / "shoal-run", step, *flags, "--report", path)
    page = path.read_text()
    return page, json.loads(re.findall(r'application/json">(.*?)</script>', page)[0])


def test_page_agrees_with_the_json_report(shoal: Shoal) -> None:
    page, data = render(shoal, MLP.step, *MLP.flags, *Layout(2, "fsdp").flags, "--steps", 3)
    assert not re.search(r"https?://|\b(src|href)=", page)
    assert [row["name"] for row in data["strategies"]] == ["fsdp", "ddp", "zero1", "default"]
    for row in data["strategies"]:
        plan = shoal.plan(MLP.step, *Layout(2, row["name"]).flags)
        assert row["peakBytes"] == plan["peak_bytes_per_rank"]
        assert row["sentBytes"] == plan["sent_bytes_per_rank"]
    assert len(data["stepSeconds"]) == 3
    assert set(data["memory"]["parameters"]) == {MLP.facts["param_bytes"] // 2}
    assert {"gradients", "activations", "gathered weights"} <= set(data["memory"])
    fullest = max(map(sum, zip(*data["memory"].values(), strict=True)))
    assert 0.8 < fullest / data["strategies"][0]["peakBytes"] <= 1
    assert {"contraction", "all_gather", "reduce_scatter"} <= {row[0] for row in data["timeline"]}
    reason = "2 ranks divide dimension 0 evenly"
    assert data["arguments"][1][3:7] == ["parameter", "shard(0)", 10 * 64 * 4, reason]


def test_page_has_the_trade_and_what_each_weight_has_had(shoal: Shoal) -> None:
    step, flags = BY_NAME["gpt_tiny"].step, ["--strategy=auto", "--micro-batches=1"]
    budget = shoal.least_peak(step, *flags)
    _, data = render(shoal, step, *flags, "--compile-only", "--memory-budget", budget)
    peaks, seconds = zip(*sorted(data["trade"]), strict=True)
    assert peaks[0] <= budget < peaks[-1]
    assert seconds[0] > seconds[-1]
    assert sum(products for *_, products in data["arguments"]) > 0


def test_page_lists_fallback_gathers(shoal: Shoal) -> None:
    step = BY_NAME["clip_contrastive"].step
    _, data = render(shoal, step, "--ranks", 4, "--compile-only")
    assert re.search(r"step.mlir:\d+:\d+: .* gathers it \(768 bytes\)", data["remarks"][0])


def test_names_stay_text(shoal: Shoal) -> None:
    name = "</script><script>alert(1)</script><!-- @DATA@"
    text = MLP.step.read_text().replace("result[0][0]['b']", name)
    page, data = render(shoal, shoal.text_file(text), "--compile-only")
    assert page.count("</script>") == 2
    assert data["arguments"][0][1] == name


def test_trace_holds_every_instruction_of_every_rank(shoal: Shoal) -> None:
    case, path = BY_NAME["gpt_tiny"], shoal.path("json")
    run = shoal.run(case.step, *case.flags, *Layout(2, "fsdp").flags, "--steps=2", "--trace", path)
    events = json.loads(path.read_text())["traceEvents"]
    for process in 1, 2:
        slices = [event for event in events if event["pid"] == process and event["ph"] == "X"]
        flops = sum(event["args"].get("flops", 0) for event in slices)
        sent = sum(event["args"].get("sent_bytes", 0) for event in slices)
        assert flops == run.report["matmul_flops_per_rank"]
        assert sent == run.report["sent_bytes_per_rank"]
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-3 for a, b in pairwise(slices))
    phases = [event["ph"] for event in events]
    assert phases.count("b") == phases.count("e") > 0


def test_a_measured_profile_drives_the_prediction(shoal: Shoal) -> None:
    measured, slower = shoal.path("json"), shoal.path("json")
    succeed(TOOLS / "shoal-bench", "profile", measured)
    profile = json.loads(measured.read_text())
    slower.write_text(json.dumps(profile | {"host_bytes_per_second": 1000}))
    fast, slow = (shoal.plan(MLP.step, "--ranks=2", "--machine", m) for m in (measured, slower))
    extra = slow["predicted_step_seconds"] - fast["predicted_step_seconds"]
    assert extra == pytest.approx(fast["sent_bytes_per_rank"] / 1000, rel=0.01)


def test_bench_times_each_size() -> None:
    lines = succeed(TOOLS / "shoal-bench", "collectives", "--up-to", "64KiB").splitlines()
    assert [line.split()[0] for line in lines] == ["whole", "4", "16", "64"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "not a machine profile"),
        ('{"format": "shoal-machine", "version": 2}', "has version 2"),
        ('{"format": "shoal-machine", "version": 1}', '"flops_per_second" must be a number'),
    ],
)
def test_bad_profile(shoal: Shoal, text: str, cause: str) -> None:
    path = shoal.path("json")
    path.write_text(text)
    message = shoal.error(MLP.step, "--compile-only", "--machine", path)
    assert str(path) in message
    assert cause in message


def test_unknown_machine(shoal: Shoal) -> None:
    assert "cpu, h100" in shoal.error(MLP.step, "--compile-only", "--machine", "h1000")


def test_profile_counts_each_run_of_a_matmul_and_names_its_line(shoal: Shoal) -> None:
    square = "tensor<256x256xf32>"
    product = f"contracting_dims = [1] x [0] : ({square}, {square}) -> {square}"
    step = shoal.text_file(f"""func.func @main(%x: {square}) -> {square} {{
      %y = stablehlo.dot_general %x, %x, {product}
      %z = stablehlo.dot_general %y, %x, {product}
      return %z : {square}
    }}""")
    printed = shoal.run(step, "--random-inputs=1", "--steps=3", "--profile").printed
    line = rf"% +2 +\S+ GFLOP/s  matmul 256x256xf32 256x256xf32  {re.escape(str(step))}:2:"
    assert re.search(line, printed)
    assert "needs a run" in shoal.error(step, "--profile", "--compile-only")
