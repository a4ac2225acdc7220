"""Trains a ResNet-18 to tell the direction of stripes. Without the two marked lines, on one device.

BatchNorm takes its statistics over the whole batch, as it does there.
"""

import argparse
import math

import shoal  # Shoal
import torch
from torch import Tensor, nn
from torchvision.models import resnet18

CLASSES = 4


def make_batch(rows: int, size: int) -> tuple[Tensor, Tensor]:
    labels = torch.randint(CLASSES, (rows,))
    angles = (labels * math.pi / CLASSES).view(-1, 1, 1, 1)
    across = torch.arange(size) * angles.cos() + torch.arange(size)[:, None] * angles.sin()
    return across.sin() + torch.randn(rows, 3, size, size), labels


@shoal.parallelize(ranks=2)  # Shoal
def train_step(model: nn.Module, optimizer: torch.optim.Optimizer, x: Tensor, y: Tensor) -> Tensor:
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    return loss.detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--size", type=int, default=64, help="of the images, in pixels")
    options = parser.parse_args()

    torch.manual_seed(0)
    model = resnet18(num_classes=CLASSES)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9, weight_decay=1e-4)
    for step in range(1, options.steps + 1):
        loss = train_step(model, optimizer, *make_batch(16, options.size))
        print(f"step {step}: loss {loss:.5f}")

    images, labels = make_batch(64, options.size)
    with torch.no_grad():
        print(f"accuracy {(model.eval()(images).argmax(1) == labels).float().mean():.0%}")


if __name__ == "__main__":
    main()
