"""Trains a small GPT while going from 4 ranks to 3 to 1, and ends on an undisturbed run's bits."""

import argparse
import sys
import tempfile
from pathlib import Path

import shoal
import torch
from torch import Tensor, nn
from torch.nn import functional

TEXT = torch.tensor(list((Path(__file__).parents[2] / "README.md").read_bytes()))
SHARDS, ROWS, TOKENS, WIDTH = 8, 16, 32, 64


class Gpt(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bytes, self.positions = nn.Embedding(256, WIDTH), nn.Embedding(TOKENS, WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True, norm_first=True)
            for _ in range(2)
        )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 256))

    def forward(self, text: Tensor) -> Tensor:
        x = self.bytes(text[:, :-1]) + self.positions.weight
        mask = nn.Transformer.generate_square_subsequent_mask(TOKENS)
        for layer in self.layers:
            x = layer(x, mask, is_causal=True)
        return functional.cross_entropy(self.head(x).flatten(0, 1), text[:, 1:].flatten())


def train_step(model: Gpt, optimizer: torch.optim.Optimizer, text: Tensor) -> Tensor:
    loss: Tensor = model(text)
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def read_batch(number: int) -> Tensor:
    generator = torch.Generator().manual_seed(number)
    starts = torch.randint(len(TEXT) - TOKENS, (ROWS, 1), generator=generator)
    return TEXT[starts + torch.arange(TOKENS + 1)]


def train(folder: Path, ranks: int, strategy: str, until: int) -> str:
    """As a job that starts afresh, and goes on from the folder's checkpoint if there is one."""
    torch.manual_seed(0)
    model = Gpt()
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    step = shoal.parallelize(train_step, ranks=ranks, strategy=strategy, reproducible=SHARDS)
    if folder.exists():
        step.load(folder, model, optimizer)
    for number in range(step.steps_done, until):
        loss = step(model, optimizer, read_batch(number))
    step.save(folder)
    fingerprint = step.fingerprint()
    print(f"step {until} on {ranks} ranks under {strategy}: loss {loss:.4f}, {fingerprint}")
    return fingerprint


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    steps = parser.parse_args().steps
    if steps < 3:
        parser.error("--steps must be 3 or more")
    with tempfile.TemporaryDirectory() as scratch:
        print("A job that loses ranks:")
        for part, (ranks, strategy) in enumerate([(4, "fsdp"), (3, "zero1"), (1, "ddp")], 1):
            shrunk = train(Path(scratch, "shrinking"), ranks, strategy, part * steps // 3)
        print("An undisturbed one:")
        undisturbed = train(Path(scratch, "undisturbed"), 2, "ddp", steps)
    print("The bits are the same." if shrunk == undisturbed else "The bits differ.")
    return int(shrunk != undisturbed)


if __name__ == "__main__":
    sys.exit(main())
