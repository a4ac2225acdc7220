"""Train the example GPT exactly and with quantized gradients, and compare the losses."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "examples/gpt"))

from train import read_text, write_batches  # noqa: E402

# The flags of each variant, and the colour of its curve.
VARIANTS = {
    "exact": ([], "#1c2530"),
    "int8": (["--quantize", "gradients=int8"], "#2f6db5"),
    "int4": (["--quantize", "gradients=int4"], "#cf5454"),
    "int4 with feedback": (["--quantize", "gradients=int4", "--error-feedback"], "#3d9460"),
}
Curve = dict[int, float]


def train(batches: Path, steps: int, seed: int, flags: list[str]) -> Curve:
    """The loss at each step that shoal-run shows."""
    command = ["build/bin/shoal-run", "examples/gpt/step.mlir", "--mesh", "2x2"]
    command += ["--strategy", "fsdp", "--random-inputs", str(seed), "--steps", str(steps)]
    command += ["--data", str(batches), *flags]
    printed = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    shown = re.findall(r"^step (\d+)/.* = (\S+)", printed.stdout, re.MULTILINE)
    return {int(step): float(loss) for step, loss in shown}


def draw_panel(curves: dict[str, Curve], left: int, title: str) -> list[str]:
    values = [value for curve in curves.values() for value in curve.values()]
    low, high, last = min(values), max(values), max(curves["exact"])
    parts = [
        f'<path d="M{left} 50V250H{left + 340}" fill="none" stroke="#888"/>',
        f'<text x="{left}" y="42">{title}</text>',
        f'<text x="{left - 6}" y="58" text-anchor="end">{high:.2f}</text>',
        f'<text x="{left - 6}" y="252" text-anchor="end">{low:.2f}</text>',
        f'<text x="{left + 340}" y="268" text-anchor="end">step {last}</text>',
    ]
    for name, curve in curves.items():
        points = " ".join(
            f"{left + 340 * step / last:.1f},{250 - 195 * (value - low) / (high - low):.1f}"
            for step, value in curve.items()
        )
        parts.append(f'<polyline points="{points}" fill="none" stroke="{VARIANTS[name][1]}"/>')
    return parts


def draw(curves: dict[str, Curve]) -> str:
    excess = {
        name: {step: 100 * (loss / curves["exact"][step] - 1) for step, loss in curve.items()}
        for name, curve in curves.items()
    }
    parts = ['<rect width="840" height="280" fill="white"/>']
    for index, (name, (_, colour)) in enumerate(VARIANTS.items()):
        parts.append(f'<text x="{50 + 70 * index}" y="18" fill="{colour}">{name}</text>')
    parts += draw_panel(curves, 50, "Loss, in nats a byte")
    parts += draw_panel(excess, 480, "Above exact training, in %")
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 280" font-family="sans-serif"'
    return "\n".join([head + ' font-size="13">', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="write the mean curves here, as SVG")
    options = parser.parse_args()

    means: dict[str, Curve] = {}
    print("| Gradients | Final loss of each seed | Mean | Against exact |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        batches = Path(scratch, "text.safetensors")
        write_batches(batches, read_text(), options.steps)
        for name, (flags, _) in VARIANTS.items():
            runs = [train(batches, options.steps, seed, flags) for seed in range(options.seeds)]
            steps = sorted(set.intersection(*map(set, [*runs, *means.values()])))
            means[name] = {step: statistics.mean(run[step] for run in runs) for step in steps}
            finals = ", ".join(f"{run[options.steps]:.4f}" for run in runs)
            mean, exact = means[name][options.steps], means["exact"][options.steps]
            print(f"| {name} | {finals} | {mean:.4f} | {mean / exact - 1:+.2%} |", flush=True)
    if options.chart:
        options.chart.write_text(draw(means))


if __name__ == "__main__":
    main()
