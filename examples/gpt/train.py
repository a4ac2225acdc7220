"""Train step.mlir on Shoal's own documentation, and check the result against one rank."""

import argparse
import json
import math
import random
import shlex
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The step's argument 0 holds this many rows of text, each of this many bytes.
ROWS, ROW_BYTES = 16, 65


def read_text() -> bytes:
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("docs/rationale/*.md")]
    return b"\n".join(page.read_bytes() for page in sorted(pages))


def write_batches(path: Path, text: bytes, steps: int) -> None:
    """A safetensors file with random excerpts of the text for each step."""
    choose = random.Random(0)
    starts = (choose.randrange(len(text) - ROW_BYTES) for _ in range(steps * ROWS))
    data = b"".join(text[start : start + ROW_BYTES] for start in starts)
    entry = {"dtype": "U8", "shape": [steps, ROWS, ROW_BYTES], "data_offsets": [0, len(data)]}
    header = json.dumps({"arg0": entry}).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header + data)


def read_loss(path: Path) -> float:
    raw = path.read_bytes()
    data_start = 8 + struct.unpack_from("<Q", raw)[0]
    offset = json.loads(raw[8:data_start])["result0"]["data_offsets"][0]
    return float(struct.unpack_from("<f", raw, data_start + offset)[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--ranks", default="2")
    parser.add_argument("--strategy", default="fsdp")
    options = parser.parse_args()

    text = read_text()
    with tempfile.TemporaryDirectory() as scratch:
        batches, results = Path(scratch, "text.safetensors"), Path(scratch, "results.safetensors")
        write_batches(batches, text, options.steps)
        command = ["build/bin/shoal-run", "examples/gpt/step.mlir", "--random-inputs", "0"]
        command += ["--ranks", options.ranks, "--strategy", options.strategy, "--check"]
        command += ["--steps", str(options.steps), "--data", str(batches)]
        command += ["--outputs", str(results)]
        print(f"Training on {len(text):,} bytes of text\n$ {shlex.join(command)}", flush=True)
        if subprocess.run(command, cwd=ROOT).returncode:
            return 1
        loss = read_loss(results)

    guessing = math.log(256)
    print(f"The loss is {loss:.2f} nats a byte; guessing scores {guessing:.2f}.")
    return 0 if loss < guessing else 1


if __name__ == "__main__":
    sys.exit(main())
