"""Plans large steps for H100s within budgets. It needs no GPU, and nothing runs."""

import argparse
import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import shoal
import torch
import transformers
from workloads import Gpt2, Workload, make_step

SHOAL_RUN = Path(__file__).resolve().parents[2] / "build/bin/shoal-run"


def gpt2(rows: int, tokens: int) -> Workload:
    ids = torch.zeros(rows, tokens, dtype=torch.int64)
    model = Gpt2(50257, 768, 12, 12, tokens)
    return Workload(model, {"ids": ids, "labels": ids.clone()}, lambda model, batch: model(**batch))


def llama(rows: int, width: int, hidden: int, layers: int) -> Workload:
    config = transformers.LlamaConfig(
        vocab_size=128256,
        hidden_size=width,
        intermediate_size=hidden,
        num_hidden_layers=layers,
        num_attention_heads=width // 128,
        num_key_value_heads=8,
        use_cache=False,
    )
    ids = torch.zeros(rows, 8192, dtype=torch.int64)
    batch = {"input_ids": ids, "labels": ids.clone()}
    model = transformers.LlamaForCausalLM(config)
    return Workload(model, batch, lambda model, batch: model(**batch).loss)


# The step, its ranks and its budget.
CASES = {
    "gpt2": (partial(gpt2, 16, 1024), 1, "3GiB"),
    "gpt2-long": (partial(gpt2, 1, 16384), 1, "4GiB"),
    "llama-8b": (partial(llama, 8, 4096, 14336, 32), 8, "80GB"),
    "llama-70b": (partial(llama, 64, 8192, 28672, 80), 64, "80GB"),
    "llama-405b": (partial(llama, 1024, 16384, 53248, 126), 1024, "80GB"),
}


def export(name: str, path: Path) -> None:
    with torch.device("meta"):
        model, batch, loss_of = CASES[name][0]()
    step = shoal.parallelize(make_step(loss_of, "cpu"), ranks=1)
    step.export(path, model, torch.optim.AdamW(model.parameters()), batch)


def plan(name: str, path: Path) -> dict[str, Any]:
    _, ranks, budget = CASES[name]
    flags = [f"--ranks={ranks}", f"--memory-budget={budget}", "--strategy=auto", "--target=sm_90"]
    report = path.with_suffix(".json")
    command = [str(SHOAL_RUN), str(path), *flags, "--compile-only", f"--report={report}"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return dict(json.loads(report.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--folder", type=Path, help="keeps the exported steps")
    options = parser.parse_args()
    print("| Step | Budget | Peak | Mesh | Micro-batches | Recomputed | Step | Planned in |")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cases:
            path = Path(options.folder or scratch, f"{name}.mlir")
            if not path.exists():
                export(name, path)
            report = plan(name, path)
            again, flops = report["recomputed_flops_per_rank"], report["matmul_flops_per_rank"]
            cells = [
                name,
                CASES[name][2],
                f"{report['peak_bytes_per_rank'] / 2**30:.2f} GiB",
                " x ".join(map(str, report["mesh"])),
                report["micro_batches"],
                f"{again / (flops - again):.1%}",
                f"{report['predicted_step_seconds']:.3g} s",
                f"{report['compile_seconds']:.0f} s",
            ]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
